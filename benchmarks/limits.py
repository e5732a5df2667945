"""Goes past each limit on a server whose memory is capped: `python -m benchmarks.limits`. Linux only.

It exits with 1 unless each refusal names its limit and the server then still answers.
"""

import io
import json
import re
import resource
import sys
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from pathlib import Path
from select import select

import docx
import httpx2
import psutil

from tests.support.client import Api
from tests.support.deployment import Deployment
from tests.support.knowledge import sections, settled, upload
from tests.support.mock_server import STALL
from tests.support.model import DEFAULT_REPLY, ScriptedModel, says

MB = 2**20
CAP_MB = 768
STREAMS = 20  # this and the next are lowered to keep the run short
CHUNKS = 20_000
RATE = 600

Refusal = tuple[str, str]  # status and message


def refusal(response: httpx2.Response) -> Refusal:
    return str(response.status_code), response.text


def send_gigabyte(api: Api, path: str, start: bytes, kind: str) -> Refusal:
    """Stops sending once an answer arrives, as curl does."""
    with closing(HTTPConnection(api.url.removeprefix("http://"))) as connection:

        def body() -> Iterator[bytes]:
            yield start
            for _ in range(1024):
                if select([connection.sock], [], [], 0)[0]:
                    return
                yield b"x" * MB

        headers = {"Authorization": f"Bearer {api.key}", "Content-Type": kind, "Accept-Language": "en"}
        connection.request("POST", path, body(), headers)
        response = connection.getresponse()
        return str(response.status), response.read().decode()


def zip_bomb() -> bytes:
    sound, bomb = io.BytesIO(), io.BytesIO()
    docx.Document().save(sound)
    with zipfile.ZipFile(sound) as source, zipfile.ZipFile(bomb, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target:
        for name in source.namelist():
            with target.open(name, "w") as part:
                part.write(source.read(name))
                for _ in range(600 if name == "word/document.xml" else 0):
                    part.write(b" " * MB)
    return bomb.getvalue()


def ingest(api: Api, name: str, content: bytes) -> Refusal:
    document = settled(api, upload(api, name, content).json()["id"])
    return document["status"], document["error"] or ""


def cases(server: Deployment, model: ScriptedModel) -> Iterator[tuple[str, str, Callable[[], Refusal]]]:
    """Each case's name, the words that name its limit, and the step to time."""
    api = server.create_tenant()

    def turn(**fields: object) -> Callable[[], Refusal]:
        body = json.dumps({"text": "hi", **fields}, separators=(",", ":"))
        return lambda: refusal(api.request("POST", "/v1/agent", content=body))

    def endless(path: str, start: bytes, kind: str) -> Callable[[], Refusal]:
        return lambda: send_gigabyte(api, path, start, kind)

    yield "turn of 1 GB, chunked", "20 MB", endless("/v1/agent", b'{"text": "', "application/json")
    for field, limit in ("text", "32,?000"), ("persona", "32,?000"), ("session_id", "200"):
        yield f"{field} of 19 MB", limit, turn(**{field: "x" * 19 * MB})
    yield "9 images of 2 MB", "limit of 8", turn(images=["data:image/png;base64," + "A" * 2 * MB] * 9)
    yield "3 million images", "images is too large", turn(images=["ab"] * 3_000_000)
    yield "6 million empty objects as images", "images is too large", turn(images=[{}] * 6_000_000)
    form = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.txt"\r\n\r\n'
    yield "upload of 1 GB, chunked", "50 MB", endless("/v1/kb/documents", form, "multipart/form-data; boundary=b")
    bomb, long = zip_bomb(), sections(CHUNKS + 1).encode()
    yield "Word file of 600 MB unpacked", "500 MB", lambda: ingest(api, "a.docx", bomb)
    yield "one chunk too many", "20,?000", lambda: ingest(api, "a.md", long)

    model.script(*[says("x", STALL)] * STREAMS)
    with ExitStack() as streams:
        for number in range(STREAMS):
            next(streams.enter_context(api.open_turn(session_id=f"s{number}")))
        yield "one stream too many", f"{STREAMS} at once", turn()

    for _ in range(2 * RATE + 1):  # the minute may roll over once
        if "a minute" in api.post_turn("").text:
            break
    yield "one turn a minute too many", f"{RATE} turns", turn()


def peak_mb(process_id: int) -> float:
    """The most that the process has held since the last call."""
    status = Path(f"/proc/{process_id}/status").read_text()
    Path(f"/proc/{process_id}/clear_refs").write_text("5")
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def main() -> None:
    failed = False
    with (
        ScriptedModel() as model,
        Deployment(
            MEOW_LLM_BASE_URL=model.base_url,
            MEOW_LLM_MODELS="scripted",
            MEOW_MAX_TENANT_STREAMS=STREAMS,
            MEOW_MAX_CHUNKS=CHUNKS,
            MEOW_READ_MEMORY_MB=CAP_MB // 2,
        ) as server,
    ):
        web = psutil.Process(server.start(worker=True).process.pid)
        for process in web, *web.children():
            process.rlimit(resource.RLIMIT_DATA, (CAP_MB * MB, CAP_MB * MB))
        print(f"Each process is capped at {CAP_MB} MB. The web process starts at {peak_mb(web.pid):.0f} MB.\n")
        print("| past the limit | answer | time | web process's peak |\n|---|---|---|---|")
        for name, words, step in cases(server, model):
            peak_mb(web.pid)
            started = time.perf_counter()
            status, message = step()
            print(f"| {name} | {status} | {time.perf_counter() - started:.2f} s | {peak_mb(web.pid):.0f} MB |")
            if status not in ("400", "413", "429", "failed") or not re.search(words, message):
                failed = True
                print(f"Expected {words!r} in: {message[:200]}", file=sys.stderr)
        failed |= server.create_tenant("After").ask().reply != DEFAULT_REPLY
    sys.exit(failed)


if __name__ == "__main__":
    main()
