"""Runaway time in our own parsers: a few random pieces, repeated as a looping model or a broken export would."""

import random
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from cok_agent import Settings, check
from cok_agent.errors import InputError
from cok_agent.knowledge.readers import read_rows
from cok_agent.knowledge.readers.rows import SourceFile
from cok_agent.language.values import find_values
from cok_agent.reasoning.parser import parse_reply
from cok_agent.verification.written import find_written
from tests.scripted import Overlap
from tools.speed import seconds

TEXTS, LENGTH, MOST_SECONDS = 150, 40_000, 10
_PIECES = [
    *" \n\t,;.:-–|/*_`#()[]{}<>\"'?!$%1é",
    *("12 ", "1,000", "3.5 ", "1932 ", "May ", "km ", "two ", "million ", "to ", "and ", "not ", "is ", "of ", "it "),
    *("which ", "opened ", "Lysne ", "Dr. ", "the ", "Yes", "[1]", "```", "|---", "Sources:", "A: ", "http://", '"a":'),
]


def trial(data: Path, scratch: Path) -> Iterator[str]:
    settings, quay = Settings(entailer=Overlap()), "The Lysne quay opened in May 1932 and is 3.5 km long."

    def table(text: str) -> None:
        (file := scratch / "facts.csv").write_text(text, encoding="utf-8")
        with suppress(InputError):
            list(read_rows(SourceFile(file)))

    readers: dict[str, Callable[[str], object]] = {
        "replies": lambda text: parse_reply(f"Evidence triples:\n{text}\nA: {text}"),
        "markers": find_written,
        "values": find_values,
        "tables": table,
        "answers": lambda text: check(text, [quay], settings=settings),
        "sources": lambda text: check(quay, [text], settings=settings),
        "questions": lambda text: check("1932", [quay], question=text, settings=settings),
        "an answer and its source": lambda text: check(f"Osei {text}", [text], settings=settings),
    }
    chance = random.Random(0)
    units = ["".join(chance.choices(_PIECES, k=chance.randint(1, 4))) for _ in range(TEXTS)]
    for name, read in readers.items():
        slowest, unit = max((seconds(read, unit * (LENGTH // len(unit))), unit) for unit in units)
        assert slowest < MOST_SECONDS, (name, unit, slowest)
        yield f"{name}: the slowest of {TEXTS} texts of {LENGTH:,} characters took {slowest:.2f} s ({unit!r})."
