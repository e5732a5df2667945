"""Recognises HTML tags and link targets, and drops what no visitor should see."""

import re

from apps.qiyu.formats.scanner import Scanner

SCHEMES = frozenset({"http", "https", "mailto", "tel"})
BLOCKS = frozenset(
    {"article", "blockquote", "br", "center", "dd", "details", "div", "dl", "dt", "footer", "header", "hr", "li"}
    | {"h1", "h2", "h3", "h4", "h5", "h6", "ol", "p", "pre", "section", "summary", "table", "tr", "ul"}
)
_KNOWN = BLOCKS.union(
    {"a", "abbr", "audio", "b", "big", "body", "button", "caption", "cite", "code", "del", "em", "embed", "figure"},
    {"figcaption", "font", "form", "head", "html", "i", "iframe", "img", "input", "ins", "kbd", "label", "link"},
    {"main", "mark", "math", "meta", "nav", "object", "option", "s", "script", "select", "small", "source", "span"},
    {"strike", "strong", "style", "sub", "sup", "svg", "tbody", "td", "textarea", "tfoot", "th", "thead", "think"},
    {"title", "u", "video"},
)
_TAG = re.compile(
    r"""<(?P<slash>/?)(?:(?P<name>[a-zA-Z][a-zA-Z0-9-]*)
    (?P<attributes>[\s/]+(?:[a-zA-Z][a-zA-Z0-9:_-]*\s*(?:=\s*(?:"[^"]*"?|'[^']*'?|[^\s<>]*))?[\s/]*)*+)?
    (?P<end>>)?)?""",
    re.VERBOSE,
)
_ANGLED = re.compile(r"<(?P<target>[!-;=?-~]*)(?P<end>>)?")
_AUTOLINK = re.compile(r"(?:https?://|mailto:|tel:).+|\w[\w.+-]*@[\w.-]+", re.IGNORECASE)
_SCHEME = re.compile(r"([a-z][a-z0-9+.-]*):")
_UNSEEN = re.compile(r"[\x00-\x20\\]")
_THINK = re.compile(r"<(?P<slash>/?)(?P<name>[thinkg]{0,8})[ ]{0,4}(?P<end>>)?", re.IGNORECASE)
_THINK_SPECIAL = re.compile(r"[<\r]")
_TO_MARK = re.compile(r"[<-]")
ANY = re.compile(r".", re.DOTALL)


def is_safe_target(url: str) -> bool:
    scheme = _SCHEME.match(_UNSEEN.sub("", url).lower())
    return scheme is None or scheme[1] in SCHEMES


def skip_to(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.search(text, at)
    return found.start() if found else len(text)


class ThinkRemover(Scanner):
    """Comes first, so that reasoning goes wherever it stands, even inside code or a link. Drops carriage returns."""

    special = _THINK_SPECIAL

    def step(self, at: int) -> tuple[str, int]:
        thinking = self.special is ANY
        if self.text[at] != "<":
            return "", skip_to(_THINK_SPECIAL, self.text, at + 1) if thinking else at + 1
        tag = self.look(_THINK, at)
        if not tag["end"] or tag["name"].lower() not in ("think", "thinking"):
            return "" if thinking else "<", at + 1
        self.special = _THINK_SPECIAL if tag["slash"] else ANY
        return "", tag.end()


class TagScanner(Scanner):
    """A stage that reads HTML."""

    hidden_until = ""  # what ends the script, style or comment that is open

    def autolink(self, at: int) -> re.Match[str] | None:
        angled = self.look(_ANGLED, at)
        return angled if angled["end"] and _AUTOLINK.fullmatch(angled["target"]) else None

    def tag(self, at: int) -> re.Match[str] | None:
        """`<SN>` and `a<b and c>d` are not tags."""
        tag = self.look(_TAG, at)
        if not tag["end"]:
            return None
        name, attributes = tag["name"].lower(), (tag["attributes"] or "").strip(" \t\n/")
        if tag["slash"] or "=" in attributes:
            return tag
        return tag if name in _KNOWN and not (attributes and len(name) == 1) else None

    def start_hiding(self, at: int) -> bool:
        if self.starts_with("<!--", at):
            self.hidden_until = "-->"
        elif (tag := self.tag(at)) and not tag["slash"] and tag["name"].lower() in ("script", "style"):
            self.hidden_until = f"</{tag['name'].lower()}"
        return bool(self.hidden_until)

    def skip_hidden(self, at: int) -> int:
        if not self.starts_with(self.hidden_until, at):
            return skip_to(_TO_MARK, self.text, at + 1)
        end = at + len(self.hidden_until) if self.hidden_until == "-->" else self.look(_TAG, at).end()
        self.hidden_until = ""
        return end

    def starts_with(self, word: str, at: int) -> bool:
        return all(self.char(at + offset).lower() == letter for offset, letter in enumerate(word))
