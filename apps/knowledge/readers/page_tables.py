"""Finds tables on a page: from the lines around their cells, or from text that stands in columns."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np

from apps.knowledge.readers.pdf_page import Rule
from apps.knowledge.readers.spans import Row, Span, rows_of, text_of, unwrapped

SLACK = 3.0  # points by which lines may miss each other
MOST_RULES = 400  # each way; more is a drawing
LIST_MARK = re.compile(r"[•·●○■□◆◇▪►➢✓*–-]|[(（]?(\d{1,2}(\.\d+)*[.、)）]|[a-z一二三四五六七八九十]{1,2}[、)）])")


@dataclass(slots=True)
class Grid:
    cells: list[list[str]]
    left: float
    top: float
    right: float
    size: float  # of its text
    is_ruled: bool = False


def ruled_tables(spans: list[Span], across: list[Rule], down: list[Rule]) -> tuple[list[Grid], list[Span]]:
    """The tables, and the spans that are outside them."""
    grids = []
    for horizontal, vertical in _lattices(_joined(across), _joined(down)):
        xs, ys = _borders(vertical, horizontal), _borders(horizontal, vertical)
        inside: list[Span] = []
        outside: list[Span] = []
        for span in spans:
            is_inside = xs[0] < (span.left + span.right) / 2 < xs[-1] and ys[0] < span.middle < ys[-1]
            (inside if is_inside else outside).append(span)
        if len(xs) > 2 and (cells := _cells(inside, xs, ys, horizontal, vertical)):
            grids.append(Grid(cells, xs[0], ys[0], xs[-1], inside[-1].size, is_ruled=True))
            spans = outside
    return grids, spans


def _joined(rules: list[Rule]) -> list[Rule]:
    """Makes one line of those that are drawn a cell at a time."""
    levels: list[list[Rule]] = []
    for rule in sorted(rules):
        if not levels or rule.at - levels[-1][0].at > SLACK:
            levels.append([])
        levels[-1].append(rule)
    joined: list[Rule] = []
    for level in levels:
        for rule in sorted(level, key=lambda rule: rule.start):
            if joined and joined[-1].at == level[0].at and rule.start <= joined[-1].end + SLACK:
                joined[-1] = joined[-1]._replace(end=max(rule.end, joined[-1].end))
            else:
                joined.append(rule._replace(at=level[0].at))
    return joined


def _lattices(across: list[Rule], down: list[Rule]) -> Iterator[tuple[list[Rule], list[Rule]]]:
    """Each set of lines that touch one another."""
    if not (1 < len(across) <= MOST_RULES and 0 < len(down) <= MOST_RULES):
        return
    y, left, right = np.array(across).T[:, :, None]
    x, top, bottom = np.array(down).T
    touches = (left - SLACK <= x) & (x <= right + SLACK) & (top - SLACK <= y) & (y <= bottom + SLACK)
    while touches.any():
        rows = np.arange(len(across)) == touches.any(axis=1).argmax()
        while True:
            columns = touches[rows].any(axis=0)
            reached = touches[:, columns].any(axis=1)
            if (reached == rows).all():
                break
            rows = reached
        touches[rows] = False
        yield [across[index] for index in np.flatnonzero(rows)], [down[index] for index in np.flatnonzero(columns)]


def _borders(rules: list[Rule], crossing: list[Rule]) -> list[float]:
    """Where a table's sides are left open, the ends of the crossing lines stand in for them."""
    borders = sorted({rule.at for rule in rules})
    start, end = min(rule.start for rule in crossing), max(rule.end for rule in crossing)
    return [start] * (start < borders[0] - 2 * SLACK) + borders + [end] * (end > borders[-1] + 2 * SLACK)


