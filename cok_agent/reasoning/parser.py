"""Reading a model's reply: the layouts of Chain-of-Knowledge and KFC, JSON, or plain prose."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage
from pydantic_core import from_json

from cok_agent.limits import MAX_TRIPLE
from cok_agent.plain import plain_text
from cok_agent.reasoning.endings import ending_of
from cok_agent.reasoning.triples import read_triples
from cok_agent.report import Triple

MOST_TRIPLES = 40
"""Past this a model is looping, and each triple costs a check."""

_NAMES = {
    "unknown_entities": r"unknown[ _]?entit(?:y|ies)",
    "known_entities": r"known[ _]?entit(?:y|ies)",
    "triples": r"(?:evidence[ _]?)?triple(?:t)?s?|evidence",
    "explanation": r"explanation(?:[ _]?hints?)?|reasoning|rationale",
    "answer": r"(?:final[ _]?)?answer|(?-i:A)",
    "question": r"question|(?-i:Q)",
}
_NAME = re.compile("|".join(f"(?P<{key}>{pattern})" for key, pattern in _NAMES.items()), re.IGNORECASE)
_HEADING = re.compile(
    # A heading opens a line, or follows "A:", a sentence or a triple when the model keeps to one line.
    r"(?:^[ \t>]{0,8}(?:#{1,6} ?|[-*] |\d[.)] )?|(?<=[.):] )(?=(?-i:[A-Z*]))|(?<= )(?=(?-i:Unknown Ent|Answer:)))"
    rf"(?P<bold>[*_]{{0,3}})(?:{_NAME.pattern})"
    r"(?:(?P=bold) ?[:：]|[:：](?P=bold)|[:：]|(?<!\bA)(?<!\bQ)(?P=bold) {0,2}$)",
    re.IGNORECASE | re.MULTILINE,
)
_CONCLUSION = re.compile(
    r"(?:^|(?<=[.!?)] ))(?:(?:so|thus|therefore|hence),? )?the (?:final |correct )?answer is\b:?",
    re.IGNORECASE | re.MULTILINE,
)
_FENCE = re.compile(r"^ {0,3}```.*$", re.MULTILINE)
_NOTHING = re.compile(r"(?i)(?:none|n/?a|nothing|null|no (?:un)?known entities)\b.*|\W*")


@dataclass(frozen=True)
class Reply:
    """A reply's parts. `answer` is empty when none could be read."""

    answer: str = ""
    triples: list[Triple] = field(default_factory=list)
    explanation: str | None = None
    known_entities: list[str] = field(default_factory=list)
    unknown_entities: list[str] = field(default_factory=list)
    cut_off: bool = False


def parse_reply(reply: BaseMessage | str | list[Any], shown: Iterable[Triple] = ()) -> Reply:
    """Read a message, or its content. `shown` holds the prompt's facts, which the model may have copied."""
    message = reply if isinstance(reply, BaseMessage) else AIMessage(reply)
    text = without_thoughts(plain_text(message.text).replace("\r\n", "\n"))
    by_text = {str(triple): triple for triple in shown}
    parts = _json_parts(text) or _text_parts(text)
    explanation = _prose(parts.get("explanation"))
    triples = (triple for triple in _triples(parts.get("triples"), by_text) if sum(map(len, triple)) <= MAX_TRIPLE)
    cut_off = ending_of(message) != "complete"
    finished = not cut_off and text.rstrip('*`"”}\n ').endswith((".", "!", "?", ":", ")", "]"))
    return Reply(
        # A model that forgets the last heading has mostly answered in its explanation.
        answer=_prose(parts.get("answer")) or (explanation if finished else ""),
        triples=list(dict.fromkeys(triples))[:MOST_TRIPLES],
        explanation=explanation or None,
        known_entities=_entities(parts.get("known_entities")),
        unknown_entities=_entities(parts.get("unknown_entities")),
        cut_off=cut_off,
    )


def without_thoughts(text: str) -> str:
    """Drop `<think>` text. Chat templates swallow the opening tag, and a cut-off reply lacks the closing one."""
    text = re.split(r"(?i)</think(?:ing)?>", text)[-1]
    return re.split(r"(?i)<think(?:ing)?>", text)[0].strip()


