"""Reads a Word document (docx) as it would look with its tracked changes accepted."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from docx.package import Package

from apps.knowledge.readers import ocr, office
from apps.knowledge.readers.blocks import Block, Heading, Paragraph, Table, Unread
from apps.knowledge.readers.failures import UnreadableError
from apps.knowledge.readers.office import CHART, MC, SMART_ART, Element, Part
from apps.knowledge.readers.plain import numbered_heading
from apps.knowledge.readers.tables import table_from_cells
from apps.knowledge.readers.word_styles import Styles, W, setting

LONGEST_HEADING = 150  # a longer one is body text in the wrong style
MOST_COLUMNS = 64  # as in Word
_BLOCKS = {f"{W}p", f"{W}tbl"}
_TEXTS = {f"{W}t", "{http://schemas.openxmlformats.org/officeDocument/2006/math}t"}
_CHARACTERS = {f"{W}tab": "\t", f"{W}ptab": "\t", f"{W}br": "\n", f"{W}cr": "\n", f"{W}noBreakHyphen": "-"}
_UNSEEN = {f"{W}del", f"{W}moveFrom", f"{W}pPr", f"{W}rPr", f"{W}sdtPr", f"{W}rt", f"{MC}Fallback"}
_NOTES = {f"{W}footnoteReference": f"{W}footnote", f"{W}endnoteReference": f"{W}endnote"}
_PAGE_NUMBER = re.compile(r"(page|of|[第共页頁\d\W])*", re.IGNORECASE)


def read(path: Path) -> Iterator[Block | Unread]:
    with office.reporting_damage(), path.open("rb") as file:
        document = Package.open(file).main_document_part
        root = office.xml_of(document)
        styles = Styles(document)
        story = _Story(document, styles)
        body = [(list(story.blocks([item])), office.page_pictures(item, document)) for item in _visible(root, _BLOCKS)]
        margins = list(_margins(document, styles))
    pictures = {picture for _, found in body for picture in found}
    text = (block for blocks, _ in body for block in blocks)
    if pictures and not ocr.is_installed() and office.is_mere_caption(text, pictures):
        raise UnreadableError("needs_ocr")
    yield from margins
    yield from office.with_pictures_read(body)


def _margins(document: Part, styles: Styles) -> Iterator[Block]:
    seen = set()
    for part in office.parts_of_kind(document, "header", "footer"):
        root = office.xml_of(part)
        for paragraph in root.iter(f"{W}p"):
            if _is_page_number(paragraph):
                paragraph.clear()
        for block in _Story(part, styles).blocks(root):
            if (text := _flattened([block])) not in seen:
                seen.add(text)
                yield block if isinstance(block, Table) else Paragraph(text)


def _is_page_number(paragraph: Element) -> bool:
    fields = (node.text or node.get(f"{W}instr", "") for node in paragraph.iter(f"{W}instrText", f"{W}fldSimple"))
    text = "".join(node.text or "" for node in paragraph.iter(f"{W}t"))
    return (
        any("PAGE" in field for field in fields)
        and sum(map(str.isdigit, text)) < 7
        and bool(_PAGE_NUMBER.fullmatch(text))
    )


def _visible(element: Element, tags: set[str]) -> Iterator[Element]:
    """The outermost elements with these tags, through any wrapper: links, insertions, content controls."""
    for child in element:
        if child.tag in tags:
            yield child
        elif child.tag not in _UNSEEN and not (
            child.tag == f"{W}r" and setting(child, "rPr", "vanish") in ("", "1", "true")
        ):
            yield from _visible(child, tags)


def _flattened(blocks: Iterable[Block]) -> str:
    lines = []
    for block in blocks:
        if isinstance(block, Table):
            lines += [block.caption, *(" | ".join(row) for row in (block.header, *block.rows))]
        else:
            lines.append(block.text)
    return "\n".join(filter(None, lines))


class _Story:
    """One flow of text: the body, a header or a footer."""

    _INLINE = {*_TEXTS, *_CHARACTERS, *_NOTES, f"{W}txbxContent", CHART, SMART_ART}

    def __init__(self, part: Part, styles: Styles) -> None:
        self._part = part
        self._styles = styles
        self._notes = {
            (note.tag, note.get(f"{W}id")): note
            for notes in office.parts_of_kind(part, "footnotes", "endnotes")
            for note in office.xml_of(notes)
        }

    def blocks(self, container: Element) -> Iterator[Block]:
        for element in _visible(container, _BLOCKS):
            yield from self._paragraph(element) if element.tag == f"{W}p" else self._table(element)

    def _paragraph(self, paragraph: Element) -> Iterator[Block]:
        pieces: list[str] = []
        attached: list[Block] = []
        for node in _visible(paragraph, self._INLINE):
            if node.tag in _TEXTS:
                pieces.append(node.text or "")
            elif node.tag in _CHARACTERS:
                pieces.append(_CHARACTERS[node.tag])
            elif node.tag in _NOTES:
                if (note := self._notes.pop((_NOTES[node.tag], node.get(f"{W}id")), None)) is not None:
                    attached.extend(self.blocks(note))
            elif node.tag == f"{W}txbxContent":
                attached.extend(self.blocks(node))
            else:
                attached.extend(office.graphic_blocks(node, self._part))
        text = "".join(pieces).strip()
        is_deleted = setting(paragraph, "pPr", "rPr", "del") is not None and not text
        number = "" if is_deleted else self._styles.next_number(paragraph)
        if text and len(text) <= LONGEST_HEADING and (level := self._styles.heading_level(paragraph)):
            yield Heading(level, " ".join((number + text).split()))
        elif heading := numbered_heading(number.strip() + text):  # most authors type these, and use no style
            yield heading
        elif text or (number.strip("• ") and paragraph.getparent().tag == f"{W}tc"):  # a column of serial numbers
            yield Paragraph((number + text).strip())
        yield from attached

    def _table(self, table: Element) -> Iterator[Block]:
        rows = [row for row in _visible(table, {f"{W}tr"}) if setting(row, "trPr", "del") is None]
        cells_by_row = [list(_visible(row, {f"{W}tc"})) for row in rows]
        if all(len(cells) == 1 for cells in cells_by_row):  # a frame around ordinary content
            yield from (block for cells in cells_by_row for block in self.blocks(cells[0]))
            return
        grid: list[list[str]] = []
        for row, cells in zip(rows, cells_by_row, strict=True):
            texts = [""] * min(MOST_COLUMNS, int(setting(row, "trPr", "gridBefore") or 0))
            for cell in cells:
                text = _flattened(self.blocks(cell))
                if setting(cell, "tcPr", "vMerge") in ("", "continue") and grid and len(texts) < len(grid[-1]):
                    text = text or grid[-1][len(texts)]
                elif setting(cell, "tcPr", "hMerge") in ("", "continue") and texts:
                    text = text or texts[-1]
                texts += [text] * min(MOST_COLUMNS, int(setting(cell, "tcPr", "gridSpan") or 1))
            grid.append(texts)
        marked = sum(setting(row, "trPr", "tblHeader") in ("", "1", "true") for row in rows)
        if found := table_from_cells(grid, marked if 0 < marked < min(4, len(rows)) else None):
            yield found
