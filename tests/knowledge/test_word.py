import sys

import docx
import pytest
from docx.enum.style import WD_STYLE_TYPE
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from apps.knowledge.readers.blocks import Heading, Paragraph, Table, Unread
from apps.knowledge.readers.word import read
from tests.knowledge.pages import cause_of, picture_of, png

NAMESPACES = nsdecls("w", "c", "a", "r") + ' xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'


@pytest.fixture
def document():
    return docx.Document()


@pytest.fixture
def blocks(document, tmp_path):
    def save_and_read():
        document.save(tmp_path / "upload")
        return list(read(tmp_path / "upload"))

    return save_and_read


def elements(xml):
    return list(parse_xml(f"<w:body {NAMESPACES}>{xml}</w:body>"))


def add(document, xml):
    for element in elements(xml):
        document.element.body.sectPr.addprevious(element)


def add_part(document, name, kind, xml):
    part = Part(PackURI(f"/word/{name}.xml"), CONTENT_TYPE.XML, xml.encode(), document.part.package)
    return document.part.relate_to(part, kind)


def run(text):
    return f"<w:r><w:t>{text}</w:t></w:r>"


def test_headings_come_from_styles_and_outline_levels(document, blocks):
    document.add_heading("售后", 1)
    document.add_paragraph("退货", document.styles.add_style("标题 2", WD_STYLE_TYPE.PARAGRAPH))
    own = document.styles.add_style("Own", WD_STYLE_TYPE.PARAGRAPH)
    own.base_style = document.styles["Heading 3"]
    document.add_paragraph("运费", own)
    for level in 3, 9:
        add(document, f'<w:p><w:pPr><w:outlineLvl w:val="{level}"/></w:pPr>{run("偏远")}</w:p>')
    assert blocks() == [
        Heading(1, "售后"),
        Heading(2, "退货"),
        Heading(3, "运费"),
        Heading(4, "偏远"),
        Paragraph("偏远"),
    ]


def test_automatic_numbers_are_written_out(document, blocks):
    levels = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="{start}"/><w:numFmt w:val="{form}"/>'
        f'<w:lvlText w:val="{text}"/></w:lvl>'
        for depth, (start, form, text) in enumerate([(10, "chineseCounting", "第%1条"), (1, "lowerRoman", "(%2)")])
    )
    document.part.numbering_part.element.extend(
        elements(
            f'<w:abstractNum w:abstractNumId="90">{levels}</w:abstractNum>'
            '<w:num w:numId="90"><w:abstractNumId w:val="90"/></w:num>'
        )
    )
    for depth in 0, 1, 1, 0, 1:
        add(
            document,
            f'<w:p><w:pPr><w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="90"/></w:numPr></w:pPr>{run("文")}</w:p>',
        )
    assert [block.text for block in blocks()] == ["第十条 文", "(i) 文", "(ii) 文", "第十一条 文", "(i) 文"]


def test_text_is_as_shown_with_changes_accepted(document, blocks):
    add(
        document,
        f"<w:sdt><w:sdtContent><w:p>{run('运费')}<w:del><w:r><w:delText>10</w:delText></w:r></w:del>"
        f"<w:ins>{run('8')}</w:ins><w:moveFrom>{run('旧')}</w:moveFrom><w:hyperlink>{run('元')}</w:hyperlink>"
        "<w:r><w:rPr><w:vanish/></w:rPr><w:t>成本3元</w:t></w:r></w:p></w:sdtContent></w:sdt>",
    )
    assert blocks() == [Paragraph("运费8元")]


def test_a_text_box_is_read_once(document, blocks):
    box = f"<w:txbxContent><w:p>{run('满99包邮')}</w:p></w:txbxContent>"
    choices = f"<mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>"
    add(document, f"<w:p>{run('活动')}<w:r><mc:AlternateContent>{choices}</mc:AlternateContent></w:r></w:p>")
    assert blocks() == [Paragraph("活动"), Paragraph("满99包邮")]


def test_merged_and_nested_cells(document, blocks):
    table = document.add_table(3, 2)
    for (row, column), text in {(0, 0): "地区", (0, 1): "运费", (1, 0): "华东", (1, 1): "8元"}.items():
        table.cell(row, column).text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    inner = table.cell(2, 1).add_table(1, 2)
    inner.cell(0, 0).text, inner.cell(0, 1).text = "续重", "2元"
    assert blocks() == [Table(["地区", "运费"], [["华东", "8元"], ["华东", "续重 | 2元"]])]


def test_headers_are_read_once_and_page_numbers_dropped(document, blocks):
    document.add_paragraph("正文")
    document.add_section().header.is_linked_to_previous = False
    for section in document.sections:
        section.header.paragraphs[0].text = "热线 400-123-4567"
    number = f'{run("第")}<w:fldSimple w:instr="PAGE">{run("1")}</w:fldSimple>{run("页")}'
    document.sections[0].footer.paragraphs[0]._p.extend(elements(number))
    assert blocks() == [Paragraph("热线 400-123-4567"), Paragraph("正文")]


def test_footnotes_and_chart_titles_follow_their_paragraph(document, blocks):
    note = f'<w:footnotes {NAMESPACES}><w:footnote w:id="2"><w:p>{run("新疆除外")}</w:p></w:footnote></w:footnotes>'
    add_part(document, "footnotes", RELATIONSHIP_TYPE.FOOTNOTES, note)
    chart = f"<c:chartSpace {NAMESPACES}><c:title><a:p><a:r><a:t>销量</a:t></a:r></a:p></c:title></c:chartSpace>"
    chart_id = add_part(document, "chart", RELATIONSHIP_TYPE.CHART, chart)
    add(document, f'<w:p>{run("包邮")}<w:r><w:footnoteReference w:id="2"/><c:chart r:id="{chart_id}"/></w:r></w:p>')
    assert blocks() == [Paragraph("包邮"), Paragraph("新疆除外"), Paragraph("销量")]


def test_pictures_need_ocr_only_when_they_are_the_content(document, blocks, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "rapidocr", None)
    document.add_heading("价目表")
    document.add_picture(png(picture_of("Kettle 99")))
    document.save(tmp_path / "pictures")
    assert cause_of(read, tmp_path / "pictures") == "needs_ocr"
    document.add_paragraph("水壶九十九元，保修两年，全国包邮。")
    assert blocks()[2:] == [Unread(1)]


def test_typed_chinese_headings_need_no_style(document, blocks):
    for text in ("一、退货", "（一）期限", "二、运费自理，到付拒收。"):
        document.add_paragraph(text)
    assert [type(block) for block in blocks()] == [Heading, Heading, Paragraph]


def test_a_file_cut_short_is_damaged(document, tmp_path):
    path = tmp_path / "upload"
    document.save(path)
    path.write_bytes(path.read_bytes()[:5000])
    assert cause_of(read, path) == "damaged"
