"""One search with any retriever, held to the caller's filter."""

from collections.abc import Mapping
from typing import Any

from langchain_core.documents import Document
from langchain_core.runnables import ensure_config
from langchain_core.vectorstores import VectorStoreRetriever

from cok_agent.documents.filters import compile_filter
from cok_agent.documents.index import DocumentIndex
from cok_agent.errors import InputError
from cok_agent.graph.sources import as_documents
from cok_agent.settings import Settings

_SPARE = 5  # How many times more is fetched from a store that knows nothing of the filter.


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

    def options(self, retriever: object) -> Mapping[str, Any]:
        """What makes the retriever find enough chunks, unless it was built with a number of its own."""
        if "k" in getattr(retriever, "search_kwargs", ()) or "k" in getattr(retriever, "model_fields_set", ()):
            return {}
        if isinstance(retriever, VectorStoreRetriever):
            return {"k": self._chunks * (_SPARE if self._where else 1)}
        return {"k": self._chunks} if isinstance(retriever, DocumentIndex) else {}

    def allowed(self, found: Any) -> list[Document]:
        documents = as_documents(found)
        if self._where and documents and not any(document.metadata for document in documents):
            raise InputError(
                "The filter cannot be enforced, since the retriever's results have no metadata: "
                f"return Documents with {', '.join(map(repr, self._where))} in theirs."
            )
        return [document for document in documents if self._passes(document.metadata)]
