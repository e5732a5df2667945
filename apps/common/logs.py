import logging
from contextvars import ContextVar

request_id: ContextVar[str] = ContextVar("request_id", default="")

_TIME = "%Y-%m-%dT%H:%M:%S%z"


class LineFormatter(logging.Formatter):
    """One line a record, with the id of the request that caused it."""

    def format(self, record: logging.LogRecord) -> str:
        # Messages quote paths and outside servers, which must not be able to forge a line.
        message = record.getMessage()
        message = message if message.isprintable() else repr(message)[1:-1]
        line = (
            f"{self.formatTime(record, _TIME)} {record.levelname} [{request_id.get() or '-'}] {record.name}: {message}"
        )
        return f"{line}\n{self.formatException(record.exc_info)}" if record.exc_info else line
