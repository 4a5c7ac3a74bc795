"""Ruling a claim out without parsing it: if it would be true with one thing swapped, it can't be true as it is."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from cok_agent.knowledge.facts import Entity, Fact, FactPath, Link
from cok_agent.knowledge.retrieval.exclusion import excluding
from cok_agent.knowledge.retrieval.gathering import Gathering
from cok_agent.knowledge.retrieval.reading import Reading
from cok_agent.knowledge.retrieval.relations import traits
from cok_agent.knowledge.retrieval.roles import runs_forward
from cok_agent.language.words import stems, tokenize

_VALUES = 5
_WITHOUT_NOT = {"not": "", "n't": "", "never": "", "cannot": "can"}


class Swap(NamedTuple):
    claim: str
    fact: Fact
    """What would bear this version of the claim out."""
    cited: FactPath


def find_swaps(gathering: Gathering) -> Iterator[Swap]:
    """The claim without its "not", against a fact without its own, and with the source's only value for its own."""
    reading, claim = gathering.reading, gathering.reading.claim
    denials = [
        word for word in tokenize(claim) if word.folded in _WITHOUT_NOT and not claim.startswith(" only", word.end)
    ]
    for fact in gathering.joining:
        if fact.relation.startswith("not ") and not denials:
            yield Swap(claim, replace(fact, predicate=Entity("", fact.relation[4:])), (fact,))
    for denial in denials if len(denials) == 1 else ():
        affirmed = " ".join(f"{claim[: denial.start]}{_WITHOUT_NOT[denial.folded]}{claim[denial.end :]}".split())
        paths = [*gathering.implications, *zip(gathering.joining)]
        for path in sorted(paths, key=lambda path: -reading.fit(path[0].link))[:1]:
            yield from [Swap(affirmed, path[0], path)] * (not path[0].relation.startswith("not "))
    is_simple = len(reading.names) <= 2 and not reading.topics
    links = [
        link
        for link in gathering.unfilled
        if is_simple or link.entity in gathering.main or gathering.speaks_of([link.entity])
    ]
    for link in links[:3] if not denials and not gathering.chains else ():
        for start, end, entities in _slots(reading, link) if link.entity not in reading.unsure else ():
            values = reading.source.facts([link], _VALUES)
            clause = claim[claim.rfind(", which", 0, start) + 1 :]  # It has its own tense.
            if facts := excluding(reading.source, values, clause, claim[start:end], entities):
                yield Swap(claim[:start] + facts[0].measure[1] + claim[end:], facts[0], tuple(facts[:3]))


def mirrored(gathering: Gathering) -> str:
    """The claim the other way round, where it names one fact's object first in words that show no direction."""
    reading, facts = gathering.reading, gathering.joining
    if len({(fact.head, fact.tail) for fact in facts}) != 1 or "symmetric" in traits(facts[0].predicate):
        return ""
    ends = [one for one in reading.meant if reading.meant[one] in (facts[0].head, facts[0].tail)]
    if [reading.meant[one] for one in ends] != [facts[0].tail, facts[0].head]:
        return ""
    claim, (first, second) = reading.claim, ends
    between = claim[first.end : second.start]
    if runs_forward(between, facts[0].predicate) is not None or stems(claim[: first.start] + claim[second.end :]):
        return ""
    return claim[: first.start] + second.text + between + first.text + claim[second.end :]


def _slots(reading: Reading, link: Link) -> list[tuple[int, int, Sequence[Entity]]]:
    """Where the claim may give its own value for a link: the names and values nearest after the relation's word."""
    if reading.leads_away(link):
        return []
    start = reading.word_for(link).start
    slots: list[tuple[int, int, Sequence[Entity]]] = [
        (name.start, name.end, name.entities) for name in reading.names if reading.meant.get(name) != link.entity
    ]
    slots += [(value.start, value.end, ()) for value in reading.values if value.bound == "exact"]
    return sorted(slots, key=lambda slot: (slot[0] < start, abs(slot[0] - start)))[:2]
