"""`DocumentIndex`: the built-in retriever."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

from langchain_core.callbacks import AsyncCallbackManagerForRetrieverRun, CallbackManagerForRetrieverRun
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnableConfig, ensure_config, run_in_executor
from pydantic import Field, PositiveInt

from cok_agent.documents.corpus import Corpus
from cok_agent.documents.filters import Filter
from cok_agent.errors import InputError


class DocumentIndex(BaseRetriever):
    """A LangChain retriever that joins FAISS and keyword search.

    Each path is a document, a folder of them, or a saved index. Documents are indexed in the cache folder, so only
    what changed is embedded again. A call may pass `k` and `filter`; the filter may also be in the config's
    `configurable`, which is how it gets here through a graph.
    """

    corpus: Corpus = Field(exclude=True, repr=False)
    k: PositiveInt = 8

    def __init__(self, *paths: str | Path, embedder: str | None = None, **fields: Any) -> None:
        if "corpus" not in fields:
            if not paths:
                raise InputError("DocumentIndex needs a path. For text in memory, use DocumentIndex.from_documents.")
            fields["corpus"] = Corpus.open(paths, embedder)
        super().__init__(**fields)

    @classmethod
    def from_documents(cls, documents: Iterable[Document | str], *, embedder: str | None = None, **fields: Any) -> Self:
        """Chunk and index documents in memory."""
        return cls(corpus=Corpus.from_documents(documents, embedder), **fields)

    def save(self, path: str | Path) -> None:
        """Write one file, which `DocumentIndex(path)` and `--docs` open."""
        self.corpus.save(Path(path))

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
        self, query: str, *, scope: Filter | None, filter: Filter | None = None, k: int | None = None
    ) -> list[Document]:
        # Both filters hold: one that a tool passes must not widen what the caller's config allows.
        return self.corpus.search([query], k or self.k, [where for where in (scope, filter) if where is not None])[0]


def _scope(config: RunnableConfig | None) -> Filter | None:
    scope: Filter | None = ensure_config(config).get("configurable", {}).get("filter")
    return scope
