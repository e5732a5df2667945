"""Makes PDFs and pictures of text for the readers' tests."""

from io import BytesIO

import pypdfium2
import pytest
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfgen.canvas import Canvas

from apps.knowledge.readers.blocks import Table
from apps.knowledge.readers.failures import UnreadableError

CHINESE = "STSong-Light"
registerFont(UnicodeCIDFont(CHINESE))


def write(canvas, lines, x=60, y=700, size=11, font="Helvetica"):
    canvas.setFont(font, size)
    for index, line in enumerate(lines):
        canvas.drawString(x, y - index * size * 1.3, line)


def picture_of(*lines):
    file = BytesIO()
    canvas = Canvas(file, pagesize=(300, 200))
    write(canvas, lines, x=20, y=150, size=14)
    canvas.save()
    return pypdfium2.PdfDocument(file.getvalue())[0].render(scale=2).to_pil()


def png(picture):
    file = BytesIO()
    picture.save(file, "PNG")
    file.seek(0)
    return file


def add_scan(canvas, *lines):
    canvas.drawImage(ImageReader(picture_of(*lines)), 0, 200, 595, 400)


def text_of(blocks):
    return "\n".join(
        "\n".join(" | ".join(row) for row in (block.header, *block.rows)) if isinstance(block, Table) else block.text
        for block in blocks
    )


def cause_of(read, path):
    with pytest.raises(UnreadableError) as failure:
        list(read(path))
    return failure.value.cause
