"""An HTML `table` element, which may hold data or only lay out a page."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import takewhile

from apps.knowledge.readers.blocks import Block, Heading, Table
from apps.knowledge.readers.tables import table_from_cells

WIDEST_SPAN = 100
LONGEST_NESTED_TEXT = 300


@dataclass
class Cell:
    is_header: bool
    rowspan: int  # 0 reaches the last row
    colspan: int
    blocks: list[Block] = field(default_factory=list)


@dataclass
class Markup:
    rows: list[list[Cell]] = field(default_factory=list)
    caption: list[Block] = field(default_factory=list)

    def blocks(self) -> list[Block]:
        if self._is_layout():
            return self.caption + [block for row in self.rows for cell in row for block in cell.blocks]
        header_rows = len(list(takewhile(_is_header, self.rows)))
        # Header cells that only lead their rows mean that no row is a header.
        is_marked = header_rows or all(row[0].is_header for row in self.rows if row)
        table = table_from_cells(self.filled(), header_rows if is_marked else None, text_of(self.caption))
        return [table] if table else self.caption

    def filled(self) -> list[list[str]]:
        """The cells' texts, with a merged one in every place that it covers."""
        places: list[dict[int, str]] = [{} for _ in self.rows]
        for number, row in enumerate(self.rows):
            column = 0
            for cell in row:
                while column in places[number]:
                    column += 1
                width = min(max(cell.colspan, 1), WIDEST_SPAN)
                covered = dict.fromkeys(range(column, column + width), text_of(cell.blocks))
                for spanned in places[number : number + (cell.rowspan or len(places))]:
                    spanned.update(covered)
        return [[row.get(column, "") for column in range(max(row, default=-1) + 1)] for row in places]

    def _is_layout(self) -> bool:
        cells = [cell for row in self.rows for cell in row]
        if any(cell.is_header for cell in cells):
            return False
        return all(len(row) < 2 for row in self.rows) or any(map(_holds_a_page, cells))


def text_of(blocks: Iterable[Block]) -> str:
    return "\n".join(_table_text(block) if isinstance(block, Table) else block.text for block in blocks)


def _table_text(table: Table) -> str:
    rows = [[table.caption], table.header, *table.rows]
    return "; ".join(" / ".join(row) for row in rows if any(row))


def _is_header(row: list[Cell]) -> bool:
    """The corner above a column of row names is often an empty `td`."""
    return any(cell.is_header for cell in row) and all(cell.is_header or not cell.blocks for cell in row)


def _holds_a_page(cell: Cell) -> bool:
    if len(cell.blocks) > 1 and any(isinstance(block, Heading) for block in cell.blocks):
        return True
    return any(isinstance(block, Table) for block in cell.blocks) and len(text_of(cell.blocks)) > LONGEST_NESTED_TEXT
