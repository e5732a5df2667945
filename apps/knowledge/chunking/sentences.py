"""The size of a chunk, and where to cut a passage that is longer."""

import re
from collections.abc import Iterator
from math import ceil

SIZE = 1500  # in `weight`: 500 Chinese characters, or 1,500 Latin ones
LARGEST = SIZE * 3 // 2  # a passage up to this stays whole
LONGEST_OVERLAP = SIZE // 4

# What a piece may end with, best first. A full stop needs a space after it, so `3.5` and URLs have none.
ENDS = (
    re.compile(
        r"""[。！？；….!?;\n] (?:  # with the mark first, the engine skips to it
            (?<=[。！？；…]) [。！？；…”’」』）)"']*+ \s*+
            | (?<=[.!?]) (?<!^\d\.)(?<!^\d\d\.)(?<![MD]r\.)(?<!No\.) [”’)"']{0,3} \s++ (?![a-z])
            | (?<=[一-鿿][.!?;]) (?=[一-鿿])
            | (?<=\n) (?![a-z])
        )""",
        re.VERBOSE | re.MULTILINE,
    ),
    re.compile(r"[，、：\n]|[,;:.!?]\s"),
    re.compile(r"[!-~]{1,1000} ?|[^!-~]{1,20}"),  # a word, a code or a URL, or else a few characters
)


def weight(text: str) -> int:
    """UTF-8 length, which follows a model's count of tokens far better than characters do."""
    return len(text.encode())


def cut_after(end: re.Pattern[str], text: str) -> Iterator[str]:
    start = 0
    for match in end.finditer(text):
        yield text[start : match.end()]
        start = match.end()
    if start < len(text):
        yield text[start:]


def split_evenly(text: str) -> Iterator[str]:
    """Parts of about equal size, at most `LARGEST`. Each repeats the last sentence before it, if that is short."""
    remaining = weight(text)
    if remaining <= LARGEST:
        yield text
        return
    parts_left = ceil(remaining / SIZE)
    part: list[str] = []
    size = 0
    for piece in _pieces(text, 0):
        piece_size = weight(piece)
        is_full = parts_left > 1 and size + piece_size / 2 > remaining / parts_left
        if size and (is_full or size + piece_size > LARGEST - LONGEST_OVERLAP):
            yield "".join(part)
            part = part[-1:] if weight(part[-1]) <= LONGEST_OVERLAP else []
            remaining -= size
            parts_left = max(parts_left - 1, ceil(remaining / (SIZE + LONGEST_OVERLAP)))
            size = 0
        part.append(piece)
        size += piece_size
    yield "".join(part)


def _pieces(text: str, level: int) -> Iterator[str]:
    for piece in cut_after(ENDS[level], text):
        if weight(piece) <= SIZE:
            yield piece
        else:
            yield from _pieces(piece, level + 1)
