"""The turn's documents, in a form that checkpoints."""

from typing import Any

from langchain_core.documents import Document

from cok_agent.errors import InputError
from cok_agent.plain import plain, plain_text


def as_documents(given: Any) -> list[Document]:
    """Strings, `Document`s, or those as a server's JSON gives them."""
    if isinstance(given, str | Document | dict):
        return [_document(given)]
    return [_document(item) for item in given or []]


def _document(item: Any) -> Document:
    if isinstance(item, str):
        return Document(plain_text(item))
    if isinstance(item, dict) and isinstance(item.get("page_content"), str):
        item = Document(item["page_content"], id=item.get("id"), metadata=item.get("metadata") or {})
    if not isinstance(item, Document):
        raise InputError(f"A document must be a string or a Document, not {type(item).__name__}.")
    return Document(plain_text(item.page_content), id=item.id, metadata=plain(item.metadata))
