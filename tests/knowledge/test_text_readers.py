import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.knowledge.chunking import chunk_blocks
from apps.knowledge.readers import delimited, html, plain
from apps.knowledge.readers.decoding import decode
from apps.knowledge.readers.failures import UnreadableError
from apps.knowledge.readers.markdown import chunks_of_text

RETURNS = "签收后七天内可以无理由退货，商品需要保持完好。"


@pytest.fixture
def read(tmp_path):
    def read(reader, text, encoding="utf-8"):
        (tmp_path / "upload").write_bytes(text.encode(encoding))
        return list(chunk_blocks(reader.read(tmp_path / "upload")))

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16", "utf-16-le", "utf-16-be"])
def test_encodings(encoding):
    text = f"退货政策\r\n{RETURNS}\r\n"
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((text, "gbk") for text in ("包邮", "尺码,胸围\nM,96", "满99包邮", "衬衫,白色,XL")),
        ("問題,答案\n退貨,可以", "big5"),
        ("café,3€\nthé,2€", "cp1252"),
        ("q,a\n\x01\x02\x1b,\x08é\x7f", "utf-8-sig"),
        ("退货\x01\x02\x03,好\x04", "utf-8"),
        ("plain ASCII", "ascii"),
    ],
)
def test_short_and_odd_text(text, encoding):
    assert decode(text.encode(encoding)) == text


def test_a_numbered_line_with_a_value_ends_the_section_before_it(read):
    assert read(plain, "一、退货\n七天。\n二、保修：一年") == ["一、退货\n七天。", "二、保修：一年"]


def test_a_specification_table_has_no_header(read):
    page = "<table><tr><td>品名<td>水壶<td>型号<td>K1<tr><td>容量<td>1.5L<td>额定功率<td>1800W</table>"
    assert read(html, page) == ["品名 | 水壶 | 型号 | K1\n容量 | 1.5L | 额定功率 | 1800W"]


def test_a_second_size_chart_does_not_take_the_header_of_the_first(read):
    first, second = read(delimited, "身高,90,100,110\n155,S,M,L\n\n女鞋\n尺码,35,36,37\n脚长,225,230,235")
    assert "90: S" in first
    assert second == "女鞋\n尺码 | 35 | 36 | 37\n脚长 | 225 | 230 | 235"


def test_nuls_are_dropped_and_binary_is_refused():
    assert decode(f"售后\0{RETURNS}".encode()) == f"售后{RETURNS}"
    with pytest.raises(UnreadableError, match="not_text"):
        decode(random.Random(1).randbytes(4000))


def test_chinese_headings_are_recognised_and_list_items_are_not(read):
    text = "第一章 售后\r\n一、退货\r\n（一）期限\r\n七天。\r\n二、运费自理，到付拒收。\r\n第二章 发票\r\n第三节课免费"
    assert read(plain, text) == [
        "第一章 售后 > 一、退货 > （一）期限\n七天。\n二、运费自理，到付拒收。",
        "第二章 发票\n第三节课免费",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "尺寸 3*4*5，限重 <5kg，型号 a_b_c &amp; C:\\new\\*",
        "    缩进\n\t再缩进\n\n1. 甲\n1. 乙\n> 丙",
        "[官网](https://shop.example/a_b?c=1)\n\n[1]: https://shop.example",
        "#1 热销\n红 | 蓝\n售完即止。\n-----\n完",
        "```sh\n# 注释\n\n一、不是标题\n```",
    ],
)
def test_pasted_text_survives(text):
    assert chunks_of_text(text) == [text]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"字字\n\n| \\", "# ", "-|-", "---", "```", "一、"]), max_size=40))
def test_markup_never_swallows_text(tokens):
    text = "".join(chr(0x5000 + n) if token == "字" else token for n, token in enumerate(tokens))
    assert {character for character in text if character >= "\u5000"} <= set("".join(chunks_of_text(text)))


