"""Whether "all", "both" and "only" hold. They speak of things that a claim doesn't name."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from cok_agent.knowledge.facts import Entity, Fact, Link, literal
from cok_agent.knowledge.retrieval.linked_claim import LinkedClaim
from cok_agent.knowledge.retrieval.periods import usable
from cok_agent.knowledge.retrieval.tallies import Tally, joined
from cok_agent.language.verbs import is_verb
from cok_agent.language.words import NEGATIONS, tokenize, word_set

_UNIVERSAL = word_set("all both each every everyone everybody everything")
_BEFORE_THE_ONLY = re.compile(r"(?i)(?:^|[,;] |\b(?:and|but) )(?:only|the only .* (?:is|was|are|were)) (?:the )?$")
_AFTER_THE_ONLY = re.compile(r" (?:is|was|are|were|remains) the (?:only|sole) ")
_ROWS, _VALUES = 500, 30


class Quantified(NamedTuple):
    fact: Fact
    """What the claim says of all the things, or of only one."""
    holds: bool


def find_quantified(linked: LinkedClaim, stated: Sequence[Fact]) -> list[Quantified]:
    """`stated` are the facts that seem to bear the claim out. A service would take too many requests."""
    return [] if linked.source.is_remote else [*_of_all(linked, stated), *_of_only_one(linked, stated)]


def _of_all(linked: LinkedClaim, stated: Sequence[Fact]) -> Iterator[Quantified]:
    """In "all of Tarn's orders are paid", what precedes the verb picks the things, and the rest must hold of each."""
    if (end := _end_of_subject(linked)) is None:
        return
    picking = {*linked.topics, *(entity for one, entity in linked.meant.items() if one.end <= end)}
    for thing in dict.fromkeys(fact.head for fact in stated if fact.head not in linked.subjects):
        own = [fact for fact in stated if fact.head == thing]
        links = [fact.link_back for fact in own if fact.tail in picking]
        links += [fact.link for fact in stated if fact.tail == thing and fact.head in picking]
        for claimed in (fact for fact in own if fact.tail not in picking):
            column = [] if links else linked.source.facts_with(claimed.predicate, _ROWS)
            things = _shared(links, linked) if links else list(dict.fromkeys(fact.head for fact in column))
            is_whole = 0 < len(things) < _ROWS
            whose = " and ".join(f"{link.relation.label} {link.entity.label}" for link in links)
            names = joined([one.label for one in things])
            head = literal(f"every one {f'with {whose}' if whose else 'in the graph'} ({names})")
            bound = _bound_on(claimed, linked)
            holds = is_whole and all(_has_the_like(one, claimed, bound, linked) for one in things)
            yield Quantified(replace(claimed, head=head, tail=bound or claimed.tail), holds)


def _end_of_subject(linked: LinkedClaim) -> int | None:
    """None unless the subject is universal: "every delivered order has…" or "they are all…"."""
    words = tokenize(linked.claim)
    at = next((at for at, word in enumerate(words) if word.folded in _UNIVERSAL and word in linked.wording), None)
    if at is None or any(word.folded in NEGATIONS for word in words[:at]):
        return None
    verbs = [place for place in range(1, len(words)) if is_verb(words, place) and place != at + 1]
    if verbs:
        return words[verbs[0]].start if at <= verbs[0] + 2 else None
    return min((mention.end for mention in linked.meant), default=None) if at == 0 else None


def _bound_on(fact: Fact, linked: LinkedClaim) -> Entity | None:
    """The claim's bound for the fact's value, such as "below £8", which other values may meet too."""
    spans = linked.spans_of_value(fact)
    bounds = (one for one in linked.values if (one.start, one.end) in spans and one.bound != "exact")
    return next((literal(f"{one.bound} {linked.claim[one.start : one.end]}") for one in bounds), None)


def _has_the_like(thing: Entity, claimed: Fact, bound: Entity | None, linked: LinkedClaim) -> bool:
    facts = usable(linked.source.facts([Link(thing, claimed.predicate, True)], _VALUES), linked.claim)
    return any(fact.tail == claimed.tail or (bound and _bound_on(fact, linked) == bound) for fact in facts)


def said_to_be_alone(linked: LinkedClaim) -> list[Entity]:
    """Ada, in "only Ada is from Hull" and in "Ada is the only one from Hull"."""
    return [
        entity
        for name, entity in linked.meant.items()
        if _BEFORE_THE_ONLY.search(linked.claim, 0, name.start) or _AFTER_THE_ONLY.match(linked.claim, name.end)
    ]


def _of_only_one(linked: LinkedClaim, stated: Sequence[Fact]) -> Iterator[Quantified]:
    """Nothing that the claim leaves out may have all that it says of the one."""
    heads = {fact.head for fact in stated}
    for entity in said_to_be_alone(linked):
        things = {entity} & heads or {fact.head for fact in stated if fact.tail == entity}
        if own := [fact for fact in stated if fact.head in things and fact.tail != entity]:
            holders = _shared([fact.link_back for fact in own], linked)
            held = " and ".join(dict.fromkeys(f"{fact.relation} {fact.object}" for fact in own))
            head = literal(joined([one.label for one in holders]))
            fact = Fact(head, literal("alone in the graph with"), literal(held), origin=own[0].origin)
            yield Quantified(fact, heads.issuperset(holders))


def _shared(links: Sequence[Link], linked: LinkedClaim) -> list[Entity]:
    """What every one of the links leads to."""
    first, *others = (Tally(link, linked.source, linked.claim).members for link in links)
    return [thing for thing in first if all(thing in members for members in others)]
