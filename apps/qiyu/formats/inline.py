"""Undoes the Markdown and HTML inside a line."""

import html
import re
import string

from apps.qiyu.formats.emphasis import Emphasis
from apps.qiyu.formats.tags import ANY, BLOCKS, TagScanner, is_safe_target

BULLET = "• "
CELL_GAP = " / "
_MAX_SPAN = 300  # of a link's text or of inline code
_SPECIAL = re.compile(r"[*_~`\\&<\[!/|#\n]")
_SPECIAL_IN_URL = re.compile(r"[*_~`\\<|]|[^!-~]")
_URL_START = re.compile(r"(?::/|[a-z0-9]\.[a-z]{2,6})\Z")
_TICKS = re.compile(r"`+")
_CODE = re.compile(r"(?P<inside>[^`\n]*)(?P<ticks>`*)")
_ENTITY = re.compile(r"&#?[a-zA-Z0-9]{0,31}(?P<end>;)?")
_LABEL = re.compile(r"\[(?P<label>(?:[^\[\]\n]+|\[[^\[\]\n]*\]?)*+)(?P<end>\])?")
_TARGET = re.compile(r"\((?P<target>(?:[^()\n]+|\([^()\n]*\)?)*+)(?P<end>\))?")
_TITLE = re.compile(r""" ["']""")
_ATTRIBUTE = re.compile(r"""\s(?:href|src)\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+))""", re.IGNORECASE)
_ESCAPED = re.compile(rf"\\([{re.escape(string.punctuation)}])")


def _shown(url: str) -> str:
    url = _ESCAPED.sub(r"\1", url).replace("&amp;", "&")
    if url.startswith("#") or not is_safe_target(html.unescape(url)):
        return ""
    return url.removeprefix("mailto:").removeprefix("tel:")


class InlineText(TagScanner):
    special = _SPECIAL

    def __init__(self) -> None:
        super().__init__()
        self.emphasis = Emphasis()
        self.in_url = False
        self._href = ""
        self._in_html_row = False

    def step(self, at: int) -> tuple[str, int]:
        result = self.decide(at)
        self.update_special()
        return result

    def update_special(self) -> None:
        self.special = ANY if self.reads_everything() else _SPECIAL_IN_URL if self.in_url else _SPECIAL

    def reads_everything(self) -> bool:
        return bool(self.hidden_until)

    def decide(self, at: int) -> tuple[str, int]:
        if self.hidden_until:
            return "", self.skip_hidden(at)
        char = self.text[at]
        if char in "*_~":
            return self.emphasis.step(self, at, self.in_url)
        if char == "\\":
            return self._escape(at)
        if self.in_url:
            self.in_url = False
            return "", at
        match char:
            case "/":
                self.in_url = bool(_URL_START.search(self.behind(at)))
            case "`":
                return self._code(at)
            case "&" if (entity := self.look(_ENTITY, at))["end"]:
                return html.unescape(entity[0]).replace("\xa0", " "), entity.end()
            case "<":
                return self._angle_bracket(at)
            case "[":
                return self._link(at, is_image=False) or (char, at + 1)
            case "!" if self.char(at + 1) == "[":
                return self._link(at + 1, is_image=True) or (char, at + 1)
        return char, at + 1

    def _escape(self, at: int) -> tuple[str, int]:
        following = self.char(at + 1)
        if following in string.punctuation:
            return following, at + 2
        is_line_break = following == "\n" and at + 1 < len(self.text)
        return "" if is_line_break else "\\", at + 1

    def _code(self, at: int) -> tuple[str, int]:
        ticks = self.look(_TICKS, at)
        end = ticks.end()
        while end - at < _MAX_SPAN and (span := self.look(_CODE, end, _MAX_SPAN))["ticks"]:
            if span["ticks"] == ticks[0]:
                return self.text[ticks.end() : span.start("ticks")].strip(" "), span.end()
            end = span.end()
        return ticks[0] if len(ticks[0]) < 3 else "", ticks.end()

    def _link(self, at: int, is_image: bool) -> tuple[str, int] | None:
        label = self.look(_LABEL, at, _MAX_SPAN)
        if not label["end"] or self.char(label.end()) != "(":
            return None
        target = self.look(_TARGET, label.end())
        url = _TITLE.split(target["target"].strip())[0].strip("<> ")
        if not target["end"] or not (url.isascii() or "/" in url):  # `[图片](已过期)` is an aside
            return None
        inner = InlineText()
        text, url = (inner.feed(label["label"]) + inner.finish()).strip(), _shown(url)
        if url and (is_image or text.rstrip("/") in ("", url.rstrip("/"))):
            return url, target.end()
        return f"{text} ({url})" if url else text, target.end()

    def _angle_bracket(self, at: int) -> tuple[str, int]:
        if link := self.autolink(at):
            return _shown(link["target"]), link.end()
        if self.start_hiding(at):
            return "", at + 1
        if tag := self.tag(at):
            return self._tag_as_text(tag), tag.end()
        return "<", at + 1

    def _tag_as_text(self, tag: re.Match[str]) -> str:
        name = tag["slash"] + tag["name"].lower()
        attribute = _ATTRIBUTE.search(tag["attributes"] or "")
        url = _shown("".join(attribute.groups(""))) if attribute else ""
        match name:
            case "img":
                return url
            case "a":
                self._href = url
            case "/a":
                url, self._href = self._href, ""
                is_own_text = self.behind(tag.start()).endswith(url[-24:])
                return "" if is_own_text else f" ({url})"
            case "li":
                return "\n" + BULLET
            case "td" | "th":
                was_in_row, self._in_html_row = self._in_html_row, True
                return CELL_GAP if was_in_row else ""
            case "/li" | "/tr":
                pass
            case _ if name.lstrip("/") in BLOCKS:
                self._in_html_row &= name != "tr"
                return "\n"
        return ""
