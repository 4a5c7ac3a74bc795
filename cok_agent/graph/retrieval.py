"""One search with any retriever, held to the caller's filter."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.documents import Document
from langchain_core.retrievers import RetrieverLike
from langchain_core.runnables import ensure_config
from langchain_core.tracers.context import register_configure_hook
from langchain_core.vectorstores import VectorStoreRetriever

from cok_agent.documents.filters import compile_filter
from cok_agent.documents.index import DocumentIndex
from cok_agent.documents.ranking import interleaved
from cok_agent.errors import InputError
from cok_agent.graph.calls import Call
from cok_agent.graph.sources import as_documents
from cok_agent.language.questions import asks_for_summary
from cok_agent.settings import Settings

_WIDER = 5  # How many times more is fetched each time from a store that knows nothing of the filter.
_WIDEST = 1000  # Several stores refuse more.
_PAGE = 5  # How many times more chunks a page that is to be summarised may have.
_MMR_POOL = 20  # LangChain's default `fetch_k`.

Gathering = Generator[list[Call], list[Any], tuple[list[Document], list[str], list[Any]]]

_GUARD: ContextVar["_Guard | None"] = ContextVar("cok_filter", default=None)
register_configure_hook(_GUARD, inheritable=True)


class Scope:
    """The documents that the current run may see, according to `filter` in its config.

    Most retrievers ignore that key, so it is enforced on what they return.
    """

    def __init__(self, settings: Settings) -> None:
        self._where = ensure_config().get("configurable", {}).get("filter")
        self._passes = compile_filter({} if self._where is None else self._where)
        self._chunks = settings.chunks
        if missing := [key for key in settings.require_filter if (self._where or {}).get(key) is None]:
            example = {"configurable": {"filter": dict.fromkeys(missing, "…")}}
            raise InputError(f"The settings require a filter on {', '.join(missing)}: pass the config {example}.")

    def gather(self, retriever: RetrieverLike, queries: Sequence[str], beside: Sequence[Call] = ()) -> Gathering:
        """Search for all the queries at once, and give each its share of the chunks.

        The calls `beside` are made at the same time. Their results come last, after the chunks and any warnings.
        """
        searches = [self.search(retriever, query, whole=asks_for_summary(query)) for query in queries]
        results = yield [*searches, *beside]
        rankings, warnings = [], []
        for search, found in zip(searches, results, strict=False):
            while wider := self.wider(search, found):
                search = wider
                [found] = yield [search]
            chunks, warned = self.chunks(search, found)
            rankings.append(chunks)
            warnings += warned
        most = max(map(len, rankings), default=0)
        distinct = {(one.page_content, repr(one.metadata.get("source"))): one for one in interleaved(rankings)}
        chunks = rankings[0] if len(rankings) == 1 else list(distinct.values())[:most]
        return chunks, list(dict.fromkeys(warnings)), results[len(searches) :]

    def search(self, retriever: RetrieverLike, query: str, *, whole: bool = False) -> Call:
        """The first call. It asks for `chunks`, unless the retriever was built with a number of its own."""
        if isinstance(retriever, VectorStoreRetriever):
            return self._of_store(retriever, query, self._wanted(retriever) * (_WIDER if self._where else 1))
        if not isinstance(retriever, DocumentIndex):
            return Call(retriever, query)
        options: dict[str, Any] = {} if "k" in retriever.model_fields_set else {"k": self._chunks}
        if whole:
            options["whole"] = True
        return Call(retriever, query, options=options)

    def wider(self, call: Call, found: Any) -> Call | None:
        """The next call, if other users' chunks may have crowded out this one's."""
        store = call.runnable
        if not (isinstance(store, VectorStoreRetriever) and self._where) or len(found) < call.options["k"]:
            return None
        is_done = len(self.allowed(found)) >= self._wanted(store) or call.options["k"] >= _WIDEST
        return None if is_done else self._of_store(store, call.input, call.options["k"] * _WIDER)

    def chunks(self, call: Call, found: Any) -> tuple[list[Document], list[str]]:
        """What the last call found that may be used, and any warning."""
        allowed, wanted = self.allowed(found), self._wanted(call.runnable)
        if call.options.get("whole"):
            wanted *= _PAGE
        if found and not allowed:
            return [], ["The filter ruled out everything that the search found."]
        if self._where and len(allowed) < wanted and len(as_documents(found)) >= _WIDEST:
            return allowed, ["The search may have missed documents that the filter allows."]
        return allowed[:wanted], []

    @contextmanager
    def enforced(self) -> Iterator[None]:
        """Within the block, every LangChain retriever returns only what passes, whoever calls it."""
        token = _GUARD.set(_Guard(self) if self._where else None)
        try:
            yield
        finally:
            _GUARD.reset(token)

    def allowed(self, found: Any) -> list[Document]:
        documents = as_documents(found)
        if self._where and documents and not any(document.metadata for document in documents):
            raise InputError(
                "The filter cannot be enforced, since the retriever's results have no metadata: "
                f"return Documents with {', '.join(map(repr, self._where))} in theirs."
            )
        return [document for document in documents if self._passes(document.metadata)]

    def _wanted(self, retriever: object) -> int:
        own: int = getattr(retriever, "search_kwargs", {}).get("k", self._chunks)
        return min(own, self._chunks)

    def _of_store(self, store: VectorStoreRetriever, query: str, count: int) -> Call:
        options = {"k": min(count, _WIDEST) if self._where else count}
        if store.search_type == "mmr" and options["k"] > store.search_kwargs.get("fetch_k", _MMR_POOL):
            options["fetch_k"] = options["k"]
        return Call(store, query, options=options)


class _Guard(BaseCallbackHandler):
    """Filters a retriever's results in place: its callbacks are shown the very list that it then returns."""

    raise_error = run_inline = True

    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def on_retriever_end(self, documents: Sequence[Document], **kwargs: Any) -> None:
        if len(allowed := self._scope.allowed(documents)) < len(documents):
            if not isinstance(documents, list):
                raise InputError("The filter cannot be enforced: have the retriever return a list.")
            documents[:] = allowed
