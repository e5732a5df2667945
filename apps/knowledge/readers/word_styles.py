"""What a Word paragraph takes from its style and its list: a heading level and a number."""

import re
from collections import defaultdict
from collections.abc import Iterator

from apps.knowledge.readers.office import Element, Part, parts_of_kind, xml_of

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_HEADING_NAME = re.compile(r"(?:heading|标题|標題)\s*([1-9])|title|标题|標題", re.IGNORECASE)
_DIGITS = "零一二三四五六七八九"
_ROMAN = (("C", 100), ("XC", 90), ("L", 50), ("XL", 40), ("X", 10), ("IX", 9), ("V", 5), ("IV", 4), ("I", 1))


def setting(element: Element, *path: str) -> str | None:
    found = element.find("/".join(W + name for name in path))
    return None if found is None else found.get(f"{W}val", "")


def _definitions(document: Part, kind: str, tag: str, key: str) -> dict[str | None, Element]:
    return {node.get(W + key): node for part in parts_of_kind(document, kind) for node in xml_of(part).iter(W + tag)}


class Styles:
    def __init__(self, document: Part) -> None:
        self._styles = _definitions(document, "styles", "style", "styleId")
        self._lists = _definitions(document, "numbering", "num", "numId")
        self._patterns = _definitions(document, "numbering", "abstractNum", "abstractNumId")
        self._counts: dict[str | None, dict[int, int]] = defaultdict(dict)
        self._restarted: set[tuple[str | None, int]] = set()

    def _lineage(self, paragraph: Element) -> Iterator[Element]:
        yield paragraph
        name = setting(paragraph, "pPr", "pStyle")
        for _ in range(10):  # styles can be based on each other in a circle
            if name is None or (style := self._styles.get(name)) is None:
                return
            yield style
            name = setting(style, "basedOn")

    def _inherited(self, paragraph: Element, *path: str) -> str | None:
        return next(filter(None, (setting(source, "pPr", *path) for source in self._lineage(paragraph))), None)

    def heading_level(self, paragraph: Element) -> int | None:
        for source in self._lineage(paragraph):
            if level := setting(source, "pPr", "outlineLvl"):
                return int(level) + 1 if 0 <= int(level) < 9 else None
            if named := _HEADING_NAME.fullmatch(setting(source, "name") or ""):
                return int(named[1] or 1)
        return None

    def next_number(self, paragraph: Element) -> str:
        """Counts the paragraph in its list, and gives what Word shows before it."""
        list_id = self._inherited(paragraph, "numPr", "numId")
        if (instance := self._lists.get(list_id)) is None:
            return ""
        pattern_id = setting(instance, "abstractNumId")
        levels = {
            int(level.get(f"{W}ilvl", 0)): level
            for source in (self._patterns.get(pattern_id), instance)
            if source is not None
            for level in source.iter(f"{W}lvl")
        }
        depth = int(self._inherited(paragraph, "numPr", "ilvl") or 0)
        if depth not in levels:
            return ""
        if setting(levels[depth], "numFmt") == "bullet":
            return "• "
        counts = self._counts[pattern_id]
        restart = setting(instance, f"lvlOverride[@{W}ilvl='{depth}']", "startOverride")
        if restart and (list_id, depth) not in self._restarted:
            self._restarted.add((list_id, depth))
            counts[depth] = int(restart) - 1
        for outer, level in levels.items():
            if outer > depth:
                counts.pop(outer, None)
            elif outer not in counts:
                counts[outer] = int(setting(level, "start") or 1)
            elif outer == depth:
                counts[outer] += 1
        label = setting(levels[depth], "lvlText") or ""
        is_legal = setting(levels[depth], "isLgl") is not None
        for outer in levels.keys() & counts.keys():
            form = "" if is_legal else setting(levels[outer], "numFmt") or ""
            label = label.replace(f"%{outer + 1}", _numeral(counts[outer], form))
        return label and f"{label} "


def _numeral(number: int, form: str) -> str:
    if form == "none":
        return ""
    if form.startswith(("chinese", "taiwanese", "japaneseCounting", "ideographDigital")) and 0 < number < 100:
        tens, ones = divmod(number, 10)
        return _DIGITS[tens] * (tens > 1) + "十" * (tens > 0) + _DIGITS[ones] * (ones > 0)
    if form.startswith("decimalEnclosedCircle") and 0 < number <= 20:
        return chr(ord("①") + number - 1)
    if form.endswith("Letter") and 0 < number <= 26:
        return chr(ord("A" if form == "upperLetter" else "a") + number - 1)
    if form.endswith("Roman") and 0 < number < 400:
        numeral = ""
        for letters, value in _ROMAN:
            times, number = divmod(number, value)
            numeral += letters * times
        return numeral if form == "upperRoman" else numeral.lower()
    return str(number)
