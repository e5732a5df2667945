"""The slim handler, with an ASGI server's part played by hand so that a send can be held up."""

import asyncio

from django.urls import path

from apps.common.interruption import Interruption, interruption_in
from apps.common.streaming import EventStreamResponse, StreamingHandler, open_streams


class Client:
    def __init__(self):
        self.made, self.received, self.is_closed = 0, [], False
        self.is_reading, self.is_blocking = asyncio.Event(), asyncio.Event()
        self._requests = asyncio.Queue()
        self._requests.put_nowait({"type": "http.request"})

    async def call(self):
        scope = {"type": "http", "method": "GET", "path": "/stream", "headers": []}
        await StreamingHandler([path("stream", self._view)])(scope, self._requests.get, self._send)

    async def _view(self, request):
        return EventStreamResponse(self._frames(), lambda: setattr(self, "is_closed", True), comments=False)

    async def _frames(self):
        while True:
            self.made += 1
            yield b"piece"
            try:
                await asyncio.sleep(0)
            except asyncio.CancelledError as cancellation:
                assert interruption_in(cancellation) is Interruption.SHUTDOWN
                yield b"last"
                return

    async def _send(self, message):
        if body := message.get("body"):
            self.is_blocking.set()
            await self.is_reading.wait()
            self.received.append(body)


def test_nothing_is_made_for_a_client_that_does_not_read_and_it_is_dropped(configure, run_async):
    configure(KEEP_ALIVE_INTERVAL=0.02, TOKEN_GAP_TIMEOUT=0.1)
    client = Client()
    run_async(asyncio.wait_for(client.call(), 20))
    assert (client.made, client.is_closed, open_streams) == (1, True, set())


def test_a_shutdown_does_not_interrupt_a_send(run_async):
    client = Client()

    async def shut_down():
        call = asyncio.create_task(client.call())
        await client.is_blocking.wait()
        (stream,) = open_streams
        assert not stream.interrupt()
        client.is_reading.set()
        while not stream.interrupt():  # noqa: ASYNC110
            await asyncio.sleep(0)
        await call

    run_async(asyncio.wait_for(shut_down(), 20))
    assert client.received == [b"piece"] * client.made + [b"last"]
