"""The paths that are sound to follow, and when two places exclude each other."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence

from cok_agent.knowledge.facts import Entity, Fact, FactPath, Link
from cok_agent.knowledge.retrieval.relations import traits
from cok_agent.knowledge.sources import KnowledgeSource

_STEPS = 3
_BREADTH = 12


def far_end(link: Link, fact: Fact) -> Entity:
    return fact.tail if link.outgoing else fact.head


def outgoing(source: KnowledgeSource, entities: Sequence[Entity]) -> list[Link]:
    return [link for link in source.links(entities) if link.outgoing]


def implied(source: KnowledgeSource, fact: Fact) -> Iterator[tuple[Entity, FactPath]]:
    """What else the fact's relation leads to: born in Basel is born in Switzerland, and a city is a settlement."""
    kinds, start = traits(fact.predicate), {fact.tail: (fact,)}
    if "place" in kinds:
        yield from climb(source, start, is_inside, sole=True).items()
    elif "instance" in kinds:
        yield from climb(source, start, lambda link: link.outgoing and "subclass" in traits(link.relation)).items()
    elif "transitive" in kinds:
        yield from climb(source, start, lambda link: link.outgoing and link.relation == fact.predicate).items()


def is_inside(link: Link) -> bool:
    """Whether the link leads to something that holds its entity."""
    return ("within" if link.outgoing else "holds") in traits(link.relation)


def climb(
    source: KnowledgeSource, starts: Mapping[Entity, FactPath], follows: Callable[[Link], bool], *, sole: bool = False
) -> dict[Entity, FactPath]:
    """Where the chosen links lead from the ends of these paths, each by its shortest path.

    With `sole`, a link with several values is not followed: what is in Russia need not be in Asia.
    """
    reached: dict[Entity, FactPath] = {}
    frontier = starts
    for _ in range(_STEPS):
        links = [link for link in source.links(list(frontier)[:_BREADTH]) if follows(link)]
        steps = [
            (link, fact)
            for fact in source.facts(links, _BREADTH)
            for link in (fact.link, fact.link_back)
            if link in links and not fact.has_ended and not fact.caveats
        ]
        counts = Counter(link for link, _ in steps)
        found = {
            far_end(link, fact): (*frontier[link.entity], fact) for link, fact in steps if not sole or counts[link] == 1
        }
        frontier = {entity: path for entity, path in found.items() if entity not in reached and entity not in starts}
        if not frontier:
            break
        reached |= frontier
    return reached


def are_apart(source: KnowledgeSource, stated: Entity, claimed: Sequence[Entity]) -> bool:
    """Whether the source shows that no claimed place holds the stated one or lies in it.

    Born in Basel excludes Paris, but not Switzerland, even where the source does not say that Basel is Swiss.
    """
    if not claimed:
        return False
    place = claimed[0]
    above_stated = climb(source, {stated: ()}, is_inside)
    above_claimed = climb(source, {place: ()}, is_inside)
    if stated in above_claimed or any(entity in above_stated for entity in claimed):
        return False
    roles = [link.relation for link in source.links([place]) if not link.outgoing]
    for relation in {path[-1].predicate for path in above_stated.values()}:
        ours, theirs = (
            {entity for entity, path in above.items() if path[-1].predicate == relation}
            for above in (above_stated, above_claimed)
        )
        # They lie in different countries, say, or the claimed place is itself another country.
        if not ours & theirs and (theirs or relation in roles):
            return True
    return _is_town(source, place) and _is_town(source, stated)


def _is_town(source: KnowledgeSource, place: Entity) -> bool:
    """Whether things happen there, and nothing shows that it holds other places."""
    found: set[str] = set()
    for link in source.links([place]):
        if link.outgoing and "holds" in traits(link.relation):
            return False
        if is_inside(link):
            found.add("place")
        elif not link.outgoing:
            found |= traits(link.relation)
    return "place" in found and "region" not in found
