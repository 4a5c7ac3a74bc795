"""Values that no source has, or that belong to something else."""

from collections.abc import Iterator

from cok_agent.language.terms import Term
from cok_agent.language.values import compare
from cok_agent.verification.alignment import Alignment, Link, Place
from cok_agent.verification.conflicts.conflict import Conflict

_MARGIN = 0.2
_IN_CONTEXT = 0.6  # How close a word of a heading is to each value below it.


def misplaced(alignment: Alignment) -> Iterator[Conflict]:
    terms = alignment.claim.terms
    taken = {place for link in alignment.links if link.term.value for place in link.places}
    for link in (link for link in alignment.links if link.term.value):
        rivals = _rivals(alignment, link)
        rival = max(rivals, key=lambda place: _affinity(alignment, link, place), default=None)
        if not link.found and (link.term.is_figure or rival):
            yield Conflict("value", [link], rival)
        elif rival and link.term.is_figure and (link.places or not link.stated):
            held = max((_affinity(alignment, link, place) for place in link.places), default=0.0)
            is_fitting = any(_counts_the_same(terms, link.at, place) for place in link.places)
            if is_fitting and not _counts_the_same(terms, link.at, rival):
                continue
            if _affinity(alignment, link, rival) > held + (2 if rival in taken else 1) * _MARGIN:
                yield Conflict("borrowed", [link], rival)


def _rivals(alignment: Alignment, link: Link) -> list[Place]:
    """The evidence's other values of the same sort."""
    claimed = link.term.value
    places = (Place(entry, at) for entry in alignment.evidence for at in range(len(entry.passage.terms)))
    rivals = [p for p in places if claimed and p.term.value and compare(claimed, p.term.value) == "different"]
    if link.term.is_figure:
        return [place for place in rivals if place.term.is_figure]
    return [place for place in rivals if _counts_the_same(alignment.claim.terms, link.at, place)]


def _counts_the_same(terms: list[Term], at: int, place: Place) -> bool:
    return not _counted(terms, at).isdisjoint(_counted(place.entry.passage.terms, place.at))


def _counted(terms: list[Term], at: int) -> set[str]:
    """The noun after a value, or a sign that the value is the top of a scale."""
    if [term.word.folded for term in terms[max(0, at - 2) : at]] == ["out", "of"]:
        return {"out of"}
    return {term.word.stem for term in terms[at + 1 : at + 2] if term.is_content}


def _affinity(alignment: Alignment, link: Link, place: Place) -> float:
    """How closely the words around a value in the evidence match those around it in the claim."""
    position = alignment.chosen[alignment.evidence.index(place.entry)]
    total = 0.0
    for other in alignment.links:
        if other is not link and other.matches[position]:
            nearby = (found.at for found in other.places if found.entry is place.entry and found != place)
            theirs = max((_closeness(place.entry.passage.terms, place.at, at) for at in nearby), default=_IN_CONTEXT)
            total += other.weight * theirs * _closeness(alignment.claim.terms, link.at, other.at) ** 0.5
    return total


def _closeness(terms: list[Term], one: int, other: int) -> float:
    low, high = sorted((one, other))
    # "To" parts the two ends of a change: "from 4 in 2021 to 5 in 2022".
    steps = sum(1 if term.is_content else 2 if term.word.folded == "to" else 0.3 for term in terms[low + 1 : high])
    return 1 / (1 + 0.15 * steps + 1.5 * (terms[high].phrase - terms[low].phrase))
