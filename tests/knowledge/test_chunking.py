import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.knowledge.chunking import chunk_blocks
from apps.knowledge.readers.blocks import Heading, Paragraph, Table
from apps.knowledge.readers.tables import table_from_cells


def chunks(*blocks):
    return list(chunk_blocks(blocks))


def sentences(count, subject="面料"):
    return [f"第{n}种{subject}要用冷水轻柔洗涤并且平铺晾干。" for n in range(count)]


def test_chunks_start_with_their_heading_path():
    assert chunks(
        Heading(1, "售后"),
        Heading(2, "退货"),
        Paragraph("七天。"),
        Paragraph("包邮。"),
        Heading(2, "换货"),
        Paragraph("十五天。"),
    ) == ["售后 > 退货\n七天。\n\n包邮。", "售后 > 换货\n十五天。"]


def test_headings_with_no_body_are_kept_together():
    assert chunks(Heading(1, "门店"), Heading(2, "杭州"), Heading(2, "上海"), Table([], [[""]])) == [
        "门店\n杭州\n\n上海"
    ]


def test_a_passage_a_little_over_the_size_stays_whole():
    text = "".join(sentences(33))
    assert len(text) > 650 and chunks(Paragraph(text)) == [text]


def test_a_long_paragraph_is_split_evenly_with_a_sentence_of_overlap():
    parts = [re.findall(".+?。", chunk) for chunk in chunks(Paragraph("".join(sentences(100))))]
    assert len(parts) == 4 and max(map(len, parts)) - min(map(len, parts)) <= 2
    assert parts[0] + [sentence for part in parts[1:] for sentence in part[1:]] == sentences(100)
    assert [part[0] for part in parts[1:]] == [part[-1] for part in parts[:-1]]


@pytest.mark.parametrize("between", [" ", ". ", "，", "和"])
def test_numbers_codes_and_urls_are_not_cut(between):
    words = [word for n in range(200) for word in (f"3.{n}", f"TX-{n:04}", f"https://shop.example/a.b?n={n},x!y")]
    found = {word for chunk in chunks(Paragraph(between.join(words))) for word in re.findall("[!-~]+", chunk)}
    assert {word.rstrip(".") for word in found} == set(words)


@pytest.mark.parametrize("between", [None, "\n"])
def test_a_question_stays_with_its_answer(between):
    pairs = [(f"问：第{n}号怎么洗。", "答：" + "".join(sentences(n % 7 + 1)), f"第{n}号不可漂白。") for n in range(60)]
    lines = [line for pair in pairs for line in pair]
    result = chunks(*map(Paragraph, [between.join(lines)] if between else lines))
    assert len(result) > 5
    assert all(any((between or "\n\n").join(pair) in chunk for chunk in result) for pair in pairs)


def test_an_edit_leaves_other_sections_as_they_were():
    def document(middle):
        sections = {"甲": 70, "乙": middle, "丙": 70}
        blocks = [b for name, n in sections.items() for b in (Heading(1, name), *map(Paragraph, sentences(n)))]
        return [chunk for chunk in chunks(*blocks) if not chunk.startswith("乙")]

    assert document(3) == document(50) != []


def test_every_row_is_whole_and_labelled():
    rows = [[f"TX-{n:04}", "红,蓝", "", "09"] for n in range(95)]
    result = chunks(Heading(1, "商品"), Table(["型号", "颜色", "备注", "尺码"], rows, "春季"))
    assert len(result) == 10 and all(chunk.startswith("商品\n春季\n") for chunk in result)
    lines = [line for chunk in result for line in chunk.splitlines()[2:]]
    assert lines == [f"型号: TX-{n:04} | 颜色: 红,蓝 | 尺码: 09" for n in range(95)] + ["备注:"]


def test_two_columns_repeat_their_header_and_introduction():
    result = chunks(Paragraph("运费如下："), Table(["省份", "运费"], [[f"第{n}省", "8"] for n in range(25)]))
    assert len(result) == 3 and all(chunk.startswith("运费如下：\n省份 | 运费\n第") for chunk in result)


def test_a_row_merged_across_the_table_is_said_once():
    assert chunks(Table(["a", "b", "c"], [["配件"] * 3, ["1"] * 3])) == ["配件\na: 1 | b: 1 | c: 1"]


def test_each_part_of_a_long_row_says_whose_it_is():
    result = chunks(Table(["型号", "价格", "说明"], [["TX-1", "9", "".join(sentences(100))]]))
    assert len(result) > 3 and all(chunk.startswith("型号: TX-1 | ") and "说明: 第" in chunk for chunk in result[1:])


@pytest.mark.parametrize(
    ("cells", "header_rows", "expected"),
    [
        ([["", " "], []], None, None),
        ([["运费"] * 3, [], ["省", "", "价"], ["浙", "", "8"]], None, Table(["省", "价"], [["浙", "8"]], "运费")),
        ([["重量", "3kg"], ["颜色", "红"]], None, Table([], [["重量", "3kg"], ["颜色", "红"]])),
        ([["省", "价"], ["浙", "8"]], 0, Table([], [["省", "价"], ["浙", "8"]])),
        ([["省", "价"]], 1, Table([], [["省", "价"]])),
        *(
            (
                [["省", "运费", "运费"], ["省", "首重", "续重"], ["浙", "8", "2"]],
                header_rows,
                Table(["省", "运费 首重", "运费 续重"], [["浙", "8", "2"]]),
            )
            for header_rows in (None, 2)
        ),
    ],
)
def test_tables_are_tidied(cells, header_rows, expected):
    assert table_from_cells(cells, header_rows) == expected


fragments = st.text("字😀a1 \n。，.：|问Q\0\ud800", max_size=8)
texts = st.lists(st.tuples(fragments, st.sampled_from([1, 1, 30, 400])), max_size=3).map(
    lambda runs: "".join(fragment * times for fragment, times in runs)
)
rows = st.lists(texts, max_size=4)
blocks = st.one_of(
    st.builds(Heading, st.integers(1, 4), texts),
    st.builds(Paragraph, texts),
    st.builds(Table, rows, st.lists(rows, max_size=3), texts),
)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(blocks, max_size=6))
def test_nothing_is_lost_and_no_chunk_is_too_large(document):
    marks = []

    def marked(text):
        """Every 字 becomes a character that occurs nowhere else."""
        return re.sub("字", lambda _: marks.append(chr(0x20000 + len(marks))) or marks[-1], text)

    def marked_block(block):
        if isinstance(block, Table):
            cells = [[marked(cell) for cell in row] for row in (block.header, *block.rows)]
            return Table(cells[0], cells[1:], marked(block.caption))
        return Heading(block.level, marked(block.text)) if isinstance(block, Heading) else Paragraph(marked(block.text))

    result = chunks(*map(marked_block, document))
    assert set(marks) <= set("".join(result))
    assert all(chunk.strip() and "\0" not in chunk and len(chunk.encode()) <= 3800 for chunk in result)


@settings(derandomize=True, deadline=None)
@given(st.lists(texts, max_size=8))
def test_prose_is_at_most_one_and_a_half_times_the_size(paragraphs):
    assert all(len(chunk.encode()) <= 2250 for chunk in chunks(*map(Paragraph, paragraphs)))
