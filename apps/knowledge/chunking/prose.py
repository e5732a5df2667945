"""Packing the paragraphs of one section."""

import re
from collections.abc import Iterable, Iterator

from apps.knowledge.chunking.sentences import LARGEST, SIZE, cut_after, split_evenly, weight

QUESTION = r"[ \t　*]{0,8}(?:\d{1,4}[.、] ?)?(?:[【\[][问問Q][】\]]|(?:[问問][题題]?|Q|Question) ?\d{0,4}[:：.、])"
ANSWER = r"[ \t　*]{0,8}(?:[【\[][答A][】\]]|(?:答案?|回答|A|Answer) ?\d{0,4}[:：.、])"
STARTS_QUESTION = re.compile(QUESTION)
# Many files have no blank lines: each line is a paragraph.
PARAGRAPH_END = re.compile(rf"\n(?:(?<=[。！？.!?”]\n)(?!{ANSWER})|(?={QUESTION}))")


def pack_paragraphs(paragraphs: Iterable[str]) -> Iterator[str]:
    """May give empty strings. The last two chunks are joined if they fit, so as to leave no stub."""
    filling: list[str] = []
    full, size = "", 0
    for passage in _passages(_short_paragraphs(paragraphs)):
        passage_size = weight(passage)
        if filling and size + passage_size > SIZE:
            yield full
            full, filling, size = "".join(filling), [], 0
        if passage_size > LARGEST:
            yield full
            yield from split_evenly(passage.rstrip())
            full = ""
        else:
            filling.append(passage)
            size += passage_size
    rest = "".join(filling)
    yield from [full + rest] if weight(full) + size <= LARGEST else [full, rest]


def _short_paragraphs(paragraphs: Iterable[str]) -> Iterator[str]:
    """Each comes with the space that follows it, so that neighbours join as they were written."""
    for paragraph in paragraphs:
        text = paragraph + "\n\n"
        yield from cut_after(PARAGRAPH_END, text) if weight(text) > LARGEST else [text]


def _passages(paragraphs: Iterable[str]) -> Iterator[str]:
    """Joins a question to its answer, and a line such as `如下：` to what it introduces."""
    passage: list[str] = []
    size, asks, introduces = 0, False, False
    for paragraph in paragraphs:
        paragraph_size = weight(paragraph)
        is_question = bool(STARTS_QUESTION.match(paragraph))
        answers = asks and (len(passage) == 1 or size + paragraph_size <= LARGEST)
        if is_question or size > SIZE or not (answers or introduces):
            if passage:
                yield "".join(passage)
            passage, size, asks = [], 0, is_question
        passage.append(paragraph)
        size += paragraph_size
        introduces = paragraph_size < SIZE // 4 and paragraph.rstrip().endswith((":", "：", "?", "？"))
    if passage:
        yield "".join(passage)
