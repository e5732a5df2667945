"""Tells emphasis marks from the stars, underscores and tildes of ordinary text.

CommonMark's flanking rules do not serve: they refuse `**注意：**请`, accept `3*4*5`, and need the whole paragraph.
"""

import re

from apps.qiyu.formats.scanner import Scanner

_MAX_SPAN = 120  # how far a doubtful mark waits for its partner
_RUN = re.compile(r"\*+|_+|~+")
_SPANS = {mark: re.compile(rf"(?P<inside>[^{mark}\n]*)(?P<closer>[{mark}]*)") for mark in "*_~"}
_CLOSING_PUNCTUATION = "，。、；：！？）】》”’,;:!?)"
_PARTICLES = "亲哦呢哈啦呀哟噢喔"  # tildes after these are a tone of voice


def _is_latin(char: str) -> bool:
    return char.isascii() and char.isalnum()


def is_arithmetic_or_mask(before: str, run: str, after: str) -> bool:
    """As in `3*4`, `5元*2` and `138****1234`."""
    if len(run) == 2:
        return before.isdigit() and after.isdigit()
    return (_is_latin(before) and _is_latin(after)) or (len(run) == 1 and before.isalnum() and after.isdigit())


def can_open(after: str) -> bool:
    return not after.isspace() and after not in _CLOSING_PUNCTUATION


class Emphasis:
    def __init__(self) -> None:
        self.open: list[str] = []

    def step(self, scanner: Scanner, at: int, in_url: bool) -> tuple[str, int]:
        run = scanner.look(_RUN, at)[0]
        end = at + len(run)
        before, after = scanner.text[at - 1], scanner.char(end)
        if in_url and "!" <= after <= "~" and after not in ",.;)<|":
            return run, end
        if is_arithmetic_or_mask(before, run, after) or self._is_inside_name(before, run, after):
            return run, end
        if run == "**" and run in self.open and before == " " and after.isalnum():  # the earlier one was never closed
            return "", end
        if self._close(before, run):
            return "", end
        if run == "****" and self.open[-1:] == ["**"] and after.isalpha():  # one bold span straight after another
            return "", end
        if not in_url and len(self.open) < 4 and self._opens(scanner, before, run, end):
            self.open.extend([run[0], run[:2]] if len(run) == 3 else [run])
            return "", end
        return run, end

    def _is_inside_name(self, before: str, run: str, after: str) -> bool:
        return run[0] == "_" and _is_latin(before) and _is_latin(after)

    def _close(self, before: str, run: str) -> bool:
        if len(run) == 1 and before.isspace():
            return False
        if run in self.open:
            self.open.remove(run)
            return True
        if "".join(self.open[-2:]) == run:
            del self.open[-2:]
            return True
        return False

    def _opens(self, scanner: Scanner, before: str, run: str, end: int) -> bool:
        after = scanner.char(end)
        if len(run) > 3 or (run[0] == "~" and (run != "~~" or before in _PARTICLES)):
            return False
        if not can_open(after) and not (run == "**" and after == " " and not before.isalnum()):
            return False
        if (run == "*" and _is_latin(before)) or (run == "_" and before.isalnum()):
            return False
        # Bold is common and often long, so it streams without waiting for its closing mark.
        is_doubtful = after == " " or (_is_latin(before) and _is_latin(after)) or (before.isalpha() and after in "（(")
        if run == "**" and not is_doubtful:
            return True
        if run in ("***", "__") and not before.isalnum() and after.isalpha():
            return True
        span = scanner.look(_SPANS[run[0]], end, _MAX_SPAN)
        if len(run) > 1:
            if after != " " and span["inside"].endswith(" "):  # that mark opens another span
                return False
            return len(span["closer"]) > 1 or (run == "***" and span["closer"] == "*")
        if len(span["closer"]) == 2:  # bold inside italics, or a footnote's star before bold
            return self._closes_later(scanner, span.end(), run)
        if not span["closer"] or span["inside"][-1].isspace():
            return False
        following = scanner.char(span.end())
        is_product = before.isalpha() and len(span["inside"]) == 1 and following.isalpha()  # 长*宽*高
        return not is_product and not _is_latin(following)

    def _closes_later(self, scanner: Scanner, at: int, run: str) -> bool:
        bold = scanner.look(_SPANS[run], at, _MAX_SPAN)
        return len(bold["closer"]) == 3 or scanner.look(_SPANS[run], bold.end(), _MAX_SPAN)["closer"] == run
