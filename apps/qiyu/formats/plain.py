"""Markdown as plain text: the marks that shape whole lines, and the space between them."""

import re

from apps.qiyu.formats.inline import BULLET, CELL_GAP, InlineText

_MAX_LINE = 400
_TASK_BOXES = {"[ ] ": "☐ ", "[x] ": "☑ "}
_BLANK = re.compile(r"[ \t]*")
_RULE = re.compile(r"[-*_= \t]*")
_IS_RULE = re.compile(r"([-*_])(?:[ \t]*\1){2,}[ \t]*|={3,}[ \t]*")
_HASHES = re.compile(r"(?P<hashes>#+)(?P<gap>[ \t]*)")
_FENCE = re.compile(r"(?P<marks>`+|~+)[ \t]*(?P<language>[a-zA-Z0-9+#._-]*)[ \t]*")
_QUOTES = re.compile(r"[> \t]*")
_REST_OF_LINE = re.compile(r"[^\n]*")
_DIVIDER = re.compile(r"[|:> \t-]*")
_SPACE = re.compile(r"\s+")


class PlainText(InlineText):
    def __init__(self) -> None:
        super().__init__()
        self._at_line_start = True
        self._fence = ""
        self._fence_is_quoted = False
        self._in_code_line = False
        self._in_table = False
        self._in_row = False
        self._in_heading = False
        self._in_quote = False
        self._pipes_are_text = False
        self.update_special()

    def reads_everything(self) -> bool:
        return self._at_line_start or self._in_code_line or super().reads_everything()

    def decide(self, at: int) -> tuple[str, int]:
        char = self.text[at]
        if self.hidden_until or self.in_url:
            return super().decide(at)
        if char == "\n":
            return self._end_line(at)
        if self._in_code_line:
            end = self.text.find("\n", at)
            end = len(self.text) if end < 0 else end
            return self.text[at:end], end
        if self._at_line_start:
            return self._start_code_line(at) if self._fence else self._start_line(at)
        if char == "|" and self._is_row(at):
            end = self.look(_BLANK, at + 1).end()
            gap = CELL_GAP.lstrip() if self.text[at - 1] == " " else CELL_GAP
            return "" if self.char(end) == "\n" else gap, end
        if char == "#" and self._in_heading and self.text[at - 1] == " ":
            end = self.look(_HASHES, at).end()
            return "" if self.char(end) == "\n" else self.text[at:end], end
        text, end = super().decide(at)
        return " " if text == "\n" and self._in_row else text, end  # a `<br>` in a cell keeps to its row

    def _end_line(self, at: int) -> tuple[str, int]:
        if self._at_line_start or self._in_heading or self._in_row:
            self.emphasis.open.clear()
        self._in_table = self._in_row
        self._in_row = self._in_heading = self._in_quote = self._in_code_line = self._pipes_are_text = False
        self._at_line_start = True
        return "\n", at + 1

    def _drop_line(self, end: int) -> tuple[str, int]:
        return "", min(end + 1, len(self.text))

    def _start_line(self, at: int) -> tuple[str, int]:
        """Takes one mark. The line is still at its start afterwards if another mark may follow."""
        char = self.text[at]
        if char in " \t":
            return char, at + 1
        if char == ">" and not (following := self.char(at + 1)).isdigit() and following != "=":
            self._in_quote = True
            return "", at + (2 if following == " " else 1)
        if self._in_table and char in "|:-" and (end := self._divider_end(at)):
            return self._drop_line(end)
        if char in "-*_=":
            rule = self.look(_RULE, at, _MAX_LINE)
            if self.char(rule.end()) == "\n" and _IS_RULE.fullmatch(rule[0]):
                return self._drop_line(rule.end())
        if char in "-*+" and self.char(at + 1) in " \t":
            end = self.look(_BLANK, at + 1).end()
            box = next((box for box in _TASK_BOXES if self.starts_with(box, end)), "")
            self.emphasis.open.clear()
            return _TASK_BOXES.get(box, BULLET), end + len(box)
        if char in "`~":
            fence = self.look(_FENCE, at, _MAX_LINE)
            if len(fence["marks"]) >= 3 and self.char(fence.end()) == "\n":
                self._fence, self._fence_is_quoted = fence["marks"], self._in_quote
                return self._drop_line(fence.end())
        end = at
        if char == "#":
            heading = self.look(_HASHES, at)
            if len(heading["hashes"]) <= 6 and (heading["gap"] or len(heading["hashes"]) > 1):
                self._in_heading, end = True, heading.end()
        elif char == "|" and self._is_row(at):
            end = self.look(_BLANK, at + 1).end()
        self._at_line_start = False
        return "", end

    def _start_code_line(self, at: int) -> tuple[str, int]:
        indent = self.look(_QUOTES if self._fence_is_quoted else _BLANK, at)
        if self.char(indent.end()) == self._fence[0]:
            fence = self.look(_FENCE, indent.end(), _MAX_LINE)
            if fence["marks"].startswith(self._fence) and not fence["language"] and self.char(fence.end()) == "\n":
                self._fence = ""
                return self._drop_line(fence.end())
        self._at_line_start, self._in_code_line = False, True
        return "", indent.end() if self._fence_is_quoted else at

    def _is_row(self, at: int) -> bool:
        """A table starts at a line that has a pipe at each end, or a divider below it."""
        if not (self._in_row or self._in_table or self._pipes_are_text):
            line = self.look(_REST_OF_LINE, at, _MAX_LINE)
            is_boxed = self._at_line_start and line[0].rstrip().endswith("|")
            has_next = line.end() < len(self.text) and self.text[line.end()] == "\n"
            if len(line[0]) == _MAX_LINE:
                self._pipes_are_text = not self._at_line_start
            else:
                self._pipes_are_text = not (is_boxed or (has_next and self._divider_end(line.end() + 1)))
        self._in_row = not self._pipes_are_text
        return self._in_row

    def _divider_end(self, at: int) -> int | None:
        divider = self.look(_DIVIDER, at, _MAX_LINE)
        is_divider = self.char(divider.end()) == "\n" and "|" in divider[0] and "-" in divider[0]
        return divider.end() if is_divider else None


class Trimmer:
    """Holds blank space until text follows, so none leads or trails, and blank lines come singly."""

    def __init__(self) -> None:
        self._blank = ""
        self._started = False

    def feed(self, text: str) -> str:
        # A printable string has no blank but the space.
        if self._started and not self._blank and text.isprintable() and text[-1:] != " " and len(text) < _MAX_LINE:
            return text
        text = self._blank + text if self._started else text.lstrip()
        body = text.rstrip()
        self._blank = self._tidy(text[len(body) :])
        self._started = self._started or bool(body)
        return _SPACE.sub(lambda blank: self._tidy(blank[0]), body)

    def finish(self) -> str:
        return ""

    def _tidy(self, blank: str) -> str:
        return "\n" * min(blank.count("\n"), 2) + blank.rpartition("\n")[2][:_MAX_LINE]
