"""A bounded load of turns and uploads through nginx, with a record of what each client saw."""

import asyncio
import itertools
import json
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

import aiohttp

from benchmarks.cluster.proxy import NODE_HEADER
from benchmarks.load import Request
from benchmarks.meow_server import Meow
from benchmarks.paced_model import Script
from benchmarks.protocols import AGENT
from benchmarks.qiyu.robot import Robot

SCRIPT = Script(tokens=10, gap_ms=100)
API_CLIENTS, QIYU_CLIENTS = 16, 8
TURNS_A_SESSION = 20
ANSWERED, CUT = "answered", "cut"
_PATIENCE = aiohttp.ClientTimeout(total=60)


@dataclass
class Call:
    kind: str
    subject: str = ""  # a turn's question, or the word that only this upload has
    session_id: str = ""
    result: str = CUT
    node: str = ""
    started: float = field(default_factory=time.monotonic)
    ended: float = float("inf")


def manual(word: str) -> bytes:
    """Every manual is the same but for its word, so all must give the same chunks."""
    filler = "签收后七天内可以退货，运费由买家承担。" * 12
    return "\n\n".join(f"## 第 {number} 条\n\n{word} {filler}" for number in range(100)).encode()


def new_word() -> str:
    return "".join(secrets.choice("bcdfghjklmnpqrtvwxz") for _ in range(12))


class Traffic:
    def __init__(self, client: aiohttp.ClientSession, meow: Meow, robot: Robot) -> None:
        self.calls: list[Call] = []
        self._client, self._meow, self._robot = client, meow, robot
        self._is_running = True

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        lanes = [*API_CLIENTS * [self._ask], *QIYU_CLIENTS * [self._visit], self._upload]
        tasks = []
        try:
            for lane in lanes:
                tasks.append(asyncio.create_task(lane()))
                await asyncio.sleep(0.05)  # so that a fault meets turns at every stage
            yield
        finally:
            self._is_running = False
            await asyncio.gather(*tasks)

    async def _ask(self) -> None:
        name, numbers = new_word(), itertools.count()
        while self._is_running:
            number = next(numbers)
            call = Call("API", f"{SCRIPT.question()} {name} {number}", f"{name}-{number // TURNS_A_SESSION}")
            body = {"text": call.subject, "session_id": call.session_id}
            request = Request(f"{self._meow.server.url}/v1/agent", self._meow.headers, body, AGENT, SCRIPT.reply)
            events = [json.loads(data)["type"] for data in await self._stream(call, request)]
            if events[-1:] == ["llm_end"]:
                call.result = ANSWERED
            elif events == ["error"]:
                call.result = "error alone"
            elif events[-1:] == ["error"]:
                call.result = "llm_end, then error" if "llm_end" in events else "error in mid-answer"
            await self._rest_after(call)

    async def _visit(self) -> None:
        while self._is_running:
            call = Call("Qiyu")
            frames = await self._stream(call, self._robot.request(SCRIPT))
            if frames[-1:] == [b"[DONE]"]:
                last = json.loads(frames[-3])
                other = "handed off" if last.get("type") == "TRANSFER_AGENT" else "wrong answer"
                call.result = ANSWERED if last.get("content") == SCRIPT.reply else other
            await self._rest_after(call)

    async def _upload(self) -> None:
        while self._is_running:
            call, form = Call("upload", new_word()), aiohttp.FormData()
            form.add_field("file", manual(call.subject), filename=f"{call.subject}.md")
            url = f"{self._meow.server.url}/v1/kb/documents"
            self.calls.append(call)
            with suppress(aiohttp.ClientError, TimeoutError):
                async with self._client.post(url, data=form, headers=self._meow.headers, timeout=_PATIENCE) as response:
                    call.result = ANSWERED if response.status == 201 else str(response.status)
            call.ended = time.monotonic()
            await asyncio.sleep(1)

    async def _stream(self, call: Call, request: Request) -> list[bytes]:
        """The data of the whole frames that arrived."""
        frames = []
        self.calls.append(call)
        with suppress(aiohttp.ClientError, TimeoutError):
            post = self._client.post(request.url, json=request.body, headers=request.headers, timeout=_PATIENCE)
            async with post as response:
                call.node = response.headers.get(NODE_HEADER, "").rpartition(" ")[2]  # the last that nginx tried
                if response.status != 200:
                    call.result = str(response.status)
                async for line in response.content:
                    if line.startswith(b"data:") and line.endswith(b"\n"):
                        frames.append(line.removeprefix(b"data:").strip())
        call.ended = time.monotonic()
        return frames

    async def _rest_after(self, call: Call) -> None:
        if call.result != ANSWERED:
            await asyncio.sleep(0.5)
