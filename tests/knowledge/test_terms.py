import numpy as np
import pytest
import tantivy
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.knowledge.language.terms import MOST_QUERY_TERMS, index_terms, normalise, phrase_key, query_terms
from apps.knowledge.search.fusion import fuse

PASSAGES = [
    "型号 TX-0020 售价 30 元",
    "型号 TX-0002 售价 20 元",
    "大学附近的交通很方便，上海的地铁也多",
    "上海交通大学的学生有折扣",
    "發票請在訂單頁面開立",
    "The iPhone 15 Pro case ships tomorrow",
    "The iPhone 14 Pro case ships in 15 days",
    "Refunded orders keep their points",
    "运费一律八元",
    "C++ 入门课程",
    "C 入门课程",
]
TYPED = st.text(st.sampled_from("退貨货的多少钱吗ａAtx0１2-_.,，？+# \n\u200b㎏𠮷é") | st.characters(), max_size=60)


def best_match(question):
    schema = tantivy.SchemaBuilder().add_text_field("terms", tokenizer_name="whitespace").build()
    index = tantivy.Index(schema)
    writer = index.writer(num_threads=1)
    for passage in PASSAGES:
        writer.add_document(tantivy.Document(terms=index_terms(passage)))
    writer.commit()
    index.reload()
    clauses = [
        (tantivy.Occur.Should, tantivy.Query.boost_query(tantivy.Query.term_query(schema, "terms", term), boost))
        for term, boost in query_terms(question).items()
    ]
    return PASSAGES[index.searcher().search(tantivy.Query.boolean_query(clauses), 1).hits[0][1].doc]


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("tx0002多少钱", "TX-0002"),
        ("TX 0002", "TX-0002"),
        ("ＴＸ－０００２", "TX-0002"),
        ("tx_0020", "TX-0020"),
        ("上海交通大学", "上海交通大学"),
        ("开发票", "發票"),
        ("iphone15pro", "15 Pro"),
        ("iPhone 15", "15 Pro"),
        ("refunds", "Refunded"),
        ("邮费多少", "运费"),
        ("c++课程", "C++"),
    ],
)
def test_a_question_finds_its_passage(question, expected):
    assert expected in best_match(question)


def test_width_case_script_and_invisible_characters_are_normalised():
    assert normalise("Ｔ\u200bＸ－１ 退貨 ㎏") == "tx-1 退货 kg"


@pytest.mark.parametrize(
    ("one", "other"),
    [("怎么退货？", " 怎麼 退貨"), ("How do I pay?", "ｈｏｗ do i pay"), ("1.5升，有吗。", "１．５升有吗")],
)
def test_phrasings_that_are_equal(one, other):
    assert phrase_key(one) == phrase_key(other) != ""


@pytest.mark.parametrize(
    ("one", "other"),
    [("1.5", "15"), (".5", "5"), ("1 2", "12"), ("C++", "C"), ("C#", "C"), ("-5度", "5度"), ("已拆封", "未拆封")],
)
def test_phrasings_that_differ(one, other):
    assert phrase_key(one) != phrase_key(other)


def test_punctuation_alone_has_no_key():
    assert phrase_key(" ？！… ") == ""


def test_a_long_question_is_searched_by_its_ends():
    middle = "".join(map(chr, range(0x4E00, 0x4E00 + 20_000)))
    terms = query_terms(f"净水器{middle}，怎么退货")
    assert len(terms) == MOST_QUERY_TERMS and {"净水", "退货"} <= set(terms)


@settings(derandomize=True, deadline=None)
@given(TYPED)
def test_any_text_is_found_by_its_own_terms(text):
    terms = query_terms(text)
    assert all(term.split() == [term] and boost > 0 for term, boost in terms.items())
    assert not terms or set(terms) & set(index_terms(text).split())


def order(keywords, cosines=None):
    fused = fuse(np.array(keywords, np.float32), None if cosines is None else np.array(cosines, np.float32))
    assert np.isfinite(fused).all()
    return np.argsort(-fused, kind="stable").tolist()


@pytest.mark.parametrize(
    ("keywords", "cosines", "expected"),
    [
        ([], [], []),
        ([0], [0.3], [0]),
        ([1, 3, 0], None, [1, 0, 2]),
        ([1, 3, 0], [np.nan] * 3, [1, 0, 2]),
        ([0, 0, 0], [0.2, 0.7, 0.4], [1, 2, 0]),
        ([0, 5], [0.31, 0.30], [1, 0]),
        ([0.4, 0], [0.2, 0.7], [1, 0]),
        ([5.1, 5], [0.3, 0.8], [1, 0]),
        ([0, 0, 9, 0, 0, 0], [0.5, 0.2, np.nan, 0.4, 0.3, 0.1], [2, 0, 3, 4, 1, 5]),
    ],
)
def test_fusion(keywords, cosines, expected):
    assert order(keywords, cosines) == expected


def test_among_many_chunks_a_close_meaning_beats_a_shared_character():
    keywords = np.zeros(100_000)
    keywords[:1000] = 1.5
    cosines = np.random.default_rng(0).normal(0.2, 0.08, 100_000)
    cosines[-1] = 0.8
    assert order(keywords, cosines)[0] == 99_999
