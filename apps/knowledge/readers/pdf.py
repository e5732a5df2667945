"""Reads a PDF from its text, and its scanned pages through OCR."""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from pypdfium2 import PdfDocument, PdfiumError
from pypdfium2.raw import FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY

from apps.knowledge.readers import ocr
from apps.knowledge.readers.blocks import Block, Paragraph, Unread
from apps.knowledge.readers.failures import UnreadableError
from apps.knowledge.readers.page_blocks import Outline, blocks_of, title_key
from apps.knowledge.readers.page_layout import laid_out
from apps.knowledge.readers.page_tables import Grid, ruled_tables
from apps.knowledge.readers.pdf_margins import strip_margins
from apps.knowledge.readers.pdf_page import Page, read_page
from apps.knowledge.readers.spans import ordinary

SCAN_SCALE = 150 / 72  # pixels to a point


def read(path: Path) -> Iterator[Block | Unread]:
    try:
        with closing(PdfDocument(path)) as document:
            yield from _blocks(document)
    except PdfiumError as error:
        locked = error.err_code in (FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY)
        raise UnreadableError("locked" if locked else "damaged") from error


def _blocks(document: PdfDocument) -> Iterator[Block | Unread]:
    pages: list[Page] = []
    tables: list[list[Grid]] = []
    for source in document:
        with closing(source):
            page = read_page(source)
        grids, page.spans = ruled_tables(page.spans, page.across, page.down)
        page.across, page.down = [], []
        pages.append(page)
        tables.append(grids)
    repeated = strip_margins(pages)
    scans = _scans(pages, tables)
    if scans and not ocr.is_installed():
        with_text = sum(bool(page.spans or tables[index]) for index, page in enumerate(pages) if index not in scans)
        if _is_mainly_scanned(scans, with_text, len(pages)):
            raise UnreadableError("needs_ocr")
        yield Unread(len(scans))
        scans = set()
    for index in scans:
        pages[index], tables[index] = _recognised(document, index, pages[index].slanted), []
    repeated += strip_margins([pages[index] for index in sorted(scans)])
    contents = [laid_out(page.spans, grids) for page, grids in zip(pages, tables, strict=True)]
    if any(contents) or not scans:  # a watermark on unreadable scans is no content
        yield from map(Paragraph, dict.fromkeys(filter(None, [*repeated, *(page.slanted for page in pages)])))
    yield from blocks_of(contents, _outline(document))


def _scans(pages: list[Page], tables: list[list[Grid]]) -> set[int]:
    """The pages whose content is in a picture, with at most a stamp or a watermark as text."""
    pages_with = Counter(text for page in pages for text in {span.text for span in page.spans})
    scans = set()
    for index, page in enumerate(pages):
        own = {span.text for span in page.spans if pages_with[span.text] < max(2, len(pages) / 2)}
        length = sum(len(text.encode()) for text in own)
        is_bare = length < 40 or (len(own) < 3 and length < 120)
        is_picture = (page.picture_share > 0.4 and is_bare) or (page.picture_share > 0.05 and not own)
        if page.garbled or (is_picture and not tables[index]):
            scans.add(index)
    return scans


def _is_mainly_scanned(scans: set[int], pages_with_text: int, page_count: int) -> bool:
    covers = {0, page_count - 1} if 0 in scans else set()
    return not pages_with_text or 2 * len(scans - covers) > pages_with_text


def _recognised(document: PdfDocument, index: int, slanted: str) -> Page:
    with closing(document[index]) as source:
        scale = min(SCAN_SCALE, math.sqrt(ocr.MOST_PIXELS / max(1.0, math.prod(source.get_size()))))
        return Page(0, source.get_height(), ocr.spans_in(source.render(scale=scale).to_pil(), scale), slanted)


def _outline(document: PdfDocument) -> Outline:
    return {
        (destination.get_index(), title_key(ordinary(bookmark.get_title()))): min(6, bookmark.level + 1)
        for bookmark in document.get_toc()
        if (destination := bookmark.get_dest()) and bookmark.get_title().strip("0123456789. ")
    }
