import sys
import textwrap

import pypdfium2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reportlab import platypus
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfgen.canvas import Canvas

from apps.knowledge.readers.blocks import Heading, Paragraph, Table, Unread
from apps.knowledge.readers.page_blocks import blocks_of
from apps.knowledge.readers.page_layout import laid_out
from apps.knowledge.readers.pdf import read
from apps.knowledge.readers.spans import Span, ordinary
from tests.knowledge.pages import CHINESE, add_scan, cause_of, text_of, write

RETURNS = "Goods may be returned within seven days of delivery if they are unused and still in the box they came in, "
RETURNS += "and the money goes back to the card that paid for them within three working days."
SHIPPING = "Parcels leave the warehouse on the day after an order is paid for and reach most cities in two days, "
SHIPPING += "though islands and mountain villages can take a week or more in the winter months."
GRID = ("GRID", (0, 0), (-1, -1), 0.5, "black")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "upload"


@pytest.fixture
def canvas(path):
    return Canvas(str(path))


@pytest.fixture
def without_ocr(monkeypatch):
    monkeypatch.setitem(sys.modules, "rapidocr", None)


def saved(canvas, path):
    canvas.save()
    return list(read(path))


def built(path, *story):
    platypus.SimpleDocTemplate(str(path)).build(list(story))
    return list(read(path))


@pytest.mark.parametrize("row_by_row", [False, True])
def test_two_columns_are_read_one_after_the_other(canvas, path, row_by_row):
    write(canvas, ["Terms of sale for everything in the shop"], y=740, size=20)
    lines = [
        (x, 700 - 14 * index, line)
        for x, text in ((60, RETURNS), (290, SHIPPING))
        for index, line in enumerate(textwrap.wrap(text, 42))
    ]
    for x, y, line in sorted(lines, key=lambda line: -line[1]) if row_by_row else lines:
        write(canvas, [line], x, y)
    assert saved(canvas, path) == [
        Heading(1, "Terms of sale for everything in the shop"),
        Paragraph(RETURNS),
        Paragraph(SHIPPING),
    ]


def test_chinese_paragraphs_are_whole_across_lines_and_pages(path):
    texts = [
        f"第{n}类商品自签收之日起七天内可以退货，" + "包装须完好并且附上发票，" * 9 + "运费自理。" for n in range(30)
    ]
    style = ParagraphStyle("body", fontName=CHINESE, fontSize=12, leading=18, wordWrap="CJK", firstLineIndent=24)
    assert built(path, *(platypus.Paragraph(text, style) for text in texts)) == list(map(Paragraph, texts))


def test_hyphenation_is_undone_but_codes_keep_their_hyphen(canvas, path):
    write(canvas, ["Every kettle that we sell has a guar-", "antee of two years, except for SKU-", "8847 alone."])
    expected = "Every kettle that we sell has a guarantee of two years, except for SKU-8847 alone."
    assert saved(canvas, path) == [Paragraph(expected)]


def test_list_items_stay_apart(canvas, path):
    items = [
        "1. Unplug the kettle and let it cool",
        "2. Fill it with water and vinegar",
        "3. Boil it and rinse it twice",
    ]
    write(canvas, items)
    assert saved(canvas, path) == list(map(Paragraph, items))


def test_bookmarks_make_headings_of_ordinary_type(canvas, path):
    write(canvas, ["Returns", *textwrap.wrap(RETURNS, 80)])
    canvas.bookmarkPage("returns")
    canvas.addOutlineEntry("Returns", "returns")
    assert saved(canvas, path) == [Heading(1, "Returns"), Paragraph(RETURNS)]


@pytest.mark.parametrize("repeated_rows", [0, 1])
@pytest.mark.parametrize("style", [[GRID], []], ids=["ruled", "borderless"])
def test_a_table_over_several_pages_is_one_table(path, repeated_rows, style):
    header, rows = ["Code", "Name", "Price"], [[f"SKU-{n}", "Kettle", f"{n}.50"] for n in range(100)]
    table = platypus.Table([header, *rows], style=style, repeatRows=repeated_rows)
    assert built(path, table) == [Table(header, rows)]


def test_merged_cells_are_filled_and_wrapped_cells_joined(path):
    cells = [["地区", "城市", "运费"], ["华东", "上海", "满九十九元\n包邮"], ["", "杭州", "8元"]]
    style = [GRID, ("SPAN", (0, 1), (0, 2)), ("FONT", (0, 0), (-1, -1), CHINESE)]
    assert built(path, platypus.Table(cells, style=style)) == [
        Table(cells[0], [["华东", "上海", "满九十九元包邮"], ["华东", "杭州", "8元"]])
    ]


def test_a_merged_cell_cut_by_a_page_break_is_filled(path):
    first = platypus.Table([["Region", "Fee"], ["East", "8"]], 80, style=[GRID])
    second = platypus.Table([["", "9"], ["West", "12"]], 80, style=[GRID])
    assert built(path, first, platypus.PageBreak(), second) == [
        Table(["Region", "Fee"], [["East", "8"], ["East", "9"], ["West", "12"]])
    ]


