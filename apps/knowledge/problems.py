"""What went wrong, in words for a shopkeeper. A problem is stored as its cause, and worded in the reader's language."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext_lazy as _

from apps.knowledge.readers.failures import UnreadableError

_WORDS = {
    "empty": _("There is no text in it. Check that it is the right file."),
    "locked": _("The file is protected by a password. Save a copy without the password, and upload that."),
    "damaged": _("The file is damaged or incomplete. Open it, save it again, and upload the new copy."),
    "unsupported": _(
        "This type of file cannot be read. Upload PDF, Word, PowerPoint, Excel, CSV, text, Markdown, HTML or a "
        "picture. FAQs are imported from Excel or CSV."
    ),
    "old_format": _("This is an old format (%(extension)s). Open the file, save it as %(modern)s, and upload that."),
    "not_text": _("The file does not hold text, although its name says so. Check that it is the right file."),
    "needs_ocr": _(
        "This is a scan or a picture, and text recognition (OCR) is not installed. Upload a version with text that "
        "can be selected, or ask the operator to install Meow's ocr extra."
    ),
    "unread_pages": _(
        "Scanned pages or pictures that were not read: %(pages)s. Text recognition (OCR) is not installed. If they "
        "hold text, add it as text, or ask the operator to install Meow's ocr extra and then retry the document."
    ),
    "open_quote": _(
        'A quotation mark (") in the row that starts on line %(line)s is not closed. Close or remove it, and upload '
        "the file again."
    ),
    "too_many_pixels": _("A picture is larger than the limit of %(megapixels)s megapixels. Shrink it or cut it up."),
    "too_large": _("It is larger than the limit of %(megabytes)s MB. Split it into smaller files."),
    "unpacks_too_large": _("Unpacked, the file is larger than the limit of %(megabytes)s MB. Split it up."),
    "out_of_time": _("Reading the file took longer than the limit of %(seconds)s seconds. Split it up."),
    "out_of_memory": _("Reading the file needs more than the limit of %(megabytes)s MB of memory. Split it up."),
    "too_many_chunks": _("The knowledge base would pass its limit of %(limit)s chunks. Delete something first."),
    "unreachable": _("The web page cannot be reached, or is not public. Check the address."),
    "redirected": _("The address leads on to %(location)s. Enter the final address."),
    "http_status": _("The site answered with status %(status)s. Check that the page opens without logging in."),
    "gave_up": _("Processing was interrupted three times. Try again, and tell the operator if it keeps happening."),
}
_EMBEDDER = {
    "off": _("The operator has turned the embedding model off."),
    "downloading": _("The embedding model is still being downloaded."),
    "not_loaded": _("The embedding model could not be downloaded or loaded. The server's log says why."),
    "bad_key": _("The embedding service does not accept the operator's key."),
    "no_money": _("The operator's account with the embedding service has no balance left."),
    "refused": _("The embedding service refuses the requests. The server's log says why."),
    "unreachable": _("The embedding service cannot be reached."),
    "bad_reply": _("The embedding service's replies cannot be understood."),
}


def as_stored(error: UnreadableError) -> dict[str, Any]:
    return {"cause": error.cause, **error.details}


def warning_of(unread_pages: int) -> dict[str, Any] | None:
    """The problem of a document that is ready all the same."""
    return {"cause": "unread_pages", "pages": unread_pages} if unread_pages else None


def explain(problem: dict[str, Any] | None) -> str | None:
    return str(_WORDS[problem["cause"]]) % problem if problem else None


def explain_embedder(trouble: str) -> str | None:
    meanwhile = _("Search uses keywords alone meanwhile.")
    return f"{_EMBEDDER[trouble]} {meanwhile}" if trouble else None


@contextmanager
def refusing(field: str) -> Iterator[None]:
    """For problems that are found while the user waits."""
    try:
        yield
    except UnreadableError as error:
        raise ValidationError({field: str(explain(as_stored(error)))}) from None
