"""Puts a page's spans and tables in reading order, with lines joined into passages."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise, takewhile

from apps.knowledge.readers.page_tables import LIST_MARK, Grid, aligned_table
from apps.knowledge.readers.spans import WIDE, Row, Span, rows_of, text_of

NARROWEST_COLUMN = 9  # font sizes
SENTENCE_END = re.compile(r"[.!?。！？:：;；][\"'”’)）]?$")
_ITEM = re.compile(rf"({LIST_MARK.pattern})(?!\d)|第.{{1,4}}[章节条]|[QA问答]\d*[:：]")
_LABEL = re.compile(r"[^\s，。,.]{1,8}：|[A-Z][\w ]{1,20}: ")


@dataclass(slots=True)
class Passage:
    lines: list[str]
    size: float
    opens_column: bool
    runs_on: bool = False  # its last line fills the column, so the next column or page may continue it


def laid_out(spans: list[Span], grids: Sequence[Grid] = ()) -> list[Passage | Grid]:
    # A ruled table goes through the column finder as one span with no text.
    stand_ins = [Span("", grid.left, grid.top, grid.right, grid.top, 0.0, index) for index, grid in enumerate(grids)]
    items: list[Passage | Grid] = []
    for column in _columns(rows_of(spans + stand_ins)):
        right = max(row[-1].right for row in column)
        for is_text, run in groupby(column, key=lambda row: bool(row[0].text)):
            rows = list(run)
            items.extend(_flow(rows, right) if is_text else (grids[row[0].order] for row in rows))
    return items


def _columns(rows: list[Row]) -> Iterator[list[Row]]:
    """Cuts the rows at a gutter wherever none of them crosses it."""
    starts = Counter(round(span.left / 3) * 3 for row in rows for span in row if _is_long(span))
    margin = min((row[0].left for row in rows), default=0)
    for gutter in sorted(start - 3 for start, count in starts.most_common(6) if count > 1 and start > margin + 60):
        bands = [list(band) for _, band in groupby(rows, key=lambda row: _crosses(row, gutter))]
        parts = [_split(band, gutter) for band in bands]
        if any(parts):
            for is_split, run in groupby(zip(bands, parts, strict=True), key=lambda pair: bool(pair[1])):
                if is_split:
                    yield from (column for _, sides in run for side in sides for column in _columns(rows_of(side)))
                else:
                    yield from _columns([row for band, _ in run for row in band])
            return
    if rows:
        yield rows


def _is_long(span: Span) -> bool:
    return bool(span.text) and span.right - span.left > NARROWEST_COLUMN * span.size


def _is_running_text(row: Row) -> bool:
    """Justification can stretch a space until it parts two spans."""
    is_unbroken = all(after.left - before.right < 2 * before.size for before, after in pairwise(row))
    return _is_long(row[-1]) or (is_unbroken and row[-1].right - row[0].left > NARROWEST_COLUMN * row[0].size)


def _crosses(row: Row, gutter: float) -> bool:
    return any(span.left < gutter < span.right for span in row)


def _split(band: list[Row], gutter: float) -> list[list[Span]]:
    """The two sides, if they are columns of running text and not of a table."""
    if _crosses(band[0], gutter):
        return []
    left = [span for row in band for span in row if span.left < gutter]
    right = [span for row in band for span in row if span.left >= gutter]
    for side in left, right:
        long = [span for span in side if _is_long(span)]
        if len(long) < 2 or sum(len(span.text) for span in long) < 0.6 * sum(len(span.text) for span in side):
            return []
    # What stands below the columns and is drawn after them belongs to neither.
    last = max(right, key=lambda span: span.middle)
    below = list(takewhile(lambda span: span.middle > last.bottom and span.order > last.order, reversed(left)))
    beside = left[: len(left) - len(below)]
    drawn = sorted((span for span in beside + right if span.text), key=lambda span: span.order)
    if sum(before.left >= gutter > after.left for before, after in pairwise(drawn)) <= len(right) // 10:
        return [beside, right, below]
    # Drawn a row at a time, as a table is: only lines that wrap show running text.
    margin = min(span.left for span in left)
    full = [span for span in left if span.right > margin + 0.75 * (gutter - margin)]
    wrapped = sum(not SENTENCE_END.search(span.text) for span in full)
    return [left, right] if wrapped > max(2, 0.5 * len(left)) else []


def _flow(rows: list[Row], right: float) -> Iterator[Passage | Grid]:
    steps = sorted((below[0].middle - above[0].middle) / above[0].size for above, below in pairwise(rows))
    widest_step = 1.25 * min(2.4, max(1.2, steps[len(steps) // 4])) if steps else 0
    passage: Passage | None = None
    index = 0
    while index < len(rows):
        if found := aligned_table(rows, index):
            grid, index = found
            passage = None
            yield grid
            continue
        row, above = rows[index], rows[index - 1]
        text, size = text_of(row), max(row, key=lambda span: len(span.text)).size
        if passage and row[0].middle - above[0].middle < widest_step * size and _wraps(passage, above, row, right):
            passage.lines.append(text)
        else:
            passage = Passage([text], size, opens_column=index == 0)
            yield passage
        passage.runs_on = _is_running_text(row) and right - row[-1].right < 6 * size and not SENTENCE_END.search(text)
        index += 1


def may_continue(passage: Passage, text: str, size: float) -> bool:
    return abs(size - passage.size) < 0.12 * size and not _ITEM.match(text) and not _LABEL.match(text)


def _wraps(passage: Passage, above: Row, row: Row, right: float) -> bool:
    """Whether the line above ended only because this one's first word did not fit."""
    first = row[0]
    word = 1 if WIDE.match(first.text) else len(first.text.partition(" ")[0][:20])
    needed = (first.right - first.left) * word / len(first.text) + 1.5 * first.size
    is_indented = first.left - above[0].left > 0.8 * first.size and not _ITEM.match(passage.lines[0])
    return (
        _is_running_text(above)
        and (
            right - above[-1].right < needed
            or (first.text[0].islower() and re.search(r"[a-z,-]$", above[-1].text) is not None)
        )
        and not (is_indented and SENTENCE_END.search(above[-1].text))
        and may_continue(passage, text_of(row), max(row, key=lambda span: len(span.text)).size)
    )
