"""Choosing the few facts that a model should see."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cok_agent.knowledge.asking import RememberingSource
from cok_agent.knowledge.facts import Entity, Fact, FactPath, description_of
from cok_agent.knowledge.retrieval.asked import Question
from cok_agent.knowledge.retrieval.gathering import Gathering
from cok_agent.knowledge.retrieval.linking import link
from cok_agent.knowledge.retrieval.paths import implied, is_inside, outgoing
from cok_agent.knowledge.retrieval.questions import Route, Search
from cok_agent.knowledge.retrieval.relations import MEANT, SURE, Meanings
from cok_agent.knowledge.retrieval.swaps import find_swaps
from cok_agent.language.comparison import compare
from cok_agent.language.words import stems
from cok_agent.report import Triple

_SURE, _LIKELY = 30.0, 20.0
"""Ranks above any route's score."""
_ROUTES = 6
_NEAR = 0.3
_PER_LINK = 3


class Ranked(NamedTuple):
    score: float
    path: FactPath


def flatten(ranked: Iterable[Ranked], limit: int) -> list[Fact]:
    """The best paths' facts, each once. A path goes in whole or not at all."""
    facts: dict[str, Fact] = {}
    for _, path in sorted(ranked, key=lambda ranked: -ranked.score):
        new = {key: fact for fact in path if (key := str(fact.triple).casefold()) not in facts}
        if len(facts) + len(new) <= limit:
            facts |= new
    return list(facts.values())


def for_question(search: Search, limit: int) -> list[Ranked]:
    """The paths that answer the question or, where none accounts for all of it, those nearest to its words."""
    if joint := search.joint_answers():
        return [Ranked(_SURE, answer.path) for answer in joint]
    if compared := search.comparisons():
        counts = [next(iter(one.members.values())) if one.value else one.counted() for one in search.parallel()]
        return [Ranked(_SURE, (fact,)) for fact in (*compared[: max(limit - len(counts), 1)], *counts)]
    ranked = [Ranked(_LIKELY, path) for path in _joining(search)]
    if (best := search.best()) and not search.names[1:]:
        ranked = [Ranked(_SURE, path) for route in best for path in _paths(search, route, limit // min(len(best), 2))]
        # The question may mean a namesake, or a wider place than the nearest.
        others = [route for route in search.routes[:4] if route not in best and route.score > best[0].score - _NEAR]
        others = [route for route in others if route.link.entity != best[0].link.entity or is_inside(route.link)]
        return ranked + [Ranked(route.score, path) for route in others for path in _paths(search, route, 1)]
    for rank, route in enumerate(search.routes[: 3 if search.source.is_remote else _ROUTES]):
        room = 1 if rank > 1 else _PER_LINK if rank else limit - 2
        if not rank or route.link.outgoing or route.score > search.routes[0].score - _NEAR:
            ranked += [Ranked(route.score, path) for path in _paths(search, route, room)]
    for route in search.routes[:1]:
        entity, asked = route.link.entity, {word.stem for word in route.fits if route.fits[word] < MEANT}
        if entity.description and not route.path:
            bonus = 0.01 if len(asked) == len(route.fits) or asked.intersection(stems(entity.description)) else -_NEAR
            beside = search.source.facts([route.link], 1)
            ranked += [Ranked(route.score + bonus, (description_of(entity, fact),)) for fact in beside]
    return ranked


def for_claim(gathering: Gathering) -> list[Ranked]:
    """What rules a claim out; else the values of the relation that it speaks of, and how its names are joined."""
    if swap := next(find_swaps(gathering), None):
        return [Ranked(_SURE, swap.cited)]
    reading, links = gathering.reading, gathering.nearest[:2]
    if reading.values and len(reading.names) == 1:  # A wrong date is put right by a date, whatever it was called.
        own = reading.fits(outgoing(reading.source, reading.subjects[:1]))
        links = sorted(own, key=reading.fit, reverse=True)[:_ROUTES]
        links = [
            link
            for link in links
            if any(
                fact.value and compare(reading.values[0], fact.value) != "unrelated" for fact in gathering.values(link)
            )
        ] or gathering.nearest[:2]
    links = [link for link in links if reading.fit(link) >= reading.fit(links[0]) - 0.05]
    values = [fact for link in links for fact in gathering.values(link)[:_PER_LINK]]
    return [Ranked(1.0, (fact,)) for fact in (*values, *gathering.joining)]


def for_name(name: str, source: RememberingSource, limit: int) -> list[Ranked]:
    entities = (link(name, source) or source.search(name, 5))[:5]
    links = sorted(source.links(entities), key=lambda one: (entities.index(one.entity), not one.outgoing))[:limit]
    return [Ranked(1.0, (fact,)) for fact in source.facts(links, max(_PER_LINK, limit // max(len(links), 1)))]


def addresses(question: str, triples: Sequence[Triple], said: str, meanings: Meanings) -> bool:
    """Whether some of the question's words point to these facts or are `said`, and none leads on to another thing."""
    asked, names = Question(question), {stem for triple in triples for stem in stems(f"{triple[0]} {triple[2]}")}
    words = [word for word in asked.beside([]) if word.stem not in names]
    fits = meanings.fits(words, [Entity(triple[1], triple[1]) for triple in triples]).values()
    met = [word for at, word in enumerate(words) if any(row[at] >= SURE for row in fits) or word.stem in stems(said)]
    unmet = [word for word in words if word not in met and word not in asked.sorts]
    return not unmet or (bool(met) and not any(map(asked.binds, unmet)))


def _paths(search: Search, route: Route, room: int) -> list[FactPath]:
    """Where a route leads. A list that would not fit is one fact, so that no part of it passes for the whole."""
    tally = search.tally(route)
    facts = list(tally.members.values())
    if len(facts) > max(room - len(route.path) - search.question.is_count, 1):
        facts = [tally.listed()]
    if facts and search.question.is_count and not tally.has_values:
        facts.insert(0, tally.counted())
    return [(*route.path, fact) for fact in facts]


def _joining(search: Search) -> list[FactPath]:
    """The facts between the things that the question names, and what its best route implies about them."""
    mentions = search.names or [mention for mention in search.mentions if mention.entities]
    owners = {entity: mention for mention in mentions for entity in mention.entities[:4]}
    if len(set(owners.values())) < 2:
        return []
    routes = [route for route in search.routes[:2] if not route.path and route.link.outgoing]
    paths = [
        path
        for fact in search.source.facts([route.link for route in routes], _PER_LINK)
        for end, path in ((fact.tail, (fact,)), *implied(search.source, fact))
        if end in owners and owners[end] != owners.get(fact.head)
    ]
    if search.question.asks and search.names:
        return paths
    facts = search.source.facts(outgoing(search.source, list(owners)[:24]), _PER_LINK, list(owners))
    return paths + [(fact,) for fact in facts if owners.get(fact.head) != owners.get(fact.tail)][:_PER_LINK]
