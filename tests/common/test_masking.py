import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.common.masking import mask

WIDE = str.maketrans("0123456789X+-", "０１２３４５６７８９Ｘ＋－")
# A space is where people put a gap.
SHAPES = [
    r"(\+86 |0086 |86 )?1[3-9]\d \d{4} \d{4}",
    r"(0|\+86 )(10|2\d|[3-9]\d\d) [2-9]\d{2,3} \d{4}",
    r"[1-8]\d{5} (19|20)\d\d(0[1-9]|1[0-2])[0-2]\d \d{3}[\dXx]",
    r"[1-8]\d{5} \d\d(0[1-9]|1[0-2])[0-2]\d \d{3}",
    r"\d{4} \d{4} \d{4} \d{4}( \d{3})?",
]
numbers = st.one_of(st.from_regex(shape, fullmatch=True, alphabet="0123456789Xx+ ") for shape in SHAPES)
gaps = st.sampled_from(["", " ", "-", " - ", "\u3000", "\xa0"])
before = st.sampled_from(["", "电话", "user_", "a", "第 1 ", "2024-01-15 ", "13912345678 ", "\n"])
after = st.sampled_from(["", "。", "@qq.com", " 10", "，谢谢", " 13912345678"])


@given(before, numbers, gaps, st.booleans(), after)
def test_no_more_than_the_end_of_a_number_is_left(before, number, gap, is_wide, after):
    number = number.replace(" ", gap).translate(WIDE if is_wide else {})
    masked = mask(before + number + after)
    assert sum(map(str.isalnum, masked[len(before) : len(before + number)])) <= 4


@given(st.text("0138 -X电a"))
def test_only_the_characters_of_numbers_change(text):
    assert all(old == new or (new == "*" and old in "0138X") for old, new in zip(text, mask(text), strict=True))


@pytest.mark.parametrize("text", ["2024-01-01 - 2024-02-01", "2024-01-15 10:30:00", "12345678 元", "SF1234567890123"])
def test_dates_amounts_and_parcel_numbers_stay(text):
    assert mask(text) == text


def test_landlines_as_people_write_them():
    assert mask("(010) 6234 5678，座机：62345678") == "(***) **** 5678，座机：****5678"
