"""What is drawn on one PDF page: its text with positions, its straight lines, and how much of it is picture."""

import ctypes
import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium
from pypdfium2 import PdfMatrix, PdfObject, PdfPage

from apps.knowledge.readers.spans import WIDE, Span, ordinary

THICKEST_RULE = 3.0  # points
WIDEST_SPACE = 0.8  # of the font size; a wider gap may part columns or cells
OUTLINED_TEXT_SEGMENTS = 2000  # a page with this much drawing and no text has had its letters turned into curves
LINE_END_HYPHENS = (0x02, 0xAD, 0xFFFE)


class Rule(NamedTuple):
    at: float
    start: float
    end: float


@dataclass(slots=True)
class Page:
    top: float
    bottom: float
    spans: list[Span] = field(default_factory=list)
    slanted: str = ""  # text at an angle to the rest, such as a watermark
    across: list[Rule] = field(default_factory=list)
    down: list[Rule] = field(default_factory=list)
    picture_share: float = 0.0
    garbled: bool = False  # its fonts do not say which characters they draw


def read_page(source: PdfPage) -> Page:
    text = source.get_textpage()
    angle = _usual_angle(text.raw)
    upright = PdfMatrix().rotate(angle, ccw=True).scale(1, -1)
    _, top, _, bottom = upright.on_rect(*source.get_bbox())
    page = Page(top, bottom)
    _read_drawing(source, upright, page)
    _read_text(text.raw, angle, upright, page)
    return page


def _angle(text: Any, index: int) -> int:
    """Clockwise, taken from the baseline alone because false italics shear the other axis."""
    matrix = pdfium.FS_MATRIX()
    pdfium.FPDFText_GetMatrix(text, index, matrix)
    return round(math.degrees(math.atan2(-matrix.b, matrix.a))) % 360


def _usual_angle(text: Any) -> int:
    count = pdfium.FPDFText_CountChars(text)
    drawn = (index for index in range(0, count, count // 25 + 1) if pdfium.FPDFText_GetUnicode(text, index) > 32)
    angles = Counter(_angle(text, index) for index in drawn)
    return max((0, 90, 180, 270), key=lambda angle: angles[angle])


def _font_size(text: Any, index: int) -> float:
    matrix = pdfium.FS_MATRIX()
    pdfium.FPDFText_GetMatrix(text, index, matrix)
    return max(1.0, round(abs(pdfium.FPDFText_GetFontSize(text, index)) * math.hypot(matrix.c, matrix.d), 1))


def _read_text(text: Any, angle: int, upright: PdfMatrix, page: Page) -> None:
    count = pdfium.FPDFText_CountChars(text)
    box = pdfium.FS_RECTF()
    rule_positions = [rule.at for rule in page.down]
    span: Span | None = None
    slanted: list[str] = []
    spaced, unknown = False, 0
    for index in range(count):
        code = pdfium.FPDFText_GetUnicode(text, index)
        if code in LINE_END_HYPHENS:
            code = ord("-")
        elif code <= 32 or code in (0xA0, 0x3000) or code > 0x10FFFF:
            spaced = True
            unknown += code < 9 or 13 < code < 32
            continue
        unknown += 0xE000 <= code < 0xF000 or code == 0xFFFD
        pdfium.FPDFText_GetLooseCharBox(text, index, box)
        if angle:
            left, top, right, bottom = upright.on_rect(box.left, box.bottom, box.right, box.top)
        else:
            left, top, right, bottom = box.left, -box.top, box.right, -box.bottom
        character = chr(code)
        if span and span.top < (top + bottom) / 2 < span.bottom and left >= span.left:
            gap = left - span.right
            if -1.5 * span.size < gap < WIDEST_SPACE * span.size and not (
                gap > 1 and rule_positions and _is_ruled_off(span, left, page.down, rule_positions)
            ):
                # Justified Chinese is spread out, which pdfium takes for spaces.
                if spaced and not (gap < 0.24 * span.size and WIDE.match(character) and WIDE.match(span.text[-1])):
                    span.text += " "
                span.text += character
                span.right = max(span.right, right)
                spaced = False
                continue
        if 5 < (_angle(text, index) - angle) % 360 < 355:
            slanted.append(" " * spaced + character)
            span = None
        else:
            span = Span(character, left, top, right, bottom, _font_size(text, index), index)
            page.spans.append(span)
        spaced = False
    for span in page.spans:
        span.text = _cleaned(span.text)
    page.slanted = _cleaned("".join(slanted)).strip()
    page.garbled = unknown > 0.3 * count


def _cleaned(text: str) -> str:
    # pdfium gives a character beyond the basic plane as two surrogates.
    return ordinary(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


def _is_ruled_off(span: Span, next_left: float, rules: list[Rule], positions: list[float]) -> bool:
    between = rules[bisect_left(positions, span.right) : bisect_left(positions, next_left)]
    return any(rule.start < span.middle < rule.end for rule in between)


def _read_drawing(source: PdfPage, upright: PdfMatrix, page: Page) -> None:
    matrices = [upright]  # of the forms that enclose the object in hand
    picture_area, segments = 0.0, 0
    kinds = (pdfium.FPDF_PAGEOBJ_FORM, pdfium.FPDF_PAGEOBJ_IMAGE, pdfium.FPDF_PAGEOBJ_PATH)
    for item in source.get_objects(filter=kinds):
        del matrices[item.level + 1 :]
        matrix = item.get_matrix().multiply(matrices[-1])
        if item.type == pdfium.FPDF_PAGEOBJ_FORM:
            matrices.append(matrix)
        elif item.type == pdfium.FPDF_PAGEOBJ_IMAGE:
            picture_area += abs(matrix.a * matrix.d - matrix.b * matrix.c)
        else:
            segments += pdfium.FPDFPath_CountSegments(item.raw)
            for left, top, right, bottom in _straight_parts(item, matrix):
                if bottom - top <= THICKEST_RULE < right - left:
                    page.across.append(Rule((top + bottom) / 2, left, right))
                elif right - left <= THICKEST_RULE < bottom - top:
                    page.down.append(Rule((left + right) / 2, top, bottom))
    page.down.sort()
    outlined = segments - 5 * (len(page.across) + len(page.down)) > OUTLINED_TEXT_SEGMENTS
    page.picture_share = 1.0 if outlined else picture_area / max(1.0, math.prod(source.get_size()))


def _straight_parts(path: PdfObject, matrix: PdfMatrix) -> Iterator[tuple[float, float, float, float]]:
    """The bounds of each stroke, or of each filled shape: many programs draw a line as a thin rectangle."""
    fill, stroked, x, y = ctypes.c_int(), ctypes.c_int(), ctypes.c_float(), ctypes.c_float()
    pdfium.FPDFPath_GetDrawMode(path.raw, fill, stroked)
    shapes: list[list[tuple[float, float]]] = []
    for index in range(pdfium.FPDFPath_CountSegments(path.raw)):
        segment = pdfium.FPDFPath_GetPathSegment(path.raw, index)
        if pdfium.FPDFPathSegment_GetType(segment) != pdfium.FPDF_SEGMENT_LINETO or not shapes:
            shapes.append([])
        pdfium.FPDFPathSegment_GetPoint(segment, x, y)
        shapes[-1].append(matrix.on_point(x.value, y.value))
    for shape in shapes:
        for points in pairwise(shape) if stroked.value else [shape]:
            xs, ys = zip(*points, strict=True)
            yield min(xs), min(ys), max(xs), max(ys)
