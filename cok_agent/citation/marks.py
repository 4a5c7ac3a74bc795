"""Which words of a claim each marker speaks for, and which evidence it leads to."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from cok_agent.citation.stretches import key_stretches
from cok_agent.citation.titles import find_titles
from cok_agent.language.prose import Range
from cok_agent.language.terms import Term
from cok_agent.report import Quote, Verdict
from cok_agent.verification.candidates import Candidate
from cok_agent.verification.claims import Claim
from cok_agent.verification.evidence import Evidence
from cok_agent.verification.judgement import Judgement
from cok_agent.verification.support import SUPPORTED

_WORTH_A_CUT = 1.5  # The words that must be gained by citing a second source within one stretch.


class Mark(NamedTuple):
    """A span before it has a number. Its offsets are in the prose."""

    start: int
    end: int
    at: int
    """Where the marker goes."""
    verdict: Verdict
    score: float
    quotes: list[Quote]


def mark_claim(judgement: Judgement, *, whole: bool = False) -> Iterator[Mark]:
    """The marks of a claim or, if it is to be marked `whole`, its one mark."""
    claim, terms = judgement.claim, judgement.claim.own_terms
    is_supported = judgement.verdict == "supported"
    is_plain_heading = claim.form == "heading" and is_supported and not any(term.is_figure for term in terms)
    if not judgement.is_claim or is_plain_heading:
        return
    if claim.form in ("yes", "no") or not terms or (claim.form == "code" and is_supported):
        yield _as_judged(judgement, claim.start, claim.start + len(claim.text))
    elif whole:
        yield _as_judged(judgement, *_extent(claim, terms))
    elif is_supported:
        yield from _cited(judgement.evidence, terms, judgement.score)
    else:
        runs = (list(run) for is_sound, run in groupby(terms, judgement.sound.__contains__) if is_sound)
        cited = {term for run in runs if any(term.is_content for term in run) for term in run}
        for is_cited, run in groupby(terms, cited.__contains__):
            stretch = list(run)
            if is_cited:
                yield from _cited(judgement.evidence, stretch, SUPPORTED)
            # One marker speaks for doubts that have no citation between them.
            elif at_fault := [term for term in stretch if term in judgement.doubted]:
                at_fault = _to_end_of_name(at_fault, stretch, find_titles(judgement.evidence))
                yield _as_judged(judgement, *_extent(claim, at_fault))


def _as_judged(judgement: Judgement, start: int, end: int) -> Mark:
    return Mark(start, end, end, judgement.verdict, judgement.score, _quotes(judgement.cited))


def _to_end_of_name(at_fault: list[Term], terms: list[Term], titles: list[Range]) -> list[Term]:
    """The terms from the first at fault to the last, or on to the end of its name or value: "14 cranes"."""
    last = at_fault[-1]
    stretch = next(stretch for stretch in key_stretches(terms, titles) if last in stretch)
    is_in_key = any(term.is_key for term in stretch[: stretch.index(last) + 1])
    return terms[terms.index(at_fault[0]) : terms.index(stretch[-1] if is_in_key else last) + 1]


def _cited(evidence: Evidence, terms: list[Term], score: float) -> Iterator[Mark]:
    *stretches, tail = key_stretches(terms, find_titles(evidence))
    # "Mira Tovald [1] designed it" needs no second marker.
    if not stretches or any(term.is_key for term in tail) or sum(term.is_content for term in tail) > 1:
        stretches, tail = [*stretches, tail], []
    stretches = [part for stretch in stretches for part in _by_source(evidence, stretch)]
    for stretch in stretches:
        spoken_for = stretch + tail if stretch is stretches[-1] else stretch
        # A short answer rests on what bears out its question too.
        stating = evidence.stating(spoken_for, evidence.claim.terms if evidence.claim.before else spoken_for)
        at = _extent(evidence.claim, stretch)[1]
        yield Mark(*_extent(evidence.claim, spoken_for), at, "supported", score, _quotes(stating))


def _by_source(evidence: Evidence, terms: list[Term]) -> list[list[Term]]:
    """A stretch in parts, if its opening words come from one source and the rest from another."""
    content = [term for term in terms if term.is_content]
    found = np.array([evidence.matches[term] for term in content])
    cuts = [cut for cut in range(2, len(content) - 1) if not content[cut - 1].is_key]
    if not cuts:
        return [terms]
    sides = {cut: (found[:cut].sum(0), found[cut:].sum(0)) for cut in cuts}
    gains = {cut: left.max() + right.max() - found.sum(0).max() for cut, (left, right) in sides.items()}
    cut = max(cuts, key=gains.__getitem__)
    if gains[cut] < _WORTH_A_CUT or len({evidence.chosen[side.argmax()].place[0] for side in sides[cut]}) == 1:
        return [terms]
    at = terms.index(content[cut - 1]) + 1
    return [*_by_source(evidence, terms[:at]), *_by_source(evidence, terms[at:])]


def _quotes(candidates: Iterable[Candidate]) -> list[Quote]:
    return [quote for candidate in candidates for quote in candidate.quotes]


def _extent(claim: Claim, terms: Sequence[Term]) -> Range:
    """From the first word to the last content word, or to the claim's end."""
    last = next((term for term in reversed(terms) if term.is_content), terms[-1])
    return claim.locate(terms[0])[0], claim.locate(terms[-1] if terms[-1] is claim.terms[-1] else last)[1]
