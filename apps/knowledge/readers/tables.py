"""From the cells of a document's table to a `Table` with a caption and one header row."""

import re
from collections.abc import Sequence
from itertools import groupby

from apps.knowledge.readers.blocks import Table
from apps.knowledge.readers.sheet_headers import has_scale, is_form

LONGEST_COLUMN_NAME = 40
MOST_HEADER_ROWS = 3
# An amount, a date or a telephone number, with a short unit at most.
VALUE = re.compile(r"[-+¥￥$€£]?\d[\d\s,.:/%~年月-]*\D{0,2}")

Row = Sequence[str]


def table_from_cells(rows: Sequence[Row], header_rows: int | None = None, caption: str = "") -> Table | None:
    """Merged cells must be filled already. `header_rows` counts `rows` as given; None asks for a guess."""
    stripped = [[cell.strip() for cell in row] for row in rows]
    if header_rows is not None:
        header_rows = sum(any(row) for row in stripped[:header_rows])
    cells = _without_empty_columns([row for row in stripped if any(row)])
    if not cells:
        return None
    titles = 0
    while titles < min(len(cells) - 1, MOST_HEADER_ROWS) and _is_one_cell(cells[titles]):
        titles += 1
    caption = " ".join(filter(None, dict.fromkeys([caption.strip(), *(row[0] for row in cells[:titles])])))
    cells = _without_empty_columns(cells[titles:])
    if header_rows is None or 0 < header_rows <= titles:
        header_rows = _guess_header_rows(cells)
    else:
        header_rows = max(header_rows - titles, 0)
    if header_rows >= len(cells):
        header_rows = 1 if len(cells) > 1 else 0
    return Table(_joined(cells[:header_rows]), cells[header_rows:], caption)


def _without_empty_columns(rows: Sequence[Row]) -> list[Row]:
    used = sorted({column for row in rows for column, cell in enumerate(row) if cell})
    return [[row[column] if column < len(row) else "" for column in used] for row in rows]


def _is_one_cell(row: Row) -> bool:
    return len(row) > 1 and len(set(row)) == 1


def _guess_header_rows(rows: Sequence[Row]) -> int:
    if len(rows) < 2 or len(rows[0]) < 2 or is_form(rows):
        return 0
    if not _names_columns(rows[0]):
        return int(has_scale(rows[0], rows[1]))
    count = 1
    while count < min(MOST_HEADER_ROWS, len(rows) - 1) and _subdivides(rows[count - 1], rows[count]):
        count += 1
    return count


def _names_columns(row: Row) -> bool:
    names = [cell for cell in row if cell]
    if len(names) * 2 < len(row) or any(len(name) > LONGEST_COLUMN_NAME or name[-1] in ":：。" for name in names):
        return False
    # Years and sizes do name columns, but then there are several of them.
    values = sum(bool(VALUE.fullmatch(name)) for name in names)
    return values == 0 or (values >= 2 and not row[0]) or all(re.fullmatch(r"(19|20)\d\d年?", cell) for cell in row[1:])


def _subdivides(upper: Row, lower: Row) -> bool:
    """Whether `lower` names the parts of a cell that is merged across columns of `upper`."""
    split = any(upper[n] and upper[n] == upper[n + 1] and lower[n] != lower[n + 1] for n in range(len(upper) - 1))
    return split and _names_columns(lower)


def _joined(header_rows: Sequence[Row]) -> list[str]:
    return [" ".join(name for name, _ in groupby(column) if name) for column in zip(*header_rows, strict=True)]
