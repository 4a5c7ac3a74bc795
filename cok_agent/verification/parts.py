"""The parts of a flawed claim that hold by themselves, and so can still be cited."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, takewhile

from cok_agent.language.terms import Term
from cok_agent.models.verifier import Verifier
from cok_agent.verification.doubts import find_rest, shortened
from cok_agent.verification.judgement import Judgement
from cok_agent.verification.pairs import make_pair
from cok_agent.verification.restatement import RESTATED
from cok_agent.verification.support import SURELY_SUPPORTED

_LEAST_OPENING = 3  # Content words. Fewer may be just a name.


def cite_parts(judgements: Sequence[Judgement], verifier: Verifier) -> None:
    flawed = [
        one
        for one in judgements
        if one.doubted and not one.sound and one.claim.form in ("sentence", "answer") and not one.is_foreign
    ]
    _cite_the_rest(flawed, verifier)
    for judgement in flawed:
        if judgement.evidence.is_from_a_graph:
            _cite_restated(judgement, verifier)


def _cite_the_rest(flawed: Sequence[Judgement], verifier: Verifier) -> None:
    """Put what is left of each claim to the verifier. If that fails too, the whole claim is in doubt."""
    rests = {one: rest for one in flawed if one.evidence.chosen and (rest := find_rest(one.evidence, one.doubted))}
    parts = [one.evidence.of(shortened(one.claim, rest)) for one, rest in rests.items()]
    pairs = [make_pair(part, quick=True) for part in parts]
    outcomes = dict(zip(rests, verifier.verify(pairs), strict=True))
    for judgement in flawed:
        if judgement in rests and outcomes[judgement].supported >= SURELY_SUPPORTED:
            judgement.sound = frozenset(rests[judgement])
        elif judgement in rests or not _is_pinned(judgement):
            judgement.doubted = frozenset(judgement.claim.own_terms)


def _is_pinned(judgement: Judgement) -> bool:
    """Whether the fault surely lies in the doubted words. Of a name and its deed, either could be the wrong one."""
    is_value = any(term.is_figure for term in judgement.doubted)
    return bool(judgement.vetoed) or (is_value and judgement.verdict == "contradicted")


def _cite_restated(judgement: Judgement, verifier: Verifier) -> None:
    """Prose says far more than a graph, so cite each fact that it restates, with the words before it if they hold."""
    evidence, claim = judgement.evidence, judgement.claim
    ends = frozenset(judgement.restated) - judgement.vetoed
    parts = [part for part in (_opening(judgement), *_leads(claim.own_terms, ends)) if part]
    parts = [part for part in parts if judgement.vetoed.isdisjoint(part) and not judgement.sound.issuperset(part)]
    # A phrase has lost its subject, so the best fact's stands before it.
    phrases = [replace(shortened(claim, part), context=evidence.chosen[0].statement.context) for part in parts]
    outcomes = verifier.verify([make_pair(evidence.of(phrase)) for phrase in phrases])
    restated = [term for term in ends if judgement.restated[term] >= RESTATED]
    held = [part for part, outcome in zip(parts, outcomes, strict=True) if outcome.supported >= SURELY_SUPPORTED]
    sound = judgement.sound.union(restated, *held)
    if sound >= claim.own_content:  # Some word must be left to carry the doubt.
        sound -= judgement.doubted.difference(restated)
    others = claim.own_content - sound
    if others and sound != judgement.sound:
        judgement.sound, judgement.doubted = sound, (judgement.doubted & others) or others


def _opening(judgement: Judgement) -> list[Term]:
    """As much of the claim's start as the evidence has word for word, which is often a description."""
    matches = judgement.evidence.matches
    terms = list(takewhile(lambda term: not term.is_content or matches[term].any(), judgement.claim.own_terms))
    content = [term for term in terms if term.is_content]
    is_statement = len(content) >= _LEAST_OPENING and not all(term.name for term in content)
    return terms[: terms.index(content[-1]) + 1] if is_statement else []


def _leads(terms: list[Term], ends: frozenset[Term]) -> list[list[Term]]:
    """Each phrase up to the last end of a fact, where it has other words too: "he taught at Tarn College"."""
    leads = []
    for _, run in groupby(terms, lambda term: term.phrase):
        lead = list(run)
        while lead and lead[-1] not in ends:
            lead.pop()
        if any(term.is_content and term not in ends for term in lead):
            leads.append(lead)
    return leads
