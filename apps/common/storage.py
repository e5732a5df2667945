"""Where uploads are kept. Both kinds of storage fail alike, and can remove all of a tenant's files."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.core.files.storage import FileSystemStorage

from apps.common.errors import RefusalError, unavailable

logger = logging.getLogger(__name__)


class StorageDownError(RefusalError):
    def __init__(self) -> None:
        refusal = unavailable()
        super().__init__(refusal.status, refusal.message, retry_after=refusal.retry_after)


@contextmanager
def as_outage(*faults: type[Exception]) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise
    except faults as fault:
        logger.error("The storage of uploads failed: %s", fault)
        raise StorageDownError from fault


class FolderStorage(FileSystemStorage):
    def open(self, name: str, mode: str = "rb") -> Any:
        with as_outage(OSError):
            return super().open(name, mode)

    def save(self, name: str | None, content: Any, max_length: int | None = None) -> str:
        with as_outage(OSError):
            return super().save(name, content, max_length)

    def delete_folder(self, name: str) -> None:
        with suppress(FileNotFoundError), as_outage(OSError):
            shutil.rmtree(self.path(name))
