"""Bytes to text."""

from charset_normalizer import from_bytes

from apps.knowledge.readers.failures import UnreadableError

# What our users' programs save. Among all encodings, a short Chinese file is often taken for Korean or Cyrillic.
ENCODINGS = ["utf_8", "gb18030", "big5", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]


def decode(data: bytes) -> str:
    match = from_bytes(data, cp_isolation=ENCODINGS).best()
    if match is None:
        raise UnreadableError("not_text")
    return str(match).replace("\0", "")
