"""Which words of a claim each marker speaks for, and which evidence it leads to."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from cok_agent.citation.doubts import doubted_terms, stands_alone
from cok_agent.citation.stretches import key_stretches
from cok_agent.language.prose import Range
from cok_agent.language.terms import Term
from cok_agent.language.words import stems
from cok_agent.report import Quote, Verdict
from cok_agent.verification.alignment import Alignment, Link
from cok_agent.verification.judgement import Judgement
from cok_agent.verification.library import Entry


class Mark(NamedTuple):
    """A span before it has a number. Its offsets are in the prose."""

    start: int
    end: int
    at: int
    """Where the marker goes."""
    verdict: Verdict
    score: float
    quotes: list[Quote]


def mark_claim(judgement: Judgement) -> Iterator[Mark]:
    claim = judgement.claim
    terms = [term for term in claim.terms if claim.owns(term)]
    if claim.form in ("yes", "no") or not terms:
        yield _as_judged(judgement, claim.start, claim.start + len(claim.text))
        return
    doubted = set() if judgement.verdict == "supported" else doubted_terms(judgement, terms)
    stretches = [list(run) for _, run in groupby(terms, doubted.__contains__)]
    sound = [stretch for stretch in stretches if stretch[0] not in doubted]
    cited = [stretch for stretch in sound if not doubted or stands_alone(judgement, stretch, terms, doubted)]
    for is_cited, run in groupby(stretches, cited.__contains__):
        if is_cited:
            yield from _cited(judgement, next(run))
        # One marker speaks for doubts that have no citation between them.
        elif at_fault := [term for stretch in run for term in stretch if term in doubted]:
            yield _as_judged(judgement, *_extent(judgement, at_fault))


def _as_judged(judgement: Judgement, start: int, end: int) -> Mark:
    return Mark(start, end, end, judgement.verdict, judgement.score, _quotes(judgement.evidence))


def _cited(judgement: Judgement, terms: list[Term]) -> Iterator[Mark]:
    alignment = judgement.alignment
    *stretches, tail = key_stretches(terms)
    # "Mira Tovald [1] designed it" needs no second marker.
    if not stretches or any(term.is_key for term in tail) or sum(term.is_content for term in tail) > 1:
        stretches, tail = [*stretches, tail], []
    stretches = [part for stretch in stretches for part in _by_source(alignment, stretch)]
    score = judgement.score if judgement.verdict == "supported" else 0.5
    for stretch in stretches:
        spoken_for = stretch + tail if stretch is stretches[-1] else stretch
        links = [link for link in alignment.links if link.term in spoken_for]
        at = _extent(judgement, stretch)[1]
        yield Mark(*_extent(judgement, spoken_for), at, "supported", score, _best_quotes(alignment, links))


def _by_source(alignment: Alignment, terms: list[Term]) -> list[list[Term]]:
    """A stretch in parts, if its opening words come from one source and the rest from another."""
    links = [link for link in alignment.links if link.term in terms]
    found = np.array([link.matches[alignment.chosen] for link in links])
    cuts = [cut for cut in range(2, len(links) - 1) if not links[cut - 1].term.is_key]
    if not cuts:
        return [terms]
    sides = {cut: (found[:cut].sum(0), found[cut:].sum(0)) for cut in cuts}
    gains = {cut: left.max() + right.max() - found.sum(0).max() for cut, (left, right) in sides.items()}
    cut = max(cuts, key=gains.__getitem__)
    if gains[cut] < 1.5 or len({alignment.evidence[side.argmax()].source for side in sides[cut]}) == 1:
        return [terms]
    at = terms.index(links[cut - 1].term) + 1
    return [*_by_source(alignment, terms[:at]), *_by_source(alignment, terms[at:])]


def _best_quotes(alignment: Alignment, links: list[Link]) -> list[Quote]:
    """The passage that states these words best, and then any that has a word which it lacks."""
    best, *others = sorted(alignment.chosen, key=lambda position: -_merit(alignment, links, position))
    useful = [best]
    wanted = alignment.links if alignment.claim.form == "answer" else links
    for position in others:
        if any(link.matches[position] == 1 and not link.matches[useful].any() for link in wanted):
            useful.append(position)
    quotes = _quotes(alignment.library.entries[position] for position in useful)
    if all(quote["source"]["kind"] == "triple" for quote in quotes):  # Of a path's facts, the one that names it.
        keys = [link for link in links if link.term.is_key] or links
        named = set(stems(" ".join(link.term.word.text for link in keys)))
        quotes.sort(key=lambda quote: -len(named.intersection(stems(quote["source"]["text"]))))
    return quotes


def _merit(alignment: Alignment, links: list[Link], position: int) -> float:
    """A passage counts for having the words, for having them in a row, and a little for the rest of the claim."""
    entry = alignment.library.entries[position]
    places = [{place.at for place in link.places if place.entry is entry} for link in links]
    in_a_row = sum(any(0 < b - a <= 3 for a in first for b in second) for first, second in pairwise(places))
    own = sum(link.matches[position] * link.weight * (3 if link.term.is_key else 1) for link in links)
    whole = sum(link.matches[position] * link.weight for link in alignment.links)
    return float(own + in_a_row + 0.4 * whole) if own else 0.0


def _quotes(entries: Iterable[Entry]) -> list[Quote]:
    return [quote for entry in entries for quote in entry.quotes]


def _extent(judgement: Judgement, terms: Sequence[Term]) -> Range:
    """From the first word to the last content word, or to the claim's end."""
    last = next((term for term in reversed(terms) if term.is_content), terms[-1])
    is_final = terms[-1] is judgement.claim.terms[-1]
    return judgement.claim.locate(terms[0])[0], judgement.claim.locate(terms[-1] if is_final else last)[1]
