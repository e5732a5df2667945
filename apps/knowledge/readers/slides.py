"""Reads a PowerPoint presentation (pptx), each slide from top to bottom."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pptx import Presentation
from pptx.shapes.group import GroupShape

from apps.knowledge.readers import images, ocr, office
from apps.knowledge.readers.blocks import Block, Heading, Paragraph
from apps.knowledge.readers.failures import UnreadableError
from apps.knowledge.readers.office import CHART, MC, SMART_ART, A, Element
from apps.knowledge.readers.tables import table_from_cells

P = "{http://schemas.openxmlformats.org/presentationml/2006/main}"
SAME_LINE = 180_000  # EMU: half a centimetre
Shape = Any


def read(path: Path) -> Iterator[Block]:
    with office.reporting_damage(), path.open("rb") as file:
        slides = []
        footers: set[str] = set()
        for slide in Presentation(file).slides:
            blocks = list(_slide(slide, footers))
            pictures = office.page_pictures(slide.element, slide.part)
            slides.append((blocks, pictures if office.is_mere_caption(blocks, pictures) else []))
    can_recognise = ocr.is_installed()
    with_text = sum(bool(blocks) and not pictures for blocks, pictures in slides)
    # A picture under a title may be a mere illustration, so it counts for half.
    unread = sum(0.5 if blocks else 1 for blocks, pictures in slides[1:] if pictures)
    if not can_recognise and any(pictures for _, pictures in slides) and with_text < max(1, unread):
        raise UnreadableError("needs_ocr")
    seen: set[bytes] = set()
    for blocks, pictures in slides:
        yield from blocks
        if can_recognise:
            for block in images.read_embedded(picture for picture in pictures if picture not in seen):
                yield Heading(block.level + 1, block.text) if isinstance(block, Heading) else block
            seen.update(pictures)


def _slide(slide: Any, footers: set[str]) -> Iterator[Block]:
    for choice in list(slide.element.iter(f"{MC}AlternateContent")):  # python-pptx does not see shapes in these
        for shape in choice.findall(f"{MC}Choice/{P}*"):
            choice.addprevious(shape)
    shapes = sorted(_in_reading_order(slide.shapes), key=lambda shape: _role(shape) not in ("title", "ctrTitle"))
    for shape in shapes:
        role = _role(shape)
        if (table := shape.element.find(f".//{A}tbl")) is not None:
            if found := table_from_cells(_cells(table)):
                yield found
        elif (text := office.drawn_text(shape.element)) and role != "sldNum":
            if role in ("title", "ctrTitle"):
                yield Heading(1, " ".join(text.split()))
            elif role not in ("ftr", "dt"):
                yield Paragraph(text)
            elif text not in footers:
                footers.add(text)
                yield Paragraph(text)
        for reference in shape.element.iter(CHART, SMART_ART):
            yield from office.graphic_blocks(reference, slide.part)
    notes = slide.notes_slide.notes_placeholder if slide.has_notes_slide else None
    if notes is not None and (text := office.drawn_text(notes.element)):
        yield Paragraph(text)


def _role(shape: Shape) -> str:
    placeholder = shape.element.find(f"*/{P}nvPr/{P}ph")
    return "" if placeholder is None else placeholder.get("type", "")


def _in_reading_order(shapes: Iterable[Shape]) -> Iterator[Shape]:
    placed = sorted(((shape.top or 0, shape.left or 0, shape) for shape in shapes), key=lambda item: item[:2])
    lines: list[list[tuple[int, int, Shape]]] = []
    for item in placed:
        if not lines or item[0] - lines[-1][0][0] > SAME_LINE:
            lines.append([])
        lines[-1].append(item)
    # Lines whose shapes stand under one another are cards, each read downwards.
    bands: list[list[list[tuple[int, int, Shape]]]] = []
    for line in lines:
        line.sort(key=lambda item: item[1])
        above = bands[-1][-1] if bands else []
        if not (
            len(above) == len(line) > 1
            and all(abs(upper[1] - lower[1]) < 2 * SAME_LINE for upper, lower in zip(above, line, strict=True))
        ):
            bands.append([])
        bands[-1].append(line)
    for band in bands:
        # More lines than columns is rather a list of labels and values, read across.
        for run in band if len(band) > len(band[0]) else zip(*band, strict=True):
            for _, _, shape in run:
                yield from _in_reading_order(shape.shapes) if isinstance(shape, GroupShape) else [shape]


def _cells(table: Element) -> list[list[str]]:
    grid: list[list[str]] = []
    for row in table.iterchildren(f"{A}tr"):
        texts: list[str] = []
        for cell in row.iterchildren(f"{A}tc"):
            if cell.get("hMerge") in ("1", "true") and texts:
                texts.append(texts[-1])
            elif cell.get("vMerge") in ("1", "true") and grid and len(texts) < len(grid[-1]):
                texts.append(grid[-1][len(texts)])
            else:
                texts.append(office.drawn_text(cell))
        grid.append(texts)
    return grid
