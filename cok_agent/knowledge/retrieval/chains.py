"""Facts through things that a claim describes but doesn't name: "the owner of X is based in Y"."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from cok_agent.knowledge.facts import Entity, Fact, FactPath
from cok_agent.knowledge.retrieval.linked_claim import LinkedClaim
from cok_agent.knowledge.retrieval.paths import far_end, outgoing
from cok_agent.knowledge.retrieval.periods import usable
from cok_agent.knowledge.retrieval.relations import NAMED, SURE
from cok_agent.language.verbs import find_verb
from cok_agent.language.words import Word, tokenize

_FEW = 5
_UNNAMED, _BEAM = 2, 4  # The most things that a chain passes through, and the links tried at each step.
_NOT_UNLIKE = 0.27  # The least fit of a chain's last relation.
_LINKS, _NEIGHBOURS = 12, 40  # The most that are tried for a bridge.
_DESCRIPTION = re.compile(r"(?i:\b(?:an?|the|his|her|its|their|whose)|['’]s) [a-z\d]|\bsome(?:one|body)")


class _Chain(NamedTuple):
    facts: FactPath = ()
    words: tuple[Word, ...] = ()
    """The claim's word for each fact's relation."""


def find_chains(linked: LinkedClaim, starts: Sequence[Entity], loose: Sequence[Word]) -> list[FactPath]:
    """Paths on which one of the `loose` words names each step."""
    chains = dict.fromkeys(starts, _Chain())
    for _ in range(_UNNAMED):
        chains = _extended(linked, chains, loose)
        ends = list(chains)[:_FEW]
        lasts = [(chains[last.head], last, last.tail) for last in linked.claimed_of(ends)]
        lasts += [(chains[last.tail], last, last.head) for last in _leading_to(linked, ends)]
        if found := [(*chain.facts, last) for chain, last, end in lasts if _closes(linked, chain, last, end)]:
            return found[:_FEW]
    return []


def _extended(linked: LinkedClaim, chains: dict[Entity, _Chain], loose: Sequence[Word]) -> dict[Entity, _Chain]:
    """The chains, by their ends, after one more fact whose relation an unused word of the claim names."""
    longer: dict[Entity, _Chain] = {}
    # The best link comes last, so that it wins where two lead to one thing.
    for link in reversed(linked.ranked(linked.source.links(list(chains)))[:_BEAM]):
        chain, word = chains[link.entity], linked.word_for(link)
        least_fit = SURE if word in linked.possessed else NAMED
        if word not in loose or word in chain.words or linked.fit(link) < least_fit:
            continue
        facts = linked.facts_of(link)
        if not link.outgoing and len(facts) > _FEW:
            continue
        for fact in facts[:_FEW]:
            if not fact.value and far_end(link, fact) not in linked.subjects:
                longer[far_end(link, fact)] = _Chain((*chain.facts, fact), (*chain.words, word))
    return longer


def _leading_to(linked: LinkedClaim, ends: Sequence[Entity]) -> list[Fact]:
    """The facts of the claim's subjects that have one of these as their object."""
    if linked.source.is_remote or not ends:
        return []
    facts = linked.source.facts(outgoing(linked.source, linked.subjects), _FEW, ends)
    return usable([fact for fact in facts if fact.tail in ends], linked.claim)


def _closes(linked: LinkedClaim, chain: _Chain, last: Fact, end: Entity) -> bool:
    """Whether a fact ends the chain without turning back, by a relation that the other words may mean."""
    if any(end in (fact.head, fact.tail) for fact in chain.facts):
        return False
    return bool(linked.possessed) or linked.fit(last.link, without=chain.words) >= _NOT_UNLIKE


def find_bridge(linked: LinkedClaim, known: Iterable[Fact]) -> list[FactPath]:
    """The facts of unnamed things that have what the `known` facts leave open, whatever the claim calls them.

    Often it is a table's row with a code for a name: "Sella ships 200 kg to Orlen" speaks of order 1041.
    """
    covered = {thing for fact in known for thing in (fact.head, _object(linked, fact))}
    given = {*linked.subjects, *((value.start, value.end) for value in linked.values)}
    is_bare_list = not (linked.words or find_verb(tokenize(linked.claim)))
    if linked.source.is_remote or is_bare_list or given <= covered:
        return []
    cells = {one for one in linked.subjects if not outgoing(linked.source, [one])}
    if len(given) < 2 and not cells:
        return []
    ways = _neighbours(linked)
    bridges: dict[Entity, list[FactPath]] = defaultdict(list)
    for fact in linked.claimed_of(list(ways)):
        bridges[fact.head].append((*ways[fact.head], fact))
    bridges = {thing: paths for thing, paths in bridges.items() if not _is_another_row(linked, thing, paths)}

    def ends(paths: list[FactPath]) -> set[Hashable]:
        things = {thing for path in paths for thing in (path[0].head, _object(linked, path[-1]))}
        # Of a name that is only a cell, such as a tenant's, all that is known stands in its row.
        return things & given | ({path[-1].tail for path in paths} if things & cells else set())

    def merit(paths: list[FactPath]) -> tuple[int, int, float]:
        things = ends(paths)
        return len(things - covered) * (len(things) > 1), len(things), sum(linked.fit(path[-1].link) for path in paths)

    found: list[FactPath] = []
    while len(found) < 2 * _FEW and merit(best := max(bridges.values(), key=merit, default=[]))[0]:
        found += best
        covered |= ends(best)
    return found[: 2 * _FEW]


def _is_another_row(linked: LinkedClaim, thing: Entity, paths: Sequence[FactPath]) -> bool:
    """Whether nothing in the claim stands for it: it is joined to no name, or only shares a named thing's columns."""
    facts = [fact for path in paths for fact in path]
    columns, ends = {fact.predicate for fact in facts}, {end for fact in facts for end in (fact.head, fact.tail)}
    named = {*linked.topics, *(entity for mention, entity in linked.meant.items() if mention.is_name)}
    if named and named.isdisjoint(ends):
        return True
    peers = {link.entity for link in outgoing(linked.source, linked.subjects) if link.relation in columns}
    is_named = any(fact.object in thing.label.split() for fact in facts)  # By the cell with its given name.
    is_described = _DESCRIPTION.search(linked.claim) and outgoing(linked.source, list(ends - {thing}))
    return bool(peers) and peers.isdisjoint(ends) and not (is_named or is_described)


def _neighbours(linked: LinkedClaim) -> dict[Entity, FactPath]:
    """The things that have a subject as a value and, if the claim describes something, the subjects' own values."""
    links = linked.source.links(linked.subjects)
    links = links if _DESCRIPTION.search(linked.claim) else [link for link in links if not link.outgoing]
    facts = {link: linked.facts_of(link) for link in linked.likeliest(links, _LINKS)}
    ways: dict[Entity, FactPath] = {}
    for link in sorted(facts, key=lambda link: len(facts[link])):
        for fact in facts[link]:
            if not fact.value and far_end(link, fact) not in linked.subjects and len(ways) < _NEIGHBOURS:
                ways.setdefault(far_end(link, fact), (fact,) if link.outgoing else ())
    return ways


def _object(linked: LinkedClaim, fact: Fact) -> Hashable:
    """A value is known by its place in the claim, since facts may write it in several ways."""
    return next(iter(linked.spans_of_value(fact)), fact.tail)
