"""The facts among and around the entities that a claim names."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from heapq import nlargest

from cok_agent.knowledge.facts import Entity, Fact, FactPath, Link, description_of
from cok_agent.knowledge.retrieval.chains import find_bridge, find_chains
from cok_agent.knowledge.retrieval.linked_claim import NEAR, LinkedClaim
from cok_agent.knowledge.retrieval.lists import LeadIn
from cok_agent.knowledge.retrieval.paths import implied, outgoing
from cok_agent.knowledge.retrieval.periods import usable
from cok_agent.knowledge.retrieval.quantifiers import Quantified, find_quantified, said_to_be_alone
from cok_agent.knowledge.retrieval.reckoning import find_comparisons, find_counts, find_held_extremes
from cok_agent.knowledge.retrieval.relations import NAMED, is_named, traits
from cok_agent.language.polarity import is_setback
from cok_agent.language.words import Word, stems, word_set

_FEW, _RIVALS = 5, 2
_FOLLOWED = 3  # Links whose values are looked into.
_ASKED_ABOUT = 12  # Facts.
_WEIGHED = 40  # Values that are embedded.
_PARAPHRASED, _SURELY_PARAPHRASED = 0.45, 0.65  # Cosines between a value and other words for it.
_IMPLYING = {"instance", "subclass", "place"}
_ALONE = word_set("only sole solely wholly entirely exclusively fully alone")


class Subgraph:
    """One claim against one source. If the claim is an item of a list, `lead_in` is what it stands under."""

    def __init__(self, linked: LinkedClaim, lead_in: LeadIn | None = None) -> None:
        self.linked, self._source, self._lead_in = linked, linked.source, lead_in
        self._said = {word.folded for word in linked.wording}

    @cached_property
    def joining(self) -> list[Fact]:
        """The facts whose two ends the claim names. An end that it names only in part is followed up too."""
        subjects = self.linked.subjects
        facts = self.linked.claimed_of(subjects)
        if not self._source.is_remote:
            partly_named = [fact.tail for fact in facts if fact.tail not in subjects and not fact.value]
            facts += self.linked.claimed_of(partly_named[:_FEW])
        facts = facts or self._sole_holders()
        if self._said & _ALONE:  # One of two owners doesn't bear out "wholly owned by".
            alone = said_to_be_alone(self.linked)
            facts = [one for one in facts if one.head in alone or set(self.linked.facts_of(one.link)) <= set(facts)]
        facts = list(filter(self.linked.allows, dict.fromkeys(facts)))
        own = [fact for fact in facts if fact.head in subjects[:1]]
        if own and all("region" in traits(fact.predicate) for fact in own) and self._names_no_place():
            return [fact for fact in facts if fact not in own]  # The verifier would take its country for its owner.
        return facts

    @property
    def joining_paths(self) -> list[FactPath]:
        return [(fact,) for fact in self.joining]

    @cached_property
    def implications(self) -> list[FactPath]:
        """Sound paths to a thing that the claim names: born in Basel, so born in Switzerland."""
        wanted = {entity for one, entity in self.linked.meant.items() if one.is_name or entity not in self._ends}
        is_open = bool(wanted - self._ends - set(self.main))
        if self._source.is_remote and not is_open:
            return []
        filled = {fact.link for fact in self.joining}
        links = [link for link in self.nearest if link.outgoing and link not in filled][:_FOLLOWED]
        if is_open and not any(self.linked.fit(link) >= NAMED for link in links):  # "X is in Y" names no relation.
            links += [link for link in outgoing(self._source, self.main) if traits(link.relation) & _IMPLYING][
                :_FOLLOWED
            ]
        stated = [
            {fact.head, fact.tail}
            for fact in self.joining
            if not self.linked.words or self.linked.fit(fact.link) >= NAMED
        ]
        return [
            path
            for link in dict.fromkeys(links)
            for fact in self.linked.facts_of(link)[:_FEW]
            for end, path in implied(self._source, fact)
            if end in wanted and end != fact.head and {fact.head, end} not in stated and self.linked.allows(fact, end)
        ][:_FEW]

    @cached_property
    def chains(self) -> list[FactPath]:
        starts = [entity for entity in self.linked.subjects if entity in self.main or entity not in self._ends]
        return find_chains(self.linked, starts, self._loose)

    @cached_property
    def bridge(self) -> list[FactPath]:
        paths = (*self.joining_paths, *self.implications, *self.chains, self.tallies)
        return find_bridge(self.linked, (fact for path in paths for fact in path))

    @cached_property
    def descriptions(self) -> list[Fact]:
        return list(self._descriptions())

    @cached_property
    def tallies(self) -> list[Fact]:
        """The counts, comparisons and extremes that bear on the claim."""
        counts = find_counts(self.linked, self.nearest, self.main)
        return [*counts, *self.comparisons, *find_held_extremes(self.linked, self.linked.subjects, self.joining)]

    @cached_property
    def comparisons(self) -> list[Fact]:
        return find_comparisons(self.linked, self.main)

    @cached_property
    def row_extremes(self) -> list[Fact]:
        """Those of the unnamed things: "the dearest order was Tarn's"."""
        facts = [path[-1] for path in self.bridge]
        return find_held_extremes(self.linked, list(dict.fromkeys(fact.head for fact in facts)), facts)

    @cached_property
    def asked_about(self) -> list[Fact]:
        """If the claim's own words find nothing, the facts of its names that its question or lead-in speaks of."""
        linked = self.linked
        if self._source.is_remote or self.joining or self.implications or self.chains or self.bridge:
            return []
        named = [linked.meant[name] for name in linked.names if name in linked.meant]
        if not linked.words:  # The verifier doesn't hold a bare name to its context, so code must.
            return self._lead_in.met_by(named[:1]) if self._lead_in else []
        links = [link for link in outgoing(self._source, named) if is_named(link.relation, linked.context)]
        facts = [*self._source.facts(links, _RIVALS)]
        facts += self._source.facts(outgoing(self._source, linked.asked), _FEW, named)
        return usable(facts, linked.claim)[:_ASKED_ABOUT]

    @cached_property
    def unfilled(self) -> list[Link]:
        """The relations that the claim seems to speak of, but with none of their values."""
        filled = {path[0].link for path in (*self.joining_paths, *self.implications, *self.chains)}
        return [link for link in self.nearest if link.outgoing and link not in filled]

    @cached_property
    def rivals(self) -> list[Fact]:
        """Their values, which show the verifier what the source says in the claim's place."""
        heads = {*self.main, *(fact.head for fact in self.joining)}
        links = [link for link in self.unfilled if link.entity in heads and self.linked.word_for(link) in self._loose]
        links = [link for link in links if not (self.chains or self.linked.leads_away(link))]
        facts = [fact for link in links[:_RIVALS] for fact in self.linked.facts_of(link)[:_RIVALS]]
        return [fact for fact in facts if self.linked.may_show(fact) and not self.linked.gives(fact)]

    def paraphrased(self, stated: Sequence[Fact]) -> list[Fact]:
        """The facts that the claim's remaining words may give in other words: "a cellist" for "instrument: cello"."""
        if self._source.is_remote:
            return []
        things = list(dict.fromkeys([*self.main, *(fact.head for fact in stated), *self.linked.subjects]))[:_FEW]
        names = [one for thing in things if outgoing(self._source, [thing]) for one in self.linked.mentions_of(thing)]
        loose = [word for word in self.linked.unexplained(stated, NEAR) if not any(one.covers(word) for one in names)]
        if not loose:
            return []
        facts = usable(self._source.facts(outgoing(self._source, things), _FOLLOWED), self.linked.claim)
        facts = [fact for fact in facts if fact not in stated and not fact.value and self.linked.allows(fact)]
        facts = facts[:_WEIGHED]
        phrases = [" ".join(word.text for word in loose), *(word.text for word in loose)]
        cosines = self.linked.meanings.cosines([fact.object for fact in facts], phrases)
        # Shown only a fact that is beside the claim, the verifier goes by what it knows of the name.
        least = _PARAPHRASED if stated else _SURELY_PARAPHRASED
        nearness = {fact: max(row) for fact, row in zip(facts, cosines, strict=True) if max(row) >= least}
        return nlargest(_RIVALS, nearness, key=nearness.__getitem__)

    def counterparts(self, stated: Sequence[Fact]) -> list[Fact]:
        """Where the claim has another thing's value, such as "yacht", the value that its own things have instead."""
        if self._source.is_remote:
            return []
        ends = {end for fact in stated for end in (fact.head, fact.tail)}
        strays = [entity for entity in self.linked.meant.values() if entity not in ends]
        values = [entity for entity in strays if not outgoing(self._source, [entity])]
        heads = list(dict.fromkeys(fact.head for fact in stated))[:_FOLLOWED]
        links = [Link(head, link.relation, True) for link in self._source.links(values)[:_FOLLOWED] for head in heads]
        return [fact for link in links for fact in self.linked.facts_of(link)[:_RIVALS]]

    def setbacks(self, stated: Sequence[Fact]) -> list[Fact]:
        """A status that puts a thing's other facts in another light."""
        if self._source.is_remote:
            return []
        things = list(dict.fromkeys([*self.main, *(fact.head for fact in stated)]))
        links = [link for link in outgoing(self._source, things) if "status" in link.relation.label.lower()]
        return [fact for fact in self._source.facts(links, _FEW) if is_setback(fact.relation, fact.object)]

    @cached_property
    def nearest(self) -> list[Link]:
        """The subjects' links that the claim's words point to, the best first."""
        subjects = [entity for entity in self.linked.subjects if not entity.label.islower()] or self.linked.subjects
        return self.linked.ranked(self._source.links(subjects))

    @cached_property
    def main(self) -> list[Entity]:
        """What the claim is about: the name that opens it, or else its topics, or else its first name."""
        linked = self.linked
        opening = [one for one in linked.meant if one.is_name and not stems(linked.claim[: one.start])]
        if opening and not self.speaks_of(linked.topics):
            return [linked.meant[opening[0]]]
        return linked.topics or linked.subjects[:1]

    @cached_property
    def is_stray(self) -> bool:
        """Whether the claim is an item that nothing joins to its lead-in."""
        if not self._lead_in or not (item := self.linked.meant.get(self.linked.names[0])):
            return False
        heads = {fact.head for path in (self.joining, *self.bridge) for fact in path}
        earlier = set(self.linked.topics).difference(self._lead_in.subjects)  # Such as the item above it.
        return not self._lead_in.admits([item, *(heads - earlier)])

    @cached_property
    def quantified(self) -> list[Quantified]:
        paths = (self.joining, *self.chains, *self.bridge)
        return find_quantified(self.linked, [fact for path in paths for fact in path])

    def speaks_of(self, entities: Sequence[Entity]) -> bool:
        return not self._ends.isdisjoint(entities)

    def _names_no_place(self) -> bool:
        """Whether the claim is about "the R of X", where R is a relation of the graph that is nothing like a place."""
        wording = " ".join(word.folded for word in self.linked.possessed)
        named = self._source.relations([wording]) if wording else []
        return bool(named) and not any(traits(relation) for relation in named)

    def _sole_holders(self) -> list[Fact]:
        """If only one thing in the graph has a treasurer, "The treasurer is Ada" need not name it."""
        links = [link for link in self.nearest if not link.outgoing and self.linked.fit(link) >= NAMED]
        holders = (self._source.facts_with(link.relation, 2) for link in links[:1])
        return [fact for facts in holders if len(facts) == 1 for fact in usable(facts, self.linked.claim)]

    @cached_property
    def _ends(self) -> set[Entity]:
        return {end for fact in self.joining for end in (fact.head, fact.tail)}

    @cached_property
    def _loose(self) -> list[Word]:
        """The words that the joining facts don't account for."""
        return self.linked.unexplained(self.joining)

    def _descriptions(self) -> Iterator[Fact]:
        """Those that have something of the claim that no fact has."""
        covered = {stem for fact in self.joining for stem in stems(f"{fact.subject} {fact.object}")}
        for entity in self.linked.subjects:
            is_alone = entity in self.main or not (self.joining or self.linked.topics)
            sought = set(stems(self.linked.claim)) if is_alone else {word.stem for word in self._loose}
            is_useful = (sought - covered).intersection(stems(entity.description)).difference(stems(entity.label))
            # With no fact to go on, the claim may be the description in other words.
            is_all = entity in self.main and entity.description and len(self.linked.names) < 2 and not self.joining
            if (is_useful or is_all) and (is_alone or entity in self._ends) and not entity.label.islower():
                covered |= set(stems(entity.description))
                beside = [fact for fact in self.joining if entity in (fact.head, fact.tail)]
                beside = beside or list(self._source.facts(self._source.links([entity])[:1], 1))
                if beside:
                    yield description_of(entity, beside[0])
