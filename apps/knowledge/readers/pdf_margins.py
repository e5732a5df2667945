"""Takes running headers, footers and page numbers off a PDF's pages."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from apps.knowledge.readers.pdf_page import Page
from apps.knowledge.readers.spans import Row, Span, rows_of, text_of

MARGIN = 0.12  # of the page's height
FOOT = 0.2  # typeset pages put their number well above the edge
_PAGE_LABEL = re.compile(
    r"(共\s*\d+\s*页\W*)?第\s*\d+\s*页(\W*共\s*\d+\s*页)?|\bpage\s+\d+(\s*(of|/)\s*\d+)?", re.IGNORECASE
)
_BARE_NUMBER = re.compile(r"[-–— ]*(\d{1,4})(\s*(/|of)\s*\d{1,4})?[-–— ]*")


def strip_margins(pages: Sequence[Page]) -> list[str]:
    """Returns the text of each header and footer that it removed, once."""
    edges = [list(_edge_rows(page)) for page in pages]
    repeats = Counter(key for rows in edges for key in {_key(span) for row in rows for span in row})
    offsets = Counter(
        offset for index, rows in enumerate(edges) for offset in {_offset(span, index) for row in rows for span in row}
    )
    enough = max(2, (len(pages) + 1) // 3)
    kept: dict[str, None] = {}
    for index, (page, rows) in enumerate(zip(pages, edges, strict=True)):
        for row in rows:
            removed = []
            for span in row:
                offset, key = _offset(span, index), _key(span)
                is_number = offset is not None and (offsets[offset] >= enough or (offset == 1 and len(row) == 1))
                if is_number or not key[0]:
                    removed.append(span)
                elif repeats[key] >= enough and _is_within(span, page, MARGIN):
                    removed.append(span)
                    kept[key[0]] = None
            page.spans = [span for span in page.spans if not any(_covers(gone, span) for gone in removed)]
    return list(kept)


def _edge_rows(page: Page) -> Iterator[Row]:
    rows = rows_of(page.spans)
    for inward, share in (rows[:4], MARGIN), (rows[:-5:-1], FOOT):
        for index, row in enumerate(inward[:3]):
            beside = inward[index + 1 : index + 2]
            in_table = beside and len(row) == len(beside[0]) > 1 and abs(row[0].middle - beside[0][0].middle) < 30
            if in_table or not _is_within(row[0], page, share):
                break
            # A page label may be drawn in pieces.
            whole = Span(text_of(row), row[0].left, row[0].top, row[-1].right, row[0].bottom, row[0].size)
            yield [whole] if _PAGE_LABEL.fullmatch(whole.text) else row


def _is_within(span: Span, page: Page, share: float) -> bool:
    return min(span.middle - page.top, page.bottom - span.middle) < share * (page.bottom - page.top)


def _key(span: Span) -> tuple[str, int]:
    return _PAGE_LABEL.sub("", span.text).strip(" |-–—·"), round(span.middle / 10)


def _offset(span: Span, page_index: int) -> int | None:
    """Page numbers keep the same distance from the page's index; other numbers do not."""
    number = _BARE_NUMBER.fullmatch(span.text)
    return int(number[1]) - page_index if number else None


def _covers(whole: Span, part: Span) -> bool:
    return whole.left <= part.left < whole.right and abs(part.middle - whole.middle) < 0.55 * whole.size
