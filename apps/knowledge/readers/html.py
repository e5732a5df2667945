"""Web pages, and the HTML tables that shop systems export as spreadsheets."""

import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser, LexborNode

from apps.knowledge.readers.blocks import Block, Heading, Paragraph
from apps.knowledge.readers.decoding import decode
from apps.knowledge.readers.grids import Grid, Row
from apps.knowledge.readers.html_tables import Cell, Markup, text_of
from apps.knowledge.readers.plain import numbered_heading

HEADINGS = {f"h{level}": level for level in range(1, 7)}
BLOCK_TAGS = {
    *HEADINGS,
    *("address", "article", "aside", "blockquote", "caption", "center", "dd", "details", "div", "dl", "dt"),
    *("fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "legend", "li", "main", "ol", "p"),
    *("pre", "section", "summary", "table", "td", "th", "tr", "ul"),
}
SKIPPED_TAGS = {
    *("audio", "canvas", "datalist", "dialog", "iframe", "nav", "noembed", "noframes", "noscript", "object"),
    *("rp", "rt", "script", "select", "style", "svg", "template", "textarea", "title", "video"),
}
SKIPPED_ROLES = {"navigation", "search", "contentinfo", "dialog", "menu", "menubar"}
SKIPPED_NAMES = {"nav", "navbar", "navigation", "breadcrumb", "breadcrumbs", "pagination"}
STRUCK_OUT_TAGS = {"del", "s", "strike"}
HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
PANEL_NAME = re.compile(r"accordion|collaps|faq|answer|toggle|(?<![a-z])(?:tabs?|tabpanel?|tabcontent|qa)(?![a-z])")
NOT_A_PANEL = re.compile(r"modal|popup|toast|loading|error|success|menu")
USABLE_LINK = re.compile(r"(https?://\S{1,300})|(?:mailto|tel):([^?]{1,100})(?:\?.*)?", re.IGNORECASE)
WECHAT_ARTICLE = "js_content"  # hidden until a script shows it
SPACES = re.compile(r"[ \t\r\n\f\xa0]+")
DEEPEST_TABLE = 8  # deeper ones are read as text


def read(path: Path) -> Iterator[Block]:
    page = _parse(path)
    blocks = _Walk(_main(page)).blocks or _Walk(page.body).blocks
    title = page.css_first("head > title")
    # A title alone is a page that scripts fill in, and has nothing to answer from.
    if blocks and title and not any(isinstance(block, Heading) and block.level == 1 for block in blocks):
        yield Heading(1, title.text())
    yield from blocks


def grids(path: Path) -> list[Grid]:
    return [
        Grid("", [Row(number, cells) for number, cells in enumerate(table.filled(), 1) if any(cells)])
        for table in _Walk(_parse(path).body).outer_tables
    ]


def _parse(path: Path) -> LexborHTMLParser:
    # `decode` tries a declared charset first, and is not misled by one that a later save made untrue.
    return LexborHTMLParser(decode(path.read_bytes()))


def _main(page: LexborHTMLParser) -> LexborNode | None:
    return next((node for node in page.css("main, [role=main]") if not _is_skipped(node)), None)


def _is_skipped(node: LexborNode) -> bool:
    if node.tag in SKIPPED_TAGS or (node.tag == "footer" and node.parent and node.parent.tag == "body"):
        return True
    attributes = node.attributes
    if not attributes or node.tag == "body" or attributes.get("id") == WECHAT_ARTICLE:
        return False
    if attributes.get("role") in SKIPPED_ROLES or SKIPPED_NAMES.intersection(_names(node).split()):
        return True
    is_hidden = (
        ("hidden" in attributes and attributes["hidden"] != "until-found")
        or attributes.get("aria-hidden") == "true"
        or HIDING_STYLE.search(attributes.get("style") or "")
    )
    return bool(is_hidden) and not _is_collapsed_panel(node)


def _names(node: LexborNode) -> str:
    return f"{node.attributes.get('class') or ''} {node.attributes.get('id') or ''}".lower()


def _is_collapsed_panel(node: LexborNode) -> bool:
    """Whether a visitor opens it with a click, as with an accordion or a tab."""
    if node.tag not in BLOCK_TAGS or NOT_A_PANEL.search(_names(node)):
        return False
    if node.tag == "dd" or node.attributes.get("role") in ("tabpanel", "region"):
        return True
    before = node.prev
    while before is not None and not before.is_element_node:
        before = before.prev
    if before is not None and (before.css_first("[aria-expanded]") or before.text().strip().endswith(("?", "？"))):
        return True
    parent = node.parent
    return any(near and PANEL_NAME.search(_names(near)) for near in (node, parent, parent and parent.parent))


def _link_target(link: LexborNode) -> str:
    """An address that a visitor could use outside the page, unless the link's text shows it already."""
    target = USABLE_LINK.fullmatch((link.attributes.get("href") or "").strip())
    address = (target[1] or target[2]) if target else ""
    text = link.text().strip() if address else ""
    return f" ({address}) " if text and address.rstrip("/") not in text else ""


def _number(node: LexborNode, attribute: str) -> int:
    value = (node.attributes.get(attribute) or "").strip()
    return int(value) if value.isdecimal() and len(value) < 10 else 1


class _Walk:
    """Collects the blocks under an element. It keeps a stack of its own, since pages nest deeper than Python may."""

    def __init__(self, root: LexborNode | None) -> None:
        self.blocks: list[Block] = []
        self.outer_tables: list[Markup] = []
        self._targets = [self.blocks]  # the last is that of the innermost open cell or heading
        self._tables: list[Markup | None] = []
        self._lists: list[Iterator[int] | None] = []
        self._text: list[str] = []
        self._marker = ""
        self._preformatted = 0
        stack = [(root, False)] if root else []
        while stack:
            node, leaving = stack.pop()
            if leaving:
                self._leave(node)
            elif node.is_text_node:
                text = node.text_content or ""
                self._text.append(text if self._preformatted else SPACES.sub(" ", text))
            elif node.is_element_node and not _is_skipped(node):
                self._enter(node)
                stack.append((node, True))
                stack.extend((child, False) for child in reversed(list(node.iter(include_text=True))))
        self._end_paragraph()

    def _enter(self, node: LexborNode) -> None:
        tag, table = node.tag, self._tables[-1] if self._tables else None
        if tag in BLOCK_TAGS:
            self._end_paragraph()
        if tag == "br":
            self._text.append("\n")
        elif tag in STRUCK_OUT_TAGS:
            self._text.append("~~")  # or an old price would read as the price
        elif tag == "sup":
            self._text.append("^")
        elif tag == "pre":
            self._preformatted += 1
        elif tag in ("ol", "ul"):
            self._lists.append(count(_number(node, "start")) if tag == "ol" else None)
        elif tag == "li":
            numbers = self._lists[-1] if self._lists else None
            self._marker = f"{next(numbers)}. " if numbers else "- "
        elif tag in HEADINGS:
            self._targets.append([])
        elif tag == "table":
            is_data = len(self._tables) < DEEPEST_TABLE and node.attributes.get("role") != "presentation"
            self._tables.append(Markup() if is_data else None)
        elif table and tag == "caption":
            self._targets.append(table.caption)
        elif table and tag == "tr":
            table.rows.append([])
        elif table and table.rows and tag in ("td", "th"):
            section = node.parent and node.parent.parent
            is_header = tag == "th" or bool(section and section.tag == "thead")
            cell = Cell(is_header, _number(node, "rowspan"), _number(node, "colspan"))
            table.rows[-1].append(cell)
            self._targets.append(cell.blocks)

    def _leave(self, node: LexborNode) -> None:
        tag, table = node.tag, self._tables[-1] if self._tables else None
        if tag in BLOCK_TAGS:
            self._end_paragraph()
        if tag in STRUCK_OUT_TAGS:
            self._text.append("~~")
        elif tag == "a" and self._text:
            self._text.append(_link_target(node))
        elif tag == "pre":
            self._preformatted -= 1
        elif tag in ("ol", "ul"):
            self._lists.pop()
        elif tag == "li":
            self._marker = ""
        elif tag in HEADINGS:
            if text := text_of(self._targets.pop()):
                self._targets[-1].append(Heading(HEADINGS[tag], text))
        elif tag == "table":
            self._tables.pop()
            if table:
                self._targets[-1].extend(table.blocks())
                if not self._tables:
                    self.outer_tables.append(table)
        elif table and (tag == "caption" or (table.rows and tag in ("td", "th"))):
            self._targets.pop()

    def _end_paragraph(self) -> None:
        text = "".join(self._text).replace("\u200b", "")
        self._text.clear()
        if not self._preformatted:
            text = "\n".join(SPACES.sub(" ", line).strip() for line in text.strip().split("\n"))
        if text.strip():
            text = self._marker + text
            heading = None if self._tables or self._preformatted else numbered_heading(text)
            self._targets[-1].append(heading or Paragraph(text))
            self._marker = ""
