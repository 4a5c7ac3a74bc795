"""Runaway time in our own parsers: a few random pieces, repeated as a looping model or a broken export would."""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from cok_agent import Settings, check
from cok_agent.documents import chunk
from cok_agent.documents.loading import read_upload
from cok_agent.errors import InputError
from cok_agent.knowledge.readers import read_rows
from cok_agent.knowledge.readers.rows import SourceFile
from cok_agent.language.values import find_values
from cok_agent.reasoning.parser import parse_reply
from cok_agent.verification.written import find_written
from tests.scripted import Overlap

LENGTH, MOST_SECONDS = 40_000, 10
_PIECES = [
    *" \n\t,;.:-–|/*_`#()[]{}<>\"'?!$%1é",
    *("12 ", "1,000", "3.5 ", "1932 ", "May ", "km ", "two ", "million ", "to ", "and ", "not ", "is ", "of ", "it "),
    *("which ", "opened ", "Lysne ", "Dr. ", "the ", "Yes", "[1]", "```", "|---", "Sources:", "A: ", "http://", '"a":'),
]
_OPENINGS = {
    **dict.fromkeys([".md", ".rst", ".html", ".py"], ""),
    ".csv": "a,b\n",
    ".json": '{"a": ',
    ".yaml": "a: ",
    ".xml": "<a>",
    ".eml": "From: a\nSubject: b\n\n",
    ".srt": "1\n00:00:01,000 --> 00:00:02,000\n",
}


def trial(scratch: Path, count: int) -> Iterator[str]:
    settings, quay = Settings(entailer=Overlap()), "The Lysne quay opened in May 1932 and is 3.5 km long."

    def table(text: str) -> None:
        (file := scratch / "facts.csv").write_text(text, encoding="utf-8")
        with suppress(InputError):
            list(read_rows(SourceFile(file)))

    def document(suffix: str, text: str) -> None:
        with suppress(InputError):
            chunk(read_upload(f"notes{suffix}", f"{_OPENINGS[suffix]}{text}".encode(), warn=lambda warning: None))

    readers: dict[str, Callable[[str], object]] = {
        "replies": lambda text: parse_reply(f"Evidence triples:\n{text}\nA: {text}"),
        "markers": find_written,
        "values": find_values,
        "tables": table,
        **{f"{suffix} files": partial(document, suffix) for suffix in _OPENINGS},
        "answers": lambda text: check(text, [quay], settings=settings),
        "sources": lambda text: check(quay, [text], settings=settings),
        "questions": lambda text: check("1932", [quay], question=text, settings=settings),
        "an answer and its source": lambda text: check(f"Osei {text}", [text], settings=settings),
    }
    chance = random.Random(0)
    units = ["".join(chance.choices(_PIECES, k=chance.randint(1, 4))) for _ in range(count)]
    for name, read in readers.items():
        slowest, unit = max((_cpu_seconds(read, unit * (LENGTH // len(unit))), unit) for unit in units)
        assert slowest < MOST_SECONDS, (name, unit, slowest)
        yield f"{name}: the slowest of {count} texts of {LENGTH:,} characters took {slowest:.2f} s ({unit!r})."


def _cpu_seconds(read: Callable[[str], object], text: str) -> float:
    """Other load on the machine must not fail the trial."""
    started = time.process_time()
    read(text)
    return time.process_time() - started
