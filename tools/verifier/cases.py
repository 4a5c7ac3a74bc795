"""Labelled cases, and which of them are set aside."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from cok_agent.language.prose import Range
from cok_agent.statements import Statement
from cok_agent.verification.claims import Claim, read_answer
from cok_agent.verification.written import find_written

Case = dict[str, Any]
Part = Literal["train", "calibrate", "test"]

SOUND, FLAWED = ("supported", "no_claim"), ("unknown", "contradicted")


@dataclass
class Labelled:
    """One claim to learn from."""

    sources: Sequence[str] | Sequence[Statement]
    """Texts, or the facts of a graph."""
    claim: Claim
    labels: tuple[str, ...]
    """The right label is one of these. Most data sets don't tell unknown from contradicted."""
    faults: list[Range] | None = None
    """The words at fault, in the claim's statement, where they are known."""
    question: str = ""
    part: Part = "train"

    @property
    def is_sound(self) -> bool:
        return self.labels[0] in SOUND


def read_cases(data: Path, name: str) -> list[Case]:
    return [json.loads(line) for line in (data / f"{name}.jsonl").read_bytes().splitlines() if line]


def draw(key: object) -> float:
    """A number from 0 to 1 that looks random, and is always the same for one key."""
    return int(hashlib.sha256(json.dumps(key).encode()).hexdigest()[:8], 16) / 16**8


def part_of(case: Case) -> Part:
    """Cases that share their sources share a part."""
    drawn = draw(case.get("sources") or case["triples"])
    return "train" if drawn < 0.68 else "calibrate" if drawn < 0.78 else "test"


def claims_of(answer: str, question: str, faults: Sequence[Range]) -> Iterator[tuple[Claim, list[Range]]]:
    """Each claim that would reach the verifier, with the parts of its statement that the answer's `faults` cover."""
    reading = read_answer(answer, question, find_written(answer))
    for claim in reading.claims:
        if claim.form not in ("aside", "code") and claim.terms:
            shift, end = len(claim.before) - claim.start, claim.start + len(claim.text)
            found = ((max(a, claim.start), min(b, end)) for a, b in (reading.prose.find(*fault) for fault in faults))
            yield claim, [(a + shift, b + shift) for a, b in found if reading.prose.text[a:b].strip(" .,\n")]
