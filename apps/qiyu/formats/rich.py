"""Markdown as sanitised HTML, sent a sentence, a list item or a block at a time."""

import re
from collections.abc import Callable
from functools import partial

import nh3
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, emphasis, strikethrough

from apps.qiyu.formats.emphasis import can_open, is_arithmetic_or_mask
from apps.qiyu.formats.tags import ANY, SCHEMES, TagScanner, skip_to

_MAX_BLOCK = 8000  # a longer block is rendered in parts
_MAX_SENTENCE = 500
_STOP = re.compile(r"[\n<。！？.]")
_ITEM = re.compile(r"(?:[-*+]|\d{1,9}[.)])[ \t]")
_FENCE = re.compile(r"[ \t]*(`{3,}(?=[^`]*$)|~{3,})")
_BLOCK_START = re.compile(r"[\s>#|<`~]|[-*+_=][-*_=\s]*$|[-*+][ \t]|\d{1,9}[.)]")
_CLOSED_SPAN = re.compile(r"\*\*[^*]+\*\*|`[^`]+`|\[[^\[\]]*\]\([^()]*\)")
_OPEN_SPAN = re.compile(r"[*_`\[<|]|~~")
_LIST = re.compile(r"<([ou]l)[^>]*>\n?(.*)</\1>", re.DOTALL)


def _beside_chinese(tokenize: Callable[[StateInline, bool], bool], state: StateInline, silent: bool) -> bool:
    """CommonMark leaves the stars in `**注意：**请`, and takes those of `3*4*5`."""
    start, known = state.pos, len(state.delimiters)
    if not tokenize(state, silent):
        return False
    run = state.src[start : state.pos]
    before, after = state.src[start - 1 : start] or " ", state.src[state.pos : state.pos + 1] or " "
    for delimiter in state.delimiters[known:]:
        if is_arithmetic_or_mask(before, run, after):
            delimiter.open = delimiter.close = False
        elif run in ("**", "***", "~~"):
            delimiter.open, delimiter.close = can_open(after), not before.isspace() and before not in "=（(“"
    return True


_markdown = MarkdownIt("commonmark", {"breaks": True}).enable(["table", "strikethrough"])
_markdown.inline.ruler.at("emphasis", partial(_beside_chinese, emphasis.tokenize))
_markdown.inline.ruler.at("strikethrough", partial(_beside_chinese, strikethrough.tokenize))
_cleaner = nh3.Cleaner(url_schemes=set(SCHEMES), url_relative="deny")


class Html(TagScanner):
    """Each part is sanitised alone. Only the paragraph or list around the parts is left open between them."""

    special = ANY

    def __init__(self) -> None:
        super().__init__()
        self._line = ""
        self._block = ""
        self._fence = ""
        self._open = ""  # "p", "ul", "ol" or none
        self._mid_paragraph_line = False

    def finish(self) -> str:
        return super().finish() + self._end_line() + self._flush() + self._switch("")

    def step(self, at: int) -> tuple[str, int]:
        if self.hidden_until:
            return "", self.skip_hidden(at)
        if len(self._line) >= _MAX_BLOCK:
            return self._end_line() + self._flush(), at
        char = self.text[at]
        if char == "\n":
            return self._end_line(), at + 1
        if char == "<" and not self._fence and self._line.count("`") % 2 == 0 and self.start_hiding(at):
            return "", at + 1
        ends_sentence = char in "。！？" or (char == "." and self.char(at + 1) == " ")
        end = at + 1 if _STOP.match(char) else min(skip_to(_STOP, self.text, at), at + _MAX_BLOCK - len(self._line))
        self._line += self.text[at:end]
        return self._send_prose() if ends_sentence and self._is_finished_prose() else "", end

    def _is_prose(self) -> bool:
        if self._mid_paragraph_line:
            return True
        return not (self._fence or _BLOCK_START.match(self._line) or "|" in self._line)

    def _is_finished_prose(self) -> bool:
        if len(self._line) > _MAX_SENTENCE or not self._is_prose():
            return False
        return not _OPEN_SPAN.search(_CLOSED_SPAN.sub("", self._line))

    def _send_prose(self) -> str:
        start = ""
        if not self._mid_paragraph_line:
            start = self._flush()
            start += "<br>" if self._open == "p" else self._switch("p")
        line, self._line, self._mid_paragraph_line = self._line, "", True
        return start + _cleaner.clean(_markdown.renderInline(line))

    def _end_line(self) -> str:
        if self._mid_paragraph_line or (self._line and self._is_prose()):
            output = self._send_prose()
            self._mid_paragraph_line = False
            return output
        line, self._line = self._line, ""
        output = self._flush() if self._starts_block(line) else ""
        if fence := _FENCE.match(line):
            if not self._fence:
                self._fence = fence[1]
            elif fence[1].startswith(self._fence):
                self._fence = ""
        if self._block or line.strip():
            self._block += line + "\n"
        # A blank line does not end a list item: an indented paragraph may follow.
        if not self._fence and not _ITEM.match(self._block) and (not line.strip() or line.startswith("#")):
            output += self._flush()
        if not line.strip() and self._open == "p":
            output += self._switch("")
        return output

    def _starts_block(self, line: str) -> bool:
        if len(self._block) > _MAX_BLOCK:
            return True
        if self._fence or not line[:1].strip():
            return False
        return bool(_ITEM.match(line) or _ITEM.match(self._block))

    def _flush(self) -> str:
        block, self._block = self._block, ""
        if not block:
            return ""
        rendered = _cleaner.clean(_markdown.render(block)).strip()
        if self._fence:
            self._block = self._fence + "\n"
        whole_list = _LIST.fullmatch(rendered) if _ITEM.match(block) else None
        if whole_list is None:
            return self._switch("") + rendered
        if self._open == whole_list[1]:
            return whole_list[2]
        return self._switch(whole_list[1], rendered[: whole_list.start(2)]) + whole_list[2]

    def _switch(self, name: str, start_tag: str = "") -> str:
        end_tag = f"</{self._open}>" if self._open else ""
        self._open = name
        return end_tag + (start_tag or (f"<{name}>" if name else ""))