def test_markdown_headings_tables_and_embedded_images():
    text = "手册\n===\n## C# 课程 ##\n![图](data:image/png;base64,AAAA)\n"
    text += "# 价格\n|型号|颜色|价|\n|-|:-:|-|\n|A|红\\|蓝|9|多余|"
    assert chunks_of_text(text) == ["手册 > C# 课程\n![图]()", "价格\n型号: A | 颜色: 红|蓝 | 价: 9 | 多余"]


def test_a_page_gives_its_visible_content(read):
    page = """<title>小店</title><style>p{}</style><nav>首页</nav><div class="top navbar">登录</div>
        <h2>退<b>货</b></h2><p>七天
        内<br>原价<del>99</del> &lt;5kg<script>x()</script><!-- 注 --></p><p hidden>甲</p>
        <p style="DISPLAY: none">乙</p>
        <ol start=3><li><p>申请</p><li>寄回</ol><pre>a\n  b</pre><footer>备案号</footer>"""
    assert read(html, page) == ["小店 > 退货\n七天 内\n原价~~99~~ <5kg\n\n3. 申请\n\n4. 寄回\n\na\n  b"]


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("<div>广告</div><main>正文</main>", ["正文"]),
        ("<main></main><div>正文</div>", ["正文"]),
        ('<div id="js_content" style="visibility: hidden">正文</div>', ["正文"]),
        ("<title>加载中</title><div id=app></div>", []),
        ("<div>" * 3000 + "正文", ["正文"]),
        ("<table><tr><td>" * 1500 + "正文", ["正文"]),
        ("<table><tr><td>侧栏<td><h1>标题</h1>正文</table>", ["侧栏", "标题\n正文"]),
    ],
    ids=["main", "empty main", "wechat", "scripts only", "deep", "deep tables", "layout table"],
)
def test_the_content_is_found(read, page, expected):
    assert read(html, page) == expected


@pytest.mark.parametrize(
    "page",
    [
        '<div class="el-collapse-item__wrap" aria-hidden="true" style="display:none">七天</div>',
        "<div role=tabpanel hidden>七天</div>",
        '<ul class="faq-list"><li><p style="display:none">七天</p></ul>',
        "<h3><button aria-expanded=false>退货</button></h3> <div hidden>七天</div>",
        "<p>多久能退？</p> <div hidden>七天</div>",
        "<dl><dt>退货<dd hidden>七天</dl>",
    ],
)
def test_collapsed_panels_are_read(read, page):
    (chunk,) = read(html, f'{page}<div hidden>旧价</div><div class="faq-modal" hidden>已提交</div>')
    assert chunk.endswith("七天")


def test_links_keep_addresses_that_a_visitor_can_use(read):
    page = """<p><a href="https://shop.example/r?a=1">申请</a><a href="tel:4001234">致电</a>
        <a href="mailto:a@shop.example">a@shop.example</a> <a href="#top">顶部</a><a href="javascript:x()">展开</a>"""
    assert read(html, page) == ["申请 (https://shop.example/r?a=1) 致电 (4001234) a@shop.example 顶部展开"]


def test_merged_and_nested_cells(read):
    page = """<table><caption>运费表</caption>
        <tr><th rowspan=2>大区<th colspan=2>运费<tr><th>首重<th>续重
        <tr><td rowspan=999999>华东<td>8<td>2
        <tr><td colspan=x>9<td><table><tr><td>陆运<td>3<tr><td>空运<td>5</table></table>"""
    assert read(html, page) == [
        "运费表\n大区: 华东 | 运费 首重: 8 | 运费 续重: 2\n大区: 华东 | 运费 首重: 9 | 运费 续重: 陆运 / 3; 空运 / 5"
    ]


@pytest.mark.parametrize(("declared", "actual"), [("gb2312", "gbk"), ("gbk", "utf-8"), ("utf-8", "gbk")])
def test_a_page_is_decoded_whatever_it_declares(read, declared, actual):
    assert read(html, f'<meta charset="{declared}"><p>{RETURNS}</p>', actual) == [RETURNS]
