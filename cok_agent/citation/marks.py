"""Which words of a claim each marker speaks for."""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice, pairwise
from typing import NamedTuple

import numpy as np

from cok_agent.language.prose import Range
from cok_agent.language.terms import Term
from cok_agent.language.verbs import is_verb
from cok_agent.language.words import DETERMINERS, stems, word_set
from cok_agent.report import Quote, Verdict
from cok_agent.verification.alignment import Link
from cok_agent.verification.judgement import Judgement
from cok_agent.verification.library import Entry

_NAME_JOINERS = ("of", "the", "de", "del", "la", "van", "von", "da", "al", "'s")
_SWEEPING = (
    "pronoun",
    "stitched",
    "stray",
    "roles",
    "denial",
    "negation",
    "hedge",
    "condition",
    "opposite",
)  # These leave no part sound.
_MEASURES = word_set("long wide high tall deep thick old away")
_RISKY = 0.1  # Below this, a word that no source has is taken for a mere rewording.


class Mark(NamedTuple):
    """A span before it has a number. Its offsets are in the prose."""

    start: int
    end: int
    at: int
    """Where the marker goes."""
    verdict: Verdict
    score: float
    quotes: list[Quote]


def mark_claim(judgement: Judgement) -> list[Mark]:
    claim = judgement.claim
    terms = [term for term in claim.terms if claim.owns(term)]
    if claim.form in ("yes", "no") or not terms:
        end = claim.start + len(claim.text)
        return [Mark(claim.start, end, end, judgement.verdict, judgement.score, _quotes(judgement.evidence))]
    if judgement.verdict == "supported":
        return list(_cited(judgement, terms))
    doubted = _doubted(judgement, terms)
    marks: list[Mark] = []
    for is_doubted, run in groupby(terms, lambda term: id(term) in doubted):
        stretch = list(run)
        if is_doubted:
            start, end = _extent(judgement, stretch)
            marks.append(Mark(start, end, end, judgement.verdict, judgement.score, _quotes(judgement.evidence)))
        elif _stands_alone(judgement, stretch, terms, doubted):
            marks += _cited(judgement, stretch)
    return marks


def key_stretches(terms: Sequence[Term]) -> list[list[Term]]:
    """The terms, cut after each name or value. The last stretch may end without one."""
    stretches: list[list[Term]] = [[]]
    for index, term in enumerate(terms):
        stretches[-1].append(term)
        is_open = any(earlier.is_key for earlier in stretches[-1])
        if is_open and not _goes_on(terms, index):
            stretches.append([])
    return [stretch for stretch in stretches if stretch]


def _goes_on(terms: Sequence[Term], at: int) -> bool:
    """Whether a name or value runs on into the next term: "Bank of Orlen", "4 crowns", "the Kessel ferry"."""
    if at + 1 == len(terms):
        return False
    last, following = terms[at], terms[at + 1]
    if following.phrase != last.phrase:
        return last.name and following.name and len(following.word.folded) == 2  # "Washington, D.C."
    if following.word.start == last.word.end and following.word.folded != "'s":
        return True
    if following.is_key:
        return last.name or not last.is_content or (following.name and not (last.value and last.value.unit))
    if following.word.folded in _NAME_JOINERS and (last.name or not last.is_content):
        rest = (term for term in terms[at + 2 : at + 4] if term.word.folded != "the")
        return any(term.name for term in islice(rest, 1))
    if not following.is_content or is_verb([last.word, *(term.word for term in terms[at + 1 : at + 3])], 1):
        return False
    if last.value:
        is_count = last.value.kind == "number" and not last.value.unit and not any(last.value.date)
        return is_count or following.word.folded in _MEASURES
    return last.name and at > 0 and terms[at - 1].word.folded in DETERMINERS


def _cited(judgement: Judgement, terms: list[Term]) -> Iterator[Mark]:
    stretches = key_stretches(terms)
    tail = stretches[-1]
    is_slight = len(stretches) > 1 and not any(t.is_key for t in tail) and sum(t.is_content for t in tail) <= 1
    if is_slight:  # "Mira Tovald [1] designed it" needs no second marker.
        stretches.pop()
    stretches = [part for stretch in stretches for part in _by_source(judgement, stretch)]
    for stretch in stretches:
        _, at = _extent(judgement, stretch)
        spoken_for = stretch + tail if is_slight and stretch is stretches[-1] else stretch
        links = [link for link in judgement.alignment.links if any(link.term is term for term in spoken_for)]
        score = judgement.score if judgement.verdict == "supported" else 0.5
        yield Mark(*_extent(judgement, spoken_for), at, "supported", score, _best_quotes(judgement, links))


def _by_source(judgement: Judgement, terms: list[Term]) -> list[list[Term]]:
    """A stretch in two, if its opening words come from one source and the rest from another."""
    alignment = judgement.alignment
    links = [link for link in alignment.links if any(link.term is term for term in terms)]
    if len(links) < 4 or len(alignment.chosen) < 2:
        return [terms]
    found = np.array([link.matches[alignment.chosen] for link in links])
    cuts = {
        cut: (found[:cut].sum(0), found[cut:].sum(0))
        for cut in range(2, len(links) - 1)
        if not links[cut - 1].term.is_key
    }
    cut = max(cuts, key=lambda cut: sum(side.max() for side in cuts[cut]), default=None)
    if cut is None:
        return [terms]
    first, second = (alignment.evidence[side.argmax()].source for side in cuts[cut])
    if first == second or sum(side.max() for side in cuts[cut]) < found.sum(0).max() + 1.5:
        return [terms]
    at = next(index for index, term in enumerate(terms) if term is links[cut - 1].term) + 1
    return [*_by_source(judgement, terms[:at]), *_by_source(judgement, terms[at:])]


