"""Documents: reading them, cutting them into chunks, and finding the chunks that bear on a question."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cok_agent.documents.chunking import chunk
    from cok_agent.documents.index import DocumentIndex
    from cok_agent.documents.loading import load_documents

__all__ = ["DocumentIndex", "chunk", "load_documents"]

_HOMES = {"DocumentIndex": "index", "chunk": "chunking", "load_documents": "loading"}


def __getattr__(name: str) -> object:
    """Import each name on first use: LangChain's retriever class alone takes half a second."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
