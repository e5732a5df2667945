"""Bytes to text."""

from charset_normalizer import CharsetMatch, from_bytes

from apps.knowledge.readers.failures import UnreadableError

# What our users' programs save. Among all encodings, a short Chinese file is often taken for Korean or Cyrillic.
# The likeliest comes first, and wins where several give text that looks about as clean.
ENCODINGS = ["utf_8", "gb18030", "big5", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
MOST_CHAOS = 0.5  # the library's measure of how garbled a text looks


def decode(data: bytes) -> str:
    # With the default threshold, a few control characters or symbols rule the right encoding out.
    match = min(from_bytes(data, cp_isolation=ENCODINGS, threshold=100), key=_rank, default=None)
    if match is None or (match.chaos > MOST_CHAOS and match.encoding != "utf_8" and not match.bom):
        raise UnreadableError("not_text")
    return str(match).replace("\0", "")


def _rank(match: CharsetMatch) -> tuple[bool, float, int]:
    """Other bytes are hardly ever valid UTF-8 by chance."""
    return match.encoding != "utf_8", round(match.chaos, 1), ENCODINGS.index(match.encoding)
