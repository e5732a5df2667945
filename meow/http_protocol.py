import re

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_H2C_OFFER = re.compile(rb"\r\nupgrade: *h2c *(?=\r\n)", re.IGNORECASE)
_FIRST_REQUEST_SECONDS = 0.5


class HttpProtocol(HttpToolsProtocol):
    def shutdown(self) -> None:
        """A connection that has only just been accepted has its request on the way."""
        if self.cycle is None:
            self.loop.call_later(_FIRST_REQUEST_SECONDS, super().shutdown)
        else:
            super().shutdown()

    def data_received(self, data: bytes) -> None:
        """Ignores an offer to upgrade to HTTP/2, which Java's HttpClient makes. httptools would drop the body."""
        if self.cycle is None or self.cycle.response_complete:
            head_end = data.find(b"\r\n\r\n")
            if offer := _H2C_OFFER.search(data, 0, len(data) if head_end < 0 else head_end + 2):
                data = data[: offer.start()] + data[offer.end() :]
        super().data_received(data)
