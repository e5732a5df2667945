"""The terms under which a chunk is indexed and a question is searched."""

import re
from functools import lru_cache
from itertools import pairwise
from operator import add

from apps.knowledge.language.spelling import CJK, LONGEST_TERM, PIECE, TOKEN, normalise, stem
from apps.knowledge.language.vocabulary import FUNCTION_WORDS
from apps.knowledge.language.words import content_words, excerpt, words

__all__ = ["VERSION", "grams", "index_terms", "latin_terms", "normalise", "phrase_key", "query_terms"]

VERSION = 1  # raise it when index_terms gives something else: every index is then rebuilt
MOST_QUERY_TERMS = 64
_LONGEST_WORD = 12

_CHARACTER_BOOST = 0.6
_LESSER_BOOST = 0.7  # light words, synonyms, and pairs across words
_FUNCTION_BOOST = 0.3

_RUN = re.compile(f"[{CJK}]+")
_SPACED_CODE = re.compile(r"(?<![a-z0-9])([a-z]{1,12}) (\d{1,20})")
# Marks between digits are kept: 1.5, 9:30 and "1 2" are not 15, 930 and 12.
_SENTENCE_MARKS = re.compile(
    r"(?P<kept>(?<=\d)[.,:、~ ]{1,3}(?=\d)|(?<![\w.])\.(?=\d))"
    r"""|[\s.,:;!?~'"`。、“”«»《》〈〉「」『』【】()\[\]¿¡—]"""
)


def index_terms(text: str) -> str:
    """In no particular order: the index keeps no positions."""
    text = normalise(text)
    runs = _RUN.findall(text)
    terms = list("".join(runs))
    for run in runs:
        terms += map(add, run, run[1:])
    return " ".join(terms + latin_terms(text))


def latin_terms(normalised: str) -> list[str]:
    """The terms of words, numbers and codes."""
    terms = [term for token in TOKEN.findall(normalised) for term in _token_terms(token[:LONGEST_TERM])]
    if terms:
        terms += _spaced_codes(normalised)
    return terms


def grams(word: str) -> list[str]:
    """The longest terms that a run of characters is indexed under."""
    return list(map(add, word, word[1:])) or [word]


def query_terms(text: str) -> dict[str, float]:
    """Each term with its boost. Single characters, which cost the most time, are the first to be left out."""
    boosts: dict[str, float] = {}

    def offer(terms: list[str], boost: float) -> None:
        for term in terms:
            boosts[term] = max(boost, boosts.get(term, 0))

    asked, normalised = words(text), excerpt(text)
    for word in content_words(text)[:MOST_QUERY_TERMS]:
        boost = _LESSER_BOOST if word.is_light else 1.0
        if word.is_cjk:
            offer(grams(word.key[:_LONGEST_WORD]), boost)
            offer(list(word.key[:_LONGEST_WORD]), boost * _CHARACTER_BOOST)
        else:
            offer(list(_token_terms(word.text[:LONGEST_TERM])), boost)
        offer([other for other in word.synonyms if len(other) == 2 or not word.is_cjk], _LESSER_BOOST)
    # Pairs across words favour the passage that has them in the same order, and mend a wrong cut.
    for first, second in pairwise(asked):
        if first.is_cjk and second.is_cjk and (pair := first.key[-1] + second.key[0]) in normalised:
            offer([pair], _LESSER_BOOST if first.is_content or second.is_content else _FUNCTION_BOOST)
    offer(_spaced_codes(normalised), 1.0)
    # A function word of one character is in nearly every chunk, so it would only cost time.
    for word in asked:
        if not word.is_content and len(word.key) > 1:
            offer(grams(word.key) if word.is_cjk else [word.key], _FUNCTION_BOOST)
    best = sorted(boosts, key=lambda term: (len(term) == 1, -boosts[term]))[:MOST_QUERY_TERMS]
    return {term: boosts[term] for term in best}


def phrase_key(text: str) -> str:
    """Two phrasings with the same key are the same question."""
    spaced = " ".join(normalise(text).split())
    return _SENTENCE_MARKS.sub(lambda mark: (mark[0].strip() or " ") if mark.lastgroup else "", spaced)


def _spaced_codes(normalised: str) -> list[str]:
    return [name + number for name, number in _SPACED_CODE.findall(normalised) if name not in FUNCTION_WORDS]


@lru_cache(maxsize=20_000)
def _token_terms(token: str) -> tuple[str, ...]:
    """A code is found by its pieces, by neighbouring pairs of them and whole, however they are joined."""
    pieces = PIECE.findall(token)
    joined = [*map(add, pieces, pieces[1:]), "".join(pieces)]
    return tuple(dict.fromkeys(map(stem, pieces + joined)))
