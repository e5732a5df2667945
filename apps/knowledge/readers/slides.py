"""Reads a PowerPoint presentation (pptx), each slide from top to bottom."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import median
from typing import Any

from pptx import Presentation
from pptx.shapes.group import GroupShape

from apps.knowledge.readers import ocr, office
from apps.knowledge.readers.blocks import Block, Heading, Paragraph, Unread
from apps.knowledge.readers.failures import UnreadableError
from apps.knowledge.readers.office import CHART, MC, SMART_ART, A, Element
from apps.knowledge.readers.tables import table_from_cells

P = "{http://schemas.openxmlformats.org/presentationml/2006/main}"
SAME_LINE = 180_000  # EMU: half a centimetre
LONGEST_TITLE = 40
USUAL_FONT_SIZE = 1800  # hundredths of a point
Shape = Any


def read(path: Path) -> Iterator[Block | Unread]:
    with office.reporting_damage(), path.open("rb") as file:
        footers: set[str] = set()
        slides = [
            (list(_slide(slide, footers)), office.page_pictures(slide.element, slide.part))
            for slide in Presentation(file).slides
        ]
    if not ocr.is_installed() and _is_mainly_pictures(slides):
        raise UnreadableError("needs_ocr")
    yield from office.with_pictures_read(slides)


def _is_mainly_pictures(slides: list[office.Piece]) -> bool:
    bare = {at for at, (blocks, pictures) in enumerate(slides) if pictures and office.is_mere_caption(blocks, pictures)}
    with_text = sum(bool(blocks) for at, (blocks, _) in enumerate(slides) if at not in bare)
    # A picture under a title may be a mere illustration, so it counts for half. The cover does not count.
    return bool(bare) and with_text < max(1, sum(0.5 if slides[at][0] else 1 for at in bare - {0}))


def _slide(slide: Any, footers: set[str]) -> Iterator[Block]:
    for choice in list(slide.element.iter(f"{MC}AlternateContent")):  # python-pptx does not see shapes in these
        for shape in choice.findall(f"{MC}Choice/{P}*"):
            choice.addprevious(shape)
    shapes = list(_in_reading_order(slide.shapes))
    title = _title(shapes)
    for shape in sorted(shapes, key=lambda shape: shape is not title):
        role = _role(shape)
        if (table := shape.element.find(f".//{A}tbl")) is not None:
            if found := table_from_cells(_cells(table)):
                yield found
        elif (text := office.drawn_text(shape.element)) and role != "sldNum":
            if shape is title:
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


def _title(shapes: list[Shape]) -> Shape | None:
    """Many templates have no title placeholder, only a first text box in larger letters."""
    texts = [shape for shape in shapes if office.drawn_text(shape.element)]
    if placeholders := [shape for shape in texts if _role(shape) in ("title", "ctrTitle")]:
        return placeholders[0]
    if len(texts) < 2 or texts[0].element.tag != f"{P}sp" or len(office.drawn_text(texts[0].element)) > LONGEST_TITLE:
        return None
    return texts[0] if _font_size(texts[0]) > median(map(_font_size, texts[1:])) else None


def _font_size(shape: Shape) -> int:
    runs = shape.element.iter(f"{A}rPr", f"{A}defRPr")
    return max((int(run.get("sz")) for run in runs if run.get("sz")), default=USUAL_FONT_SIZE)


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
