"""When other facts rule a claim out. A graph is incomplete, so mostly they do not."""

from collections.abc import Sequence

from cok_agent.knowledge.facts import Entity, Fact
from cok_agent.knowledge.names import name_key, sole_value
from cok_agent.knowledge.retrieval.paths import are_apart
from cok_agent.knowledge.retrieval.periods import at_its_time, time_of
from cok_agent.knowledge.retrieval.relations import traits
from cok_agent.knowledge.sources import KnowledgeSource
from cok_agent.knowledge.vocabulary import WIKIDATA
from cok_agent.language.comparison import compare
from cok_agent.language.values import Value
from cok_agent.language.words import PREPOSITIONS

_CALENDARS_AGREE = 1927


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
    return facts if "place" not in kinds or all(are_apart(source, fact.tail, named) for fact in facts[:5]) else []


def _differs(claimed: Value, fact: Fact) -> bool:
    if not (stated := fact.value) or stated.bound != "exact" or bool(stated.unit) != bool(claimed.unit):
        return False
    # Wikidata's RDF moves a Julian day to the Gregorian calendar.
    if WIKIDATA in fact.predicate.id and claimed.date[2] and claimed.date[0] == stated.date[0]:
        return (stated.date[0] or 0) > _CALENDARS_AGREE and compare(claimed, stated) == "different"
    return compare(claimed, stated) == "different"


def _overlap(name: str, entity: Entity) -> bool:
    """Whether two names may be one thing written in two ways, as "New York" and "New York City" are."""
    ours = set(name_key(name).split())
    return any(ours <= theirs or theirs <= ours for theirs in (set(name_key(own).split()) for own in entity.names))
