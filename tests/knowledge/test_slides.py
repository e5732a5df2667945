import sys
from datetime import date

import pytest
from lxml import etree
from pptx import Presentation
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from pptx.opc.package import Part
from pptx.opc.packuri import PackURI
from pptx.oxml.ns import nsdecls
from pptx.util import Cm

from apps.knowledge.readers.blocks import Heading, Paragraph, Table, Unread
from apps.knowledge.readers.office import SMART_ART, A, R
from apps.knowledge.readers.slides import read
from tests.knowledge.pages import cause_of, picture_of, png

BOX = Cm(1), Cm(5), Cm(9), Cm(5)


@pytest.fixture
def deck():
    return Presentation()


@pytest.fixture
def slide(deck):
    slide = deck.slides.add_slide(deck.slide_layouts.get_by_name("Title Only"))
    slide.shapes.title.text = "会员"
    return slide


@pytest.fixture
def blocks(deck, tmp_path):
    def save_and_read():
        deck.save(tmp_path / "upload")
        return list(read(tmp_path / "upload"))

    return save_and_read


def add_text(shapes, text, left, top):
    shapes.add_textbox(Cm(left), Cm(top), Cm(4), Cm(1)).text = text


def test_the_title_comes_first_then_shapes_by_position_then_notes(slide, blocks):
    add_text(slide.shapes, "下", 1, 12)
    group = slide.shapes.add_group_shape()
    add_text(group.shapes, "右", 9, 6)
    add_text(group.shapes, "左", 1, 6.1)
    add_text(slide.shapes, "上", 1, 0)
    slide.notes_slide.notes_text_frame.text = "备注"
    assert blocks() == [Heading(1, "会员"), *map(Paragraph, ["上", "左", "右", "下", "备注"])]


def test_cards_side_by_side_are_each_read_downwards(slide, blocks):
    for left, name, discount in (1, "金卡", "八折"), (9, "银卡", "九折"):
        add_text(slide.shapes, name, left, 6)
        add_text(slide.shapes, discount, left, 8)
    assert [block.text for block in blocks()[1:]] == ["金卡", "八折", "银卡", "九折"]


def test_merged_cells_are_filled(slide, blocks):
    table = slide.shapes.add_table(3, 2, *BOX).table
    for index, text in enumerate(["等级", "权益", "金卡", "八折", "", "包邮"]):
        table.cell(*divmod(index, 2)).text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    assert blocks()[1:] == [Table(["等级", "权益"], [["金卡", "八折"], ["金卡", "包邮"]])]


def test_a_chart_gives_its_title_and_data_as_shown(slide, blocks):
    data = CategoryChartData(number_format="0%")
    data.categories = [date(2025, 1, 1), date(2025, 2, 1)]
    data.add_series("金卡", [0.07, 0.5])
    slide.shapes.add_chart(XL_CHART_TYPE.LINE, *BOX, data).chart.chart_title.text_frame.text = "复购率"
    assert blocks()[1:] == [Paragraph("复购率"), Table(["", "金卡"], [["2025-01-01", "7%"], ["2025-02-01", "50%"]])]


def test_smart_art_is_read(slide, blocks):
    xml = f"<model {nsdecls('a')}><a:p><a:r><a:t>下单</a:t></a:r></a:p><a:p><a:r><a:t>发货</a:t></a:r></a:p></model>"
    part = Part(PackURI("/ppt/diagrams/data1.xml"), CONTENT_TYPE.XML, slide.part.package, xml.encode())
    graphic = slide.shapes.add_table(1, 1, *BOX).element.find(f".//{A}graphicData")
    graphic.clear()
    etree.SubElement(graphic, SMART_ART, {f"{R}dm": slide.part.relate_to(part, RELATIONSHIP_TYPE.DIAGRAM_DATA)})
    assert blocks()[1:] == [Paragraph("下单\n发货")]


def test_pictures_need_ocr_only_when_they_are_the_content(deck, slide, blocks, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "rapidocr", None)
    slide.shapes.add_picture(png(picture_of("Kettle 99")), 0, 0)
    deck.save(tmp_path / "pictures")
    assert cause_of(read, tmp_path / "pictures") == "needs_ocr"
    add_text(deck.slides.add_slide(deck.slide_layouts.get_by_name("Blank")).shapes, "金卡八折", 1, 1)
    assert blocks() == [Heading(1, "会员"), Paragraph("金卡八折"), Unread(1)]


def test_a_first_text_box_in_larger_letters_is_the_title(deck, slide, blocks):
    shapes = deck.slides.add_slide(deck.slide_layouts.get_by_name("Blank")).shapes
    add_text(shapes, "水壶", 1, 1)
    add_text(shapes, "九十九元", 1, 5)
    assert blocks()[1] == Paragraph("水壶")
    shapes[0].text_frame.paragraphs[0].runs[0].font.size = Cm(1)
    assert blocks()[1:] == [Heading(1, "水壶"), Paragraph("九十九元")]


def test_a_file_cut_short_is_damaged(deck, tmp_path):
    path = tmp_path / "upload"
    deck.save(path)
    path.write_bytes(path.read_bytes()[:5000])
    assert cause_of(read, path) == "damaged"
