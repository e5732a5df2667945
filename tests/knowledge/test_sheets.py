import csv
import datetime
import io
import struct

import openpyxl
import pytest
import xlsxwriter
import xlwt
from hypothesis import given
from hypothesis import strategies as st

from apps.knowledge.problems import as_stored, explain
from apps.knowledge.readers import delimited, workbook
from apps.knowledge.readers.blocks import Heading, Paragraph, Table
from apps.knowledge.readers.failures import UnreadableError
from apps.knowledge.readers.grids import UNCALCULATED, Grid, Row
from apps.knowledge.readers.sheet_layout import blocks


@pytest.fixture
def path(tmp_path):
    return tmp_path / "upload"


def save(path, rows, merges=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for merge in merges:
        book.active.merged_cells.add(merge)
    book.save(path)
    return path


def cells(grids):
    return [row.cells for grid in grids for row in grid.rows]


def read_text(path, text):
    path.write_bytes(text.encode())
    return list(delimited.read(path))


SHOWN = [
    (0.1 + 0.2, "General", "0.3"),
    (6901234567890, "General", "6901234567890"),
    (6901234567890, "0.00E+00", "6901234567890"),
    (0.00000012, "General", "0.00000012"),
    (123, "00000", "00123"),
    (13800138000, "000-0000-0000", "138-0013-8000"),
    (0.125, "0.0%", "12.5%"),
    (2.675, "0.00", "2.68"),
    (2.5, "0.##", "2.5"),
    (1299.5, '"¥"#,##0.00', "¥1,299.50"),
    (-8, "[$€-407]#,##0.00_);[Red]([$€-407]#,##0.00)", "-€8.00"),
    (-8, '"¥"0;"¥"\\-0', "¥-8"),
    (0, '0.00;-0.00;"免费"', "免费"),
    (15, '0"days"', "15days"),
    (15, 'General"元"', "15元"),
    (123456, '[>=10000]0\\.0,"万";0', "12.3万"),
    (1.5, "# ?/?", "1.5"),
    (45761, 'yyyy"年"m"月"d"日"', "2025-04-14"),
    (45761.75, "m/d/yy", "2025-04-14 18:00"),
    (45761, "yyyy-mm-dd hh:mm", "2025-04-14 00:00"),
    (0.375, "h:mm AM/PM", "09:00"),
    (1.5, "[h]:mm", "36:00"),
    (13800138000, "yyyy-mm-dd", "13800138000"),
    (True, "General", "TRUE"),
]


def test_xlsx_cells_are_as_shown(path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for row, (value, code, _) in enumerate(SHOWN):
            sheet.write(row, 0, value, book.add_format({"num_format": code}))
    assert cells(workbook.grids(path)) == [[shown] for _, _, shown in SHOWN]


def test_xls_cells_are_as_shown_and_hidden_sheets_left_out(path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("价目")
    for row, (value, code, _) in enumerate(SHOWN):
        sheet.write(row, 0, value, xlwt.easyxf(num_format_str=code))
    sheet.write_merge(0, len(SHOWN) - 1, 1, 1, "华东")
    costs = book.add_sheet("成本")
    costs.write(0, 0, "secret")
    costs.visibility = 1
    book.save(str(path))
    assert cells(workbook.grids(path)) == [[shown, "华东"] for _, _, shown in SHOWN]


def test_rich_text_mac_dates_and_what_is_hidden(path):
    with xlsxwriter.Workbook(path, {"date_1904": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_rich_string("A1", "七天", book.add_format({"bold": True}), "无理由")
        sheet.write("B1", "cost")
        sheet.set_column("B:B", None, None, {"hidden": True})
        sheet.write("C1", datetime.date(2025, 4, 14), book.add_format({"num_format": 14}))
        hidden = book.add_worksheet()
        hidden.write("A1", "cost")
        hidden.hide()
    assert cells(workbook.grids(path)) == [["七天无理由", "2025-04-14"]]


def test_a_formula_gives_its_value_or_says_that_it_has_none(path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_formula("A1", "=6*7", value=42)
        sheet.write_formula("B1", "=6*7")
    assert cells(workbook.grids(path)) == [["42", UNCALCULATED]]
    assert cells(workbook.grids(save(path, [[0, "=A1+1"]]))) == [["0", UNCALCULATED]]


def test_far_cells_and_endless_merges_cost_nothing(path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["B1"], book.active["B2"], book.active["XFD1048576"] = "华东", "浙江", "江苏", "x"
    book.active.merged_cells.add("A1:A1048576")
    book.save(path)
    assert workbook.grids(path)[0].rows == [
        Row(1, ["华东", "浙江"]),
        Row(2, ["华东", "江苏"]),
        Row(1048576, ["华东", "", "", "x"]),
    ]


def test_locked_and_damaged_workbooks_say_so(path):
    book = xlwt.Workbook()
    book.add_sheet("a").write(0, 0, "a")
    book.save(saved := io.BytesIO())
    code_page, file_password = struct.pack("<3H", 0x42, 2, 1200), struct.pack("<3H", 0x2F, 2, 0)
    whole = save(path, [["a"]]).read_bytes()
    for content, cause in (
        (saved.getvalue().replace(code_page, file_password), "locked"),
        (saved.getvalue()[:700], "damaged"),
        (whole[: len(whole) // 2], "damaged"),
    ):
        path.write_bytes(content)
        with pytest.raises(UnreadableError, match=cause):
            workbook.grids(path)


def test_title_and_two_level_header(path):
    rows = [["运费表"], [], ["省份", "运费", None], [None, "首重", "续重"], ["浙江", 8, 2], [], ["注：不含港澳台。"]]
    expected = [
        Table(["省份", "运费 首重", "运费 续重"], [["浙江", "8", "2"]], "运费表"),
        Paragraph("注：不含港澳台。"),
    ]
    assert list(workbook.read(save(path, rows, ["A1:C1", "A3:A4", "B3:C3"]))) == expected
    assert read_text(path, "运费表,,\n,,\n省份,运费,\n,首重,续重\n浙江,8,2\n,,\n注：不含港澳台。,,") == expected


def test_labels_across_a_table_stay_with_their_rows(path):
    rows = [["价目"], ["品名", "价格"], ["猫粮"], ["A", 8], ["狗粮"], ["B", 9]]
    assert list(workbook.read(save(path, rows, ["A3:B3", "A5:B5"]))) == [
        Table(["品名", "价格"], [["A", "8"]], "价目 猫粮"),
        Table(["品名", "价格"], [["B", "9"]], "价目 狗粮"),
    ]


def test_only_a_meaningful_sheet_name_is_a_heading():
    rows = [Row(1, ["九点开门"])]
    assert list(blocks(Grid("营业时间", rows))) == [Heading(1, "营业时间"), Paragraph("九点开门")]
    assert list(blocks(Grid("Sheet2", rows))) == [Paragraph("九点开门")]


@pytest.mark.parametrize(
    ("text", "tables"),
    [
        ("猫粮,35\n猫砂,12", [([], 2)]),
        ("商品,,销售,\n货号,品名,价格,库存\n7,猫粮,35,1", [(["商品 货号", "商品 品名", "销售 价格", "销售 库存"], 1)]),
        ("品名,价格,净重\n,（元）,kg\n猫粮,35,2", [(["品名", "价格 （元）", "净重 kg"], 1)]),
        ("A-01,红\nA-02,蓝", [([], 2)]),
        ("尺码,36,37,38\n脚长,230,234,241", [(["尺码", "36", "37", "38"], 1)]),
        (",2024,2025\n华东,10,12", [(["", "2024", "2025"], 1)]),
        ("品名,价格\n猫粮,35\n\n猫砂,12\n猫碗,9\n品名,价格\n猫窝,80", [(["品名", "价格"], 4)]),
        ("品名,颜色\n猫窝,红\n\n猫碗,蓝\n猫砂,白", [(["品名", "颜色"], 3)]),
        ("品名,价格\n猫粮,35\n\n省份,运费\n浙江,8", [(["品名", "价格"], 1), (["省份", "运费"], 1)]),
        ("品名,价格\n猫粮,35\n\n门店\n城市,地址\n杭州,西湖边", [(["品名", "价格"], 1), (["城市", "地址"], 1)]),
        ("品名,价格,,省份,运费\n猫粮,35,,浙江,8\n猫砂,12", [(["品名", "价格"], 2), (["省份", "运费"], 1)]),
        ("价目\n部门：销售,日期：2025-04-14\n品名,价格,库存\n猫粮,35,1", [(["品名", "价格", "库存"], 1)]),
        ("日期,2025-04-14\n\n品名,价格,库存\n猫粮,35,1", [(["品名", "价格", "库存"], 1)]),
    ],
)
def test_headers_are_told_from_data(path, text, tables):
    assert [(table.header, len(table.rows)) for table in read_text(path, text)] == tables


@given(st.lists(st.lists(st.sampled_from(["", "", "名", "价", "注：", "1", "2024", "A-1", "好。"]), max_size=6)))
def test_no_layout_loses_a_text(table):
    rows = [Row(number, row) for number, row in enumerate(table, 1) if any(row)]
    shown = repr([str(block) for block in blocks(Grid("", rows))])
    assert all(cell in shown for row in table for cell in row)


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("declared", [False, True])
def test_separators_and_quoted_line_breaks(path, separator, declared):
    rows = [["name", "price"], ['5" bowl; red, blue', "1,5"], ["two\nlines", "2,5"]]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    path.write_bytes((f"sep={separator}\r\n" * declared + text.getvalue()).encode("utf-8-sig"))
    assert delimited.grids(path) == [Grid("", [Row(number, row) for number, row in enumerate(rows, 1)])]


def test_a_protected_code_and_an_open_quote(path):
    assert read_text(path, 'code,name\n="00123", "a, b"')[0].rows == [["00123", "a, b"]]
    with pytest.raises(UnreadableError) as raised:
        read_text(path, 'q,a\none,"open\ntwo,"closed"\n')
    assert (raised.value.cause, raised.value.details) == ("open_quote", {"line": 2})
    assert "2" in explain(as_stored(raised.value))
