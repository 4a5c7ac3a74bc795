"""Choosing the few facts that a model should see."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from cok_agent.knowledge.asking import RememberingSource
from cok_agent.knowledge.facts import Fact, FactPath, Link, description_of
from cok_agent.knowledge.retrieval.exclusion import find_swaps
from cok_agent.knowledge.retrieval.extremes import find_extremes
from cok_agent.knowledge.retrieval.linking import link_entity
from cok_agent.knowledge.retrieval.paths import is_inside, outgoing
from cok_agent.knowledge.retrieval.relations import MEANT, NAMED
from cok_agent.knowledge.retrieval.routes import Route
from cok_agent.knowledge.retrieval.search import Search
from cok_agent.knowledge.retrieval.subgraph import Subgraph
from cok_agent.knowledge.retrieval.survey import Survey
from cok_agent.knowledge.retrieval.topics import find_subgraphs
from cok_agent.language.comparison import compare
from cok_agent.language.words import stems

_SURE, _LIKELY = 30.0, 20.0
"""Ranks above any route's score."""
_ROUTES, _REMOTE_ROUTES, _RUNNERS_UP = 6, 3, 4
_NEAR = 0.3  # A route that scores this near to the best is shown too.
_JUST_AHEAD = 0.01
_AS_APT = 0.05  # Links whose fits differ by no more are as good.
_PER_LINK = 3
_NAMESAKES = 5


class RankedPath(NamedTuple):
    score: float
    path: FactPath


def flatten(ranked: Iterable[RankedPath], limit: int) -> list[Fact]:
    """The best paths' facts, each once. A path goes in whole or not at all."""
    facts: dict[str, Fact] = {}
    for _, path in sorted(ranked, key=lambda ranked: -ranked.score):
        new = {key: fact for fact in path if (key := str(fact.triple).casefold()) not in facts}
        if len(facts) + len(new) <= limit:
            facts |= new
    return list(facts.values())


def for_question(search: Search, limit: int) -> list[RankedPath]:
    """The paths that answer the question or, where none accounts for all of it, those nearest to its words."""
    if joint := search.joint_answers():
        return [RankedPath(_SURE, answer.path) for answer in joint]
    if compared := search.comparisons():
        measures = [tally.first if tally.value else tally.counted() for tally in search.parallel()]
        facts = [*compared[: max(limit - len(measures), 1)], *measures]
        return [RankedPath(_SURE, (fact,)) for fact in facts] + _other_measures(search)
    words = search.question.beside(search.names)
    if not search.names and (extremes := find_extremes(words, search.source, search.meanings, search.question.text)):
        # The question may be about things of one kind only.
        return [RankedPath(_SURE, (fact,)) for fact in extremes] + _surveyed(search, _PER_LINK)
    if (best := search.best()) and len(search.names) < 2:
        fits = [fit for word, fit in best[0].fits.items() if word.text.isalpha() and word not in search.question.sorts]
        is_named = min(fits, default=0) >= NAMED
        return _answering(search, best, limit) + ([] if is_named else _surveyed(search, _PER_LINK))
    joining = [RankedPath(_LIKELY, path) for path in _joining(search)]
    surveyed = _surveyed(search, limit)
    return joining + (surveyed if surveyed and not search.things() else _in_turn(surveyed, _nearest(search, limit)))


def _other_measures(search: Search) -> list[RankedPath]:
    """The compared things' other amounts, unless the question names its measure. "Cheaper" only hints at a price."""
    compared = {tally.link.entity: tally.link for tally in search.parallel()}
    routes = [route for route in search.routes if not route.path and route.link.entity in compared]
    fits = [fit for route in routes if route.link in compared.values() for fit in route.fits.values()]
    if search.source.is_remote or max(fits, default=0) >= NAMED:
        return []
    by_relation = defaultdict(list)
    for tally in map(search.tally, routes):
        if tally.value:
            by_relation[tally.link.relation].append(tally.first)
    return [RankedPath(-rank, tuple(facts)) for rank, facts in enumerate(by_relation.values()) if len(facts) > 1]


def _in_turn(*rankings: list[RankedPath]) -> list[RankedPath]:
    """The best of each ranking, then the second of each, and so on. Their scores are not comparable."""
    ordered = (sorted(ranking, key=lambda one: -one.score) for ranking in rankings)
    return [RankedPath(-rank, one.path) for ranking in ordered for rank, one in enumerate(ranking)]


def _surveyed(search: Search, most: int) -> list[RankedPath]:
    """It reads many facts, which would take a service as many requests."""
    paths = [] if search.source.is_remote else islice(Survey(search).paths(), most)
    return [RankedPath(-rank, path) for rank, path in enumerate(paths)]


