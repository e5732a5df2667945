"""Whether a passage has enough to do with a question to be cited. Rank plays no part: a lone passage is always first."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from apps.knowledge.language.terms import grams, latin_terms, normalise
from apps.knowledge.language.words import Word, words

ENOUGH_EVIDENCE = 0.4
_MOST_WORDS = 32
_LIGHT_WEIGHT = 0.25
_CHARACTER_WEIGHT = 0.6
_CODE_WEIGHT = 2.0
_LEAST_TOTAL = 1.0
_CLAUSE_SHARE = 0.6
_UNSEEN = 1.0
_SCATTERED = 0.4
_FLOOR = 0.4
_SATURATION = 3.0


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

    def evidence(self, passage: str) -> float:
        """The weighted share of the question's content words, or of one clause's, that the passage covers."""
        if self.is_small_talk:
            return 0.0
        text = normalise(passage)
        terms = set(latin_terms(text)) if self._has_latin else set()
        covered = {key: _coverage(word, text, terms) for key, word in self._words.items()}
        shares = [_CLAUSE_SHARE * self._share(keys, covered) for keys in self._clauses.values()]
        return max(self._share(list(covered), covered), *shares)

    def admits(self, evidence: float, cosine: float | None, model: str) -> bool:
        if self.is_small_talk:
            return False
        if evidence >= ENOUGH_EVIDENCE or cosine is None:
            return evidence >= ENOUGH_EVIDENCE
        needed = _CALIBRATED.get(model.rpartition("/")[2].lower(), _UNCALIBRATED)
        return cosine >= (needed.related if evidence >= ENOUGH_EVIDENCE / 2 else needed.alike)

    def _share(self, keys: list[str], covered: dict[str, float]) -> float:
        total = sum(self._weights[key] for key in keys)
        found = sum(self._weights[key] * covered[key] for key in keys)
        if total > _SATURATION:
            total = math.sqrt(total * _SATURATION)
        return min(1.0, found / max(total, _LEAST_TOTAL))


def _weight(word: Word, frequency: Callable[[str], int], corpus_size: int) -> float:
    if word.is_light:
        return _LIGHT_WEIGHT
    chunks = min(map(frequency, grams(word.key) if word.is_cjk else [word.key]))
    rarity = 1 - math.log(max(chunks, 1)) / math.log(corpus_size + 20)
    kind = _CODE_WEIGHT if word.is_code else _CHARACTER_WEIGHT if len(word.key) == 1 and not word.synonyms else 1.0
    return kind * (_FLOOR + (1 - _FLOOR) * max(rarity, 0)) * (1 if chunks else _UNSEEN)


def _coverage(word: Word, text: str, terms: set[str]) -> float:
    present = text if word.is_cjk else terms
    if word.key in present:
        return 1.0
    if any(other in present for other in word.synonyms):
        return 0.9
    if not word.is_cjk:
        return 0.0
    pairs = grams(word.key)
    return max(sum(pair in text for pair in pairs) / len(pairs), _SCATTERED * all(char in text for char in word.key))
