"""Chunks in memory, searched by meaning and by keyword at once."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import compress, pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
from langchain_core.documents import Document
from numpy.typing import NDArray

from cok_agent.documents.cache import forget_deleted, open_cached, open_or_copy
from cok_agent.documents.chunking import chunk
from cok_agent.documents.filters import Filter, compile_filter
from cok_agent.documents.indexing import Progress, encode, keywords, read_again, serialise, stamp_of, update
from cok_agent.documents.loading import find_files, report_skipped, require_documents
from cok_agent.documents.spelling import respelled
from cok_agent.documents.store import StoredChunk, is_index, open_store
from cok_agent.language.sentences import split_sentences
from cok_agent.models import EMBEDDER
from cok_agent.models.embedder import load_embedder

Stamps = dict[Path, str | None]

_K1, _B = 1.2, 0.75  # BM25's usual constants.
_CANDIDATES = 50  # From each kind of search.
_SMALL = 32  # Chunks. A text is checked against all of such a corpus.
_PER_SENTENCE = 3  # The chunks of a larger one that each sentence is checked against.


def as_documents(documents: Iterable[Document | str]) -> list[Document]:
    return [Document(one) if isinstance(one, str) else one for one in documents]


class Corpus:
    """What `DocumentIndex` searches. It never changes, so threads can share it."""

    def __init__(
        self,
        entries: Sequence[StoredChunk],
        embedder: str,
        warnings: Sequence[str] = (),
        origins: Mapping[Path, Stamps] | None = None,
    ) -> None:
        """`origins` has the paths that the entries came from, each with its files as they were then."""
        self.embedder = embedder
        self.warnings = list(warnings)
        self._entries, self._origins = entries, origins or {}
        self._keywords = np.frombuffer(b"".join(entry.keywords for entry in entries), np.uint32)
        self._lengths = np.array([len(entry.keywords) // 4 for entry in entries], np.int64)
        self._ends = self._lengths.cumsum()

    @classmethod
    def open(
        cls, paths: Iterable[str | Path], embedder: str | None = None, progress: Progress = lambda message: None
    ) -> Self:
        """Join saved indexes as they are, and files and folders through indexes in the cache."""
        given = [Path(path) for path in paths]
        forget_deleted(given)
        saved = [path for path in given if is_index(path)]
        live = [require_documents(path) for path in given if path not in saved]
        entries, warnings, origins = [], [], {}
        for path in saved:
            with open_or_copy(path, embedder) as store:
                read_again(store, progress)
                embedder, origins[path.absolute()] = store.embedder, _stamps(path.absolute())
                entries += store.entries()
        embedder = embedder or EMBEDDER
        for path in live:
            origins[path.absolute()] = _stamps(path.absolute())
            with open_cached(path, embedder) as store:
                warnings += update(store, [path], progress).warnings
                entries += store.entries()
        report_skipped(warnings, given, any_text=bool(entries))
        return cls(entries, embedder, warnings, origins)

    @classmethod
    def from_documents(cls, documents: Iterable[Document | str], embedder: str | None = None) -> Self:
        return cls([], embedder or EMBEDDER).adding(documents)

    def adding(self, documents: Iterable[Document | str]) -> Self:
        """A corpus with these documents too, in place of any with the same ids."""
        given = as_documents(documents)
        kept = self.without(ids=[one.id for one in given if one.id])._entries
        return type(self)([*kept, *encode(chunk(given), self.embedder)[0]], self.embedder, self.warnings, self._origins)

    def without(self, ids: Sequence[str] | None = None, filters: Sequence[Filter] = ()) -> Self:
        """A corpus without the documents that have one of the ids, if any are given, and pass all the filters."""
        dropped = self._allowed(filters)
        if ids is not None:
            dropped &= self._having_id(set(ids))
        return self._keeping(~dropped)

    def _having_id(self, ids: set[str]) -> NDArray[np.bool_]:
        """A chunk's id is its document's, and then its offset. Either will do."""
        if not ids:
            return np.zeros(len(self), bool)
        names = (_document(entry).id or "" for entry in self._entries)
        return np.array([bool(name) and (name in ids or name.rpartition(":")[0] in ids) for name in names], bool)

    def only(self, where: Filter) -> Self:
        return self._keeping(self._allowed([where]))

    def _keeping(self, kept: NDArray[np.bool_]) -> Self:
        return type(self)(list(compress(self._entries, kept)), self.embedder, self.warnings, self._origins)

    def __len__(self) -> int:
        return len(self._entries)

    def is_stale(self) -> bool:
        """Whether a file was changed, added or deleted since the corpus was opened."""
        return any(_stamps(path) != stamps for path, stamps in self._origins.items())

    def titles(self) -> dict[str, str | None]:
        """Each source's name, with its title."""
        return {str(found["source"]): found.get("title") for found in self._metadata if found.get("source")}

    def whole(self, source: str, filters: Sequence[Filter] = ()) -> list[Document]:
        """All the chunks of one source that pass the filters, in order."""
        allowed = self._allowed([*filters, {"source": source}])
        return [_document(entry) for entry in compress(self._entries, allowed)]

    def save(self, path: Path) -> None:
        """Write the chunks as an index, in place of any that is there."""
        entries = [entry._replace(document=serialise(_document(entry))) for entry in self._entries]
        named = (Path(source) for source in self.titles() if "\0" not in source)
        with open_store(path, None) as store:
            store.keep_as_private_as([*named, *(file for stamps in self._origins.values() for file in stamps)])
            store.replace_all(self.embedder, entries)

    def search(self, queries: Sequence[str], k: int, filters: Sequence[Filter] = ()) -> list[list[Document]]:
        """For each query, the `k` best chunks whose metadata passes all the filters."""
        allowed = self._allowed(filters)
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
            results.append(self._distinct(candidates[np.argsort(-cosines - matches[candidates], kind="stable")], k))
        return results

    def respelled(self, query: str, filters: Sequence[Filter] = ()) -> str:
        """The query with its typing slips mended, going by the words of the chunks that pass the filters."""

        def count(words: list[str]) -> list[int]:
            known = self._keywords[np.repeat(self._allowed(filters), self._lengths)] if filters else self._keywords
            wanted = [next(iter(keywords(word).tolist()), -1) for word in words]
            found = Counter(known[np.isin(known, wanted)].tolist())
            return [found[keyword] for keyword in wanted]

        return respelled(query, count)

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

    def _allowed(self, filters: Sequence[Filter]) -> NDArray[np.bool_]:
        allowed = np.ones(len(self), bool)
        for where in filters:
            allowed &= np.fromiter(map(compile_filter(where), self._metadata), bool, len(self))
        return allowed

    def _bm25(self, query: str, allowed: NDArray[np.bool_]) -> NDArray[np.float64]:
        """Scores from the allowed chunks' statistics alone, so that one user's documents never rank another's.

        Each is a share of what a match of the whole query would get. So where a question is in other words than the
        documents', the one word that they happen to share can't outweigh its meaning.
        """
        scores, most = np.zeros(len(self)), 0.0
        total, mean_length = allowed.sum(), self._lengths[allowed].mean() or 1
        for keyword in np.unique(keywords(query)):
            holders = self._ends.searchsorted(np.flatnonzero(self._keywords == keyword), "right")
            found, counts = np.unique(holders[allowed[holders]], return_counts=True)
            rarity = np.log1p((total - len(found) + 0.5) / (len(found) + 0.5))
            scores[found] += rarity * counts / (counts + _K1 * (1 - _B + _B * self._lengths[found] / mean_length))
            most += rarity
        return scores / (most or 1)

    def _distinct(self, ranking: Iterable[int], k: int) -> list[Document]:
        """Copies of a passage would crowd out the others."""
        entries: dict[bytes, StoredChunk] = {}
        for position in ranking:
            entries.setdefault(self._entries[position].digest, self._entries[position])
        return [_document(entry) for entry in list(entries.values())[:k]]


def _stamps(path: Path) -> Stamps:
    return {file: stamp_of(file) for file in find_files(path, [])}


def _document(entry: StoredChunk) -> Document:
    text, identifier, metadata = json.loads(entry.document)
    return Document(text, id=identifier, metadata={"source": entry.source, **metadata} if entry.source else metadata)
