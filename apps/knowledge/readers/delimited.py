"""csv and tsv files, with whichever separator the author's spreadsheet chose."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from apps.knowledge.readers.blocks import Block
from apps.knowledge.readers.decoding import decode
from apps.knowledge.readers.failures import UnreadableError
from apps.knowledge.readers.grids import Grid, Row
from apps.knowledge.readers.sheet_layout import blocks

_SEPARATORS = "\t,;|"  # the first wins a tie
_SAMPLE_ROWS = 200
_DECLARATION = re.compile(r'"?sep=([^\r\n"])"?[,;\t ]*[\r\n]*', re.IGNORECASE)
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')  # how exports protect a code's leading zeros

csv.field_size_limit(2**31 - 1)  # the size of the file is the limit


def read(path: Path) -> Iterator[Block]:
    for grid in grids(path):
        yield from blocks(grid)


def grids(path: Path) -> list[Grid]:
    lines = io.StringIO(decode(path.read_bytes()), newline="").readlines()
    if lines and (declared := _DECLARATION.fullmatch(lines[0])):
        separator, lines = declared[1], lines[1:]
        first_line = 2
    else:
        separator = max(_SEPARATORS, key=lambda candidate: _fit(lines, candidate))
        first_line = 1
    records = ([_shown(cell) for cell in record] for record in _records(lines, separator, first_line))
    rows = [Row(number, cells) for number, cells in enumerate(records, 1) if any(cells)]
    return [Grid("", rows)] if rows else []


def _fit(lines: list[str], separator: str) -> tuple[int, int]:
    """How many of the first rows the separator splits, counting twice those that it splits alike."""
    records = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    widths = [len(record) for record in islice(filter(None, records), _SAMPLE_ROWS)]
    split = Counter(width for width in widths if width > 1)
    if not split or (separator not in ",\t" and split.total() * 3 < len(widths)):
        return 0, separator == ","
    width, alike = split.most_common(1)[0]
    return split.total() + alike, width


def _records(lines: list[str], separator: str, first_line: int) -> Iterator[list[str]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    while (start := reader.line_num) < len(lines):
        try:
            yield next(reader)
        except csv.Error as error:
            # A quote left open would swallow the rows below it. Text after a closed one harms nothing.
            if reader.line_num > start + 1 or lines[start].count('"') % 2:
                raise UnreadableError("open_quote", line=first_line + start) from error
            yield next(csv.reader([lines[start]], delimiter=separator, skipinitialspace=True))


def _shown(cell: str) -> str:
    cell = cell.strip()
    return kept[1] if cell.startswith('="') and (kept := _KEPT_AS_TEXT.fullmatch(cell)) else cell
