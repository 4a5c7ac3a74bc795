"""Which facts hold at the time that a claim speaks of."""

from collections.abc import Sequence

from cok_agent.knowledge.facts import Entity, Fact
from cok_agent.knowledge.matching.linking import stated_value
from cok_agent.knowledge.phrases import Phrase


def timely(facts: Sequence[Fact], phrase: Phrase) -> list[Fact]:
    """The facts that hold at the time that the phrase speaks of."""
    facts = [fact for fact in facts if fact.has_begun and not fact.caveats]
    if phrase.tense == "former":
        return [fact for fact in facts if fact.has_ended and (not phrase.year or fact.when == f"until {phrase.year}")]
    if phrase.year:
        return [fact for fact in facts if fact.holds_in(int(phrase.year))]
    if phrase.tense == "past":
        return list(facts)
    latest: dict[tuple[Entity, Entity], str] = {}
    for fact in facts:
        if fact.is_moment:
            latest[fact.head, fact.predicate] = max(fact.period, latest.get((fact.head, fact.predicate), ""))
    current = [
        fact
        for fact in facts
        if not fact.has_ended
        and not (fact.is_moment and stated_value(fact.tail) and fact.period < latest[fact.head, fact.predicate])
    ]
    if phrase.tense == "present":
        return current
    # With no tense, (X, educated at, Y) is about the past, but (X, mayor, Y) is not if there is a mayor now.
    held = {(fact.head, fact.predicate) for fact in current}
    return [fact for fact in facts if fact in current or (fact.head, fact.predicate) not in held]
