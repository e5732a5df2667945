from dataclasses import replace
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from django.core.exceptions import ValidationError
from django.utils import translation
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.common.spreadsheets import spreadsheet_response
from apps.knowledge.faq_sheets import FaqRow, export_table, parse_faqs
from apps.knowledge.readers import delimited, workbook
from apps.knowledge.readers.grids import UNCALCULATED, Grid, Row

ZONE = ZoneInfo("Asia/Shanghai")


@pytest.fixture(autouse=True)
def english():
    with translation.override("en"):
        yield


def grid(*rows, name="Sheet1"):
    return Grid(name, [Row(number, row) for number, row in enumerate(rows, 1) if any(row)])


def parse(*rows, name="Sheet1"):
    return parse_faqs([grid(*rows, name=name)], ZONE)


@pytest.mark.parametrize(
    "header",
    [
        ["问题", "相似问法", "答案"],
        ["*標準問題", "相似問題1", "回覆（必填）"],
        ["QUESTION", "Similar_Questions (one per line)", "Answers *"],
        ["问题 / Question", "相似问法一\n多个用分号隔开", "答 案："],
    ],
)
def test_columns_are_found_under_a_title_and_absent_ones_are_none(header):
    assert parse(["常见问题"], [], header, ["包邮吗", "运费？；邮费|要运费吗\r\n免邮吗", "包邮"]) == [
        FaqRow(
            sheet="Sheet1",
            number=4,
            question="包邮吗",
            phrasings=["运费？", "邮费", "要运费吗", "免邮吗"],
            answer="包邮",
        )
    ]


def test_every_sheet_with_the_columns_is_read():
    grids = [grid(["说明"]), grid(["Q", "A"], ["a", "b"], name="x"), grid(["答案", "问题"], ["d", "c"], name="y")]
    assert [(faq.sheet, faq.question, faq.answer) for faq in parse_faqs(grids, ZONE)] == [
        ("x", "a", "b"),
        ("y", "c", "d"),
    ]


def test_a_second_header_is_told_from_rows_that_resemble_one():
    faqs = parse(["问题", "答案"], ["问题1", "答案1"], [], ["Q2", "A2"], [], ["Answer", "Question"], ["y", "x"])
    assert [(faq.question, faq.answer) for faq in faqs] == [("问题1", "答案1"), ("Q2", "A2"), ("x", "y")]


def test_a_header_two_rows_high():
    [faq] = parse(
        ["问题", "答案", "有效期", "有效期"], ["问题", "答案", "开始日期", "结束日期"], ["q", "a", "2027-01-05"]
    )
    assert (faq.valid_from, faq.valid_until) == (datetime(2027, 1, 5, tzinfo=ZONE), None)


def test_missing_columns_are_named():
    with pytest.raises(ValidationError, match=r"问题 or Question.*found are: 品名, 价格"):
        parse(["价目"], ["品名", "价格"], ["猫粮", "35"])


def test_numbered_columns_continuation_rows_and_merged_cells_add_phrasings():
    header = ["问题", "相似问1", "相似问2", "答案"]
    faqs = parse(header, ["q", "a", "b", "x"], ["", "c"], ["q", "d", "a", "x"], header, ["r", "", "", "y"])
    assert [(faq.phrasings, faq.problem) for faq in faqs] == [(["a", "b", "c", "d"], ""), ([], "")]


@pytest.mark.parametrize(
    ("header", "cell", "enabled"),
    [
        ("是否启用", "√", True),
        ("状态", "已停用", False),
        ("Enabled", "FALSE", False),
        ("启用", "", True),
        ("停用", "是", False),
    ],
)
def test_yes_and_no(header, cell, enabled):
    assert parse(["问题", "答案", header], ["q", "a", cell])[0].enabled is enabled


@pytest.mark.parametrize(
    ("text", "end"),
    [
        *[(day, "2027-02-01") for day in ("2027/1/31", "2027年1月31日", "20270131", "31.01.2027", "Jan 31, 2027")],
        ("46418", "2027-02-01"),
        ("2027-01-31 24:00", "2027-02-01"),
        ("2027-01-31 00:00", "2027-01-31"),
        ("1/31/2027 6:30 PM", "2027-01-31 18:30"),
        ("2027年1月31日下午6点", "2027-01-31 18:00"),
        ("2027-01-31T10:00:00Z", "2027-01-31 18:00"),
        ("长期", None),
        ("9999-12-31", None),
    ],
)
def test_dates(text, end):
    [faq] = parse(["问题", "答案", "有效期至"], ["q", "a", text])
    assert (faq.problem, faq.validity_columns) == ("", ("valid_until",))
    assert faq.valid_until == (end and datetime.fromisoformat(end).replace(tzinfo=ZONE))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (["", "b"], "question is empty"),
        (["r", ""], "answer is empty"),
        (["q", "other"], "Row 2 has the same question"),
        (["r", UNCALCULATED], "formula has no value"),
        (["r", "b", "maybe"], "“启用”: “maybe” is neither"),
        (["r", "b", "", "01/02/2027"], "could be the month"),
        (["r", "b", "", "2027-02-30"], "not a date"),
        (["r", "b", "", "2027-02-03", "2027-02-01"], "ends before it starts"),
        (["r", "b", "", "", "", "rest"], "more cells than the header"),
    ],
)
def test_a_bad_row_names_its_cause(row, cause):
    good, bad = parse(["问题", "答案", "启用", "开始日期", "结束日期"], ["q", "a"], row, name="")
    assert not good.problem and bad.number == 3 and cause in bad.problem


# Importing trims each text and turns every kind of line break into \n.
awkward = st.sampled_from([*"'\"=-@|;；,\n\t #\x0b", "##", "_x000D_", "_x0041", "问题", "sep=", "#N/A", "<r>"])
pieces = awkward | st.characters(codec="utf-8", exclude_characters="\r\0")
texts = st.lists(pieces, min_size=1, max_size=6).map(lambda parts: "".join(parts).strip()).filter(bool)
moments = st.none() | st.datetimes(datetime(2000, 1, 1), datetime(2100, 1, 1), timezones=st.just(UTC))  # noqa: DTZ001
faq_rows = st.builds(
    FaqRow,
    question=texts,
    phrasings=st.lists(texts, max_size=3, unique=True),
    answer=texts,
    verbatim=st.booleans(),
    enabled=st.booleans(),
    collection=st.just("") | texts,
    valid_until=moments,
    validity_columns=st.just(("valid_from", "valid_until")),
)


@pytest.mark.parametrize(("kind", "reader"), [("csv", delimited), ("xlsx", workbook)])
@settings(max_examples=60)
@given(
    faqs=st.lists(faq_rows, max_size=4, unique_by=lambda faq: faq.question),
    language=st.sampled_from(["en", "zh-hans"]),
    zone=st.sampled_from([ZONE, ZoneInfo("Europe/London")]),
)
def test_an_export_reads_back_the_same(tmp_path_factory, kind, reader, faqs, language, zone):
    path = tmp_path_factory.getbasetemp() / "export"
    with translation.override(language):
        path.write_bytes(b"".join(spreadsheet_response(kind, "faqs", *export_table(faqs, zone))))
    assert [
        replace(faq, sheet="", number=0, valid_until=faq.valid_until and faq.valid_until.astimezone(UTC))
        for faq in parse_faqs(reader.grids(path), zone)
    ] == faqs
