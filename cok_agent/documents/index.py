"""`DocumentIndex`: the built-in retriever."""

import threading
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path, PurePath
from typing import Any, Self
from urllib.parse import quote
from uuid import uuid4

from langchain_core.callbacks import AsyncCallbackManagerForRetrieverRun, CallbackManagerForRetrieverRun
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnableConfig, ensure_config, run_in_executor
from pydantic import Field, PositiveInt

from cok_agent.documents.corpus import Corpus, as_documents
from cok_agent.documents.filters import Filter, compile_filter
from cok_agent.documents.ranking import RERANKED, find_topic, reranked_unless_sure
from cok_agent.errors import InputError
from cok_agent.models import RERANKER

_CHANGING = threading.Lock()


class DocumentIndex(BaseRetriever):
    """A LangChain retriever that joins FAISS and keyword search.

    Each path is a document, a folder of them, or a saved index. Documents are indexed in the cache folder, so only
    what changed is embedded again. A call may pass `k` and `filter`; the filter may also be in the config's
    `configurable`, which is how it gets here through a graph. All filters hold together. With `whole=True`, a call
    gives all of the page or section that the query is about.
    """

    corpus: Corpus = Field(exclude=True, repr=False)
    k: PositiveInt = 8
    filter: dict[str, Any] | None = None
    """Holds for every search."""
    urls: dict[str, str] | Callable[[str], str | None] | None = Field(None, exclude=True)
    """The address of each folder, as sources name it, or a function that gives a source's address."""
    reranker: str | None = RERANKER
    """A cross-encoder that reorders the best chunks when the first is in doubt. With None, a search is quicker."""

    def __init__(self, *paths: str | Path, embedder: str | None = None, **fields: Any) -> None:
        options = dict(fields.pop("search_kwargs", None) or {})  # As vector stores' retrievers take them.
        # An option that did nothing could be a filter that someone relies on.
        unknown = (options.keys() - {"k", "filter"}) | (fields.keys() - type(self).model_fields.keys())
        if unknown:
            raise InputError(f"DocumentIndex has no option {min(unknown)}: give k, filter, urls or reranker.")
        if twice := options.keys() & fields.keys():
            raise InputError(f"DocumentIndex got {min(twice)} twice: leave it out of search_kwargs.")
        fields |= options
        if fields.get("filter") is not None:
            compile_filter(fields["filter"])
        if "corpus" not in fields:
            if not paths:
                raise InputError("DocumentIndex needs a path. For text in memory, use DocumentIndex.from_documents.")
            fields["corpus"] = Corpus.open(paths, embedder)
        super().__init__(**fields)

    @classmethod
    def from_documents(cls, documents: Iterable[Document | str], *, embedder: str | None = None, **fields: Any) -> Self:
        """Chunk and index documents in memory."""
        return cls(corpus=Corpus.from_documents(documents, embedder), **fields)

    def add_documents(self, documents: Iterable[Document | str], *, ids: Sequence[str] | None = None) -> list[str]:
        """Index more documents, in memory, and give their ids. One whose id is here already takes that one's place."""
        given = as_documents(documents)
        if ids is None:
            ids = [one.id or str(uuid4()) for one in given]
        if isinstance(ids, str) or len(ids) != len(given):
            raise InputError(f"ids must be a list with one id for each of the {len(given)} documents.")
        named = [one.model_copy(update={"id": name}) for one, name in zip(given, ids, strict=True)]
        with _CHANGING:
            self.corpus = self.corpus.adding(named)
        return list(ids)

    def delete(self, ids: Sequence[str] | None = None, *, filter: Filter | None = None) -> int:
        """Forget the documents with these ids, or those that pass a filter, in memory. Gives the count of chunks."""
        if ids is None and not filter:
            raise InputError("Say what to delete: give ids or a filter.")
        filters = [where for where in (self.filter, filter) if where]
        with _CHANGING:
            before, self.corpus = self.corpus, self.corpus.without([ids] if isinstance(ids, str) else ids, filters)
            return len(before) - len(self.corpus)

    def save(self, path: str | Path) -> None:
        """Write one file, which `DocumentIndex(path)` and `--docs` open."""
        (self.corpus.only(self.filter) if self.filter else self.corpus).save(Path(path))

    def invoke(self, input: str, config: RunnableConfig | None = None, **kwargs: Any) -> list[Document]:
        return super().invoke(input, config, scope=_scope(config), **kwargs)

    async def ainvoke(self, input: str, config: RunnableConfig | None = None, **kwargs: Any) -> list[Document]:
        return await super().ainvoke(input, config, scope=_scope(config), **kwargs)

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun, **options: Any
    ) -> list[Document]:
        return self._search(query, **options)

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: AsyncCallbackManagerForRetrieverRun, **options: Any
    ) -> list[Document]:
        return await run_in_executor(None, self._search, query, **options)

    def _search(
        self,
        query: str,
        *,
        scope: Filter | None,
        filter: Filter | None = None,
        k: int | None = None,
        whole: bool = False,
    ) -> list[Document]:
        # A filter that a tool passes must not widen what the index or the caller's config allows.
        corpus, filters = self.corpus, [where for where in (self.filter, scope, filter) if where is not None]
        if k is not None and k < 1:
            raise InputError(f"k must be at least 1, not {k!r}.")
        query, k = corpus.respelled(query, filters), k or self.k
        [found] = corpus.search([query], max(k, RERANKED), filters)
        if self.reranker and len(found) > k:
            found = reranked_unless_sure(query, found, self.reranker)
        found = found[:k]
        if whole and found and "source" in found[0].metadata:
            source, section = find_topic(query, found)
            found = corpus.whole(source, [*filters, {"headings": section}] if section else filters)
        for one in found:
            if self.urls and "source" in one.metadata and (url := _url_of(str(one.metadata["source"]), self.urls)):
                one.metadata.setdefault("url", url)
        return found


def _url_of(source: str, urls: dict[str, str] | Callable[[str], str | None]) -> str | None:
    if callable(urls):
        return urls(source)
    folder = max((folder for folder in urls if PurePath(source).is_relative_to(folder)), key=len, default=None)
    if folder is None:
        return None
    if PurePath(source) == PurePath(folder):
        return urls[folder]
    return f"{urls[folder].rstrip('/')}/{quote(PurePath(source).relative_to(folder).as_posix())}"


def _scope(config: RunnableConfig | None) -> Filter | None:
    scope: Filter | None = ensure_config(config).get("configurable", {}).get("filter")
    return scope
