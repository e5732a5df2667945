"""Excel workbooks: xlsx, xlsm and xls. Hidden sheets and columns are left out, since they often hold cost prices."""

import io
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

import xlrd
from xlrd.biffh import XLRDError
from xlrd.compdoc import CompDocError

from apps.knowledge.readers.blocks import Block
from apps.knowledge.readers.cell_formats import BUILT_IN, Show, formatter
from apps.knowledge.readers.failures import UnreadableError
from apps.knowledge.readers.grids import Grid
from apps.knowledge.readers.sheet_layout import blocks
from apps.knowledge.readers.sparse_sheets import SparseSheet
from apps.knowledge.readers.xlsx import Xlsx

_BROKEN_CONTAINER = (BadZipFile, zlib.error, EOFError, CompDocError, struct.error, NotImplementedError)
_BROKEN_CONTENT = (ParseError, LookupError, ValueError, ArithmeticError, AssertionError)


def read(path: Path) -> Iterator[Block]:
    for grid in grids(path):
        yield from blocks(grid)


def grids(path: Path) -> list[Grid]:
    with path.open("rb") as file:
        sheets = _xlsx_sheets if file.read(2) == b"PK" else _xls_sheets
    try:
        return [grid for sheet in sheets(path) if (grid := sheet.grid()).rows]
    except XLRDError as error:
        raise UnreadableError("locked" if "encrypted" in str(error) else "damaged") from error
    except (*_BROKEN_CONTAINER, *_BROKEN_CONTENT) as error:
        raise UnreadableError("damaged") from error


def _xlsx_sheets(path: Path) -> Iterator[SparseSheet]:
    with ZipFile(path) as archive:
        yield from Xlsx(archive).sheets()


def _xls_sheets(path: Path) -> Iterator[SparseSheet]:
    with xlrd.open_workbook(str(path), logfile=io.StringIO(), formatting_info=True, ragged_rows=True) as book:
        codes = {key: entry.format_str for key, entry in book.format_map.items()} | BUILT_IN
        # Only the codes of currencies are worth taking from the file: they name the author's own.
        codes |= {key: entry.format_str for key, entry in book.format_map.items() if _names_currency(entry.format_str)}
        formats = [formatter(codes.get(style.format_key) or "", bool(book.datemode)) for style in book.xf_list]
        for source in book.sheets():
            if source.visibility:
                continue
            sheet = SparseSheet(source.name)
            sheet.merges = [(range(top, end), range(left, right)) for top, end, left, right in source.merged_cells]
            sheet.hidden_columns = {column for column, info in source.colinfo_map.items() if info.hidden}
            for number in range(source.nrows):
                for column, cell in enumerate(source.row(number)):
                    if text := _xls_text(cell, formats):
                        sheet.cells[number][column] = text
            yield sheet


def _names_currency(code: str | None) -> bool:
    """A dollar sign may be xlrd's own default."""
    return any(sign in (code or "") for sign in "¥￥€£")


def _xls_text(cell: xlrd.sheet.Cell, formats: list[Show]) -> str:
    if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
        return formats[cell.xf_index or 0](float(cell.value))
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return "TRUE" if cell.value else "FALSE"
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return xlrd.error_text_from_code.get(int(cell.value), "#N/A")
    return str(cell.value).strip()
