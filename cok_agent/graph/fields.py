"""Structured output, checked field by field."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from cok_agent.checking import read_claimed, report_on
from cok_agent.graph.inert import inert_report
from cok_agent.graph.release import quoting_only, withheld
from cok_agent.plain import plain
from cok_agent.reasoning.context import TurnContext
from cok_agent.report import Report, Verdict

KeyPath = tuple[str | int, ...]

FIELDS_LEFT_OUT = "Fields that no source states were left out."

_LONGEST_NAME, _SHORTEST_SENTENCE = 6, 4  # Words.
_YES_OR_NO = {True: "yes", False: "no"}
_WORST_FIRST: tuple[Verdict, ...] = ("contradicted", "unknown", "supported")


class OutputField(NamedTuple):
    path: KeyPath
    label: str
    """Words that say whose value this is, and of what."""
    value: str


def check_fields(
    response: Any, context: TurnContext, redact: Callable[[Any], Any] = lambda data: data
) -> tuple[Any, Report]:
    """The response, or what `on_unsupported` leaves of it, and a report with a line and a verdict for each field."""
    data = plain(to_jsonable_python(response, by_alias=True))
    fields = list(_fields(redact(data), (), ""))
    report, verdicts = _checked(fields, context)
    doubted = {field.path for field, verdict in zip(fields, verdicts, strict=True) if verdict != "supported"}
    if doubted and context.settings.on_unsupported != "mark":
        sound = [field for field in fields if field.path not in doubted]
        may_drop = sound and context.settings.on_unsupported == "drop"
        response = _rebuilt(response, _without(data, doubted, ())) if may_drop else None
        if response is None:
            report = withheld(report, len(doubted))
        else:
            report, _ = _checked(sound, context)
            report = {**report, "status": "partial", "warnings": [*report["warnings"], FIELDS_LEFT_OUT]}
    elif doubted and report["status"] in ("verified", "no_claims"):
        report = {**report, "status": "partial" if report["spans"] else "unverified"}
    named = {_name(field.path): verdict for field, verdict in zip(fields, verdicts, strict=True)}
    return response, {**quoting_only(inert_report(report, context.checker.sources)), "fields": named}


def _checked(fields: list[OutputField], context: TurnContext) -> tuple[Report, list[Verdict]]:
    lines = [f"- {field.label}{field.value}" for field in fields]
    answer = "\n".join(lines)
    read_claimed(answer, None, None, None)  # Refuses one that is too long.
    report = report_on(answer, context.checker, context.settings)
    verdicts: list[Verdict] = []
    start = 0
    for line in lines:
        found = {span["verdict"] for span in report["spans"] if start <= span["start"] < start + len(line)}
        # A value in which the check finds no claim has not been borne out.
        verdicts.append(min(found, key=_WORST_FIRST.index) if found else "unknown")
        start += len(line) + 1
    return report, verdicts


def _fields(data: Any, path: KeyPath, subject: str) -> Iterator[OutputField]:
    if isinstance(data, Mapping):
        # A value is only right or wrong for what it belongs to.
        naming = _naming_key(data)
        name = subject if naming is None else " ".join(data[naming].split())
        for key, value in data.items():
            yield from _fields(value, (*path, key), subject if key == naming else name)
    elif isinstance(data, list):
        for position, item in enumerate(data):
            yield from _fields(item, (*path, position), subject)
    elif data is not None and str(data).strip():
        value = _YES_OR_NO[data] if isinstance(data, bool) else " ".join(str(data).split())
        keys = " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", key).lower() for key in path if isinstance(key, str))
        label = ", ".join(filter(None, [subject, keys.strip()]))
        is_sentence = value.endswith(".") and len(value.split()) >= _SHORTEST_SENTENCE
        yield OutputField(path, "" if is_sentence or not label else f"{label}: ", value)


def _naming_key(record: Mapping[str, Any]) -> str | None:
    """The field that says what the record is about: its name or title, or else its first."""
    for key in [*(key for key in record if key.lower() in ("name", "title")), *list(record)[:1]]:
        if isinstance(record[key], str) and 0 < len(record[key].split()) <= _LONGEST_NAME:
            return key
    return None


def _without(data: Any, doubted: set[KeyPath], path: KeyPath) -> Any:
    """A doubted item leaves its list, and a doubted field becomes None."""
    if isinstance(data, Mapping):
        return {key: _without(value, doubted, (*path, key)) for key, value in data.items()}
    if isinstance(data, list):
        return [_without(item, doubted, (*path, at)) for at, item in enumerate(data) if (*path, at) not in doubted]
    return None if path in doubted else data


def _rebuilt(response: Any, data: Any) -> Any:
    """None if the response's class cannot do without what is gone."""
    try:
        return TypeAdapter(type(response)).validate_python(data)
    except ValidationError:
        return None


def _name(path: KeyPath) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).removeprefix(".")
