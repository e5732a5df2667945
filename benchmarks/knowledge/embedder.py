"""A scripted OpenAI-compatible embedder in its own process. It costs next to nothing, and its vectors mean nothing."""

import json
import sys
import zlib
from contextlib import AbstractContextManager
from pathlib import Path

import numpy as np
import uvloop
from aiohttp import web

from benchmarks.processes import Server, bare_environment, running
from benchmarks.services import HOST, free_port

DIMENSIONS = 512
_DISTINCT_VECTORS = 4096


def running_embedder() -> AbstractContextManager[Server]:
    port = free_port()
    command = [sys.executable, "-m", "benchmarks.knowledge.embedder", str(port)]
    root = Path(__file__).resolve().parents[2]
    return running(command, port=port, ready_path="/ready", folder=root, environment=bare_environment())


def embedder_settings(embedder: Server) -> dict[str, str]:
    return {
        "MEOW_EMBEDDING_MODEL": "scripted",
        "MEOW_EMBEDDING_BASE_URL": f"{embedder.url}/v1",
        "MEOW_EMBEDDING_BATCH": "250",
    }


def serve(port: int) -> None:
    rows = np.random.default_rng(0).normal(0, DIMENSIONS**-0.5, (_DISTINCT_VECTORS, DIMENSIONS))
    vectors = [json.dumps(row) for row in rows.round(6).tolist()]

    async def embed(request: web.Request) -> web.Response:
        chosen = (vectors[zlib.crc32(text.encode()) % len(vectors)] for text in (await request.json())["input"])
        items = ",".join(f'{{"index":{index},"embedding":{vector}}}' for index, vector in enumerate(chosen))
        return web.Response(text=f'{{"data":[{items}]}}', content_type="application/json")

    async def ready(request: web.Request) -> web.Response:
        return web.Response()

    app = web.Application(client_max_size=2**24)
    app.router.add_post("/v1/embeddings", embed)
    app.router.add_get("/ready", ready)
    web.run_app(app, host=HOST, port=port, shutdown_timeout=1, print=None, loop=uvloop.new_event_loop())


if __name__ == "__main__":
    serve(int(sys.argv[1]))
