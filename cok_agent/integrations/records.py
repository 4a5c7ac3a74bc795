"""The JSON object that a line of a batch, or a request to the server, gives as input."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from cok_agent.errors import InputError
from cok_agent.limits import MAX_RECORD
from cok_agent.plain import TOO_DEEP, plain
from cok_agent.report import Report, Triple

if TYPE_CHECKING:
    from langchain_core.documents import Document

    from cok_agent.documents.corpus import Corpus
    from cok_agent.knowledge import KnowledgeSource
    from cok_agent.settings import Settings


class Record(NamedTuple):
    question: str = ""
    answer: str = ""
    explanation: str = ""
    sources: Sequence[str | Document] = ()
    triples: Sequence[Triple] = ()


def parse_json(text: str) -> dict[str, Any]:
    """One JSON object, with its keys in lower case. `text` was decoded with `surrogateescape`."""
    if len(text) > MAX_RECORD:
        raise InputError(f"This is larger than the limit of {MAX_RECORD >> 20} MB: split it.")
    if re.search("[\udc80-\udcff]", text):
        raise InputError("This is not UTF-8 text: save it as UTF-8.")
    try:
        fields = json.loads(text)
    except RecursionError as error:
        raise InputError(TOO_DEEP) from error
    except ValueError as error:
        cause = f"{error.msg}, column {error.colno}" if isinstance(error, json.JSONDecodeError) else "number too long"
        raise InputError(
            f"This is not valid JSON ({cause}): give one whole object, and in a batch one a line."
        ) from error
    if not isinstance(fields, dict):
        raise InputError('This is not a JSON object: give one such as {"question": "...", "sources": ["..."]}.')
    given: dict[str, Any] = plain(fields)  # pandas writes NaN for a gap, which becomes null.
    return {key.strip().lower(): value for key, value in given.items()} | given


def read_record(fields: dict[str, Any]) -> Record:
    """Any key may be absent or null, and other keys are ignored."""
    question, answer, explanation = (_text(fields, key) for key in ("question", "answer", "explanation"))
    sources, triples = fields.get("sources"), fields.get("triples") or []
    if not (isinstance(triples, list) and all(map(_is_triple, triples))):
        raise InputError('"triples" must be a list of [subject, relation, object], each a string.')
    if not isinstance(sources, list):
        sources = [] if sources is None else [sources]
    return Record(question, answer, explanation, list(map(_source, sources)), [Triple(*parts) for parts in triples])


def check_record(
    record: Record, *, corpus: Corpus | None, knowledge: Sequence[KnowledgeSource], settings: Settings
) -> Report:
    """Check a record against its own sources, then the chunks of `corpus` that bear on it, and the knowledge."""
    from cok_agent.checking import check, read_claimed

    read_claimed(record.answer, record.question, record.triples, record.explanation)  # Refuse before searching.
    texts = [record.answer, record.question, *map(" ".join, record.triples)]
    return check(
        record.answer,
        sources=[*record.sources, *(corpus.sources_for(texts) if corpus else [])],
        question=record.question or None,
        triples=record.triples,
        explanation=record.explanation or None,
        knowledge=knowledge,
        settings=settings,
    )


def _text(fields: dict[str, Any], key: str) -> str:
    value = fields.get(key)
    if isinstance(value, bool | list | dict):
        raise InputError(f'"{key}" must be a string, not {json.dumps(value)[:40]}.')
    return "" if value is None else str(value)  # A spreadsheet exports the answer 1932 as a number.


def _is_triple(parts: object) -> bool:
    return isinstance(parts, list) and len(parts) == 3 and all(isinstance(part, str) for part in parts)


def _source(given: object) -> str | Document:
    if isinstance(given, str):
        return given
    fields = dict(given) if isinstance(given, dict) else {}
    text, metadata = fields.pop("page_content", None) or fields.pop("text", None), fields.pop("metadata", None) or {}
    if not (isinstance(text, str) and isinstance(metadata, dict)):
        raise InputError('Each of "sources" must be a string, or an object with "text" and perhaps "title" and "url".')
    from langchain_core.documents import Document

    identifier = fields.pop("id", None)
    return Document(text, id=None if identifier is None else str(identifier), metadata=fields | metadata)
