"""Documents: reading them, cutting them into chunks, and finding the chunks that bear on a question."""

from typing import TYPE_CHECKING

from cok_agent.lazy import importer

if TYPE_CHECKING:
    from cok_agent.documents.chunking import chunk
    from cok_agent.documents.index import DocumentIndex
    from cok_agent.documents.loading import load_documents

__all__ = ["DocumentIndex", "chunk", "load_documents"]

# LangChain's retriever class alone takes half a second to import.
__getattr__ = importer(__name__, {"chunking": ["chunk"], "index": ["DocumentIndex"], "loading": ["load_documents"]})