def _answering(search: Search, best: list[Route], limit: int) -> list[RankedPath]:
    ranked = [RankedPath(_SURE, path) for route in best for path in _paths(search, route, limit // min(len(best), 2))]
    for route in search.routes[:_RUNNERS_UP]:
        # The question may mean a namesake, or a wider place than the nearest.
        is_alternative = route.link.entity != best[0].link.entity or is_inside(route.link)
        if is_alternative and route not in best and route.score > best[0].score - _NEAR:
            ranked += [RankedPath(route.score, path) for path in _paths(search, route, 1)]
    return ranked


def _nearest(search: Search, limit: int) -> list[RankedPath]:
    """Much of the first route, some of the second, and one fact each of the others."""
    if not search.routes:
        return []
    first, *others = search.routes[: _REMOTE_ROUTES if search.source.is_remote else _ROUTES]
    ranked = [RankedPath(first.score, path) for path in _paths(search, first, limit - 2)]
    for at, route in enumerate(others):
        if route.link.outgoing or route.score > first.score - _NEAR:
            ranked += [RankedPath(route.score, path) for path in _paths(search, route, _PER_LINK if at == 0 else 1)]
    return ranked + _description(search, first)


def _description(search: Search, route: Route) -> list[RankedPath]:
    """It comes first if the route accounts for no word, or if it has one that the route misses."""
    entity = route.link.entity
    if route.path or not entity.description:
        return []
    missed = {word.stem for word, fit in route.fits.items() if fit < MEANT}
    is_first = len(missed) == len(route.fits) or not missed.isdisjoint(stems(entity.description))
    score = route.score + _JUST_AHEAD if is_first else route.score - _NEAR
    return [RankedPath(score, (description_of(entity, fact),)) for fact in search.source.facts([route.link], 1)]


def for_claim(subgraph: Subgraph) -> list[RankedPath]:
    """What rules a claim out; else the values of the relation that it speaks of, and how its names are joined."""
    if swap := next(find_swaps(subgraph), None):
        return [RankedPath(_SURE, swap.cited)]
    linked, nearest = subgraph.linked, subgraph.nearest[:2]
    links = [link for link in nearest if linked.fit(link) >= linked.fit(nearest[0]) - _AS_APT]
    if (linked.values and len(linked.names) < 2) or not links or linked.fit(links[0]) < NAMED:
        links = _with_such_values(subgraph)[:2] or links
    values = [fact for link in links for fact in linked.facts_of(link)[:_PER_LINK]]
    return [RankedPath(1.0, (fact,)) for fact in (*values, *subgraph.joining)]


def _with_such_values(subgraph: Subgraph) -> list[Link]:
    """A wrong date is put right by a date, and a wrong firm by a firm, whatever the claim calls the relation."""
    linked = subgraph.linked
    others = linked.source.links([entity for entity in linked.subjects if entity not in subgraph.main])
    roles = {link.relation for link in others if not link.outgoing}
    own = linked.likeliest(outgoing(linked.source, subgraph.main), _ROUTES)
    if not linked.values:
        return [link for link in own if link.relation in roles]
    stated = ((link, fact.value) for link in own for fact in linked.facts_of(link)[:1])
    return [link for link, value in stated if value and compare(linked.values[0], value) != "unrelated"]


def for_name(name: str, source: RememberingSource, limit: int) -> list[RankedPath]:
    entities = (link_entity(name, source) or source.search(name, _NAMESAKES))[:_NAMESAKES]
    links = sorted(source.links(entities), key=lambda one: (entities.index(one.entity), not one.outgoing))[:limit]
    return [RankedPath(1.0, (fact,)) for fact in source.facts(links, max(_PER_LINK, limit // max(len(links), 1)))]


def _paths(search: Search, route: Route, room: int) -> list[FactPath]:
    """Where a route leads. Only a list is counted, unless the question surely asks for this relation."""
    tally, is_count = search.tally(route), search.question.is_count
    is_counted = is_count and (tally.is_countable or (not tally.has_values and route in search.best()))
    return [(*route.path, fact) for fact in tally.shown(room - is_count - len(route.path), is_counted=is_counted)]


def _joining(search: Search) -> list[FactPath]:
    """The paths between the things that the question names and, for a yes or a no, the facts between them."""
    if len(search.names or search.mentions) < 2:
        return []
    text = search.question.text
    [subgraph] = find_subgraphs([(text, "")], search.source, search.meanings, text, lambda: search)
    if search.question.asks and search.names:
        return subgraph.implications
    return subgraph.implications + subgraph.joining_paths[:_PER_LINK]