def test_a_wrapped_cell_without_borders_stays_in_its_row(path):
    cells = [["Name", "Note"], ["Kettle", "Steel inside, with a guarantee\nof two years"], ["Cup", "China"]]
    [table] = built(
        path, platypus.Table(cells, style=[("VALIGN", (0, 0), (-1, -1), "TOP"), ("LEADING", (0, 0), (-1, -1), 17)])
    )
    assert table.rows == [["Kettle", "Steel inside, with a guarantee of two years"], ["Cup", "China"]]


def test_text_below_two_columns_comes_after_both(canvas, path):
    write(canvas, textwrap.wrap(RETURNS, 42))
    write(canvas, textwrap.wrap(SHIPPING, 42), x=290)
    write(canvas, ["Prices"], y=580, size=16)
    assert saved(canvas, path) == [Paragraph(RETURNS), Paragraph(SHIPPING), Heading(1, "Prices")]


def test_a_page_on_its_side_reads_the_same(path, tmp_path):
    cells = [["Code", "Price"], ["A-1", "5"], ["B-2", "7"]]
    upright = built(path, platypus.Table(cells, style=[GRID]))
    document = pypdfium2.PdfDocument(path)
    page = document[0]
    for item in page.get_objects():
        item.transform(pypdfium2.PdfMatrix().rotate(90, ccw=True).translate(842, 0))
    page.set_mediabox(0, 0, 842, 595)
    page.gen_content()
    document.save(tmp_path / "turned")
    assert list(read(tmp_path / "turned")) == upright == [Table(cells[0], cells[1:])]


@pytest.mark.parametrize("label", ["{}", "- {} -", "第 {} 页 共 3 页", "Page {} of 3"])
def test_headers_and_watermarks_are_kept_once_and_page_numbers_dropped(canvas, path, label):
    for number in 1, 2, 3:
        write(canvas, ["Hotline 400-123-4567"], y=800)
        write(canvas, [f"Branch {number} opens at nine."])
        write(canvas, [label.format(number)], x=280, y=30, font=CHINESE)
        canvas.rotate(40)
        write(canvas, ["DRAFT"], x=400, y=100, size=60)
        canvas.showPage()
    expected = ["Hotline 400-123-4567", "DRAFT", *(f"Branch {number} opens at nine." for number in (1, 2, 3))]
    assert saved(canvas, path) == list(map(Paragraph, expected))


def test_radicals_and_ligatures_become_ordinary_characters():
    assert ordinary("⼀个⽉⻔店⻩⾦ ﬁlter，①㎡") == "一个月门店黄金 filter，①㎡"


def test_only_a_password_to_open_locks_a_file(path):
    for password in "", "secret":
        canvas = Canvas(str(path), encrypt=StandardEncryption(password, "owner", canCopy=0))
        write(canvas, ["Open daily."])
        canvas.save()
        if password:
            assert cause_of(read, path) == "locked"
        else:
            assert list(read(path)) == [Paragraph("Open daily.")]


def test_a_file_cut_short_is_damaged(canvas, path):
    write(canvas, ["Open daily."])
    canvas.save()
    path.write_bytes(path.read_bytes()[:300])
    assert cause_of(read, path) == "damaged"


def draw_pages(canvas, kinds, stamp=""):
    for number, kind in enumerate(kinds, 1):
        if kind == "s":
            add_scan(canvas, "Open daily")
        else:
            write(canvas, [f"Branch {number} opens at nine."])
        write(canvas, [stamp], y=400)
        write(canvas, [str(number)], y=30)
        canvas.showPage()
    canvas.save()


@pytest.mark.parametrize("stamp", ["", "Scanned with a trial copy of a scanning program, not for resale"])
@pytest.mark.parametrize("kinds", ["s", "sss", "ts", "tsss"])
def test_scanned_content_needs_ocr(canvas, path, without_ocr, kinds, stamp):
    draw_pages(canvas, kinds, stamp)
    assert cause_of(read, path) == "needs_ocr"


@pytest.mark.parametrize("kinds", ["st", "sts", "ttst"])
def test_covers_and_a_few_pictures_do_not_need_ocr(canvas, path, without_ocr, kinds):
    draw_pages(canvas, kinds)
    unread, *blocks = read(path)
    assert unread == Unread(kinds.count("s"))
    assert text_of(blocks).count("opens at nine") == kinds.count("t")


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 12), st.sampled_from([20, 60, 130])), unique=True))
def test_layout_loses_no_text_wherever_it_stands(places):
    spans = [
        Span(f"<{n}>", 140 * column, 14 * row, 140 * column + width, 14 * row + 10, 10, n)
        for n, (column, row, width) in enumerate(places)
    ]
    text = repr(list(blocks_of([laid_out(spans)], {})))
    assert [text.count(span.text) for span in spans] == [1] * len(spans)