def _cells(
    spans: list[Span], xs: list[float], ys: list[float], across: list[Rule], down: list[Rule]
) -> list[list[str]]:
    floors, walls = _drawn_sides(across, xs), _drawn_sides(down, ys)
    owners: dict[tuple[int, int], tuple[int, int]] = {}
    for row, column in product(range(len(ys) - 1), range(len(xs) - 1)):
        if column and (xs[column], row) not in walls:
            owners[row, column] = owners[row, column - 1]
        elif row and (ys[row], column) not in floors:
            owners[row, column] = owners[row - 1, column]
        else:
            owners[row, column] = row, column
    contents = defaultdict(list)
    for span in spans:
        place = bisect_right(ys, span.middle) - 1, bisect_right(xs, (span.left + span.right) / 2) - 1
        contents[owners[place]].append(span)
    lines = {owner: [text_of(row) for row in rows_of(content)] for owner, content in contents.items()}
    if len(lines) < 2 or max(map(len, lines.values())) > 25:
        return []  # a frame around running text
    cells: list[list[str]] = []
    for row in range(len(ys) - 1):
        stacks = [lines.get(owners[row, column], []) for column in range(len(xs) - 1)]
        if _is_several_rows(stacks):
            cells.extend(map(list, zip(*stacks, strict=True)))
        elif any(stacks):
            cells.append([unwrapped(stack) for stack in stacks])
    return cells


def _drawn_sides(rules: list[Rule], borders: list[float]) -> set[tuple[float, int]]:
    middles = [(before + after) / 2 for before, after in pairwise(borders)]
    return {(rule.at, index) for rule in rules for index, at in enumerate(middles) if rule.start < at < rule.end}


def _is_several_rows(stacks: list[list[str]]) -> bool:
    """Invoices often rule their columns and not their rows. A stack of numbers is no wrapped sentence."""
    if len({len(stack) for stack in stacks}) > 1 or len(stacks[0]) < 2:
        return False
    return any(all(re.fullmatch(r"\W?[\d.,]+\S?", line) for line in stack) for stack in stacks)


def aligned_table(rows: list[Row], start: int) -> tuple[Grid, int] | None:
    """The table without lines that begins at this row, and the index of the row after it."""
    first = rows[start]
    is_form = any(span.text.endswith((":", "：")) for span in first)
    if len(first) < 2 or is_form or LIST_MARK.fullmatch(first[0].text):
        return None
    columns = [(span.left, span.right) for span in first]
    cells = [[span.text for span in first]]
    end, full_rows = start + 1, 1
    while end < len(rows):
        row, above = rows[end], rows[end - 1][0]
        step = (row[0].middle - above.middle) / above.size
        places = [_column_of(span, columns) for span in row]
        if step > 3.6 or None in places or row[0].size > 1.25 * first[0].size:
            break
        is_wrapped = step < 1.35 and len(set(places)) < len(columns) and (len(row) == 1 or 0 not in places)
        if 0 not in places and step < 2 and all(_ends_long_line(rows[end - 1], span) for span in row):
            is_wrapped = True
        if places == [0] and not (is_wrapped and end + 1 < len(rows) and len(rows[end + 1]) > 1):
            break
        if not is_wrapped or all(re.fullmatch(r"[\W\d]+", span.text) for span in row):
            cells.append([""] * len(columns))
            full_rows += len(set(places)) > 1
        for span, place in zip(row, places, strict=True):
            assert place is not None
            cells[-1][place] = unwrapped([cells[-1][place], span.text])
            columns[place] = min(columns[place][0], span.left), max(columns[place][1], span.right)
        end += 1
    if full_rows < (3 if len(columns) == 2 else 2):
        return None
    return Grid(cells, columns[0][0], first[0].top, columns[-1][1], rows[end - 1][0].size), end


def _ends_long_line(above: Row, span: Span) -> bool:
    return any(over.left < span.right and over.right > max(span.left, over.left + 8 * over.size) for over in above)


def _column_of(span: Span, columns: list[tuple[float, float]]) -> int | None:
    distances = [max(left - span.right, span.left - right) for left, right in columns]
    if sum(distance < 0 for distance in distances) > 1 or min(distances) > 2 * span.size:
        return None
    return distances.index(min(distances))
