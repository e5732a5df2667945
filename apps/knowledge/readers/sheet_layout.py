"""Finds the titles, tables and notes that people lay out on one sheet."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from apps.knowledge.readers.blocks import Block, Heading, Paragraph, Table
from apps.knowledge.readers.grids import Grid, Row
from apps.knowledge.readers.sheet_headers import Cells, find_header, starts_another_table

_DEFAULT_NAME = re.compile(r"(sheet|worksheet|table|tabelle|工作表|表格?)?[ _]*\d*( ?\(\d+\))?", re.IGNORECASE)
_LABELLED = re.compile(r"[^\d:：][^:：]*[:：]")
_LONGEST_CAPTION = 80
_LOOKAHEAD = 6


@dataclass
class _Draft:
    header: list[str]
    title: str
    group: str = ""  # the label across the table that these rows stand under
    rows: list[Cells] = field(default_factory=list)


def blocks(grid: Grid) -> Iterator[Block]:
    if not _DEFAULT_NAME.fullmatch(grid.name.strip()):
        yield Heading(1, grid.name.strip())
    rows, at = grid.rows, 0
    table: _Draft | None = None
    lines: list[str] = []  # text since the last row of a table
    while at < len(rows):
        row = rows[at]
        is_break = table is None or bool(lines) or _follows_gap(rows, at)
        if _is_line(rows, at, is_break):
            lines.append(" ".join(dict.fromkeys(filter(None, row.cells))))
            at += 1
            continue
        is_new = table is None or (is_break and _starts_table(rows, at, table, len(lines)))
        if table is None or is_new or lines:
            if table is not None and (table.rows or is_new):
                yield from _tables(table)
            caption, notes = _caption(lines)
            yield from map(Paragraph, notes)
            lines = []
            if table is None or is_new:
                header, depth = find_header(_ahead(rows, at))
                table = _Draft(header, caption)
                if depth:
                    at += depth
                    continue
            else:
                table = _Draft(table.header, table.title, caption)
        if row.cells != table.header:  # printed lists repeat their header on each page
            table.rows.append(row.cells)
        at += 1
    yield from _tables(table)
    yield from map(Paragraph, lines)


def _ahead(rows: Sequence[Row], at: int) -> list[Cells]:
    return [row.cells for row in rows[at : at + _LOOKAHEAD]]


def _follows_gap(rows: Sequence[Row], at: int) -> bool:
    return rows[at].number > rows[at - 1].number + 1


def _starts_table(rows: Sequence[Row], at: int, table: _Draft, lines_above: int) -> bool:
    if not table.rows:
        return False
    # A line after a gap is the next table's title, unless this table has labelled its groups from the start.
    has_groups = table.group or len(set(table.rows[0]) - {""}) == 1
    if lines_above and _follows_gap(rows, at - lines_above) and not has_groups and find_header(_ahead(rows, at))[1]:
        return True
    return starts_another_table(_ahead(rows, at), table.header, table.rows[-1])


def _is_line(rows: Sequence[Row], at: int, is_break: bool) -> bool:
    """A title, a group's label or a note, rather than a row of a table."""
    filled = list(filter(None, rows[at].cells))
    is_one_text = len(set(filled)) == 1
    if is_one_text and len(filled) > 1:  # merged, unless it is data such as 0 and 0
        return len(filled) > 2 or not filled[0][0].isdigit()
    if not is_break:
        return False
    # Details under a title, such as "Date: 2025-04-14", leave most of the table's width empty or have their colons.
    width = max((len(list(filter(None, row.cells))) for row in rows[at + 1 : at + _LOOKAHEAD]), default=0)
    labelled = sum(bool(_LABELLED.match(cell)) for cell in filled)
    is_narrow = len(set(filled)) < width
    if is_one_text or (is_narrow and labelled * 2 >= len(filled)):
        return True
    return is_narrow and at + 1 < len(rows) and at < _LOOKAHEAD and _stands_above_header(rows, at)


def _stands_above_header(rows: Sequence[Row], at: int) -> bool:
    ahead, is_apart = _ahead(rows, at), _follows_gap(rows, at + 1)
    is_first = all(len(set(filter(None, row.cells))) <= 2 for row in rows[: at + 1])
    return is_first and find_header(ahead[1:])[1] > 0 and (is_apart or not find_header(ahead)[1])


def _caption(lines: list[str]) -> tuple[str, list[str]]:
    """The short lines just above a table go with each part of it. Those before them are paragraphs."""
    start, length = len(lines), 0
    while start and len(lines) - start < 3 and (length := length + len(lines[start - 1])) <= _LONGEST_CAPTION:
        start -= 1
    if start == len(lines) > 1 and len(lines[0]) <= _LONGEST_CAPTION:  # a title, then a long note
        return lines[0], lines[1:]
    return " ".join(lines[start:]), lines[:start]


def _tables(draft: _Draft | None) -> Iterator[Table]:
    if draft is None:
        return
    caption = f"{draft.title} {draft.group}".strip()
    if not draft.rows:
        yield Table([], [draft.header], caption)
        return
    for columns in _side_by_side(draft):
        rows = [cells for row in draft.rows if any(cells := _pick(row, columns))]
        yield Table(_pick(draft.header, columns) if draft.header else [], rows, caption)


def _side_by_side(draft: _Draft) -> list[list[int]]:
    """The columns in use, parted where an empty one stands between two tables and is not just a spacer."""
    last_rows = {
        column: index
        for index, row in enumerate([draft.header, *draft.rows])
        for column, cell in enumerate(row)
        if cell
    }
    runs: list[list[int]] = []
    for column in sorted(last_rows):
        if column - 1 not in last_rows:
            runs.append([])
        runs[-1].append(column)
    lengths = {max(last_rows[column] for column in run) for run in runs}
    first_names = {name for run in runs for name in _pick(draft.header, run[:1])}
    if (
        draft.header
        and all(len(run) > 1 for run in runs)
        and min(lengths)
        and (len(lengths) > 1 or len(first_names) == 1)
    ):
        return runs
    return [sorted(last_rows)]


def _pick(cells: Cells, columns: list[int]) -> list[str]:
    return [cells[column] if column < len(cells) else "" for column in columns]
