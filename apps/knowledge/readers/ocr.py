"""Finds the text in a picture with RapidOCR, which the `ocr` extra installs."""

import math
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from typing import Any

from PIL import Image

from apps.knowledge.readers.failures import UnreadableError
from apps.knowledge.readers.spans import Span

MOST_PIXELS = 16_000_000
STRIP = 1600  # pixels; the engine's memory grows with the area that it sees at once
OVERLAP = 200
# Without a path for each model, RapidOCR would download any that it missed.
MODELS = {
    "Det": "PP-OCRv6_det_small.onnx",
    "Cls": "ch_ppocr_mobile_v2.0_cls_mobile.onnx",
    "Rec": "PP-OCRv6_rec_small.onnx",
}


def is_installed() -> bool:
    return find_spec("rapidocr") is not None


@cache
def _engine() -> Any:
    if not is_installed():
        raise UnreadableError("needs_ocr")
    import rapidocr

    folder = Path(rapidocr.__file__).with_name("models")
    return rapidocr.RapidOCR(
        params={
            "Global.log_level": "critical",
            "EngineConfig.onnxruntime.intra_op_num_threads": 2,
            "EngineConfig.onnxruntime.inter_op_num_threads": 1,
            **{f"{stage}.model_path": str(folder / name) for stage, name in MODELS.items()},
        }
    )


def spans_in(picture: Image.Image, pixels_per_point: float = 2.0) -> list[Span]:
    shrink = min(1.0, STRIP / min(picture.size), math.sqrt(MOST_PIXELS / math.prod(picture.size)))
    picture = picture.resize((math.ceil(picture.width * shrink), math.ceil(picture.height * shrink)))
    lines = list(_lines(picture.convert("RGB")))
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


def _lines(picture: Image.Image) -> Iterator[tuple[str, list[tuple[float, float]]]]:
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
        for text, corners in zip(found.txts, found.boxes.tolist(), strict=True):
            box = [(x, y + start) for x, y in corners]
            if text.strip() and top <= (box[0][1] + box[2][1]) / 2 < top + STRIP:
                yield text.strip(), box
