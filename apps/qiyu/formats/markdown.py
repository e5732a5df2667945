"""Markdown passed through, less its HTML and unsafe links.

Code gets no exemption: safety would then rest on agreeing with an unknown renderer about where code ends.
"""

import html
import re

from apps.qiyu.formats.scanner import MAX_HOLD, Scanner
from apps.qiyu.formats.tags import ANY, BLOCKS, TagScanner, is_safe_target

_ANGLE = re.compile(r"<")
_DESTINATION = re.compile(r"[\s>]*(?P<url>(?:[!-'*-~]+|\([!-'*-~]*\)?)*+)")


class TagRemover(TagScanner):
    special = _ANGLE

    def step(self, at: int) -> tuple[str, int]:
        result = ("", self.skip_hidden(at)) if self.hidden_until else self._angle_bracket(at)
        self.special = ANY if self.hidden_until else _ANGLE
        return result

    def _angle_bracket(self, at: int) -> tuple[str, int]:
        if link := self.autolink(at):
            return link["target"] if self.text[at - 1] == "\\" else link[0], link.end()
        # A `<script>` that is only mentioned must not swallow the rest of the answer.
        if self.text[at - 1] != "`":
            if self.start_hiding(at):
                return "", at + 1
            if tag := self.tag(at):
                # A line break would end a table's row.
                is_break = tag["name"].lower() in BLOCKS
                return (" " if "|" in self.behind(at).rpartition("\n")[2] else "\n") if is_break else "", tag.end()
        # `<` counts too: removing the tag in `<<b>img>` must not make another.
        following = self.char(at + 1)
        could_start_tag = following in "/!?<" or (following.isascii() and following.isalpha())
        return "&lt;" if could_start_tag else "<", at + 1


class LinkGuard(Scanner):
    """Comes after `TagRemover`, so that it sees the links that a renderer will."""

    special = re.compile(r"\]")

    def step(self, at: int) -> tuple[str, int]:
        opener = self.char(at + 1)
        if opener not in "(:":
            return "]", at + 1
        destination = self.look(_DESTINATION, at + 2)
        url = html.unescape(destination["url"]).lstrip("<")
        is_padded = len(destination[0]) == MAX_HOLD and not url.startswith(("http://", "https://"))
        if is_safe_target(url) and not is_padded:
            return "]", at + 1
        return f"]{opener}#", destination.end()
