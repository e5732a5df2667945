"""Tells a table's header from its data, by the text of the cells alone."""

import re
from collections.abc import Sequence
from itertools import pairwise, zip_longest

Cells = Sequence[str]

_VALUE = re.compile(r"[-+(]?[¥￥$€£]? ?\d[\d,.:/ -]*[%元€)]?")
_YEAR_OR_DATE = re.compile(r"(19|20)\d\d([-/]\d\d?){0,2}")
_DIGITS = re.compile(r"\d+")
_UNIT = re.compile(
    r"[(（\[].{1,10}[)）\]]|[-—%¥￥$€]|[kmc]?[gml]|pcs|rmb|cny|usd|eur|万?元|[件个克米天]|千克|公斤|厘米"
)
_PROPERTY = re.compile(
    r"\w{0,2}(品名|名称|品牌|型号|货号|规格|尺寸|颜色|材质|面料|成分|产地|容量|重量|净重|净含量|功率|电压|保质期|保修期?)[:：]?"
)
_LONGEST_LABEL = 60
_MOST_LEVELS = 4


def find_header(rows: Sequence[Cells]) -> tuple[list[str], int]:
    """The column names at the top of these rows, and how many rows they take: none if the rows start with data."""
    if len(rows) < 2 or is_form(rows) or not _is_header(rows[0], rows[1:]):
        return [], 0
    levels = [list(rows[0])]
    while len(levels) < min(_MOST_LEVELS, len(rows) - 1) and _subdivides(levels[-1], rows[len(levels)]):
        lower = list(rows[len(levels)])
        levels[-1:] = [_spread(levels[-1], lower), lower]
    if len(levels) < len(rows) - 1 and _gives_units(rows[len(levels)], rows[len(levels) + 1]):
        levels.append([cell.strip("-—") for cell in rows[len(levels)]])
    names = [" ".join(dict.fromkeys(filter(None, column))) for column in zip_longest(*levels, fillvalue="")]
    return [" ".join(name.split()) for name in names], len(levels)


def starts_another_table(rows: Sequence[Cells], header: Cells, last: Cells) -> bool:
    """Whether rows that follow a gap have a header of their own, rather than carry on from the `last` row."""
    names, depth = find_header(rows)
    if not depth:  # a second size chart must not take the first one's sizes for its columns
        return _has_series(rows[0]) and (_has_series(header) or rows[0][0] in header[:1])
    if (set(names) & set(header)) - {""}:
        return True
    columns = list(zip_longest(rows[0], rows[depth], last, header, fillvalue=""))
    words_above_values = [bool(top) and not _is_value(top) for top, below, _, _ in columns if _is_value(below)]
    has_other_columns = any(top and below and not (above or name) for top, below, above, name in columns)
    return has_other_columns or (bool(words_above_values) and all(words_above_values))


def _is_value(cell: str) -> bool:
    return bool(_VALUE.fullmatch(cell))


def _is_header(cells: Cells, below: Sequence[Cells]) -> bool:
    if any(len(cell) > _LONGEST_LABEL or cell.endswith("。") for cell in cells):
        return False
    if any(map(_is_value, cells)):
        return has_scale(cells, below[0])
    # Codes such as A-01 above A-02 are data.
    return not any(
        top != under and _DIGITS.search(top) and _DIGITS.sub("0", top) == _DIGITS.sub("0", under)
        for top, under in zip(cells, below[0], strict=False)
    )


def has_scale(cells: Cells, below: Cells) -> bool:
    """Years, days or sizes that name columns, unlike the row below them."""
    return not _is_value(cells[0]) and _has_series(cells) and not _has_series(below)


def _has_series(cells: Cells) -> bool:
    values = [cell for cell in cells if _is_value(cell)]
    if len(values) > 1 and all(_YEAR_OR_DATE.fullmatch(cell) for cell in values):
        return True
    if len(values) < 3 or not all(cell.isdecimal() and len(cell) < 5 for cell in values):
        return False
    steps = {int(right) - int(left) for left, right in pairwise(values)}
    return len(steps) == 1 and steps.pop() > 0


def is_form(rows: Sequence[Cells]) -> bool:
    """Whether names and values alternate along the rows, as in a product's specifications. That has no header."""
    named = ([bool(_PROPERTY.fullmatch(cell)) for cell in row[:4]] for row in rows[:4])
    return sum(row == [True, False, True, False] for row in named) > 1


def _subdivides(upper: Cells, lower: Cells) -> bool:
    if any(_is_value(cell) and not _YEAR_OR_DATE.fullmatch(cell) for cell in lower):
        return False
    columns = list(zip_longest(upper, lower, fillvalue=""))
    # A csv file has lost its merges: a group's name stands once, and a name two rows high has nothing under it.
    has_lost_merges = any(top and not under for top, under in columns) or _is_sparse_above(columns)
    return any(
        top and under and next_under and under != next_under and (top == next_top or (has_lost_merges and not next_top))
        for (top, under), (next_top, next_under) in pairwise(columns)
    )


def _is_sparse_above(columns: list[tuple[str, str]]) -> bool:
    """Not merely a header with one unnamed column."""
    return sum(bool(under) and not top for top, under in columns) > 1


def _gives_units(cells: Cells, below: Cells) -> bool:
    columns = zip_longest(cells, below, fillvalue="")
    return all(_UNIT.fullmatch(cell.lower()) and _is_value(under) for cell, under in columns if cell)


def _spread(upper: Cells, lower: Cells) -> list[str]:
    spread: list[str] = []
    for top, under in zip_longest(upper, lower, fillvalue=""):
        spread.append(top or (spread[-1] if spread and under else ""))
    return spread
