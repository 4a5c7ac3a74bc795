"""The counts, comparisons and extremes that bear on a claim."""

from collections.abc import Sequence

from cok_agent.knowledge.facts import Entity, Fact, Link
from cok_agent.knowledge.retrieval.extremes import extremes_of
from cok_agent.knowledge.retrieval.linked_claim import LinkedClaim
from cok_agent.knowledge.retrieval.paths import outgoing
from cok_agent.knowledge.retrieval.relations import NAMED, SURE, is_named
from cok_agent.knowledge.retrieval.tallies import Tally
from cok_agent.language.degrees import COMPARING, has_superlative
from cok_agent.language.words import word_set

_FEW = 5
_COUNTED = 12  # Links whose values are counted, to find the one that a claim gives the count of.
_TRIED, _COMPARED = 10, 3  # Relations by which two things may be compared.
_SAMPLED = 200  # Rows of a column.
_ORDERING = word_set("before after earlier later many much")


def find_counts(linked: LinkedClaim, nearest: Sequence[Link], main: Sequence[Entity]) -> list[Fact]:
    """If the claim has a bare number: the count of the relation that it names, or else one that is that number."""
    numbers = {one.amount for one in linked.values if not one.unit and not any(one.date) and one.amount > 1}
    if not numbers:
        return []
    named = [link for link in nearest[:_FEW] if linked.fit(link) >= NAMED]
    others = [] if linked.source.is_remote else linked.source.links(linked.subjects[:1])
    for link in named + linked.likeliest(others, _COUNTED) + _flags(linked):
        tally = Tally(link, linked.source, linked.claim)
        is_claimed = len(tally.members) in numbers or (link in named and link.entity in main)
        if tally.is_countable and is_claimed:
            return [tally.counted()]
    return []


def _flags(linked: LinkedClaim) -> list[Link]:
    """From the yes and the no of each column that the claim names, if it names nothing else."""
    columns = [] if linked.meant else [one for one in linked.source.all_relations() if is_named(one, linked.claim)]
    facts = (fact for column in columns for fact in linked.source.facts_with(column, _SAMPLED))
    return list(dict.fromkeys(fact.link_back for fact in facts if linked.flag_of(fact) is not None))


def find_comparisons(linked: LinkedClaim, main: Sequence[Entity]) -> list[Fact]:
    """The main subject against the others, by the likeliest relations that they share, if the claim compares."""
    if not any(word.folded in COMPARING | _ORDERING for word in linked.wording):
        return []
    others = [entity for entity in dict.fromkeys([*linked.subjects, *linked.asked]) if entity not in main]
    theirs = linked.source.links(others[:_FEW])
    shared = [link for link in linked.source.links(main[:1]) if _alike(link, theirs)]
    found = []
    for link in linked.likeliest(shared, _TRIED):
        own, *rivals = (Tally(one, linked.source, linked.claim) for one in (link, *_alike(link, theirs)))
        if own.value or linked.fit(link) >= SURE:
            found.append([fact for rival in rivals if (fact := own.compared(rival, linked.figures))])
        if found and (linked.source.is_remote or len(found) == _COMPARED):
            break
    return [fact for facts in found for fact in facts]


def find_held_extremes(linked: LinkedClaim, things: Sequence[Entity], stated: Sequence[Fact]) -> list[Fact]:
    """The highest and lowest values that these things hold, by the relations that the claim may mean."""
    if linked.source.is_remote or not has_superlative(linked.words):
        return []
    # "The dearest, at €185" gives its measure, and no other may pass for it.
    if not (links := [fact.link for fact in stated if fact.value]):
        firsts = linked.source.facts(outgoing(linked.source, things), 1)
        links = linked.likeliest([fact.link for fact in firsts if fact.value], _FEW)
    relations = dict.fromkeys(link.relation for link in links)
    extremes = (fact for relation in relations for fact in extremes_of(relation, linked.source, linked.claim))
    return [fact for fact in extremes if fact.head in things]


def _alike(link: Link, others: Sequence[Link]) -> list[Link]:
    """Those with the same relation and direction."""
    return [other for other in others if other.relation == link.relation and other.outgoing == link.outgoing]
