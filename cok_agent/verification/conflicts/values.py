"""Values that no source has, or that belong to something else."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from cok_agent.language.terms import Term
from cok_agent.language.values import compare
from cok_agent.verification.alignment import Alignment, Link, Place
from cok_agent.verification.conflicts.conflict import Conflict

_MARGIN = 0.2
_IN_CONTEXT = 0.6  # How close a word of a heading is to each value below it.


def misplaced(alignment: Alignment) -> Iterator[Conflict]:
    if not any(link.term.value for link in alignment.links):
        return
    terms = alignment.claim.terms
    places = [Place(entry, at) for entry in alignment.evidence for at in range(len(entry.passage.terms))]
    valued = [place for place in places if place.term.value]
    taken = {place for link in alignment.links if link.term.value for place in link.places}
    for link, row in zip(alignment.links, _affinities(alignment), strict=True):
        if not link.term.value:
            continue
        affinity = dict(zip(places, row, strict=True))
        rival = max(_rivals(terms, link, valued), key=affinity.__getitem__, default=None)
        if not link.found and (link.term.is_figure or rival):
            yield Conflict("value", [link], rival)
        elif rival and link.term.is_figure and (link.places or not link.stated):
            held = max((affinity[place] for place in link.places), default=0.0)
            is_fitting = any(_counts_the_same(terms, link.at, place) for place in link.places)
            if is_fitting and not _counts_the_same(terms, link.at, rival):
                continue
            if affinity[rival] > held + (2 if rival in taken else 1) * _MARGIN:
                yield Conflict("borrowed", [link], rival)


def _rivals(terms: list[Term], link: Link, places: list[Place]) -> list[Place]:
    """The evidence's other values of the same sort."""
    claimed = link.term.value
    rivals = [p for p in places if claimed and p.term.value and compare(claimed, p.term.value) == "different"]
    if link.term.is_figure:
        return [place for place in rivals if place.term.is_figure]
    return [place for place in rivals if _counts_the_same(terms, link.at, place)]


def _counts_the_same(terms: list[Term], at: int, place: Place) -> bool:
    return not _counted(terms, at).isdisjoint(_counted(place.entry.passage.terms, place.at))


def _counted(terms: list[Term], at: int) -> set[str]:
    """The noun after a value, or a sign that the value is the top of a scale."""
    if [term.word.folded for term in terms[max(0, at - 2) : at]] == ["out", "of"]:
        return {"out of"}
    return {term.word.stem for term in terms[at + 1 : at + 2] if term.is_content}


def _affinities(alignment: Alignment) -> list[list[float]]:
    """For each link and each term of the evidence, how well the words around the two match."""
    links, ats = alignment.links, [link.at for link in alignment.links]
    ours = _closeness(alignment.claim.terms)[np.ix_(ats, ats)] ** 0.5 * [link.weight for link in links]
    blocks = [np.zeros((len(links), 0))]
    for position, entry in zip(alignment.chosen, alignment.evidence, strict=True):
        closeness = _closeness(entry.passage.terms)
        theirs = np.zeros((len(links), len(closeness)))
        for row, link in zip(theirs, links, strict=True):
            if link.matches[position]:
                nearest = closeness[[place.at for place in link.places if place.entry is entry]].max(0, initial=0)
                row[:] = np.where(nearest > 0, nearest, _IN_CONTEXT)
        blocks.append(ours @ theirs)
    affinities: list[list[float]] = np.hstack(blocks).round(9).tolist()  # So that equals tie, and the first wins.
    return affinities


def _closeness(terms: list[Term]) -> NDArray[np.float64]:
    """For each two terms, from 1 for neighbours down towards 0. A term is not close to itself."""
    # "To" parts the two ends of a change: "from 4 in 2021 to 5 in 2022".
    sizes = np.array([1 if term.is_content else 2 if term.word.folded == "to" else 0.3 for term in terms])
    ends, phrases = sizes.cumsum(), np.array([term.phrase for term in terms])
    between = (ends - sizes - ends[:, None]).clip(0)
    later = np.triu(1 / (1 + 0.15 * between + 1.5 * np.abs(phrases - phrases[:, None])), 1)
    return np.asarray(later + later.T)
