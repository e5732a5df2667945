"""A sheet as a file stores it, and the grid that it shows. Cost follows the cells in use, never their addresses."""

from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass, field

from apps.knowledge.readers.grids import Grid, Row


@dataclass
class SparseSheet:
    """Rows and columns count from 0."""

    name: str
    cells: defaultdict[int, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))
    merges: list[tuple[range, range]] = field(default_factory=list)  # rows, columns
    hidden_columns: set[int] = field(default_factory=set)

    def grid(self) -> Grid:
        numbers = sorted(self.cells)
        columns = sorted(set().union(*self.cells.values()))
        self._fill_merges(numbers, columns)
        places = self._places(columns)
        rows = []
        for number in numbers:
            shown = {places[column]: text for column, text in self.cells.pop(number).items() if column in places}
            if shown:
                rows.append(Row(number + 1, [shown.get(place, "") for place in range(max(shown) + 1)]))
        return Grid(self.name, rows)

    def _fill_merges(self, numbers: list[int], columns: list[int]) -> None:
        for down, across in self.merges:
            if text := self.cells.get(down.start, {}).get(across.start):
                filling = dict.fromkeys(_within(columns, across), text)
                for number in _within(numbers, down):
                    self.cells[number].update(filling)

    def _places(self, columns: list[int]) -> dict[int, int]:
        """Each visible column's place in the grid. A run of empty columns between two others shrinks to one."""
        places: dict[int, int] = {}
        place = previous = 0
        for column in columns:
            if column not in self.hidden_columns:
                if places:
                    place += 1 if self.hidden_columns.issuperset(range(previous + 1, column)) else 2
                places[column], previous = place, column
        return places


def _within(ordered: list[int], span: range) -> list[int]:
    return ordered[bisect_left(ordered, span.start) : bisect_left(ordered, span.stop)]
