"""Cuts a question into words, and says what each is worth."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import groupby
from types import ModuleType

from apps.knowledge.language.spelling import CJK, PIECE, TOKEN, normalise, stem
from apps.knowledge.language.vocabulary import ATTRIBUTES, COURTESIES, FUNCTION_WORDS, LIGHT_WORDS, SYNONYMS

# Of a longer message only the two ends are read: that is where people put what they ask.
LONGEST_QUESTION = 400

_DICTIONARY_TOTAL = 60_000_000  # the words that jieba's counts are out of
_LEAST_COUNT = 200

_PARTS = re.compile(rf"(?P<cjk>[{CJK}]+)|(?P<token>{TOKEN.pattern})|[,.;!?。\n]")
_SPACED_CODE = re.compile(r"(?<![a-z0-9])([a-z]{1,3}) (\d{3,})")
# Questions that are all function words, and yet ask for something.
_IDIOMS = (
    (re.compile(r"\bhow much(?= (?:is|are|for|was|would)\b|\W{0,9}$)"), "price"),
    (re.compile(r"\bwhere are you\b"), "address"),
    (re.compile("你们[家店]?在(?:哪|什么地方)"), "地址在哪"),
)
_LAUGHTER = re.compile("[哈呵嘿嘻嗯哦啊好对谢拜]+")
_NEW_CLAUSE = frozenset({"另外", "还有", "顺便", "以及", "和", "and", "also"})


@dataclass(frozen=True)
class Word:
    text: str
    key: str  # as the index spells it
    clause: int
    is_cjk: bool

    @cached_property
    def is_content(self) -> bool:
        return self.text not in FUNCTION_WORDS and not _LAUGHTER.fullmatch(self.text)

    @cached_property
    def is_light(self) -> bool:
        return self.key in _light_keys()

    @cached_property
    def is_code(self) -> bool:
        """Letters and then digits, as in tx-0002; 500ml is a quantity."""
        return not self.is_cjk and re.search(r"[a-z]\d", self.key) is not None

    @cached_property
    def is_attribute(self) -> bool:
        return self.key in _attribute_keys()

    @cached_property
    def can_be_subject(self) -> bool:
        if not self.is_content or self.is_light or self.is_attribute:
            return False
        if not self.is_cjk:
            return self.is_code or not self.key[0].isdigit()
        # The tags are noisy, so only the plainest verbs, adjectives and numerals are ruled out.
        return any(tag not in {"v", "a", "d", "m", "q"} for _, tag in _jieba().tag(self.text, False))

    @cached_property
    def synonyms(self) -> tuple[str, ...]:
        if self.is_cjk and len(self.key) == 2 and self.key[1] == "子":
            return _synonyms().get(self.key, (self.key[0],))  # 杯子 is the 杯 of 保温杯
        return _synonyms().get(self.key, ())


def ordinary_rate(chinese: str) -> float:
    """A word's share of ordinary text."""
    return max(_jieba().suggest_freq(chinese), _LEAST_COUNT) / _DICTIONARY_TOTAL


def excerpt(question: str) -> str:
    if len(question) > LONGEST_QUESTION:
        question = f"{question[: LONGEST_QUESTION // 2]}\n{question[-LONGEST_QUESTION // 2 :]}"
    return normalise(question)[: 2 * LONGEST_QUESTION]  # one character can expand to eighteen


def words(question: str) -> tuple[Word, ...]:
    return _words(excerpt(question))


def content_words(question: str) -> list[Word]:
    """Those nearest to either end come first, for whoever can take only so many."""
    content = [word for word in words(question) if word.is_content]
    return [content[at] for at in sorted(range(len(content)), key=lambda at: min(at, len(content) - 1 - at))]


@lru_cache(maxsize=256)  # a turn reads its question three times, and the next turn reads it again
def _words(text: str) -> tuple[Word, ...]:
    found, clause = [], 0
    for idiom, meaning in _IDIOMS:
        text = idiom.sub(meaning, text)
    text = _SPACED_CODE.sub(lambda code: code[0] if code[1] in FUNCTION_WORDS else f"{code[1]}-{code[2]}", text)
    for part in _PARTS.finditer(text):
        if not part.lastgroup:
            clause += 1
            continue
        is_cjk = part.lastgroup == "cjk"
        for word in _with_names_joined(_cut(part[0])) if is_cjk else [part[0]]:
            clause += word in _NEW_CLAUSE
            found.append(Word(word, word if is_cjk else stem("".join(PIECE.findall(word))), clause, is_cjk))
    return tuple(found)


def _cut(run: str) -> Iterator[str]:
    """The dictionary's words, joined or divided where the vocabulary knows better."""
    pieces, start = _jieba().cut(run, False), 0
    while start < len(pieces):
        ends = range(min(start + 3, len(pieces)), start + 1, -1)
        end = next((end for end in ends if "".join(pieces[start:end]) in _known()), start + 1)
        yield from _divided("".join(pieces[start:end]))
        start = end


def _with_names_joined(cut: Iterator[str]) -> Iterator[str]:
    """A name that the dictionary lacks comes out in single characters."""
    for is_loose, group in groupby(cut, lambda word: len(word) == 1 and word not in _known()):
        run = list(group)
        yield from ["".join(run)] if is_loose else run


def _divided(word: str) -> list[str]:
    """退货运费 is two things to look for, and 太贵 is one."""
    if word not in _known():
        for at in range(1, len(word)):
            halves = [word[:at], word[at:]]
            known = [half in _known() for half in halves]
            if all(known) and (len(word) > 2 or COURTESIES.intersection(halves) or halves[0] in "这那哪几太很"):
                return halves
            if any(known) and min(map(len, halves)) > 1:
                return halves
    return [word]


@cache
def _jieba() -> ModuleType:
    import rjieba  # loads its dictionary

    return rjieba


@cache
def _known() -> frozenset[str]:
    return FUNCTION_WORDS | LIGHT_WORDS | _attribute_keys()


@cache
def _light_keys() -> frozenset[str]:
    return frozenset(map(stem, LIGHT_WORDS))


@cache
def _attribute_keys() -> frozenset[str]:
    return frozenset(map(stem, ATTRIBUTES)).union(_synonyms())


@cache
def _synonyms() -> dict[str, tuple[str, ...]]:
    """A single character finds its synonyms, but is too ambiguous to be one."""
    table: dict[str, tuple[str, ...]] = {}
    for group in SYNONYMS:
        keys = dict.fromkeys(map(stem, group))
        for key in keys:
            others = (other for other in keys if other != key and len(other) > 1 and other.isascii() == key.isascii())
            table[key] = (*table.get(key, ()), *others)
    return table
