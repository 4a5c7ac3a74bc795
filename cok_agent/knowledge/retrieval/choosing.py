"""Choosing the few facts that a model should see."""

from collections.abc import Iterable
from typing import NamedTuple

from cok_agent.knowledge.asking import RememberingSource
from cok_agent.knowledge.facts import Fact, FactPath, Link, description_of
from cok_agent.knowledge.retrieval.exclusion import find_swaps
from cok_agent.knowledge.retrieval.linking import link
from cok_agent.knowledge.retrieval.paths import is_inside, outgoing
from cok_agent.knowledge.retrieval.questions import Route, Search
from cok_agent.knowledge.retrieval.relations import MEANT, NAMED
from cok_agent.knowledge.retrieval.subgraph import Subgraph
from cok_agent.knowledge.retrieval.topics import find_subgraphs
from cok_agent.language.comparison import compare
from cok_agent.language.words import stems

_SURE, _LIKELY = 30.0, 20.0
"""Ranks above any route's score."""
_ROUTES = 6
_NEAR = 0.3
_AS_APT = 0.05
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
    if (best := search.best()) and not search.names[1:]:
        ranked = [Ranked(_SURE, path) for route in best for path in _paths(search, route, limit // min(len(best), 2))]
        # The question may mean a namesake, or a wider place than the nearest.
        others = [route for route in search.routes[:4] if route not in best and route.score > best[0].score - _NEAR]
        others = [route for route in others if route.link.entity != best[0].link.entity or is_inside(route.link)]
        return ranked + [Ranked(route.score, path) for route in others for path in _paths(search, route, 1)]
    ranked = [Ranked(_LIKELY, path) for path in _joining(search)]
    for rank, route in enumerate(search.routes[: 3 if search.source.is_remote else _ROUTES]):
        room = {0: limit - 2, 1: _PER_LINK}.get(rank, 1)
        if not rank or route.link.outgoing or route.score > search.routes[0].score - _NEAR:
            ranked += [Ranked(route.score, path) for path in _paths(search, route, room)]
    for route in search.routes[:1]:
        entity, asked = route.link.entity, {word.stem for word in route.fits if route.fits[word] < MEANT}
        if entity.description and not route.path:
            bonus = 0.01 if len(asked) == len(route.fits) or asked.intersection(stems(entity.description)) else -_NEAR
            beside = search.source.facts([route.link], 1)
            ranked += [Ranked(route.score + bonus, (description_of(entity, fact),)) for fact in beside]
    return ranked


def for_claim(subgraph: Subgraph) -> list[Ranked]:
    """What rules a claim out; else the values of the relation that it speaks of, and how its names are joined."""
    if swap := next(find_swaps(subgraph), None):
        return [Ranked(_SURE, swap.cited)]
    linked, links = subgraph.linked, subgraph.nearest[:2]
    links = [link for link in links if linked.fit(link) >= linked.fit(links[0]) - _AS_APT]
    if (linked.values and not linked.names[1:]) or not links or linked.fit(links[0]) < NAMED:
        links = _with_such_values(subgraph)[:2] or links
    values = [fact for link in links for fact in subgraph.values(link)[:_PER_LINK]]
    return [Ranked(1.0, (fact,)) for fact in (*values, *subgraph.joining)]


def _with_such_values(subgraph: Subgraph) -> list[Link]:
    """A wrong date is put right by a date, and a wrong firm by a firm, whatever the claim calls the relation."""
    linked = subgraph.linked
    others = linked.source.links([entity for entity in linked.subjects if entity not in subgraph.main])
    roles = {link.relation for link in others if not link.outgoing}
    own = sorted(linked.fits(outgoing(linked.source, subgraph.main)), key=linked.fit, reverse=True)[:_ROUTES]
    if not linked.values:
        return [link for link in own if link.relation in roles]
    stated = ((link, fact.value) for link in own for fact in subgraph.values(link)[:1])
    return [link for link, value in stated if value and compare(linked.values[0], value) != "unrelated"]


def for_name(name: str, source: RememberingSource, limit: int) -> list[Ranked]:
    entities = (link(name, source) or source.search(name, 5))[:5]
    links = sorted(source.links(entities), key=lambda one: (entities.index(one.entity), not one.outgoing))[:limit]
    return [Ranked(1.0, (fact,)) for fact in source.facts(links, max(_PER_LINK, limit // max(len(links), 1)))]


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
    """The paths between the things that the question names and, for a yes or a no, the facts between them."""
    if len(search.names or search.mentions) < 2:
        return []
    text = search.question.text
    [subgraph] = find_subgraphs([(text, "")], search.source, search.meanings, text, lambda: search)
    is_open = search.question.asks and search.names
    return [*subgraph.implications, *zip([] if is_open else subgraph.joining[:_PER_LINK])]
