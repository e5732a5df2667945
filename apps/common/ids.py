import hashlib
import os
import time
from uuid import UUID


def new_id() -> UUID:
    """A version 7 UUID: ids sort by creation, so inserts stay at the end of an index and lists page by id."""
    milliseconds, nanoseconds = divmod(time.time_ns(), 1_000_000)
    fraction = nanoseconds * 4096 // 1_000_000
    random = int.from_bytes(os.urandom(8)) >> 2
    return UUID(int=milliseconds << 80 | 7 << 76 | fraction << 64 | 2 << 62 | random)


def first_id_at(seconds: float) -> UUID:
    """Sorts before every id that `new_id` makes from this Unix time on."""
    return UUID(int=int(seconds * 1000) << 80)


def derived_id(*parts: object) -> UUID:
    """The same id for the same parts, for rows that are addressed by several values."""
    joined = "".join(f"{len(text)}:{text}" for text in map(str, parts))
    return UUID(bytes=hashlib.blake2b(joined.encode(), digest_size=16).digest())


def parse_id(text: str) -> UUID | None:
    try:
        return UUID(text)
    except ValueError:
        return None
