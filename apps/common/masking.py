"""Hides phone, ID and bank card numbers in text, all but their last four characters.

It errs towards hiding: any run of 15 digits or more counts, so a long order number is hidden too.
"""

import re

_SHOWN = 4
_GAP = r"[\s\-‐-―−－.·()（）\u200b-\u200f\u202a-\u202e]{0,3}"
_ASCII = str.maketrans("０１２３４５６７８９Ｘｘx", "0123456789XXX")
# A space in these stands for an optional gap.
_SHAPES = (
    r"(?:(?:00)?86 |0)?1 [3-9](?: \d){9}",  # mobile
    r"(?:(?:00)?86 0?|0)(?:10|2\d|[3-9]\d\d) [2-9](?: \d){6,7}",  # landline
    r"\d{3} \d{3} (?:19|20)?\d\d [01]\d [0-3]\d \d{3}(?: [\dX])?",  # ID
    r"\d{4}(?: \d{4}){3}(?: \d{1,3}|\dX)?|\d{4} \d{6} \d{5}|\d{6} \d{10,13}",  # card, or an ID in fours
    r"\d{15,}X?",
)
# In a lookahead, so that a false start in the digits before a number cannot use up part of it.
_NUMBERS = [re.compile(rf"(?<!\d)(?=({shape.replace(' ', _GAP)})(?!\d))") for shape in _SHAPES]
# Without its area code, only the word before it tells a landline from an amount or a date.
_NUMBERS.append(re.compile(rf"(?i:电话|電話|座机|固话|tel|phone)\D{{0,5}}([2-9](?:{_GAP}\d){{6,7}})(?!\d)"))
_SEVEN_DIGITS = re.compile(rf"\d(?:{_GAP}\d){{6}}")


def mask(text: str) -> str:
    if not _SEVEN_DIGITS.search(text):
        return text
    plain, shown = text.translate(_ASCII), list(text)
    for pattern in _NUMBERS:
        for number in pattern.finditer(plain):
            for at in [at for at in range(*number.span(1)) if plain[at].isalnum()][:-_SHOWN]:
                shown[at] = "*"
    return "".join(shown)
