import sys

import docx
import pytest
from PIL import ExifTags, Image, ImageOps
from reportlab.pdfgen.canvas import Canvas

from apps.knowledge.readers import images, ocr, pdf, word
from tests.knowledge.pages import add_scan, cause_of, picture_of, png, text_of, write

with_ocr = pytest.mark.skipif(not ocr.is_installed(), reason="the ocr extra is not installed")
LINES = "Kettle SKU-8847", "Returns within 7 days"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "upload"


def test_a_picture_needs_ocr(path, monkeypatch):
    monkeypatch.setitem(sys.modules, "rapidocr", None)
    picture_of(*LINES).save(path, "PNG")
    assert cause_of(images.read, path) == "needs_ocr"


def test_a_picture_cut_short_is_damaged(path):
    path.write_bytes(png(picture_of(*LINES)).read()[:500])
    assert cause_of(images.read, path) == "damaged"


def test_a_picture_with_too_many_pixels_is_refused(path):
    Image.new("1", (9000, 9000)).save(path, "PNG")
    assert cause_of(images.read, path) == "too_many_pixels"


@with_ocr
def test_a_photo_is_turned_as_its_camera_says(path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    picture_of(*LINES).rotate(90, expand=True).save(path, "JPEG", exif=exif)
    assert text_of(images.read(path)).split() == " ".join(LINES).split()


@with_ocr
def test_black_text_on_a_transparent_ground_is_read(path):
    text = picture_of(*LINES)
    picture = Image.new("RGBA", text.size)
    picture.putalpha(ImageOps.invert(text.convert("L")))
    picture.save(path, "PNG")
    assert "SKU-8847" in text_of(images.read(path))


@with_ocr
def test_a_line_where_a_long_screenshot_is_cut_is_read_once(path):
    picture = Image.new("RGB", (600, ocr.STRIP + 400), "white")
    picture.paste(picture_of(*LINES), (0, ocr.STRIP - 95))
    picture.save(path, "PNG")
    assert text_of(images.read(path)).split() == " ".join(LINES).split()


@with_ocr
def test_scanned_pages_take_their_place_among_text_pages(path):
    canvas = Canvas(str(path))
    add_scan(canvas, LINES[0])
    canvas.showPage()
    write(canvas, ["Open daily."])
    canvas.save()
    assert text_of(pdf.read(path)) == "Kettle SKU-8847\nOpen daily."


@with_ocr
def test_a_word_file_of_pictures_is_read(path):
    document = docx.Document()
    document.add_picture(png(picture_of(*LINES)))
    document.save(path)
    assert "SKU-8847" in text_of(word.read(path))


@with_ocr
@pytest.mark.parametrize("angle", [180, 90, 3])
def test_a_page_scanned_askew_is_read(path, angle):
    picture_of(*LINES).rotate(angle, expand=True, fillcolor="white").save(path, "PNG")
    assert text_of(images.read(path)).split() == " ".join(LINES).split()