def _best_quotes(judgement: Judgement, links: list[Link]) -> list[Quote]:
    """The evidence that has these words, by how much of them it has."""
    alignment = judgement.alignment

    def merit(position: int) -> float:
        entry = alignment.library.entries[position]
        places = [{place.at for place in link.places if place.entry is entry} for link in links]
        in_a_row = sum(any(0 < b - a <= 3 for a in first for b in second) for first, second in pairwise(places))
        own = sum(link.matches[position] * link.weight * (3 if link.term.is_key else 1) for link in links)
        whole = sum(link.matches[position] * link.weight for link in alignment.links)
        return float(own + in_a_row + 0.4 * whole) if own else 0.0

    ranked = sorted(alignment.chosen, key=merit, reverse=True)
    useful = [position for position in ranked if merit(position) or judgement.claim.form == "answer"] or ranked[:1]
    quotes = _quotes([alignment.library.entries[position] for position in useful])
    if all(quote["source"]["kind"] == "triple" for quote in quotes):  # Of a path's facts, the one that names it.
        keys = [link for link in links if link.term.is_key] or links
        wanted = set(stems(" ".join(link.term.word.text for link in keys)))
        quotes.sort(key=lambda quote: -len(wanted.intersection(stems(quote["source"]["text"]))))
    return quotes


def _quotes(entries: Sequence[Entry]) -> list[Quote]:
    return [quote for entry in entries for quote in entry.quotes]


def _doubted(judgement: Judgement, terms: list[Term]) -> set[int]:
    """The identities of the terms in doubt: those at fault, or all if the fault can't be pinned down."""
    alignment, everything = judgement.alignment, {id(term) for term in terms}
    borrowed = [link for fault in judgement.faults if fault.kind == "borrowed" for link in fault.links]
    if any(fault.kind in _SWEEPING and fault.links != borrowed for fault in judgement.faults):
        return everything
    risks = dict(zip(alignment.links, judgement.risks, strict=True))
    unstated = {link for link in alignment.links if not link.stated and (risks[link] > _RISKY or not judgement.faults)}
    pinned = [
        link for fault in judgement.faults if fault.kind not in ("reworded", "rearranged") for link in fault.links
    ]
    unstated |= {link for link in pinned or judgement.faulty if not link.term.is_key}
    at_fault = {id(link.term) for link in pinned if link.term.is_key}
    novel = {id(link.term) for link in unstated} - at_fault
    doubted: set[int] = set()
    for stretch in key_stretches(terms):
        if any(id(term) in at_fault for term in stretch):
            first = next(index for index, term in enumerate(stretch) if term.is_key or id(term) in at_fault)
            doubted |= {
                id(term) for term in stretch[first:] if term.is_key or id(term) in at_fault or stretch[first].is_key
            }
    for _, run in groupby(terms, lambda term: term.phrase):
        doubted |= _from_first(list(run), novel)
    doubted &= everything
    kept = [term for term in terms if term.is_content and id(term) not in doubted]
    is_most = novel and len(kept) < sum(term.is_content for term in terms) * 0.4
    return everything if not doubted or is_most else doubted


def _from_first(phrase: list[Term], novel: set[int]) -> set[int]:
    """A phrase from its first new word on, since what follows a new word hangs on it."""
    first = next((index for index, term in enumerate(phrase) if id(term) in novel), None)
    if first is None:
        return set()
    while first and phrase[first - 1].is_content and not phrase[first - 1].is_key:
        first -= 1
    return {id(term) for term in phrase[first:]}


def _stands_alone(judgement: Judgement, stretch: list[Term], terms: list[Term], doubted: set[int]) -> bool:
    """Whether the sound words of a doubted claim say something by themselves. A bare subject does not."""
    sound = [term for term in terms if id(term) not in doubted]
    in_doubt = {term.phrase for term in terms if id(term) in doubted}
    stated = {id(link.term) for link in judgement.alignment.links if link.stated}
    has_strangers = any(term.is_key and id(term) not in stated for term in stretch)
    if judgement.is_foreign or has_strangers or not any(id(term) in stated for term in stretch):
        return False
    keys = sum(any(term.is_key for term in part) for part in key_stretches(sound))
    apart = [term for term in stretch if id(term) in stated and term.phrase not in in_doubt]
    is_own_phrase = len(apart) > 1 or any(term.is_key or terms[-1].phrase - terms[0].phrase > 1 for term in apart)
    return is_own_phrase or keys >= 2 or sum(id(term) in stated for term in sound) >= 5


def _extent(judgement: Judgement, terms: Sequence[Term]) -> Range:
    """From the first word to the last content word."""
    last = next((term for term in reversed(terms) if term.is_content), terms[-1])
    is_final = terms[-1] is judgement.claim.terms[-1]
    return judgement.claim.locate(terms[0])[0], judgement.claim.locate(terms[-1] if is_final else last)[1]
