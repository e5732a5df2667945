"""Finds the text in a picture with RapidOCR, which the `ocr` extra installs."""

import math
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from statistics import fmean, median
from typing import Any, NamedTuple

from PIL import Image

from apps.knowledge.readers.failures import UnreadableError
from apps.knowledge.readers.spans import Span

MOST_PIXELS = 16_000_000
STRIP = 1600  # pixels; the engine's memory grows with the area that it sees at once
OVERLAP = 200
LEGIBLE = 0.6  # the confidence below which a line is noise
UPRIGHT = 0.85  # the mean confidence below which a page may be upside down
# Without a path for each model, RapidOCR would download any that it missed.
MODELS = {
    "Det": "PP-OCRv6_det_small.onnx",
    "Cls": "ch_ppocr_mobile_v2.0_cls_mobile.onnx",
    "Rec": "PP-OCRv6_rec_small.onnx",
}


class _Line(NamedTuple):
    text: str
    box: list[tuple[float, float]]  # clockwise from the top left
    confidence: float


def is_installed() -> bool:
    return find_spec("rapidocr") is not None


@cache
def _engine() -> Any:
    import rapidocr

    folder = Path(rapidocr.__file__).with_name("models")
    return rapidocr.RapidOCR(
        params={
            "Global.log_level": "critical",
            "Global.use_cls": False,  # it turns single lines over by mistake; `_upright_lines` turns the whole page
            "Global.text_score": 0.0,
            "EngineConfig.onnxruntime.intra_op_num_threads": 2,
            "EngineConfig.onnxruntime.inter_op_num_threads": 1,
            **{f"{stage}.model_path": str(folder / name) for stage, name in MODELS.items()},
        }
    )


def spans_in(picture: Image.Image, pixels_per_point: float = 2.0) -> list[Span]:
    if not is_installed():
        raise UnreadableError("needs_ocr")
    shrink = min(1.0, STRIP / min(picture.size), math.sqrt(MOST_PIXELS / math.prod(picture.size)))
    picture = picture.resize((math.ceil(picture.width * shrink), math.ceil(picture.height * shrink)))
    lines = [(text, box) for text, box, confidence in _upright_lines(picture.convert("RGB")) if confidence > LEGIBLE]
    if not lines:
        return []
    # A page is seldom scanned straight, and a slope would put one row's cells in different rows.
    slope = median((box[1][1] - box[0][1]) / max(1.0, box[1][0] - box[0][0]) for _, box in lines)
    usual_height = median(math.dist(box[0], box[3]) for _, box in lines)
    scale = shrink * pixels_per_point
    spans = []
    for order, (text, box) in enumerate(lines):
        xs, ys = [(x + slope * y) / scale for x, y in box], [(y - slope * x) / scale for x, y in box]
        height = math.dist(box[0], box[3])
        # A box's height varies with its letters, so only a marked difference counts as another font size.
        size = 0.8 * usual_height * (1.5 if height > 1.45 * usual_height else 1) / scale
        spans.append(Span(text, min(xs), min(ys), max(xs), max(ys), size, order))
    return spans


def _upright_lines(picture: Image.Image) -> list[_Line]:
    lines = list(_lines(picture))
    if 2 * sum(math.dist(box[0], box[3]) > 2 * math.dist(box[0], box[1]) for _, box, _ in lines) > len(lines):
        picture = picture.rotate(90, expand=True)
        lines = list(_lines(picture))
    if lines and fmean(line.confidence for line in lines) < UPRIGHT:
        return max(lines, list(_lines(picture.rotate(180))), key=_legible_characters)
    return lines


def _legible_characters(lines: list[_Line]) -> int:
    return sum(len(line.text) for line in lines if line.confidence > UPRIGHT)


def _lines(picture: Image.Image) -> Iterator[_Line]:
    """A long screenshot is read in strips: shrunk to fit, its text would be too small."""
    for top in range(0, picture.height, STRIP):
        start = max(0, top - OVERLAP)
        strip = picture.crop((0, start, picture.width, min(picture.height, top + STRIP + OVERLAP)))
        # The engine enlarges a picture until its short side is long enough, so a narrow one is padded instead.
        canvas = Image.new("RGB", (max(strip.width, strip.height // 2), max(strip.height, strip.width // 2)), "white")
        canvas.paste(strip)
        found = _engine()(canvas)
        if not getattr(found, "txts", None):
            continue
        for text, corners, confidence in zip(found.txts, found.boxes.tolist(), found.scores, strict=True):
            box = [(x, y + start) for x, y in corners]
            if text.strip() and top <= (box[0][1] + box[2][1]) / 2 < top + STRIP:
                yield _Line(text.strip(), box, confidence)
