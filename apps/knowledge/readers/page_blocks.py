"""Turns laid-out pages into blocks: finds the headings, and mends what a page break cut in two."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile

from apps.knowledge.readers.blocks import Block, Heading, Paragraph
from apps.knowledge.readers.page_layout import Passage, may_continue
from apps.knowledge.readers.page_tables import Grid
from apps.knowledge.readers.plain import numbered_heading
from apps.knowledge.readers.spans import unwrapped
from apps.knowledge.readers.tables import table_from_cells

Outline = Mapping[tuple[int, str], int]  # from a page's index and a `title_key` to a level

HEADING_SIZE = 1.14  # times the body text's
LONGEST_HEADING = 100


def title_key(title: str) -> str:
    """Bookmarks often differ from the printed heading in spacing and numbering."""
    return re.sub(r"^[\d.]+|\s", "", title.strip()).casefold()


def blocks_of(pages: Sequence[Sequence[Passage | Grid]], outline: Outline) -> Iterator[Block]:
    items = _mended(pages)
    sizes: Counter[int] = Counter()
    for _, item in items:
        if isinstance(item, Passage):
            sizes[round(item.size)] += sum(map(len, item.lines))
        else:
            sizes[round(item.size)] += sum(len(cell) for row in item.cells for cell in row) // 4
    body = max(sizes, key=lambda size: sizes[size], default=0)
    larger = sorted((size for size in sizes if size >= HEADING_SIZE * body), reverse=True)
    deepest_bookmark = max(outline.values(), default=0)
    for page, item in items:
        if isinstance(item, Grid):
            if table := table_from_cells(item.cells):
                yield table
            continue
        text = unwrapped(item.lines)
        if level := outline.get((page, title_key(text))):
            yield Heading(level, text)
        elif round(item.size) in larger and _reads_as_heading(text):
            yield Heading(min(6, max(deepest_bookmark, larger.index(round(item.size))) + 1), text)
        else:
            yield numbered_heading(text) or Paragraph(text)


def _reads_as_heading(text: str) -> bool:
    return (
        len(text) <= LONGEST_HEADING and not text.endswith(("。", "，", "；", ".", ",")) and any(map(str.isalpha, text))
    )


def _mended(pages: Sequence[Sequence[Passage | Grid]]) -> list[tuple[int, Passage | Grid]]:
    items: list[tuple[int, Passage | Grid]] = []
    for number, page in enumerate(pages):
        for index, item in enumerate(page):
            last = items[-1][1] if items else None
            if isinstance(last, Grid) and isinstance(item, Grid) and index == 0 and _goes_on(last, item):
                _extend(last, item)
            elif isinstance(last, Passage) and isinstance(item, Passage) and _runs_into(last, item):
                last.lines.extend(item.lines)
                last.runs_on = item.runs_on
            else:
                items.append((number, item))
    return items


def _extend(table: Grid, rest: Grid) -> None:
    repeated = 0
    while repeated < min(3, len(table.cells), len(rest.cells)) and rest.cells[repeated] == table.cells[repeated]:
        repeated += 1
    rows = rest.cells[repeated:]
    if table.is_ruled:
        # A merged cell that the page break cut has its text on one side only.
        for column in takewhile(lambda column: rows and not rows[0][column], range(len(rest.cells[0]) - 1)):
            for row in rows:
                if row[column]:
                    break
                row[column] = table.cells[-1][column]
    table.cells.extend(rows)


def _runs_into(last: Passage, item: Passage) -> bool:
    return (
        item.opens_column and last.runs_on and len(last.lines[-1]) > 12 and may_continue(last, item.lines[0], item.size)
    )


def _goes_on(last: Grid, item: Grid) -> bool:
    width = last.right - last.left
    if len(last.cells[0]) != len(item.cells[0]) or abs(item.right - item.left - width) > 0.2 * width:
        return False
    # Words above numbers are the header of another table.
    return item.cells[0] == last.cells[0] or _has_digits(item.cells[0]) or not _has_digits(last.cells[-1])


def _has_digits(row: list[str]) -> bool:
    return any(character.isdigit() for cell in row for character in cell)
