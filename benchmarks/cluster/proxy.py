"""nginx with the sample in deploy/, moved to loopback and to a folder of its own."""

import re
from functools import partial
from pathlib import Path

from benchmarks.processes import is_ready
from benchmarks.report import BenchmarkError
from benchmarks.services import HOST, Service, find_program, free_port

SAMPLE = Path(__file__).resolve().parents[2] / "deploy" / "nginx.conf"
NODE_HEADER = "X-Node"
_SERVER_BLOCK = re.compile(r"^    server \{\n.*?^    \}\n", re.MULTILINE | re.DOTALL)
_PLAIN_LISTENER = "listen 127.0.0.1:8080;"


def nginx(nodes: list[Service], folder: Path) -> Service:
    port = free_port()
    own = [f"{kind}_temp_path {folder}/{kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")]
    own.append(f"add_header {NODE_HEADER} $upstream_addr always;")
    own.append("client_body_buffer_size 1m;")  # started by root, its workers could not write to the folder
    changes = {
        **{f"web{number}:8000": node.url.removeprefix("http://") for number, node in enumerate(nodes, 1)},
        _PLAIN_LISTENER: f"listen {HOST}:{port};",
        "/run/": f"{folder}/",
        "/var/log/nginx/": f"{folder}/",
        "\nhttp {": "\n".join(["\nhttp {", *own]),
    }
    text = _SERVER_BLOCK.sub(lambda block: block[0] if _PLAIN_LISTENER in block[0] else "", SAMPLE.read_text())
    for old, new in changes.items():
        if old not in text:
            raise BenchmarkError(f"{SAMPLE} no longer holds {old!r}, which the benchmark replaces.")
        text = text.replace(old, new)
    if len(re.findall(r"^\s*listen ", text, re.MULTILINE)) != 1:
        raise BenchmarkError(f"{SAMPLE} has a listener that the benchmark cannot move to loopback.")
    (folder / "nginx.conf").write_text(text)
    command = [find_program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr", "-g", "daemon off;"]
    return Service("nginx", f"http://{HOST}:{port}", command, partial(is_ready, port, "/readyz"), folder)
