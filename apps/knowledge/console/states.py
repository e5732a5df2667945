"""How far a document has come, as pages and the socket show it."""

from collections.abc import Iterable
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.utils import timezone

from apps.knowledge.models import Document
from apps.knowledge.problems import explain
from apps.knowledge.status import hold_back_unsearchable

Status = Document.Status

_TONES = {Status.READY: "m-good", Status.FAILED: "m-bad"}
_RECENT = timedelta(hours=1)


def state_of(document: Document) -> dict[str, Any]:
    status = Status(document.status)
    busy = status in (Status.QUEUED, Status.PROCESSING)
    return {
        "id": str(document.id),
        "status": status.value,
        "label": str(status.label),
        "tone": _TONES.get(status, ""),
        "busy": busy,
        "progress": document.progress,
        "problem": None if busy else explain(document.problem),
        "chunks": document.chunk_count,
    }


def hold_back_recent(tenant_id: UUID, documents: Iterable[Document]) -> None:
    """Older ones were indexed long ago, and asking about them would make a page wait for a closed index to open."""
    since = timezone.now() - _RECENT
    hold_back_unsearchable(tenant_id, [document for document in documents if document.updated_at > since])
