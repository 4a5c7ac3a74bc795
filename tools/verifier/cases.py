"""Labelled cases, and which of them are set aside."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cok_agent.language.prose import Range
from cok_agent.statements import Statement
from cok_agent.verification.candidates import Candidate, SourceIndex
from cok_agent.verification.claims import Claim, read_answer
from cok_agent.verification.evidence import Evidence, find_evidence
from cok_agent.verification.pairs import make_pair
from cok_agent.verification.sources import as_sources
from cok_agent.verification.written import find_written
from tools.verifier.labels import SOUND, Example, Part, draw

Case = dict[str, Any]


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


def as_fact(subject: str, relation: str, object_: str) -> Statement:
    """A triple as the verifier is shown it."""
    return Statement(0, 0, f"{relation}: {object_}.", subject, "field")


def read_cases(data: Path, name: str) -> list[Case]:
    return [json.loads(line) for line in (data / f"{name}.jsonl").read_bytes().splitlines() if line]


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


def evidence_for(labelled: Labelled) -> Evidence:
    """By the product's own code."""
    claim, sources = labelled.claim, labelled.sources
    candidates = [Candidate(fact, place=(-1, at)) for at, fact in enumerate(sources) if isinstance(fact, Statement)]
    candidates = candidates or SourceIndex(as_sources(sources)).candidates(claim)
    return find_evidence(claim, candidates, labelled.question)


def as_example(
    name: str, part: Part, evidence: Evidence, labels: tuple[str, ...], faults: list[Range] | None, weight: float = 1.0
) -> Example:
    """The `faults` are in the claim's statement."""
    pair = make_pair(evidence)
    shift = len(pair.hypothesis) - len(evidence.claim.statement)
    return Example(name, part, pair, labels, faults and [(start + shift, end + shift) for start, end in faults], weight)
