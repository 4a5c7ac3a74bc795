"""What lies inside what: the paths that are sound to follow, and when two places exclude each other."""

from collections import Counter
from collections.abc import Callable, Sequence

from cok_agent.knowledge.facts import Entity, FactPath, Link
from cok_agent.knowledge.matching.senses import meaning
from cok_agent.knowledge.sources import KnowledgeSource

_STEPS = 3
_BREADTH = 12


def is_inside(link: Link) -> bool:
    """Whether the link leads to something that holds its entity."""
    found = meaning(link.relation)
    if found.negated:
        return False
    if link.outgoing:
        return "within" in found.traits or "~capital" in found.senses
    return bool(found.senses & {"capital", "~location"})


def climb(
    source: KnowledgeSource, starts: dict[Entity, FactPath], follows: Callable[[Link], bool], *, sole: bool = False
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
            for link in (Link(fact.head, fact.predicate, True), Link(fact.tail, fact.predicate, False))
            if link in links and not fact.has_ended
        ]
        counts = Counter(link for link, _ in steps)
        found = {
            fact.tail if link.outgoing else fact.head: (*frontier[link.entity], fact)
            for link, fact in steps
            if not sole or counts[link] == 1 or (link.outgoing and len(frontier[link.entity]) == 0)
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
        if not ours & theirs and (theirs or relation in roles):
            return True
    return _is_town(source, place) and _is_town(source, stated)


def _is_town(source: KnowledgeSource, place: Entity) -> bool:
    """Whether things happen there, and nothing shows that it holds other places."""
    traits: set[str] = set()
    for link in source.links([place]):
        found = meaning(link.relation)
        if ("capital" if link.outgoing else "~capital") in found.senses:
            return False
        traits |= {"place"} if is_inside(link) else set() if link.outgoing else found.traits
    return "place" in traits and "region" not in traits
