"""Reads the text in a photo, scan or screenshot."""

import math
from collections.abc import Iterable, Iterator
from io import BytesIO
from pathlib import Path

from PIL import Image, ImageOps, ImageSequence

from apps.knowledge.readers import ocr
from apps.knowledge.readers.blocks import Block
from apps.knowledge.readers.failures import UnreadableError
from apps.knowledge.readers.page_blocks import blocks_of
from apps.knowledge.readers.page_layout import laid_out

FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "GIF")
MOST_DECODED_PIXELS = 64_000_000
SMALLEST_PAGE = 60_000  # pixels; a picture in a document with fewer is an icon or a logo


def read(path: Path) -> Iterator[Block]:
    return _blocks([path])


def read_embedded(pictures: Iterable[bytes]) -> Iterator[Block]:
    """For a document whose content is in its pictures."""
    return _blocks(map(BytesIO, pictures))


def may_be_page(picture: bytes) -> bool:
    try:
        with Image.open(BytesIO(picture), formats=FORMATS) as opened:
            return math.prod(opened.size) >= SMALLEST_PAGE
    except (OSError, Image.DecompressionBombError):
        return False


def _blocks(sources: Iterable[Path | BytesIO]) -> Iterator[Block]:
    yield from blocks_of([laid_out(ocr.spans_in(page)) for source in sources for page in _pages(source)], {})


def _pages(source: Path | BytesIO) -> Iterator[Image.Image]:
    too_large = UnreadableError("too_many_pixels", megapixels=MOST_DECODED_PIXELS // 1_000_000)
    try:
        with Image.open(source, formats=FORMATS) as opened:
            opened.draft("RGB", (ocr.STRIP, ocr.STRIP))  # a JPEG can be decoded small
            for frame in ImageSequence.Iterator(opened) if opened.format == "TIFF" else [opened]:
                if math.prod(frame.size) > MOST_DECODED_PIXELS:
                    raise too_large
                upright = ImageOps.exif_transpose(frame).convert("RGBA")
                page = Image.new("RGB", upright.size, "white")
                page.paste(upright, mask=upright)
                yield page
    except Image.DecompressionBombError as error:
        raise too_large from error
    except (OSError, SyntaxError, ValueError) as error:
        raise UnreadableError("damaged") from error
