"""Who did what to whom."""

from collections.abc import Iterator
from typing import Literal

from cok_agent.language.terms import Term
from cok_agent.language.verbs import BE_OR_GET, is_participle
from cok_agent.language.words import stems
from cok_agent.verification.alignment import Alignment, Link, Place
from cok_agent.verification.conflicts.conflict import Conflict

_SYMMETRIC = frozenset(
    stems(
        "marry wed meet border merge join adjoin equal resemble neighbour divorce partner match face play date tie "
        "sibling brother sister cousin spouse friend rival twin colleague"
    )
)


def swapped(alignment: Alignment) -> Iterator[Conflict]:
    """The terms on the two sides of a verb stand the other way round in the evidence, allowing for the passive."""
    placed = [link for link in alignment.links if link.places]
    ours = alignment.claim.terms
    for before, verb, after in zip(placed, placed[1:], placed[2:], strict=False):
        place = verb.places[0]
        theirs = place.entry.passage.terms
        if verb.term.is_key or verb.term.word.stem in _SYMMETRIC or len(verb.places) > 1:
            continue
        beside = [link for link in placed if link.term.phrase == verb.term.phrase and not link.term.value]
        left = [link for link in beside if link.at < verb.at and (link.term.name or link is before)]
        right = [link for link in beside if link.at > verb.at and (link.term.name or link is after)]
        voices = {_voice(ours, verb.at), _voice(theirs, place.at)}
        is_swapped = (_side(left[::-1], place), _side(right, place)) == ((1, -1) if len(voices) == 1 else (-1, 1))
        if is_swapped and "unsaid" not in voices and _is_predicate(ours, verb.at) and _is_predicate(theirs, place.at):
            yield Conflict("roles", [*left, verb, *right], place)


def _side(links: list[Link], verb: Place) -> int:
    """Whether the first of these terms that has one side stands before (-1) or after (1) the evidence's verb."""
    for link in links:
        near = (place for place in link.places if place.entry is verb.entry and place.term.phrase == verb.term.phrase)
        if len(sides := {1 if place.at > verb.at else -1 for place in near}) == 1:
            return sides.pop()
    return 0


def _voice(terms: list[Term], at: int) -> Literal["active", "passive", "unsaid"]:
    """Whether the doer comes before the word, follows it ("was bought by") or is left out."""
    following = [term for term in terms[at + 1 : at + 6] if term.phrase == terms[at].phrase]
    is_passive = _follows_be(terms, at) and is_participle(terms[at].word)
    if any(term.word.folded == "by" for term in (following if is_passive else following[:1])):
        return "passive"
    leads_on = is_participle(terms[at].word) and any(term.word.folded in ("in", "on") for term in following[:1])
    return "unsaid" if is_passive or leads_on else "active"


def _is_predicate(terms: list[Term], at: int) -> bool:
    if not 0 < at < len(terms) - 1:
        return False
    following = terms[at + 1]
    is_relation = _follows_be(terms, at) and following.word.folded in ("of", "than")
    joins_names = terms[at - 1].name and (following.name or following.word.folded == "the")
    return is_participle(terms[at].word) or is_relation or joins_names or terms[at].word.folded.endswith("s")


def _follows_be(terms: list[Term], at: int) -> bool:
    return any(term.word.folded in BE_OR_GET for term in terms[max(0, at - 2) : at])
