"""Packing a table's rows so that each chunk can be understood alone."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from apps.knowledge.chunking.sentences import LARGEST, SIZE, split_evenly, weight

MOST_ROWS = 10  # among more, one product's code counts for too little in a search
LONGEST_NAME = 40  # characters of a column's name, or of a row's, that are repeated
BETWEEN_CELLS = " | "


def pack_rows(header: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    header = [_on_one_line(name) for name in header]
    names = [name if len(name) <= LONGEST_NAME else name[:LONGEST_NAME] + "…" for name in header]
    # Two columns need no labels, and are often names and values whose first row only looks like a header.
    is_narrow = len(names) <= 2
    top = BETWEEN_CELLS.join(names) + "\n" if is_narrow and any(names) else ""
    unseen = set() if is_narrow else set(range(len(names)))
    lines: list[str] = []
    size = 0
    for row in rows:
        cells = [_on_one_line(cell) for cell in row]
        if _is_merged(cells):
            fields = [("", cells[0])]
        else:
            fields = _fields([] if is_narrow else names, cells)
            if unseen:
                unseen.difference_update(column for column, cell in enumerate(cells) if cell)
        line = BETWEEN_CELLS.join(label + value for label, value in fields)
        line_size = weight(line) + 1
        if lines and (size + line_size > SIZE or len(lines) == MOST_ROWS):
            yield top + "\n".join(lines)
            lines, size = [], 0
        if line_size > LARGEST:
            yield from (top + part for part in _split_row(fields))
        else:
            lines.append(line)
            size += line_size
    # The names of empty columns, and those that were shortened, are given once.
    missing = " ".join(f"{name}:" for n, name in enumerate(header) if name and (n in unseen or name != names[n]))
    if lines and missing and size + weight(missing) <= LARGEST:
        lines.append(missing)
        missing = ""
    if lines:
        yield top + "\n".join(lines)
    if missing:
        yield from split_evenly(missing)


def _is_merged(cells: Sequence[str]) -> bool:
    """Whether the row is one note or subtitle across the table, which belongs to no column."""
    return len(cells) > 2 and len(cells[0]) > 1 and not cells[0][0].isdigit() and len(set(cells)) == 1


def _on_one_line(cell: str) -> str:
    return " ".join(cell.strip().splitlines())


def _fields(names: Sequence[str], cells: Sequence[str]) -> list[tuple[str, str]]:
    """Labels and values. An empty cell is kept only where nothing but its place says which column follows."""
    if not names:
        return [("", cell) for cell in cells]
    labels = chain((name and f"{name}: " for name in names), [""] * len(cells))
    return [(label, cell) for label, cell in zip(labels, cells, strict=False) if cell]


def _split_row(fields: Sequence[tuple[str, str]]) -> Iterator[str]:
    """Every part starts with the row's first cell, which usually says what the row is about."""
    first_label, first_value = fields[0]
    key = [first_label + first_value[:LONGEST_NAME]]
    part: list[str] = []
    size = 0
    for label, value in fields if len(first_value) > LONGEST_NAME else fields[1:]:
        for piece in split_evenly(value):
            field_size = weight(label + piece + BETWEEN_CELLS)
            if part and size + field_size > SIZE:
                yield BETWEEN_CELLS.join(key + part)
                part, size = [], 0
            part.append(label + piece)
            size += field_size
    yield BETWEEN_CELLS.join(key + part)
