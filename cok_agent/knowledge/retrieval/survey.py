"""The facts for a question whose words lead along no one path: "Which laptops have over 16 GB?".

The graph is read as a table. The things that the question names or describes are its rows, and the relations that are
nearest to the whole question in meaning are its columns.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from heapq import nlargest
from itertools import islice

from cok_agent.knowledge.facts import Entity, Fact, FactPath, Link, literal
from cok_agent.knowledge.retrieval.paths import far_end, outgoing
from cok_agent.knowledge.retrieval.periods import at_its_time
from cok_agent.knowledge.retrieval.search import ROWS, Search
from cok_agent.knowledge.retrieval.tallies import LISTED, Tally, joined
from cok_agent.language.comparison import is_within
from cok_agent.language.values import Value, find_values

_LINKS, _NEIGHBOURS = 16, 8  # The most that are weighed around one thing.
_TRIED_COLUMNS, _SHOWN_COLUMNS = 6, 2
_FEW = 4  # More values go into one fact.
_BY_WORD, _FURTHER = 0.3, 0.05  # Against a cosine: what a word's fit adds, and what a neighbour's relation loses.
_IN_TIME = re.compile(r"(?i)\b(?:before|after|since|until|prior|earlier|later|older|newer|younger|year)")
_RELEVANT = 0.3  # The least merit of a relation, for a question that names nothing.


class Survey:
    def __init__(self, search: Search) -> None:
        self._search, self._source, self._question = search, search.source, search.question
        self._wording = self._question.text
        for mention in reversed(search.names):  # A name would draw the question towards whatever resembles it.
            self._wording = f"{self._wording[: mention.start]}it{self._wording[mention.end :]}"
        self._words = self._question.beside(search.names)
        bounds = [value for value in find_values(self._wording) if value.bound not in ("exact", "about")]
        self._bounds = bounds if _IN_TIME.search(self._wording) else list(map(_as_amount, bounds))

    def paths(self) -> Iterator[FactPath]:
        """The most telling first."""
        if things := self._search.things():
            return self._around(things[0], ())
        kinds = [self._tally(link) for entity in self._search.values() for link in self._source.links([entity])[:1]]
        if kinds := [kind for kind in kinds if kind.members]:
            return self._of_kinds(kinds)
        # The facts of other things say nothing of one that the graph lacks.
        return self._columns([] if self._search.has_stranger else self._source.all_relations(), rows=None)

    def _around(self, thing: Entity, way: FactPath) -> Iterator[FactPath]:
        """One thing's facts, and those of its neighbours. `way` is how the question leads to it."""
        own = self._samples(self._source.links([thing]))
        steps = ((far_end(link, fact), fact) for link, facts in own.items() if len(facts) <= _FEW for fact in facts)
        neighbours = ((end, (*way, fact)) for end, fact in steps if not fact.value and outgoing(self._source, [end]))
        ways = dict(islice(neighbours, _NEIGHBOURS)) | {thing: way}
        samples = own | self._samples(outgoing(self._source, [end for end in ways if end != thing]))
        firsts = {link: facts[0] for link, facts in samples.items() if facts[0] not in ways[link.entity]}
        merits = self._merits([link.relation for link in firsts], [": ".join(one.measure) for one in firsts.values()])
        losses = {link: _FURTHER * (link not in own) - merit for link, merit in zip(firsts, merits, strict=True)}
        for link in sorted(firsts, key=losses.__getitem__):
            tally = self._tally(link)
            if facts := tally.shown(_FEW, is_counted=self._question.is_count and tally.is_countable):
                yield *ways[link.entity], *facts

    def _samples(self, links: Sequence[Link]) -> dict[Link, Sequence[Fact]]:
        """A few facts of each link that the question's words fit best."""
        fits = self._search.meanings.fits(self._words, [link.relation for link in links])
        best = nlargest(_LINKS, links, key=lambda link: max(fits[link.relation], default=0))
        return {link: facts for link in best if (facts := self._source.facts([link], _FEW + 1))}

    def _of_kinds(self, kinds: list[Tally]) -> Iterator[FactPath]:
        """The things that have all the values that the question gives: "available dogs"."""
        kinds.sort(key=lambda kind: len(kind.members))
        rows = [thing for thing in kinds[0].members if all(thing in kind.members for kind in kinds)]
        if len(rows) == 1:
            yield from self._around(rows[0], tuple(kind.members[rows[0]] for kind in kinds))
            return
        yield from ((kind.counted() if self._question.is_count else kind.listed(),) for kind in kinds)
        if all(kind.is_whole for kind in kinds):
            rows = rows or list(kinds[0].members)
            relations = [link.relation for link in outgoing(self._source, rows[:_FEW])]
            known = [kind.link.relation for kind in kinds]
            yield from self._columns([one for one in dict.fromkeys(relations) if one not in known], rows)

    def _columns(self, relations: Sequence[Entity], rows: list[Entity] | None) -> Iterator[FactPath]:
        """The best relations' facts, of these things or of all. If the question has bounds, only those within them."""
        merits = dict(zip(relations, self._merits(relations, [one.label for one in relations]), strict=True))
        best = sorted(relations, key=merits.__getitem__, reverse=True)
        best = [one for one in best if rows or self._bounds or merits[one] >= _RELEVANT]
        columns = filter(None, (self._column(relation, rows) for relation in best[:_TRIED_COLUMNS]))
        compact = partial(_compact, is_counted=self._question.is_count)
        if not self._bounds:
            return map(compact, islice(columns, _SHOWN_COLUMNS))
        bounded = (column for column in columns if self._is_within(column[0]) is not None)
        # Where no value is within the bounds, the whole column shows that.
        return (compact(list(filter(self._is_within, one)) or one) for one in islice(bounded, _SHOWN_COLUMNS))

    def _column(self, relation: Entity, rows: list[Entity] | None) -> list[Fact]:
        if rows:
            facts = self._source.facts([Link(row, relation, True) for row in rows], LISTED)
        else:
            facts = self._source.facts_with(relation, ROWS + 1)
        return at_its_time(facts, self._question.main) if len(facts) <= ROWS else []

    def _is_within(self, fact: Fact) -> bool | None:
        stated = fact.value if fact.is_dated or not fact.value else _as_amount(fact.value)
        sides = [stated and is_within(bound, stated) for bound in self._bounds]
        return None if None in sides else all(sides)

    def _merits(self, relations: Sequence[Entity], texts: Sequence[str]) -> list[float]:
        meanings = self._search.meanings
        fits, cosines = meanings.fits(self._words, relations), meanings.cosines(texts, [self._wording])
        return [row[0] + _BY_WORD * max(fits[one], default=0) for one, row in zip(relations, cosines, strict=True)]

    def _tally(self, link: Link) -> Tally:
        return Tally(link, self._source, self._question.main)


def _as_amount(value: Value) -> Value:
    """So that the 1000 in "under 1000" is no year."""
    return replace(value, date=(None, None, None)) if value.kind == "number" else value


def _compact(column: Sequence[Fact], *, is_counted: bool) -> FactPath:
    """One relation's facts as one path, so that no part of them passes for the whole."""
    if len(column) <= _FEW:
        return tuple(column)
    holders = defaultdict(list)
    for fact in column:
        holders[fact.triple[1:]].append(fact.subject)
    first = replace(column[0], period="", qualifiers=())
    if len(holders) > _FEW:
        pairs = [f"{fact.subject}: {fact.triple.object}" for fact in column]
        return (replace(first, head=literal("each"), tail=literal(joined(pairs))),)
    count = " ({} in the graph)" if is_counted else ""
    return tuple(
        replace(
            first,
            head=literal(joined(names) + count.format(len(names))),
            predicate=literal(relation),
            tail=literal(value),
        )
        for (relation, value), names in holders.items()
    )
