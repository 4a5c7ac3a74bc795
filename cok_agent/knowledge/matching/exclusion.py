"""When other facts rule a claim out. A graph is incomplete, so mostly they do not."""

from collections.abc import Sequence

from cok_agent.knowledge.facts import Entity, Fact
from cok_agent.knowledge.matching.linking import Party, stated_value
from cok_agent.knowledge.matching.periods import timely
from cok_agent.knowledge.matching.places import are_apart
from cok_agent.knowledge.matching.senses import meaning
from cok_agent.knowledge.names import name_key
from cok_agent.knowledge.phrases import Phrase, read_phrase
from cok_agent.knowledge.sources import KnowledgeSource
from cok_agent.language.values import Value, compare


def excluding(
    source: KnowledgeSource, subject: Party, phrase: Phrase, object: Party, values: Sequence[Fact]
) -> list[Fact]:
    """Those of the subject's values that leave no room for the claimed one."""
    facts = [
        fact
        for fact in timely(values, phrase)
        if bool(stated_value(fact.tail)) == bool(object.value) and not meaning(fact.predicate).negated
    ]
    if not facts or _may_mean_another(source, subject, facts[0].head) or _may_have_changed(facts, phrase):
        return []
    if object.value:
        return facts if _differ(object.value, facts) else []
    if not _all_have("single", facts) or any(_overlap(object, fact.tail) for fact in facts):
        return []
    if _all_have("place", facts) and not all(are_apart(source, fact.tail, object.entities) for fact in facts[:5]):
        return []
    return facts


def _all_have(trait: str, facts: Sequence[Fact]) -> bool:
    return all(trait in meaning(fact.predicate).traits for fact in facts)


def _differ(claimed: Value, facts: Sequence[Fact]) -> bool:
    """A thing has one mass or opening date, but it may have "won in" many years."""
    if not all(
        (value := stated_value(fact.tail)) and value.bound == "exact" and compare(claimed, value) == "different"
        for fact in facts
    ):
        return False
    label = read_phrase(facts[0].relation)
    is_event = any(claimed.date) and label.slot and not label.kind
    return _all_have("single", facts) or all(fact.period for fact in facts) or (len(facts) == 1 and not is_event)


def _may_mean_another(source: KnowledgeSource, subject: Party, head: Entity) -> bool:
    """Whether a better known namesake, of the same sort, has no such fact."""
    first = subject.entities[0]
    ours, theirs = ({link.relation for link in source.links([entity]) if link.outgoing} for entity in (first, head))
    return first != head and bool(ours & theirs)


def _may_have_changed(facts: Sequence[Fact], phrase: Phrase) -> bool:
    """Who the mayor is says nothing of who was."""
    is_past = phrase.tense == "past" and not phrase.year
    return is_past and any(fact.period or "changing" in meaning(fact.predicate).traits for fact in facts)


def _overlap(party: Party, entity: Entity) -> bool:
    """Whether two names may be one thing written in two ways, as "New York" and "New York City" are."""
    ours = set(party.key.split())
    return any(ours <= theirs or theirs <= ours for theirs in (set(name_key(name).split()) for name in entity.names))
