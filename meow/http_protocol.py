import re

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_H2C_OFFER = re.compile(rb"\r\nupgrade: *h2c *(?=\r\n)", re.IGNORECASE)


class HttpProtocol(HttpToolsProtocol):
    """Ignores an offer to upgrade to HTTP/2, which Java's HttpClient makes. httptools would drop the body."""

    def data_received(self, data: bytes) -> None:
        if self.cycle is None or self.cycle.response_complete:
            head_end = data.find(b"\r\n\r\n")
            if offer := _H2C_OFFER.search(data, 0, len(data) if head_end < 0 else head_end + 2):
                data = data[: offer.start()] + data[offer.end() :]
        super().data_received(data)