def _json_parts(text: str) -> dict[str, Any]:
    start = text.find("{")
    if start < 0 or _HEADING.search(text, 0, start):
        return {}
    try:
        # Partial parsing ignores what follows the object, and drops a string that was cut off.
        fields = from_json(text[start:], allow_partial=True)
    except ValueError:
        return {}
    parts = {name.lastgroup: value for key, value in fields.items() if (name := _NAME.fullmatch(key))}
    parts.pop("question", None)
    if not parts and start == 0:  # JSON of some other shape is not to be read as prose.
        return {"answer": ""}
    return {str(key): value for key, value in parts.items()}


def _text_parts(text: str) -> dict[str, Any]:
    fences = list(_FENCE.finditer(text))
    if fences and fences[0].start() == 0 and _HEADING.match(text, fences[0].end() + 1):
        text = text[fences[0].end() : fences[-1].start() if len(fences) > 1 else None]
    lead, parts = _sections(text)
    if "triples" not in parts and re.match(r"(?:\d[.)] ?|- )?\([^,\n]+,[^,\n]+,", lead):
        parts["triples"], lead = lead, ""
    for key in ("triples", "explanation"):
        if conclusions := list(_CONCLUSION.finditer(parts.get(key, ""))):
            last = conclusions[-1]
            parts.setdefault("answer", parts[key][last.end() :])
            parts[key] = parts[key][: last.start()]
    if not parts:
        parts["answer"] = lead
    return parts


def _sections(text: str) -> tuple[str, dict[str, str]]:
    """The text before the first heading, and the text under each."""
    bodies: dict[str, list[str]] = {"lead": []}
    key, start, scanned, fences = "lead", 0, 0, 0
    for heading in _HEADING.finditer(text):
        name = next(name for name in _NAMES if heading[name])
        fences += text.count("```", scanned, heading.start())
        scanned = heading.start()
        body, is_in_code = text[start : heading.start()], fences % 2 == 1
        if key == "answer" and (is_in_code or _is_own_label(heading, name, body, bodies)):
            continue
        if body.strip():
            bodies.setdefault(key, []).append(body)
        if name == "question" and "answer" in bodies:  # The model has gone on to ask itself another question.
            key = "question"
            break
        key, start = name, heading.end()
    if text[start:].strip() or key != "answer":
        bodies.setdefault(key, []).append(text[start:])
    bodies.pop("question", None)
    lead = "".join(bodies.pop("lead")).strip()
    return lead, {key: (found[-1] if key == "answer" else "\n".join(found)).strip() for key, found in bodies.items()}


def _is_own_label(heading: re.Match[str], name: str, answer: str, seen: Collection[str]) -> bool:
    """Whether what looks like a heading belongs to the `answer` so far, whose lists and sections have labels too."""
    is_mid_line = heading.start() > 0 and heading.string[heading.start() - 1] != "\n"
    if (heading["answer"] == "A" or is_mid_line) and not answer.isspace():
        return True
    # Such as "Explanation:" or "## Evidence", once the reasoning has had its own.
    return name in seen and name != "answer" and heading[name].istitle() and " " not in heading[name]


def _triples(value: Any, shown: dict[str, Triple]) -> Iterable[Triple]:
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, dict):
            named = {key.lower(): part for key, part in item.items()}
            keys = (("subject", "head"), ("relation", "predicate"), ("object", "tail"))
            item = [named.get(usual, named.get(other)) for usual, other in keys]
        if isinstance(item, str):
            yield from read_triples(item, shown)
        elif isinstance(item, list) and len(item) == 3 and all(parts := [_prose(part) for part in item]):
            yield Triple(*parts)


def _prose(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(filter(None, map(_prose, value)))
    if isinstance(value, bool):
        return "Yes" if value else "No"
    text = "" if value is None or isinstance(value, dict) else str(value).strip().removesuffix("\n---").strip()
    # A heading set in bold together with its text leaves the closing stars behind.
    return text.removesuffix("**").strip() if text.count("**") == 1 else text


def _entities(value: Any) -> list[str]:
    if isinstance(value, str):
        separator = r"\n|;" if ";" in value else r"\n|,(?!\d)"
        value = [] if _NOTHING.fullmatch(value) else re.split(separator, value)
    if not isinstance(value, list):
        return []
    names = [re.sub(r"^\s*(?:[-*•]|\d{1,2}[.)]) |\[(?:\d+|\?)\]|\*\*", "", _prose(name)) for name in value]
    names = [name.strip(" .\"'`[]") for name in names]
    return list(dict.fromkeys(name for name in names if not _NOTHING.fullmatch(name)))[:MOST_TRIPLES]
