"""Labelled questions: the twelve tasks of the Chain-of-Knowledge paper, each in its own format, and QA cases."""

import json
import random
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from string import ascii_uppercase
from typing import Any, Literal, TypeVar

from cok_agent.errors import InputError
from cok_agent.limits import MAX_FILE, refuse_large

T = TypeVar("T")

Form = Literal["text", "choice", "algebra", "yes_no", "sports", "coin", "number", "letters"]
"""What a question looks like. It picks the exemplars, and how an answer is read."""


@dataclass(frozen=True)
class Case:
    id: str
    question: str
    answers: list[str]
    form: Form
    answerable: bool = True
    sources: Sequence[Any] = ()


def read_records(path: Path) -> list[dict[str, Any]]:
    """The objects in a JSON Lines file, in a JSON array, or under a JSON object's "examples"."""
    refuse_large(MAX_FILE, path.stat().st_size, path)
    content = path.read_bytes()
    try:
        try:
            whole = json.loads(content)
            records = whole.get("examples", [whole]) if isinstance(whole, dict) else whole
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise
            records = [_line(line, number) for number, line in enumerate(error.doc.split("\n"), 1) if line.strip()]
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is not JSON or JSON Lines in Unicode ({error}). Correct it or save it again."
        ) from None
    if not records or not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        raise InputError(f"{path} holds no cases: each must be a JSON object.")
    return records


def _line(line: str, number: int) -> Any:
    try:
        return json.loads(line)
    except json.JSONDecodeError as error:
        raise ValueError(f"{error.msg}: line {number}") from None


def load_cases(path: Path) -> list[Case]:
    """Read a file of labelled questions. Its format is told from each record's keys."""
    cases = []
    for number, record in enumerate(read_records(path), 1):
        try:
            question, answers, form = _read(record)
            answerable, sources = record.get("answerable"), record.get("sources") or []
            if not question.strip() or not isinstance(sources, list) or answerable not in (True, False, None):
                raise TypeError
        except (LookupError, TypeError, ValueError, AttributeError):
            raise InputError(
                f'Case {number} of {path} is in no known format. Write cases as {{"question": "…", "answers": ["…"]}}.'
            ) from None
        answerable = bool(answers) if answerable is None else answerable
        cases.append(Case(str(record.get("id", number)), question.strip(), answers, form, answerable, sources))
    return cases


def sample(items: Sequence[T], limit: int | None, seed: int = 0) -> list[T]:
    """A random sample. A larger one begins with the smaller, so its cached replies still count."""
    return list(items) if limit is None else random.Random(seed).sample(items, len(items))[:limit]


def _read(record: dict[str, Any]) -> tuple[str, list[str], Form]:
    match record:
        case {"question": str(question), "answers": list(answers)}:
            return question, [str(answer) for answer in answers], "text"
        case {"question": {"stem": stem, "choices": choices}, "answerKey": key}:  # CommonsenseQA, OpenBookQA, ARC
            letter = ascii_uppercase[[choice["label"] for choice in choices].index(key)]  # ARC numbers some choices.
            return _with_choices(stem, [choice["text"] for choice in choices]), [letter], "choice"
        case {"question": question, "options": options, "correct": letter}:  # AQuA
            choices = [re.sub(r"^([A-E]\) *)+", "", text) for text in options]
            return _with_choices(question, choices), [letter], "algebra"
        case {"input": sentence, "target_scores": {"plausible": score}}:  # Sports
            return f'Is this sentence plausible? "{sentence.rstrip(".")}."', [_yes_or_no(score)], "sports"
        case {"input": question, "target_scores": {"Yes": score}}:  # StrategyQA
            return question, [_yes_or_no(score)], "yes_no"
        case {"question": question, "passage": _, "answer": True | False | "true" | "false" as answer}:  # BoolQ
            asked = f"{question[:1].upper()}{question[1:].rstrip('?')}?"
            return asked, [_yes_or_no(answer in (True, "true"))], "yes_no"
        case {"sQuestion": question, "lSolutions": [number]}:  # MultiArith
            return question, [f"{number:.15g}"], "number"
        case {"Body": body, "Question": question, "Answer": number}:  # SVAMP
            return f"{body.rstrip('. ')}. {question}", [f"{number:.15g}"], "number"
        case {"question": str(question), "answer": str() | int() | float() as answer}:
            return question, *_plain(question, _yes_or_no(answer) if isinstance(answer, bool) else str(answer))
    raise LookupError


def _plain(question: str, answer: str) -> tuple[list[str], Form]:
    """GSM8K, Letter and Coin all have just a question and an answer, as a user's own file may."""
    if "####" in answer:
        return [f"{float(answer.rpartition('####')[2].replace(',', '')):.15g}"], "number"
    if question.startswith("Take the last letters"):
        return [answer.lower()], "letters"
    return [answer], "coin" if question.startswith("A coin is heads up") else "text"


def _yes_or_no(truth: object) -> str:
    return "yes" if truth else "no"


def _with_choices(stem: str, choices: list[str]) -> str:
    listed = " ".join(f"({letter}) {text.strip()}" for letter, text in zip(ascii_uppercase, choices, strict=False))
    return f"{stem.strip()}\nAnswer choices: {listed}"
