"""Plain text: paragraphs between blank lines, under numbered Chinese headings."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from apps.knowledge.readers.blocks import Block, Heading, Paragraph
from apps.knowledge.readers.decoding import decode

NUMERAL = "[一二三四五六七八九十百零〇]{1,6}"
ORDINAL = rf"第(?:{NUMERAL}|\d{{1,4}})"
# A title is short and has none of a sentence's punctuation: `一、七天内可退，运费自理。` is an item of a list.
TITLE = r"[^。，；！,;!：:]{1,30}[：:]?"
NUMBERED_HEADINGS = [
    re.compile(rf"{ORDINAL}(?:部分|篇|编|編)(?:[\s：:、]{TITLE})?"),
    re.compile(rf"{ORDINAL}章(?:[\s：:、]?{TITLE})?"),
    re.compile(rf"{ORDINAL}[节節](?:[\s：:、]{TITLE})?"),
    re.compile(rf"{NUMERAL}、{TITLE}(?:(?<=[：:]){TITLE})?"),  # `二、保修：一年` ends the section before it too
    re.compile(rf"[（(]{NUMERAL}[）)]{TITLE}"),
]
FIRST_LEVEL = 7  # below all of Markdown's, which may surround these


def read(path: Path) -> Iterator[Block]:
    return blocks_of_lines(lines_of(decode(path.read_bytes())))


def lines_of(text: str) -> list[str]:
    return re.split(r"\r\n?|\n", text.removeprefix("\ufeff"))


def blocks_of_lines(lines: Iterable[str]) -> Iterator[Block]:
    paragraph: list[str] = []
    for line in lines:
        stripped = line.strip()
        heading = numbered_heading(stripped)
        if stripped and not heading:
            paragraph.append(line)
            continue
        if paragraph:
            yield Paragraph("\n".join(paragraph))
            paragraph = []
        if heading:
            yield heading
    if paragraph:
        yield Paragraph("\n".join(paragraph))


def numbered_heading(line: str) -> Heading | None:
    for level, pattern in enumerate(NUMBERED_HEADINGS, FIRST_LEVEL):
        if pattern.fullmatch(line):
            return Heading(level, line)
    return None
