"""Text with a place on a page, whether a PDF or OCR gave it, and how its pieces join."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

WIDE = re.compile("[\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff]")
_BROKEN_WORD = re.compile(r"(?<![\w/@.-])[^\W\d_][a-zß-ÿ]+-$")

# Fonts share one glyph between a character and its radical or ligature, and PDF writers often name the wrong one.
# Unicode gives no decomposition for the simplified radicals, so they are listed.
_ORDINARY_FORMS: dict[int, str | int] = {
    **{
        code: unicodedata.normalize("NFKC", chr(code))
        for code in (*range(0x2E80, 0x2FD6), *range(0xF900, 0xFB07), 0xA0)
    },
    **str.maketrans(
        "⺟⺠⻁⻄⻅⻆⻉⻋⻑⻒⻓⻔⻗⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻪⻫⻬⻭⻮⻯⻰⻲⻳",
        "母民虎西见角贝车長镸长门雨青韦页风飞食马骨鬼鱼鸟卤麦黄黾斉齐歯齿竜龙亀龟",
    ),
    **dict.fromkeys((0xF06C, 0xF06E, 0xF075, 0xF0A7, 0xF0B7, 0xF0D8, 0xF0FC), "•"),  # Word's symbol-font bullets
}


@dataclass(slots=True)
class Span:
    """Characters on one line with no wide gap among them. The y axis points down."""

    text: str
    left: float
    top: float
    right: float
    bottom: float
    size: float
    order: int = 0  # in which the file draws them

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2


Row = list[Span]


def ordinary(text: str) -> str:
    return text.translate(_ORDINARY_FORMS)


def rows_of(spans: Iterable[Span]) -> list[Row]:
    """Groups spans that are level with each other: top to bottom, then left to right."""
    rows: list[Row] = []
    for span in sorted(spans, key=lambda span: span.middle):
        if rows and span.middle - rows[-1][0].middle < 0.55 * min(span.size, rows[-1][0].size):
            rows[-1].append(span)
        else:
            rows.append([span])
    return [_without_narrow_gaps(sorted(row, key=lambda span: span.left)) for row in rows]


def _without_narrow_gaps(row: Row) -> Row:
    joined = row[:1]
    for span in row[1:]:
        last = joined[-1]
        gap = span.left - last.right
        if span.text == last.text and span.left - last.left < 0.2 * span.size:
            continue  # drawn twice to look bold
        if -0.5 * span.size < gap < 0.3 * span.size:
            text = last.text + (" " if gap > 0.15 * span.size else "") + span.text
            size = max(last, span, key=lambda part: len(part.text)).size
            joined[-1] = Span(text, last.left, last.top, span.right, last.bottom, size, last.order)
        else:
            joined.append(span)
    return joined


def text_of(row: Row) -> str:
    return " ".join(span.text for span in row)


def unwrapped(lines: Iterable[str]) -> str:
    """Joins lines that were broken only to fit the page."""
    parts: list[str] = []
    for line in filter(None, lines):
        if parts:
            last = parts[-1]
            if line[0].islower() and _BROKEN_WORD.search(last[-60:]):
                parts[-1] = last[:-1]
            elif not (WIDE.match(last[-1]) or WIDE.match(line) or (last[-1] == "-" and last[-2:-1].isalnum())):
                parts.append(" ")
        parts.append(line)
    return "".join(parts)
