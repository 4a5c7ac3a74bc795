"""When other facts rule a claim out. A graph is incomplete, so mostly they do not.

No claim is parsed for this: if it would be true with one thing swapped, it can't be true as it is.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import NamedTuple

from cok_agent.knowledge.facts import Entity, Fact, FactPath, Link, literal
from cok_agent.knowledge.names import name_key, sole_value
from cok_agent.knowledge.retrieval.linked_claim import LinkedClaim
from cok_agent.knowledge.retrieval.paths import are_apart
from cok_agent.knowledge.retrieval.periods import at_its_time, time_of
from cok_agent.knowledge.retrieval.relations import traits
from cok_agent.knowledge.retrieval.subgraph import Subgraph
from cok_agent.knowledge.sources import KnowledgeSource
from cok_agent.knowledge.vocabulary import WIKIDATA
from cok_agent.language.comparison import compare
from cok_agent.language.values import Value
from cok_agent.language.words import PREPOSITIONS, Word

_CALENDARS_AGREE = 1927
_JULIAN_LAGS = range(10, 14)  # Days.
_LINKS, _SLOTS, _VALUES = 3, 2, 5  # How many of each are tried.
_AS_APT = 0.05  # Fits that differ by no more are as good.
CITED = 3
"""The most values that are cited against a claim."""
_WITHOUT_NOT = {"not": "", "n't": "", "never": "", "cannot": "can"}


class Swap(NamedTuple):
    claim: str
    fact: Fact
    """What would bear this version of the claim out."""
    cited: FactPath


class _Slot(NamedTuple):
    """Where a claim has a name, with its entities, or a value."""

    start: int
    end: int
    entities: Sequence[Entity] = ()


def find_swaps(subgraph: Subgraph) -> Iterator[Swap]:
    """Rival versions of the claim: with a "not" taken from it or from a fact, or with the source's only value."""
    linked, claim = subgraph.linked, subgraph.linked.claim
    denials = [
        word for word in linked.wording if word.folded in _WITHOUT_NOT and not claim.startswith(" only", word.end)
    ]
    for fact in subgraph.joining:
        if fact.relation.startswith("not ") and not denials:
            yield Swap(claim, replace(fact, predicate=Entity("", fact.relation.removeprefix("not "))), (fact,))
        if linked.flag_of(fact) is False and not denials:
            yield Swap(claim, replace(fact, tail=literal("yes")), (fact,))
    if len(denials) == 1 and (affirmed := _affirmed(subgraph, denials[0])):
        yield affirmed
    is_simple = len(linked.names) <= 2 and not linked.topics
    links = [
        link
        for link in subgraph.unfilled
        if is_simple or link.entity in subgraph.main or subgraph.speaks_of([link.entity])
    ]
    if not (denials or subgraph.chains or subgraph.comparisons):
        for link in links[:_LINKS]:
            yield from _with_sole_value(subgraph, link)


def _affirmed(subgraph: Subgraph, denial: Word) -> Swap | None:
    """The claim without its denial, against the path that fits it best."""
    linked, claim = subgraph.linked, subgraph.linked.claim
    if not (paths := subgraph.implications + subgraph.joining_paths):
        return None
    path = max(paths, key=lambda one: linked.fit(one[0].link))
    if path[0].relation.startswith("not ") or linked.flag_of(path[0]) is False:
        return None
    affirmed = claim[: denial.start] + _WITHOUT_NOT[denial.folded] + claim[denial.end :]
    return Swap(" ".join(affirmed.split()), path[0], path)


def _with_sole_value(subgraph: Subgraph, link: Link) -> Iterator[Swap]:
    linked, claim = subgraph.linked, subgraph.linked.claim
    if link.entity in linked.unsure or linked.leads_away(link):
        return
    for start, end, entities in _slots(linked, link):
        # A name or value that an apter fact accounts for is no value of this relation.
        uses = [fact.link for fact in subgraph.joining if {fact.head, fact.tail}.intersection(entities)]
        value = sole_value(claim[start:end])
        uses += [
            fact.link for fact in subgraph.joining if value and fact.value and compare(value, fact.value) == "same"
        ]
        if any(linked.fit(use) >= linked.fit(link) - (_AS_APT if value else 0) for use in uses):
            continue
        values = linked.source.facts([link], _VALUES)
        clause = claim[claim.rfind(", which", 0, start) + 1 :]  # It has its own tense.
        if facts := excluding(linked.source, values, clause, claim[start:end], entities):
            yield Swap(claim[:start] + facts[0].measure[1] + claim[end:], facts[0], tuple(facts[:CITED]))


def _slots(linked: LinkedClaim, link: Link) -> list[_Slot]:
    """Where the claim may give its own value for a link: the names and values nearest after the relation's word."""
    start = linked.word_for(link).start
    slots = [_Slot(one.start, one.end, one.entities) for one in linked.names if linked.meant.get(one) != link.entity]
    slots += [_Slot(value.start, value.end) for value in linked.values if value.bound == "exact"]
    return sorted(slots, key=lambda slot: (slot.start < start, abs(slot.start - start)))[:_SLOTS]


def excluding(
    source: KnowledgeSource, values: Sequence[Fact], claim: str, name: str, named: Sequence[Entity]
) -> list[Fact]:
    """Those of a subject's values of one relation that leave no room for the one that a claim calls `name`."""
    time, value = time_of(claim), sole_value(name)
    facts = [fact for fact in at_its_time(values, claim) if bool(fact.value) == bool(value)]
    if not facts or any(fact.caveats for fact in values):
        return []
    kinds = traits(facts[0].predicate)
    is_dated = any(fact.holds_in(year) for fact in facts for year in time.years)
    if time.is_past and not is_dated and ("changing" in kinds or any(fact.period for fact in facts)):
        return []  # Who the mayor is says nothing of who was.
    if value:
        # A thing has one mass or opening date, but it may have "won in" many years.
        is_event = any(value.date) and facts[0].relation.rpartition(" ")[2] in PREPOSITIONS
        is_sole = "single" in kinds or all(fact.period for fact in facts) or (len(facts) == 1 and not is_event)
        return facts if is_sole and all(_differs(value, fact) for fact in facts) else []
    if "single" not in kinds or any(_overlap(name, fact.tail) for fact in facts):
        return []
    if "place" in kinds and not all(are_apart(source, fact.tail, named) for fact in facts[:_VALUES]):
        return []
    return facts


def _differs(claimed: Value, fact: Fact) -> bool:
    if not (stated := fact.value) or stated.bound != "exact" or bool(stated.unit) != bool(claimed.unit):
        return False
    readings = [stated]
    year, month, day = stated.date
    # Wikidata's RDF moves a Julian day to the Gregorian calendar, which may put it in the next month or year.
    if WIKIDATA in fact.predicate.id and year and month and day and 1 < year < _CALENDARS_AGREE:
        moved = date(year, month, 1) + timedelta(day - 1)
        readings += [replace(stated, date=(moved - timedelta(lag)).timetuple()[:3]) for lag in _JULIAN_LAGS]
    return all(compare(claimed, one) == "different" for one in readings)


def _overlap(name: str, entity: Entity) -> bool:
    """Whether two names may be one thing written in two ways, as "New York" and "New York City" are."""
    ours = set(name_key(name).split())
    return any(ours <= theirs or theirs <= ours for theirs in (set(name_key(own).split()) for own in entity.names))
