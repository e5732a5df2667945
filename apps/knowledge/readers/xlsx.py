"""The visible sheets of an xlsx file.

The XML is read here because no library gives number formats, merges and uncalculated formulas in one sparse pass.
"""

import posixpath
import re
from collections.abc import Iterator
from datetime import datetime
from xml.etree.ElementTree import Element, fromstring, iterparse
from zipfile import ZipFile

from openpyxl.utils.cell import column_index_from_string, range_boundaries

from apps.knowledge.readers.cell_formats import BUILT_IN, Show, formatter, iso, plain
from apps.knowledge.readers.grids import UNCALCULATED
from apps.knowledge.readers.sparse_sheets import SparseSheet

_ROWS, _COLUMNS = 1_048_576, 16_384
_ESCAPE = re.compile(r"_x(?![dD][89a-fA-F])([0-9a-fA-F]{4})_")
_TRUE = ("1", "true")


class Xlsx:
    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self._names = {name.replace("\\", "/").lower(): name for name in archive.namelist()}
        main = dict(self._links("").values())["officeDocument"]
        self._book = fromstring(archive.read(main))
        self._namespace = self._book.tag.removesuffix("workbook")
        self._parts = self._links(main)
        by_kind = dict(self._parts.values())
        self._strings = list(self._shared_strings(by_kind["sharedStrings"])) if "sharedStrings" in by_kind else []
        self._formats = self._cell_formats(by_kind["styles"]) if "styles" in by_kind else {}
        # Programs that cannot calculate store 0 for each formula, and ask the spreadsheet to do it on opening.
        self._has_placeholders = self._flag("calcPr", "fullCalcOnLoad")

    def sheets(self) -> Iterator[SparseSheet]:
        for entry in self._book.iterfind("{*}sheets/{*}sheet"):
            if entry.get("state", "visible") == "visible":
                kind, part = self._parts[next(value for key, value in entry.items() if key.endswith("}id"))]
                if kind == "worksheet":
                    yield self._sheet(entry.get("name", ""), part)

    def _flag(self, tag: str, name: str) -> bool:
        return any(element.get(name) in _TRUE for element in self._book.iterfind(self._namespace + tag))

    def _links(self, part: str) -> dict[str, tuple[str, str]]:
        """The kind and name of each part that this one refers to, by id."""
        folder, name = posixpath.split(part.replace("\\", "/"))
        links = {}
        for link in fromstring(self._archive.read(self._names[posixpath.join(folder, f"_rels/{name}.rels").lower()])):
            target = posixpath.normpath(posixpath.join("/", folder, link.attrib["Target"])).lstrip("/").lower()
            if target in self._names:
                links[link.attrib["Id"]] = (posixpath.basename(link.attrib["Type"]), self._names[target])
        return links

    def _cell_formats(self, part: str) -> dict[str, Show]:
        styles = fromstring(self._archive.read(part))
        codes = BUILT_IN | {
            int(entry.attrib["numFmtId"]): entry.get("formatCode", "")
            for entry in styles.iterfind("{*}numFmts/{*}numFmt")
        }
        from_1904 = self._flag("workbookPr", "date1904")
        return {
            str(index): formatter(codes.get(int(style.get("numFmtId", 0)), ""), from_1904)
            for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        }

    def _elements(self, part: str, *tags: str) -> Iterator[tuple[str, Element]]:
        wanted = {self._namespace + tag: tag for tag in tags}
        with self._archive.open(part) as stream:
            for _, element in iterparse(stream):
                if element.tag in wanted:
                    yield wanted[element.tag], element
                    element.clear()

    def _shared_strings(self, part: str) -> Iterator[str]:
        return (self._string(element) for _, element in self._elements(part, "si"))

    def _string(self, element: Element) -> str:
        text, run = self._namespace + "t", self._namespace + "r"  # the other children are guides to pronunciation
        runs = "".join([child.findtext(text, "") for child in element.findall(run)])
        return _unescaped(element.findtext(text, "") + runs)

    def _sheet(self, name: str, part: str) -> SparseSheet:
        sheet, number = SparseSheet(name), 0
        for tag, element in self._elements(part, "row", "mergeCell", "col"):
            if tag == "row":
                number, column = int(element.get("r", number + 1)), 0
                for cell in element:
                    address = cell.get("r")
                    column = column_index_from_string(address.rstrip("0123456789")) if address else column + 1
                    if len(cell) and (text := self._shown(cell).strip()):
                        sheet.cells[number - 1][column - 1] = text
            elif tag == "mergeCell":
                left, top, right, bottom = range_boundaries(element.attrib["ref"])
                sheet.merges.append((range((top or 1) - 1, bottom or _ROWS), range((left or 1) - 1, right or _COLUMNS)))
            elif element.get("hidden") in _TRUE:
                first, last = int(element.attrib["min"]), int(element.attrib["max"])
                sheet.hidden_columns.update(range(max(first - 1, 0), min(last, _COLUMNS)))
        return sheet

    def _shown(self, cell: Element) -> str:
        kind = cell.get("t", "n")
        if kind == "inlineStr" and (inline := cell.find(self._namespace + "is")) is not None:
            return self._string(inline)
        value = cell.findtext(self._namespace + "v")
        is_blank = value is None or (not value and kind != "str")
        if (is_blank or (value == "0" and self._has_placeholders)) and cell.find(self._namespace + "f") is not None:
            return UNCALCULATED
        if not value:
            return ""
        if kind == "s":
            return self._strings[int(value)]
        if kind == "n":
            if len(value) > 15 and value.isdigit():  # a program wrote more digits than a float holds
                return value
            return self._formats.get(cell.get("s", "0"), plain)(float(value))
        if kind == "b":
            return "TRUE" if value in _TRUE else "FALSE"
        if kind == "d" and "-" in value:
            return iso(datetime.fromisoformat(value))
        return _unescaped(value)


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text) if "_x" in text else text
