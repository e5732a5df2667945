"""A tenant's keyword index: a tantivy folder of chunks' terms, addressed by key."""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
import tantivy
from numpy.typing import NDArray
from tantivy import Occur, Query

from apps.knowledge.language.terms import index_terms

_WRITER_BYTES = 32_000_000

_SCHEMA = (
    tantivy.SchemaBuilder()
    .add_integer_field("key", indexed=True, fast=True)
    .add_integer_field("owner", indexed=True)
    .add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
    .build()
)


class KeywordView:
    """The index as it was at one commit."""

    def __init__(self, searcher: tantivy.Searcher) -> None:
        self._searcher = searcher

    def frequency(self, term: str) -> int:
        return self._searcher.doc_freq("terms", term)

    def best(
        self, terms: Mapping[str, float], limit: int, owners: tuple[Occur, Sequence[int]] | None = None
    ) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        """Keys and BM25 scores. `owners` are those that a chunk must, or must not, belong to."""
        boosted = [Query.boost_query(Query.term_query(_SCHEMA, "terms", t, "freq"), by) for t, by in terms.items()]
        query = Query.boolean_query([(Occur.Should, term) for term in boosted])
        if owners:
            unscored = Query.const_score_query(Query.term_set_query(_SCHEMA, "owner", owners[1]), 0)
            query = Query.boolean_query([(Occur.Must, query), (owners[0], unscored)])
        return self._run(query, limit)

    def keys(self) -> list[int]:
        return self._run(Query.all_query(), self._searcher.num_docs + 1)[0].tolist()

    def _run(self, query: Query, limit: int) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        hits = self._searcher.search(query, limit, count=False).hits
        keys = self._searcher.fast_field_values("key", [address for _, address in hits])
        return np.array(keys, np.int64), np.array([score for score, _ in hits], np.float32)


class KeywordIndex:
    """For one thread at a time. Changes reach `view` with `commit`."""

    def __init__(self, folder: Path) -> None:
        self._writer: tantivy.IndexWriter | None = None
        self._has_changes = False
        try:
            self._open(folder)
        except (ValueError, OSError):  # damaged, and only a cache
            shutil.rmtree(folder)
            self._open(folder)

    def _open(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._index = tantivy.Index(_SCHEMA, str(folder))
        self._index.config_reader("manual")
        self.view = KeywordView(self._index.searcher())
        self.keys = set(self.view.keys())

    @property
    def is_writing(self) -> bool:
        return self._writer is not None

    def add(self, key: int, owner: int, text: str) -> None:
        if key not in self.keys:
            document = tantivy.Document()
            document.add_integer("key", key)
            document.add_integer("owner", owner)
            document.add_text("terms", index_terms(text))
            self._changing().add_document(document)
            self.keys.add(key)

    def keep_only(self, wanted: Iterable[int]) -> None:
        if unwanted := self.keys.difference(wanted):
            self._changing().delete_documents_by_query(Query.term_set_query(_SCHEMA, "key", list(unwanted)))
            self.keys -= unwanted

    def commit(self) -> None:
        if self._writer and self._has_changes:
            self._writer.commit()
            self._has_changes = False
            self._index.reload()
            self.view = KeywordView(self._index.searcher())

    def rest(self) -> None:
        """Gives back the writer's threads and memory."""
        if self._writer:
            self.commit()
            writer, self._writer = self._writer, None
            writer.wait_merging_threads()
            self._index.reload()
            self.view = KeywordView(self._index.searcher())

    def _changing(self) -> tantivy.IndexWriter:
        self._writer = self._writer or self._index.writer(_WRITER_BYTES, num_threads=1)
        self._has_changes = True
        return self._writer
