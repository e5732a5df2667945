"""A sheet of a spreadsheet as plain text cells, whatever format it was saved in."""

import msgspec

UNCALCULATED = "#UNCALCULATED!"  # stands for a formula that was saved without its value


class Row(msgspec.Struct, array_like=True, gc=False):
    number: int  # 1-based, as the spreadsheet shows it
    cells: list[str]  # as shown; rows may differ in length


class Grid(msgspec.Struct):
    name: str  # empty for a csv file
    rows: list[Row]  # the non-empty ones, in order
