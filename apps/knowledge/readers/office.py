"""What Word and PowerPoint files have in common: the package, charts, SmartArt and pictures."""

import re
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from datetime import date, timedelta
from typing import Any
from zipfile import BadZipFile
from zlib import error as ZlibError

from lxml import etree

from apps.knowledge.readers import images, ocr
from apps.knowledge.readers.blocks import Block, Heading, Paragraph, Table, Unread
from apps.knowledge.readers.failures import UnreadableError

Element = Any  # lxml's
Part = Any  # python-docx's or python-pptx's
Piece = tuple[list[Block], list[bytes]]  # a slide, a paragraph or a table, with its pictures

A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
C = "{http://schemas.openxmlformats.org/drawingml/2006/chart}"
R = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
MC = "{http://schemas.openxmlformats.org/markup-compatibility/2006}"
SMART_ART = "{http://schemas.openxmlformats.org/drawingml/2006/diagram}relIds"
CHART = f"{C}chart"


@contextmanager
def reporting_damage() -> Iterator[None]:
    try:
        yield
    except (BadZipFile, ZlibError, EOFError, KeyError, ValueError, etree.XMLSyntaxError) as error:
        raise UnreadableError("damaged") from error


def xml_of(part: Part) -> Element:
    return etree.fromstring(part.blob, etree.XMLParser(resolve_entities=False))


def related(part: Part, relation_id: str | None) -> Part | None:
    if relation_id not in part.rels or part.rels[relation_id].is_external:
        return None
    return part.rels[relation_id].target_part


def parts_of_kind(part: Part, *kinds: str) -> list[Part]:
    return [
        relation.target_part
        for relation in part.rels.values()
        if relation.reltype.rpartition("/")[2] in kinds and not relation.is_external
    ]


def drawn_text(element: Element) -> str:
    lines = (
        "".join("\n" if node.tag == f"{A}br" else node.text or "" for node in paragraph.iter(f"{A}t", f"{A}br")).strip()
        for paragraph in element.iter(f"{A}p")
    )
    return "\n".join(filter(None, lines))


def graphic_blocks(reference: Element, part: Part) -> Iterator[Block]:
    """The content of the chart or SmartArt that this element points to."""
    target = related(part, reference.get(f"{R}id") or reference.get(f"{R}dm"))
    if target is None:
        return
    graphic = xml_of(target)
    if text := drawn_text(graphic):
        yield Paragraph(text)
    names, columns = [""], []
    categories: dict[int, str] = {}
    for series in graphic.iter(f"{C}ser"):
        names.append(series.findtext(f"{C}tx//{C}v", ""))
        categories = _points(series, "cat", "xVal") | categories
        columns.append(_points(series, "val", "yVal"))
    indexes = sorted({index for column in columns for index in column})
    if indexes:
        yield Table(names, [[column.get(index, "") for column in (categories, *columns)] for index in indexes])


def _points(series: Element, *tags: str) -> dict[int, str]:
    points: dict[int, str] = {}
    for values in series.iterchildren(*(C + tag for tag in tags)):
        number_format = values.findtext(f".//{C}formatCode", "")
        for point in values.iter(f"{C}pt"):
            points.setdefault(int(point.get("idx", 0)), _shown(point.findtext(f"{C}v", ""), number_format))
    return points


def _shown(value: str, number_format: str) -> str:
    if not number_format or not re.fullmatch(r"-?\d{1,15}(\.\d+)?(E-\d+)?", value):
        return value
    if "yy" in number_format and 0 < float(value) < 100_000:
        return (date(1899, 12, 30) + timedelta(float(value))).isoformat()
    return f"{float(value) * 100:.10g}%" if "%" in number_format else f"{float(value):.15g}"


def page_pictures(element: Element, part: Part) -> list[bytes]:
    references = element.iter(f"{A}blip", "{urn:schemas-microsoft-com:vml}imagedata")
    targets = dict.fromkeys(related(part, node.get(f"{R}embed") or node.get(f"{R}id")) for node in references)
    return [target.blob for target in targets if target is not None and images.may_be_page(target.blob)]


def with_pictures_read(pieces: Iterable[Piece]) -> Iterator[Block | Unread]:
    """Each piece's text, then what its pictures say. A picture that is repeated, as a logo is, counts once."""
    seen: set[bytes] = set()
    for blocks, pictures in pieces:
        yield from blocks
        new = [picture for picture in pictures if picture not in seen]
        seen.update(new)
        if new and ocr.is_installed():
            # Large letters in a picture must not head the text that follows it.
            for block in images.read_embedded(new):
                yield Paragraph(block.text) if isinstance(block, Heading) else block
    if seen and not ocr.is_installed():
        yield Unread(len(seen))


def is_mere_caption(blocks: Iterable[Block], pictures: Sized) -> bool:
    """Whether this is no more text than a title above pasted pictures."""
    texts = [block for block in blocks if not isinstance(block, Heading)]
    if any(isinstance(block, Table) for block in texts):
        return False
    return sum(len(block.text.encode()) for block in texts if isinstance(block, Paragraph)) < 20 + 10 * len(pictures)
