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
    unseen = {column for column, name in enumerate(header) if name}
    lines: list[str] = []
    size = 0
    for row in rows:
        cells = [_on_one_line(cell) for cell in row]
        if not any(cells):
            continue
        if unseen:
            unseen.difference_update(range(2) if is_narrow else (column for column, cell in enumerate(cells) if cell))
        fields = _fields([] if is_narrow else names, cells)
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
    if lines:
        yield top + "\n".join(lines)
    if any(name != short for name, short in zip(header, names, strict=True)) or unseen:
        yield from split_evenly(BETWEEN_CELLS.join(header))


def _on_one_line(cell: str) -> str:
    return " ".join(cell.strip().splitlines())


def _fields(names: Sequence[str], cells: Sequence[str]) -> list[tuple[str, str]]:
    """Labels and values. An empty cell is kept only where nothing but its place says which column follows."""
    if not any(names[: len(cells)]):
        return [("", cell) for cell in cells]
    labels = chain((name and f"{name}: " for name in names), [""] * len(cells))
    return [(label, cell) for label, cell in zip(labels, cells, strict=False) if cell]


def _split_row(fields: Sequence[tuple[str, str]]) -> Iterator[str]:
    """Every part starts with the row's first cell, which usually says what the row is about."""
    label, value = fields[0]
    key = [label + value[:LONGEST_NAME]]
    part: list[str] = []
    size = 0
    for label, value in fields[len(value) <= LONGEST_NAME :]:
        for piece in split_evenly(value):
            field_size = weight(label + piece + BETWEEN_CELLS)
            if part and size + field_size > SIZE:
                yield BETWEEN_CELLS.join(key + part)
                part, size = [], 0
            part.append(label + piece)
            size += field_size
    yield BETWEEN_CELLS.join(key + part)
