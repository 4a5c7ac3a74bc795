"""Strings and LangChain documents as the sources of a report."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, Protocol

from cok_agent.errors import InputError
from cok_agent.limits import MAX_SOURCES, refuse_past
from cok_agent.plain import plain, plain_text
from cok_agent.report import Source


class DocumentLike(Protocol):
    """A LangChain `Document`, which is slow to import."""

    page_content: str
    metadata: dict[Any, Any]
    id: str | None


Given = str | DocumentLike


def as_sources(given: Sequence[Given] | Given | None) -> list[Source]:
    """One source, several or none."""
    if hasattr(given, "invoke"):
        raise InputError(
            "The sources must be texts, not an index or a retriever: pass what its invoke(answer) returns."
        )
    is_one = isinstance(given, str | Mapping) or hasattr(given, "page_content") or not isinstance(given, Iterable)
    documents: Any = [given] if is_one and given is not None else given or ()
    sources = [_source(document, position) for position, document in enumerate(documents)]
    refuse_past(MAX_SOURCES, sum(len(source["text"]) for source in sources), "text of the sources", "index them first")
    return sources


def _source(document: Given, position: int) -> Source:
    text = document if isinstance(document, str) else getattr(document, "page_content", None)
    if isinstance(document, PathLike):
        raise InputError(f"Source {position} is a path: read it with cok_agent.documents.load_documents first.")
    if not isinstance(text, str):
        raise InputError(f"Source {position} must be a string or a Document, not {type(document).__name__}.")
    metadata: dict[str, Any] = plain(getattr(document, "metadata", {}))
    place, page = _text(metadata, "source"), metadata.get("page")
    return Source(
        kind="document",
        source=position,
        text=plain_text(text),
        id=getattr(document, "id", None) or _text(metadata, "id"),
        title=_text(metadata, "title"),
        url=_text(metadata, "url") or (place if place and place.startswith(("http://", "https://")) else None),
        page=page if isinstance(page, int) else None,
        metadata=metadata,
    )


def _text(metadata: Mapping[str, Any], key: str) -> str | None:
    return None if metadata.get(key) in (None, "") else str(metadata[key])
