"""The JSON object that a line of a batch, or a request to the server, gives as input."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from cok_agent.errors import InputError
from cok_agent.report import Report, Triple

if TYPE_CHECKING:
    from langchain_core.documents import Document

    from cok_agent.documents.corpus import Corpus
    from cok_agent.knowledge import KnowledgeSource
    from cok_agent.settings import Settings

MAX_RECORD = 16 << 20  # Characters in a line, and bytes in a request.
MAX_NESTING = 64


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
        fields = _plain(json.loads(text, parse_constant=lambda name: None), 0)  # pandas writes NaN for a gap.
    except RecursionError as error:
        raise InputError(f"This is nested more than {MAX_NESTING} deep: flatten it.") from error
    except ValueError as error:
        cause = f"{error.msg}, column {error.colno}" if isinstance(error, json.JSONDecodeError) else "number too long"
        raise InputError(
            f"This is not valid JSON ({cause}): give one whole object, and in a batch one a line."
        ) from error
    if not isinstance(fields, dict):
        raise InputError('This is not a JSON object: give one such as {"question": "...", "sources": ["..."]}.')
    return {key.strip().lower(): value for key, value in fields.items()} | fields


def read_record(fields: dict[str, Any]) -> Record:
    """Any key may be absent or null, and other keys are ignored."""
    question, answer, explanation = (_text(fields, key) for key in ("question", "answer", "explanation"))
    sources, triples = fields.get("sources"), fields.get("triples") or []
    if not (isinstance(triples, list) and all(map(_is_triple, triples))):
        raise InputError('"triples" must be a list of [subject, relation, object], each a string.')
    listed = sources if isinstance(sources, list) else [] if sources is None else [sources]
    return Record(question, answer, explanation, list(map(_source, listed)), [Triple(*parts) for parts in triples])


def check_record(
    record: Record, *, corpus: Corpus | None, knowledge: Sequence[KnowledgeSource], settings: Settings
) -> Report:
    """Check a record against its own sources, then the chunks of `corpus` that bear on it, and the knowledge."""
    from cok_agent.checking import check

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


def _plain(value: Any, depth: int) -> Any:
    """Without the half characters that JSON's escapes allow and that no tokenizer takes."""
    if depth > MAX_NESTING:
        raise RecursionError
    if isinstance(value, str):
        return re.sub("[\ud800-\udfff]", "\ufffd", value)
    if isinstance(value, list):
        return [_plain(item, depth + 1) for item in value]
    if isinstance(value, dict):
        return {_plain(key, 0): _plain(item, depth + 1) for key, item in value.items()}
    return None if isinstance(value, float) and abs(value) == float("inf") else value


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
