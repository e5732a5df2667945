"""One spelling for the many ways in which the same text is typed."""

import re
import unicodedata
from functools import cache, lru_cache

import opencc
import tantivy

# Scripts that are indexed by character: Han, kana, Hangul and Thai.
CJK = "\u0e01-\u0e4e\u3007\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\U00020000-\U000323af"
_PIECE = rf"(?:\d+(?:\.\d+)*|[^\W\d_{CJK}]+(?:\+\+|#(?!\w))?)"
PIECE = re.compile(_PIECE)
# A word, a number, or a code such as tx-0002. The look-ahead passes over Chinese quickly.
TOKEN = re.compile(rf"(?=[^\s{CJK}]){_PIECE}(?:[-_]?{_PIECE}){{0,7}}")
LONGEST_TERM = 64

_INVISIBLE = "\x00\u00ad\u200b\u200c\u200d\u2060\ufe0f\ufeff"
_LOOKALIKES = {"‐": "-", "‑": "-", "–": "-", "−": "-", "’": "'", "‘": "'", "妳": "你"}


def normalise(text: str) -> str:
    if text.isascii():
        return text.lower()
    # With full-width punctuation already mapped, NFKC nearly always finds nothing to do, which is ten times quicker.
    mapped = text.translate(_characters())
    if not unicodedata.is_normalized("NFKC", mapped):
        mapped = unicodedata.normalize("NFKC", mapped).translate(_characters())
    return mapped.lower()


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    return _stemmer().analyze(word)[0] if word.isascii() and word.isalpha() else word


@cache
def _stemmer() -> tantivy.TextAnalyzer:
    return tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.raw()).filter(tantivy.Filter.stemmer("english")).build()


@cache
def _characters() -> list[int | str]:
    """Character by character, so that a word is spelled the same whatever stands around it."""
    table: list[int | str] = list(range(0x10000))
    han = [chr(code) for code in range(0x3400, 0xA000)]
    simple = opencc.OpenCC("t2s").convert("\n".join(han)).split("\n")
    changes = {old: new for old, new in zip(han, simple, strict=True) if old != new}
    # A simplified form can itself have a simpler one.
    changes = {old: changes.get(new, new) for old, new in changes.items()}
    wide = map(chr, (0x2026, 0x3000, *range(0xFF01, 0xFF5F)))
    changes |= {character: unicodedata.normalize("NFKC", character) for character in wide}
    for old, new in (changes | _LOOKALIKES | dict.fromkeys(_INVISIBLE, "")).items():
        table[ord(old)] = new
    return table
