"""A claim and its evidence as the verifier's input, with hints of what exact matching has found."""

from cok_agent.language.terms import Term
from cok_agent.language.values import compare, find_values
from cok_agent.language.words import tokenize
from cok_agent.models.verifier import Hint, Pair
from cok_agent.verification.evidence import Evidence


def make_pair(evidence: Evidence) -> Pair:
    claim = evidence.claim
    context = f"({' '.join(claim.context.split())}) " if claim.context else ""
    hints = bytearray([Hint.CLAIM] * len(claim.statement))
    for term in evidence.matches:
        _fill(hints, term.word.start, term.word.end, _hint(term, evidence))
    return Pair(
        evidence.premise,
        context + claim.statement,
        _premise_hints(evidence),
        bytes([Hint.CONTEXT] * len(context)) + hints,
    )


def _hint(term: Term, evidence: Evidence) -> Hint:
    if evidence.matches[term].any():
        return Hint.IN_BEST if evidence.matches[term][0] else Hint.IN_EVIDENCE
    if term not in evidence.absent:
        return Hint.ELSEWHERE
    return Hint.ABSENT_KEY if term.is_key else Hint.ABSENT


def _premise_hints(evidence: Evidence) -> bytes:
    premise = evidence.premise
    stems = {term.word.stem for term in evidence.matches if term.value is None}
    values = [term.value for term in evidence.matches if term.value]
    shared = [(word.start, word.end) for word in tokenize(premise) if word.is_content and word.stem in stems]
    for stated in find_values(premise) if values else ():
        if any(compare(claimed, stated) == "same" for claimed in values):
            shared.append((stated.start, stated.end))
    hints = bytearray(len(premise))
    for start, end in shared:
        _fill(hints, start, end, Hint.SHARED)
    return bytes(hints)


def _fill(hints: bytearray, start: int, end: int, hint: Hint) -> None:
    hints[start:end] = [hint] * (end - start)
