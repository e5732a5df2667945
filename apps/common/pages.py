"""The handler of ordinary requests: the console, the admin and the management API.

Django's own starts a thread and a database connection for each request, and hops to that thread twice for each
middleware. This one runs the whole request in one hop, on a pool, which costs a third as much.
"""

from collections.abc import AsyncIterator, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Any

from asgiref.sync import sync_to_async
from django.core import signals
from django.core.exceptions import RequestAborted
from django.db import close_old_connections
from django.http import FileResponse, HttpResponseBase, StreamingHttpResponse

from apps.common.edge import Handler, Receive, Scope, Send

_threads = ThreadPoolExecutor(24, thread_name_prefix="page")


def _in_pool(work: Any) -> Any:
    return sync_to_async(work, thread_sensitive=False, executor=_threads)


class PageHandler(Handler):
    def __init__(self) -> None:
        self.load_middleware(is_async=False)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            body = await self.read_body(receive)
        except RequestAborted:
            return
        with body:
            response = await _in_pool(self._respond)(scope, body)
        try:
            await self.send_response(response, send)
        finally:
            if response.streaming:
                await _in_pool(response.close)()

    def _respond(self, scope: Scope, body: IO[bytes]) -> HttpResponseBase:
        signals.request_started.send(sender=type(self), scope=scope)
        request, response = self.create_request(scope, body)
        if request is not None:
            response = self.get_response(request)
        if isinstance(response, StreamingHttpResponse):  # always a file, which needs no database
            if isinstance(response, FileResponse):
                response.block_size = self.chunk_size
            response.streaming_content = _without_blocking(iter(response))
            close_old_connections()
        else:
            response.close()
        return response


async def _without_blocking(parts: Iterator[bytes]) -> AsyncIterator[bytes]:
    while (part := await _in_pool(next)(parts, None)) is not None:
        yield part
