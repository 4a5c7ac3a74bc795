"""Which thing has a relation's highest value, and which its lowest: "the cheapest product"."""

from collections.abc import Sequence
from itertools import islice
from operator import mul

from cok_agent.knowledge.asking import RememberingSource
from cok_agent.knowledge.facts import Entity, Fact, literal
from cok_agent.knowledge.names import sole_value
from cok_agent.knowledge.retrieval.periods import usable
from cok_agent.knowledge.retrieval.relations import NAMED, Meanings
from cok_agent.knowledge.retrieval.tallies import magnitude, scale_of
from cok_agent.language.degrees import has_superlative
from cok_agent.language.words import Word

_COMPARED, _TRIED, _TIED = 5000, 4, 3
_HINTED = 0.15  # The least fit of a relation. "Cheapest" only hints at a price.
_OF_THE_SUPERLATIVE = 3  # What its fit counts for, against 1 for another word's.


def find_extremes(words: Sequence[Word], source: RememberingSource, meanings: Meanings, text: str) -> list[Fact]:
    """Both ends of the relation that the words name, or of the two that they fit best. The model picks among them."""
    if not has_superlative(words):
        return []
    fits = meanings.fits(words, source.all_relations())
    # In "the cheapest server", the noun says what is ranked, but not by what.
    weights = [_OF_THE_SUPERLATIVE if has_superlative([word]) else 1 for word in words]
    merits = {one: sum(map(mul, weights, fits[one])) for one in fits if max(fits[one]) >= _HINTED}
    fitting = sorted(merits, key=merits.__getitem__, reverse=True)
    found = filter(None, (extremes_of(relation, source, text) for relation in fitting[:_TRIED]))
    is_named = any(fit >= NAMED for relation in fitting[:1] for fit in fits[relation])
    return [fact for facts in islice(found, 1 if is_named else 2) for fact in facts]


def extremes_of(relation: Entity, source: RememberingSource, text: str) -> list[Fact]:
    """None, unless all the relation's values were read and can be compared."""
    facts = source.facts_with(relation, _COMPARED + 1)
    if not 1 < len(facts) <= _COMPARED:
        return []
    current = usable(facts, text)
    values = {fact: stated for fact in current if (stated := fact.value)}
    if any(fact not in values for fact in current) or len(set(map(scale_of, values))) != 1:
        return []
    sizes = {fact: magnitude(value) for fact, value in values.items()}
    is_dated = all(fact.is_dated for fact in values)
    among, found = sole_value(str(len({fact.head for fact in values}))), []
    for pick, word in zip((max, min), ("latest", "earliest") if is_dated else ("highest", "lowest"), strict=True):
        size = pick(sizes.values())
        holders = [fact for fact in sizes if sizes[fact] == size]
        rank = f"joint {word}" if holders[1:] else word
        for fact in holders[:_TIED]:
            label, value = fact.measure
            relation = literal(f"has the {rank} {label} in the graph")
            found.append(Fact(fact.head, relation, literal(value), origin=fact.origin, count=among))
    return found
