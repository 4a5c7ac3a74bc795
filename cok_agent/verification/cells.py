"""Values that an answer takes from the wrong row or column of a table."""

from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

from cok_agent.language.comparison import compare
from cok_agent.language.terms import Term
from cok_agent.language.values import find_values
from cok_agent.language.words import stems
from cok_agent.verification.candidates import Candidate
from cok_agent.verification.claims import Claim
from cok_agent.verification.judgement import Judgement


class _Cell(NamedTuple):
    candidate: Candidate
    row: str
    column: str
    value: str
    place: set[str]
    """The stems that lead a reader to it."""


def doubt_misplaced(judgements: Sequence[Judgement], question: str) -> None:
    """A claim is contradicted if it gives one cell's value, where the question asks for the cell beside it.

    "Meals cost €45" is true of some column, and so the verifier passes it, though the question named another.
    """
    answer = Claim(" ".join(judgement.claim.statement for judgement in judgements))
    for judgement in judgements:
        if judgement.verdict == "supported" and judgement.claim.form == "sentence":
            for terms, meant in _misplaced(judgement, question, answer):
                judgement.verdict, judgement.score, judgement.instead = "contradicted", 0.0, [meant.candidate]
                judgement.doubted = frozenset(terms)


def _misplaced(judgement: Judgement, question: str, answer: Claim) -> Iterator[tuple[list[Term], _Cell]]:
    """The terms with the wrong value, and the cell that was meant. The answer must never turn to the other cell."""
    claim, chosen = judgement.claim, judgement.evidence.chosen
    cells = [_cell(one) for one in chosen if one.statement.kind == "field" and not one.is_fact]
    asked = set(stems(f"{question} {claim.context}"))
    for given, meant in permutations(cells, 2):
        is_named = bool(meant.place - given.place) and meant.place - given.place <= asked
        if is_named and _are_rivals(given, meant) and (terms := _giving(claim, given.value)):
            spoken_of = set(stems(f"{question} {answer.text}".replace(given.value, "")))
            is_elsewhere = any(all(map(one.said.has, terms)) for one in chosen if one is not given.candidate)
            if not (spoken_of & (given.place - meant.place) or is_elsewhere or _giving(answer, meant.value)):
                yield terms, meant


def _cell(candidate: Candidate) -> _Cell:
    field = candidate.statement
    row, column = field.context, field.label
    return _Cell(candidate, row, column, field.value.removesuffix("."), set(stems(f"{row} {column}")))


def _are_rivals(one: _Cell, other: _Cell) -> bool:
    """Whether two cells share a column or, with values of one kind, a row."""
    if one.candidate.place[0] != other.candidate.place[0] or one.value == other.value:
        return False
    if one.row != other.row:
        return one.column == other.column
    return any(compare(a, b) == "different" for a in find_values(one.value) for b in find_values(other.value))


def _giving(claim: Claim, value: str) -> list[Term]:
    """The terms with which the claim gives a cell's figure or its name in code."""
    if value.startswith("`") and (start := claim.statement.find(value)) >= 0:
        return [term for term in claim.own_terms if start <= term.word.start < start + len(value)]
    figures = find_values(value)
    if len(figures) != 1:
        return []
    return [term for term in claim.own_terms if term.value and compare(term.value, figures[0]) == "same"]
