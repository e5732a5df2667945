"""What a tenant hands in as a document, and where it is kept until and after it is read."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO, Any
from uuid import UUID

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils.translation import gettext as _

from apps.common.addresses import validate_tenant_url
from apps.common.errors import about
from apps.common.ids import new_id
from apps.knowledge.models import MAX_TITLE_CHARS
from apps.knowledge.problems import refusing
from apps.knowledge.readers import formats, sandbox
from apps.knowledge.readers.failures import UnreadableError


@dataclass(frozen=True, slots=True)
class Content:
    """Exactly one of the three."""

    text: str | None = None
    file: "File[Any] | None" = None
    url: str | None = None

    def check(self) -> None:
        if [self.text, self.file, self.url].count(None) != 2:
            raise ValidationError(_("Give exactly one of text, file and url."))
        if self.url is not None:
            with about("url"):
                validate_tenant_url(self.url)
        elif self.file is not None:
            check_upload(self.file)
        elif not (self.text or "").strip():
            raise ValidationError({"text": _("The text is empty.")})
        elif len((self.text or "").encode()) > settings.MAX_UPLOAD_BYTES:
            with refusing("text"):
                raise too_large()

    @property
    def default_title(self) -> str:
        if self.file is not None:
            return _printable(PurePath(self.file.name or "").stem)[:MAX_TITLE_CHARS]
        return (self.url or "")[:MAX_TITLE_CHARS] or _printable((self.text or "").lstrip("# \n")[:40].split("\n")[0])

    def store(self, tenant_id: UUID) -> dict[str, Any]:
        """Returns the document's fields that describe it."""
        if self.url is not None:
            return {"stored_as": "", "filename": "", "url": self.url, "size": 0}
        file = self.file if self.file is not None else ContentFile((self.text or "").encode())
        name = default_storage.save(f"{tenant_id}/{new_id().hex}", file)
        return {"stored_as": name, "filename": _printable(file.name or ""), "url": "", "size": file.size}


def check_upload(file: "File[Any]") -> None:
    with refusing("file"):
        formats.check_name(file.name or "")
        if not file.size:
            raise UnreadableError("empty")
        if file.size > settings.MAX_UPLOAD_BYTES:
            raise too_large()


def too_large() -> UnreadableError:
    return UnreadableError("too_large", megabytes=f"{settings.MAX_UPLOAD_BYTES / 2**20:g}")


def discard(stored_as: str) -> None:
    if stored_as:
        default_storage.delete(stored_as)


def reading_limits() -> sandbox.Limits:
    return sandbox.Limits(
        settings.READ_TIMEOUT, settings.READ_MEMORY_MB, settings.MAX_UNPACKED_MB, chunks=settings.MAX_CHUNKS
    )


@contextmanager
def on_disk(file: "IO[bytes] | File[Any]") -> Iterator[Path]:
    """The reading process takes a path, which a file in S3 or in memory does not have."""
    with tempfile.NamedTemporaryFile(prefix="meow-") as copy:
        shutil.copyfileobj(file, copy)
        copy.flush()
        yield Path(copy.name)


def _printable(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(text.split())))
