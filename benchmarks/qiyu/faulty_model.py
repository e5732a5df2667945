"""A scripted model, in the driver's process, that serves two channels and fails on one of them as told."""

import asyncio
import json
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from aiohttp import web

from benchmarks.paced_model import PacedModel, delta
from benchmarks.services import HOST

DONE = b"data: [DONE]\n\n"
PARTIAL = delta(role="assistant", content="这件外套")


@dataclass(frozen=True)
class Fault:
    title: str
    outcome: str  # what Meow's ledger must call it
    status: int = 200
    body: bytes = b""


def _error(code: str) -> bytes:
    return json.dumps({"error": {"code": code, "message": "scripted"}}).encode()


REFUSED_CONNECTION = Fault("refused connection", "unreachable")
SILENT = Fault("no first token", "timed_out")
DROPPED = Fault("connection cut in mid-answer", "bad_stream", body=PARTIAL)
FAULTS = (
    *(Fault(str(status), "overloaded", status, _error("busy")) for status in (408, 429, 503, 529)),
    Fault("400", "bad_request", 400, _error("invalid")),
    Fault("401", "bad_key", 401, _error("invalid")),
    Fault("404", "refused", 404, _error("missing")),
    Fault("402, no money", "no_money", 402, _error("unpaid")),
    Fault("429, no money", "no_money", 429, _error("insufficient_quota")),
    Fault("500", "server_error", 500, _error("broken")),
    Fault("redirect", "redirected", 307),
    SILENT,
    Fault("malformed stream", "bad_stream", body=b"data: {not json\n\n"),
    Fault("empty reply", "bad_stream", body=delta("stop") + DONE),
    Fault("stream ends in mid-answer", "bad_stream", body=PARTIAL),
    DROPPED,
    Fault("error inside the stream", "bad_stream", body=PARTIAL + b"data: %b\n\n" % _error("broken")),
    Fault("content filter, as a 400", "filtered", 400, _error("content_filter")),
    Fault("content filter, in mid-answer", "filtered", body=PARTIAL + delta("content_filter") + DONE),
    REFUSED_CONNECTION,
)


class FaultyModel:
    """A channel's base URL is `{url}/{channel}/v1`. Nothing listens at `dead_url`."""

    def __init__(self, url: str, dead_url: str) -> None:
        self.url, self.dead_url = url, dead_url
        self.faults: dict[str, Fault] = {}
        self._healthy = PacedModel()

    async def complete(self, request: web.Request) -> web.StreamResponse:
        fault = self.faults.get(request.match_info["channel"])
        if fault is None:
            return await self._healthy.complete(request)
        await request.read()
        if fault.status != 200:
            headers = {"Location": f"{self.url}/healthy/v1/chat/completions"} if fault.status < 400 else {}
            return web.Response(status=fault.status, body=fault.body, headers=headers, content_type="application/json")
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        if fault is SILENT:
            await asyncio.Future[Any]()  # until Meow hangs up
        await response.write(fault.body)
        if fault is DROPPED and request.transport:
            await asyncio.sleep(0.05)
            request.transport.abort()
        return response


@asynccontextmanager
async def running_faulty_model() -> AsyncIterator[FaultyModel]:
    with socket.create_server((HOST, 0)) as listener, socket.socket() as dead:
        dead.bind((HOST, 0))  # held, so that no other program can take the port
        model = FaultyModel(*(f"http://{HOST}:{end.getsockname()[1]}" for end in (listener, dead)))
        app = web.Application()
        app.router.add_post("/{channel}/v1/chat/completions", model.complete)
        runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=1)
        await runner.setup()
        try:
            await web.SockSite(runner, listener.dup(), backlog=1024).start()
            yield model
        finally:
            await runner.cleanup()
