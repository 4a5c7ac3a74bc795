"""Claims that call a row the cheapest or the largest, where the table has one that goes further."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from cok_agent.language.comparison import compare, is_within
from cok_agent.language.degrees import has_superlative, side_of
from cok_agent.language.terms import Term
from cok_agent.language.values import Bound, Value, find_values
from cok_agent.language.words import stems
from cok_agent.statements import Statement
from cok_agent.verification.judgement import Judgement


def doubt_outdone(judgements: Sequence[Judgement], statements: Callable[[], Sequence[Statement]]) -> None:
    """The verifier sees only a few rows, so it can't tell. A superlative that a source has itself is left to it."""
    for judgement in judgements:
        evidence = judgement.evidence
        words = [term for term in judgement.claim.terms if term in evidence.absent and has_superlative([term.word])]
        if judgement.verdict == "supported" and words and not evidence.is_from_a_graph:
            said = f"{judgement.claim.context} {judgement.claim.statement}"
            outdone = [
                _is_outdone(amount, words[0], _rivals(field, said, statements()))
                for field, amount in _figures(judgement)
            ]
            if outdone and all(outdone):
                judgement.verdict, judgement.score = "unknown", 0.0
                judgement.doubted = judgement.vetoed = frozenset(words)


def _figures(judgement: Judgement) -> Iterator[tuple[Statement, Value]]:
    """The fields whose amounts the claim gives. Any of them may be what it ranks by."""
    claimed = [term.value for term in judgement.claim.terms if term.value and term.is_figure]
    for field in (one.statement for one in judgement.cited):
        if (amount := _amount(field)) and any(compare(value, amount) == "same" for value in claimed):
            yield field, amount


def _rivals(field: Statement, claim: str, statements: Sequence[Statement]) -> list[Value]:
    """The other amounts of its column. "The cheapest in Hull" has only those under that heading."""
    column = _column(field)
    rows = [(set(stems(one.context)), one) for one in statements if one.kind == "field" and _column(one) == column]
    others = [(about, one) for about, one in rows if one.context != field.context and "total" not in about]
    scope = {stem for about, _ in others for stem in about}.intersection(stems(field.context), stems(claim))
    return [amount for about, one in others if scope <= about and (amount := _amount(one))]


def _is_outdone(amount: Value, superlative: Term, rivals: Sequence[Value]) -> bool:
    """Whether rivals lie beyond it on the superlative's side, or on both if the word doesn't show which."""
    sides: list[Bound] = [side] if (side := side_of(superlative.word)) else ["above", "below"]
    return all(any(is_within(replace(amount, bound=side), rival) for rival in rivals) for side in sides)


def _column(field: Statement) -> set[str]:
    """The words of its label, which may have the row's name in it."""
    return set(stems(field.label)).difference(stems(field.context))


def _amount(field: Statement) -> Value | None:
    values = find_values(field.value) if field.kind == "field" else []
    return values[0] if len(values) == 1 and values[0].kind == "number" and not values[0].date[0] else None
