"""Chunks in memory, searched by meaning and by keyword at once."""

import json
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
from langchain_core.documents import Document
from numpy.typing import NDArray

from cok_agent.documents.chunking import chunk
from cok_agent.documents.filters import Filter, compile_filter
from cok_agent.documents.indexing import Progress, cached_index, encode, keywords, serialise, update
from cok_agent.documents.loading import report_skipped, require_documents
from cok_agent.documents.store import StoredChunk, is_index, open_store
from cok_agent.language.sentences import split_sentences
from cok_agent.models import EMBEDDER
from cok_agent.models.embedder import load_embedder

_K1, _B = 1.2, 0.75  # BM25's usual constants.
_CANDIDATES = 50  # From each kind of search.
_SMALL = 32
_PER_SENTENCE = 3
_MEANING = 0.5  # The weight of cosine similarity; BM25, as a share of its best score, has the rest.


class Corpus:
    """What `DocumentIndex` searches. It never changes, so threads can share it."""

    def __init__(self, entries: Sequence[StoredChunk], embedder: str, warnings: Sequence[str] = ()) -> None:
        self.embedder = embedder
        self.warnings = list(warnings)
        self._entries = entries
        self._keywords = np.frombuffer(b"".join(entry.keywords for entry in entries), np.uint32)
        self._lengths = np.array([len(entry.keywords) // 4 for entry in entries], np.int64)
        self._ends = self._lengths.cumsum()

    @classmethod
    def open(
        cls, paths: Iterable[str | Path], embedder: str | None = None, progress: Progress = lambda message: None
    ) -> Self:
        """Join saved indexes as they are, and files and folders through indexes in the cache."""
        given = [Path(path) for path in paths]
        saved = [path for path in given if is_index(path)]
        live = [require_documents(path) for path in given if path not in saved]
        entries, warnings = [], []
        for path in saved:
            with open_store(path, embedder) as store:
                embedder = store.embedder
                entries += store.entries()
        embedder = embedder or EMBEDDER
        for path in live:
            with open_store(cached_index(path, embedder), embedder) as store:
                warnings += update(store, [path], progress).warnings
                entries += store.entries()
        report_skipped(warnings, given, any_text=bool(entries))
        return cls(entries, embedder, warnings)

    @classmethod
    def from_documents(cls, documents: Iterable[Document | str], embedder: str | None = None) -> Self:
        embedder = embedder or EMBEDDER
        return cls(encode(chunk(documents), embedder)[0], embedder)

    def __len__(self) -> int:
        return len(self._entries)

    def save(self, path: Path) -> None:
        """Write the chunks as an index, in place of any that is there."""
        entries = [entry._replace(document=serialise(_document(entry))) for entry in self._entries]
        with open_store(path, None) as store:
            store.replace_all(self.embedder, entries)

    def search(self, queries: Sequence[str], k: int, filters: Sequence[Filter] = ()) -> list[list[Document]]:
        """For each query, the `k` best chunks whose metadata passes all the filters."""
        allowed = np.ones(len(self), bool)
        for where in filters:
            allowed &= self._passing(where)
        if not (queries and allowed.any()):
            return [[] for _ in queries]
        import faiss

        vectors = load_embedder(self.embedder).embed(queries)
        # FAISS's type stubs describe its C++ constructors, and not these Python forms.
        selector = faiss.IDSelectorBitmap(np.packbits(allowed, bitorder="little"))  # type: ignore[call-arg, arg-type]
        among = faiss.SearchParameters(sel=selector)  # type: ignore[call-arg]
        depth = min(max(_CANDIDATES, 2 * k), int(allowed.sum()))
        nearest = self._faiss.search(vectors, depth, params=among)[1]
        results = []
        for text, vector, near in zip(queries, vectors, nearest, strict=True):
            matches = self._bm25(text, allowed)
            best = np.argpartition(-matches, depth - 1)[:depth]
            candidates = np.union1d(near, best[matches[best] > 0])
            cosines = self._faiss.reconstruct_batch(candidates) @ vector
            scores = _MEANING * cosines + (1 - _MEANING) * matches[candidates] / (matches.max() or 1)
            results.append(self._distinct(candidates[np.argsort(-scores, kind="stable")], k))
        return results

    def sources_for(self, texts: Iterable[str]) -> list[Document]:
        """The chunks against which to check these texts: all of a small corpus, or the best for each sentence."""
        if len(self) <= _SMALL:
            return self._distinct(range(len(self)), _SMALL)
        queries = []
        for text in texts:
            sentences = [text[start:end] for start, end in split_sentences(text)]
            # Pairs too, since a sentence may call its subject "it".
            queries += [*sentences, *map(" ".join, pairwise(sentences))]
        found = self.search(list(dict.fromkeys(queries)), _PER_SENTENCE)
        return list({serialise(one): one for best in found for one in best}.values())

    @cached_property
    def _faiss(self) -> Any:
        import faiss

        vectors = np.frombuffer(b"".join(entry.vector for entry in self._entries), np.float32).reshape(len(self), -1)
        index = faiss.IndexFlatIP(vectors.shape[1])
        index.add(vectors)
        return index

    @cached_property
    def _metadata(self) -> list[dict[str, Any]]:
        return [_document(entry).metadata for entry in self._entries]

    def _passing(self, where: Filter) -> NDArray[np.bool_]:
        return np.fromiter(map(compile_filter(where), self._metadata), bool, len(self))

    def _bm25(self, query: str, allowed: NDArray[np.bool_]) -> NDArray[np.float64]:
        """Scores from the allowed chunks' statistics alone, so that one user's documents never rank another's."""
        scores = np.zeros(len(self))
        total, mean_length = allowed.sum(), self._lengths[allowed].mean() or 1
        for keyword in np.unique(keywords(query)):
            holders = self._ends.searchsorted(np.flatnonzero(self._keywords == keyword), "right")
            found, counts = np.unique(holders[allowed[holders]], return_counts=True)
            rarity = np.log1p((total - len(found) + 0.5) / (len(found) + 0.5))
            scores[found] += rarity * counts / (counts + _K1 * (1 - _B + _B * self._lengths[found] / mean_length))
        return scores

    def _distinct(self, ranking: Iterable[int], k: int) -> list[Document]:
        """Copies of a passage would crowd out the others."""
        entries: dict[bytes, StoredChunk] = {}
        for position in ranking:
            entries.setdefault(self._entries[position].digest, self._entries[position])
        return [_document(entry) for entry in list(entries.values())[:k]]


def _document(entry: StoredChunk) -> Document:
    text, identifier, metadata = json.loads(entry.document)
    return Document(text, id=identifier, metadata={"source": entry.source, **metadata} if entry.source else metadata)
