"""Whether a passage has enough to do with a question to be cited. Rank plays no part: a lone passage is first."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass

from apps.knowledge.language.terms import grams, latin_terms, normalise
from apps.knowledge.language.words import Word, words

ENOUGH_EVIDENCE = 0.35
_MOST_WORDS = 32

_LIGHT_WEIGHT = 0.25
_CHARACTER_WEIGHT = 0.5
_CODE_WEIGHT = 2.5
_COMMONEST_WEIGHT = 0.4  # of a word that every chunk has
_UNSEEN_WEIGHT = 0.8
_LEAST_TOTAL = 0.8  # so that light words alone fall short
_LONG_QUESTION = 2.0  # past this weight, each further word asks less of a passage
_CLAUSE_SHARE = 0.7

_SYNONYM_COVERAGE = 0.9
_SCATTERED_COVERAGE = 0.4

# In nats: how unlikely it is that a passage has a word by chance.
_ATTRIBUTE_SURPRISE = 3.0
_REPEAT_SURPRISE = 3.0
_TITLE_SURPRISE = 6.0
_SURPRISE_MARGIN = 2.0
_MOST_CHANCES = 2000


@dataclass(frozen=True, slots=True)
class _Cosines:
    related: float  # enough with half the usual evidence
    alike: float  # enough alone


_UNCALIBRATED = _Cosines(0.9, 0.92)
_CALIBRATED: dict[str, _Cosines] = {}


class Gate:
    def __init__(self, question: str, frequency: Callable[[str], int], corpus_size: int) -> None:
        content = list({(word.key, word.clause): word for word in words(question) if word.is_content}.values())
        self.is_small_talk = not content
        if len(content) > _MOST_WORDS:
            content = content[: _MOST_WORDS // 2] + content[-_MOST_WORDS // 2 :]
        self._words = {word.key: word for word in content}
        self._weights = {key: _weight(word, frequency, corpus_size) for key, word in self._words.items()}
        self._clauses: dict[int, list[str]] = {}
        for word in content:
            self._clauses.setdefault(word.clause, []).append(word.key)
        self._has_latin = not all(word.is_cjk for word in content)
        self._chances = math.log(min(max(corpus_size, 1), _MOST_CHANCES))

    def evidence(self, passage: str) -> float:
        """The weighted share of the question's content words, or of one clause's, that the passage covers.

        It is discounted where the match may be chance: among a thousand chunks, one mentions the weather in passing.
        A passage's first line is taken for its title.
        """
        if self.is_small_talk:
            return 0.0
        text = normalise(passage)
        title = text.partition("\n")[0][:60] if "\n" in text else ""
        terms, title_terms = (latin_terms(text), latin_terms(title)) if self._has_latin else ([], [])
        covered, surprise = {}, 0.0
        for key, word in self._words.items():
            body, heading = (text, title) if word.is_cjk else (terms, title_terms)
            covered[key], found = _coverage(word, body)
            if covered[key] and not word.is_light:
                nats = max(0.0, -math.log(word.rate * len(body))) + _ATTRIBUTE_SURPRISE * word.is_attribute
                nats += _TITLE_SURPRISE if found in heading else _REPEAT_SURPRISE * (body.count(found) > 1)
                surprise += covered[key] * nats
        shares = [_CLAUSE_SHARE * self._share(keys, covered) for keys in self._clauses.values()]
        confidence = 1 / (1 + math.exp(self._chances + _SURPRISE_MARGIN - surprise))
        return confidence * max(self._share(covered, covered), *shares)

    def admits(self, evidence: float, cosine: float | None, model: str) -> bool:
        if self.is_small_talk:
            return False
        if evidence >= ENOUGH_EVIDENCE or cosine is None:
            return evidence >= ENOUGH_EVIDENCE
        needed = _CALIBRATED.get(model.rpartition("/")[2].lower(), _UNCALIBRATED)
        return cosine >= (needed.related if evidence >= ENOUGH_EVIDENCE / 2 else needed.alike)

    def _share(self, keys: Collection[str], covered: dict[str, float]) -> float:
        total = sum(self._weights[key] for key in keys)
        found = sum(self._weights[key] * covered[key] for key in keys)
        if total > _LONG_QUESTION:
            total = math.sqrt(total * _LONG_QUESTION)
        return min(1.0, found / max(total, _LEAST_TOTAL))


def _weight(word: Word, frequency: Callable[[str], int], corpus_size: int) -> float:
    if word.is_light:
        return _LIGHT_WEIGHT
    if word.is_code:
        return _CODE_WEIGHT
    chunks = min(map(frequency, grams(word.key) if word.is_cjk else [word.key]))
    # Padded, because being in all of three chunks does not make a word common.
    rarity = max(0.0, 1 - math.log(max(chunks, 1)) / math.log(corpus_size + 20))
    weight = _COMMONEST_WEIGHT + (1 - _COMMONEST_WEIGHT) * rarity if chunks else _UNSEEN_WEIGHT
    return weight * _CHARACTER_WEIGHT if len(word.key) == 1 and not word.is_attribute else weight


def _coverage(word: Word, body: str | list[str]) -> tuple[float, str]:
    """How fully a passage's text, or its Latin terms, have the word, and in which form."""
    if word.key in body:
        return 1.0, word.key
    for other in word.synonyms:
        if other in body:
            return _SYNONYM_COVERAGE, other
    if not word.is_cjk:
        return 0.0, word.key
    pairs = grams(word.key)
    if found := [pair for pair in pairs if pair in body]:
        return len(found) / len(pairs), found[0]
    return _SCATTERED_COVERAGE * all(character in body for character in word.key), word.key
