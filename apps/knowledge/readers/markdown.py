"""Markdown, and pasted text that may or may not be Markdown.

Only headings, code fences and tables are interpreted. All else stays as typed: a model reads Markdown well, and a
full parser would eat the stars of `3*4*5` and a row's surplus cells, and pads short rows into millions of cells.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from apps.knowledge.chunking import chunk_blocks
from apps.knowledge.readers.blocks import Block, Heading, Paragraph, Table
from apps.knowledge.readers.decoding import decode
from apps.knowledge.readers.plain import blocks_of_lines, lines_of

HEADING = re.compile(r" {0,3}(#{1,6})[ \t]++(.+)")
UNDERLINE = re.compile(r"(?:={3,}+|-{3,}+)\s*")
FENCE = re.compile(r" {0,3}(`{3,}+(?!.*`)|~{3,}+(?= ?\w*\s*$))")
RULE_CELL = re.compile(r":?-+:?")
CELL_BORDER = re.compile(r"(?<!\\)\|")
EMBEDDED_IMAGE = re.compile(r"data:image/[\w+.-]{1,20};base64,[A-Za-z0-9+/=]+")

Found = tuple[Block, int] | None  # a block, and the number of the line after it


def read(path: Path) -> Iterator[Block]:
    return _blocks(decode(path.read_bytes()))


def chunks_of_text(text: str) -> list[str]:
    return list(chunk_blocks(_blocks(text)))


def _blocks(text: str) -> Iterator[Block]:
    lines = lines_of(EMBEDDED_IMAGE.sub("", text))
    plain_from = at = 0
    while at < len(lines):
        found = lines[at] and (_code(lines, at) or _heading(lines, at) or _table(lines, at))
        if not found:
            at += 1
            continue
        yield from blocks_of_lines(lines[plain_from:at])
        block, at = found
        plain_from = at
        yield block
    yield from blocks_of_lines(lines[plain_from:])


def _code(lines: Sequence[str], at: int) -> Found:
    fence = FENCE.match(lines[at])
    # A row of tildes alone is far more often a divider.
    if not fence or (not lines[at].strip("~ ") and len(fence[1]) > 3):
        return None
    last = next((n for n in range(at + 1, len(lines)) if lines[n].lstrip().startswith(fence[1])), len(lines))
    return Paragraph("\n".join(lines[at : last + 1])), last + 1


def _heading(lines: Sequence[str], at: int) -> Found:
    if match := HEADING.match(lines[at]):
        title, _, closing = match[2].rstrip().rpartition(" ")
        return Heading(len(match[1]), match[2] if closing.strip("#") or not title else title), at + 1
    if at + 1 == len(lines) or not UNDERLINE.fullmatch(lines[at + 1]):
        return None
    title = lines[at].strip()
    stands_alone = at == 0 or not lines[at - 1].strip()
    # Under a sentence, the dashes are a divider.
    if stands_alone and 0 < len(title) <= 60 and title[-1] not in "。.！!-=":
        return Heading(1 if lines[at + 1][0] == "=" else 2, title), at + 2
    return None


def _table(lines: Sequence[str], at: int) -> Found:
    if "|" not in lines[at] or at + 1 == len(lines) or "|" not in lines[at + 1]:
        return None
    header, rule = _cells(lines[at]), _cells(lines[at + 1])
    if len(header) != len(rule) or not all(map(RULE_CELL.fullmatch, rule)):
        return None
    end = next((n for n in range(at + 2, len(lines)) if "|" not in lines[n]), len(lines))
    return Table(header, [_cells(line) for line in lines[at + 2 : end]]), end


def _cells(line: str) -> list[str]:
    cells = CELL_BORDER.split(line.strip().removeprefix("|"))
    if len(cells) > 1 and not cells[-1]:
        cells.pop()
    return [cell.strip().replace("\\|", "|") for cell in cells]
