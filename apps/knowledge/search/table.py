"""A tenant's live chunks as arrays, with their vectors. A table never changes, so searches take no lock."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import simsimd
from numpy.typing import NDArray

from apps.providers.embeddings.embedder import Vectors

_NO_VECTOR = -1
# "scale" is one over the vector's length, or NaN without a vector. It spares each search a third of the scan.
_ROW = np.dtype(
    [("key", np.int64), ("digest", np.int64), ("source", np.int32), ("slot", np.int32), ("scale", np.float32)]
)


class Entry(NamedTuple):
    key: int  # in the keyword index
    digest: int  # in the database
    source: int  # the number that the index has given it
    vector: bytes | None


@dataclass(frozen=True)
class ChunkTable:
    rows: NDArray[np.void] = field(default_factory=lambda: np.empty(0, _ROW))  # sorted by key
    keys: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))
    # Shared with later tables, which write only past `used`.
    store: Vectors = field(default_factory=lambda: np.empty((0, 0), np.int8))
    used: int = 0

    def replacing(self, sources: Collection[int], entries: Sequence[Entry]) -> Self:
        """Without the chunks of `sources`, and with `entries`."""
        kept = self.rows.compress(~np.isin(self.rows["source"], list(sources)))
        has_slot = kept["slot"] != _NO_VECTOR
        live = int(has_slot.sum())
        width = self.store.shape[1] if live else next((len(e.vector) for e in entries if e.vector), 0)
        fits = [entry.vector is not None and len(entry.vector) == width for entry in entries]
        count, store, used = sum(fits), self.store, self.used
        if used + count > len(store) or used > 2 * live or width != store.shape[1]:
            store, used = np.empty(((live + count) * 3 // 2, width), np.int8), live
            if live:
                store[:live] = self.store[kept["slot"][has_slot]]
                kept["slot"][has_slot] = np.arange(live)
        added = np.array([(key, digest, source, _NO_VECTOR, np.nan) for key, digest, source, _ in entries], _ROW)
        if count:
            joined = b"".join(entry.vector or b"" for entry, ok in zip(entries, fits, strict=True) if ok)
            store[used : used + count] = np.frombuffer(joined, np.int8).reshape(count, width)
            added["slot"][np.array(fits)] = np.arange(used, used + count)
            added["scale"][np.array(fits)] = _scales(store[used : used + count])
        rows = np.concatenate([kept, added])
        order = np.argsort(rows["key"], kind="stable")  # nearly sorted already
        return type(self)(rows.take(order), rows["key"][order], store, used + count)

    @cached_property
    def sources(self) -> NDArray[np.intp]:
        """By row, in the form that numpy indexes with."""
        return self.rows["source"].astype(np.intp)

    def positions(self, keys: NDArray[np.int64]) -> NDArray[np.intp]:
        """Each key's row, or -1."""
        at = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return np.where(self.keys[at] == keys, at, -1)

    def cosines(self, query: Vectors | None) -> NDArray[np.float32] | None:
        """By row, exact; NaN where a chunk has no vector."""
        if query is None or not self.used or len(query) != self.store.shape[1]:
            return None
        products = np.asarray(simsimd.cdist(query[None], self.store[: self.used], "dot"), np.float32)[0]
        return products.take(self.rows["slot"]) * self.rows["scale"] * _scales(query[None])


def _scales(vectors: Vectors) -> NDArray[np.float32]:
    squares = np.einsum("ij,ij->i", vectors, vectors, dtype=np.int32)
    return (1 / np.sqrt(squares.clip(min=1))).astype(np.float32)
