"""From a document's blocks to the passages that are searched and cited.

Each section is chunked alone, so an edit leaves the chunks of the others as they were.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from operator import itemgetter

from apps.knowledge.chunking.prose import pack_paragraphs
from apps.knowledge.chunking.rows import pack_rows
from apps.knowledge.chunking.sentences import weight
from apps.knowledge.readers.blocks import Block, Heading, Paragraph, Table

LONGEST_PATH = 450
LONGEST_CAPTION = 240
UNSTORABLE = re.compile("[\0\ud800-\udfff]")
LEADING_BLANK_LINES = re.compile(r"\s*\n")


def chunk_blocks(blocks: Iterable[Block]) -> Iterator[str]:
    for path, placed in groupby(_under_headings(_cleaned(blocks)), key=itemgetter(0)):
        for body in _chunk_section(path, (block for _, block in placed)):
            yield f"{path}\n{body}" if path else body


def _cleaned(blocks: Iterable[Block]) -> Iterator[Block]:
    """Drops characters that no database stores, and blocks that show nothing."""
    for block in blocks:
        if isinstance(block, Table):
            header, caption = [_clean(name) for name in block.header], _clean(block.caption)
            rows = filter(any, ([_clean(cell) for cell in row] for row in block.rows))
            if first := next(rows, None):
                yield Table(header, chain([first], rows), caption)
            else:
                yield from _cleaned([Paragraph(caption), Paragraph(" | ".join(filter(None, header)))])
        elif text := _clean(block.text):
            yield Heading(block.level, text) if isinstance(block, Heading) else Paragraph(text)


def _clean(text: str) -> str:
    return _trim(UNSTORABLE.sub("", text))


def _trim(text: str) -> str:
    """The first line keeps its indentation."""
    blank = LEADING_BLANK_LINES.match(text)
    return text[blank.end() if blank else 0 :].rstrip()


def _under_headings(blocks: Iterable[Block]) -> Iterator[tuple[str, Paragraph | Table]]:
    """Pairs content with its heading path. A heading that heads nothing, or is too long to repeat, is content."""
    paths: list[tuple[int, str]] = []  # with their levels, outermost first
    bare = ""  # the innermost heading, until something comes under it

    def path(depth: int = 1) -> str:
        return paths[-depth][1] if len(paths) >= depth else ""

    for block in blocks:
        if isinstance(block, Heading):
            if bare and paths[-1][0] >= block.level:
                yield path(2), Paragraph(bare)
            while paths and paths[-1][0] >= block.level:
                paths.pop()
            text = " ".join(block.text.split())
            longer = f"{path()} > {text}" if paths else text
            if weight(longer) <= LONGEST_PATH:
                paths.append((block.level, longer))
                bare = text
                continue
            block = Paragraph(text)
        bare = ""
        yield path(), block
    if bare:
        yield path(2), Paragraph(bare)


def _chunk_section(path: str, blocks: Iterable[Paragraph | Table]) -> Iterator[str]:
    paragraphs: list[str] = []
    for block in blocks:
        if isinstance(block, Paragraph):
            paragraphs.append(block.text)
            continue
        caption = "" if block.caption == path.rpartition(" > ")[2] else block.caption
        # A short line before a table, such as `运费如下：`, says what the table is about.
        if not block.caption and paragraphs and _introduces(paragraphs):
            caption = paragraphs.pop()
        if weight(caption) > LONGEST_CAPTION:
            paragraphs.append(caption)
            caption = caption[: LONGEST_CAPTION // 4] + "…"
        yield from _trimmed(pack_paragraphs(paragraphs))
        paragraphs = []
        for rows in _trimmed(pack_rows(block.header, block.rows)):
            yield f"{caption}\n{rows}" if caption else rows
    yield from _trimmed(pack_paragraphs(paragraphs))


def _introduces(paragraphs: list[str]) -> bool:
    return weight(paragraphs[-1]) <= LONGEST_CAPTION and (len(paragraphs) == 1 or paragraphs[-1][-1] in ":：")


def _trimmed(bodies: Iterable[str]) -> Iterator[str]:
    return filter(None, map(_trim, bodies))
