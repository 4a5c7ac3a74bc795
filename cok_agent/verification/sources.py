"""Strings and LangChain documents as the sources of a report."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from cok_agent.errors import InputError
from cok_agent.report import Source


class DocumentLike(Protocol):
    """A LangChain `Document`, which is slow to import."""

    page_content: str
    metadata: dict[Any, Any]
    id: str | None


Given = str | DocumentLike


def as_sources(documents: Sequence[Given]) -> list[Source]:
    return [_source(document, position) for position, document in enumerate(documents)]


def _source(document: Given, position: int) -> Source:
    text = document if isinstance(document, str) else getattr(document, "page_content", None)
    if not isinstance(text, str):
        raise InputError(f"Source {position} must be a string or a Document, not {type(document).__name__}.")
    metadata: dict[str, Any] = plain(getattr(document, "metadata", {}))
    place, page = _text(metadata, "source"), metadata.get("page")
    return Source(
        kind="document",
        source=position,
        text=text,
        id=getattr(document, "id", None) or _text(metadata, "id"),
        title=_text(metadata, "title"),
        url=_text(metadata, "url") or (place if place and place.startswith(("http://", "https://")) else None),
        page=page if isinstance(page, int) else None,
        metadata=metadata,
    )


def plain(metadata: Mapping[Any, Any]) -> dict[str, Any]:
    """Metadata in JSON's types alone. Retrievers leave NumPy values there, which no checkpoint takes."""
    return {str(key): _plain(value) for key, value in metadata.items()}


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return plain(value)
    if isinstance(value, list | tuple | set | frozenset):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    return value if value is None or type(value) in (str, int, bool) else str(value)


def _text(metadata: Mapping[str, Any], key: str) -> str | None:
    return None if metadata.get(key) in (None, "") else str(metadata[key])
