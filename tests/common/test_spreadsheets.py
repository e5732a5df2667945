import csv
import io
import tracemalloc
from urllib.parse import quote

import openpyxl
from hypothesis import given
from hypothesis import strategies as st

from apps.common.spreadsheets import guard_formula, spreadsheet_response, unguard_formula

FORMULAS = ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", " =1", "＝1"]


def test_csv_has_a_mark_a_chinese_name_and_no_formulas():
    response = spreadsheet_response("csv", "问答\r\n", ["=问题"], [[text, -5, None] for text in FORMULAS])
    content = b"".join(response)
    assert response["Content-Disposition"] == f"attachment; filename*=utf-8''{quote('问答__.csv')}"
    assert content.startswith(b"\xef\xbb\xbf") and int(response["Content-Length"]) == len(content)
    rows = list(csv.reader(io.StringIO(content.decode("utf-8-sig"))))
    assert rows == [["'=问题"], *[[f"'{text}", "-5", ""] for text in FORMULAS]]


def test_xlsx_keeps_text_as_text_and_numbers_as_numbers():
    texts = [*FORMULAS, "#N/A", "00123", "330106199001011234"]
    response = spreadsheet_response("xlsx", "a.xlsx", texts, [[7, 2**60, "a\x00\x0b\ud800"]])
    header, row = openpyxl.load_workbook(io.BytesIO(b"".join(response))).active.rows
    assert response["Content-Disposition"] == 'attachment; filename="a.xlsx"'
    assert [(cell.value, cell.data_type) for cell in header] == [(text, "s") for text in texts]
    assert [cell.value for cell in row[:3]] == [7, str(2**60), "a_x0000__x000B_?"]


@given(st.text("'=+-@ \ta"))
def test_the_guard_has_an_inverse(text):
    assert unguard_formula(guard_formula(text)) == text
    assert not guard_formula(text).lstrip().startswith(tuple("=+-@"))


def test_a_large_export_is_never_whole_in_memory():

    tracemalloc.start()
    try:
        sent = sum(map(len, spreadsheet_response("csv", "a", ["a"], (["x" * 10_000] for _ in range(1000)))))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert sent > 10_000_000 and peak < sent / 3
