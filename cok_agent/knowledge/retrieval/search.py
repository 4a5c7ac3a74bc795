"""What one source gives as the answer to a question."""

from itertools import combinations
from typing import NamedTuple

from cok_agent.knowledge.asking import RememberingSource
from cok_agent.knowledge.facts import Entity, Fact, FactPath, literal
from cok_agent.knowledge.names import name_key
from cok_agent.knowledge.retrieval.linking import described_by
from cok_agent.knowledge.retrieval.mentions import Mention, Names, find_mentions, respelled
from cok_agent.knowledge.retrieval.paths import climb, is_inside, outgoing
from cok_agent.knowledge.retrieval.periods import usable
from cok_agent.knowledge.retrieval.question import Question, is_false_title
from cok_agent.knowledge.retrieval.relations import NAMED, Meanings
from cok_agent.knowledge.retrieval.routes import Route, RouteFinder
from cok_agent.knowledge.retrieval.tallies import LISTED, Tally
from cok_agent.language.countries import COUNTRIES
from cok_agent.language.polarity import are_flags, read_flag
from cok_agent.language.words import NEGATIONS, stems, tokenize

_ANCHORS, _LEADS, _SHARED_LEADS = 5, 8, 6
_NAMESAKES, _WEIGHED_NAMESAKES = 4, 30
ROWS = 500
"""The most rows of a column that are read."""
_DENYING = NEGATIONS | {"yet"}
_CLOSE = 0.12  # Routes this near to the best are as good.
# What a namesake gains for each word that describes it, for a fact with another name, and for being well known.
_DESCRIBED, _JOINED, _FAMOUS = 0.3, 0.4, 0.5
_MOST_DESCRIBING, _FAMOUS_LINKS = 5, 30
_PER_RANK = 0.15  # A service lists the best known first.


class Answer(NamedTuple):
    entity: Entity
    path: FactPath
    is_needed: bool = False
    """Whether the question asks for a list, and one short enough to give whole. Otherwise any answer will do."""


class Search:
    """One question against one source."""

    def __init__(self, text: str, source: RememberingSource, meanings: Meanings) -> None:
        self._typed, text = text, respelled(text, source)
        self.question, self.source, self.meanings = Question(text), source, meanings
        self._all_mentions = [one for one in find_mentions(text, source, loosely=True) if not is_false_title(one)]
        found = [one for one in self._all_mentions if not (self._is_sort(one) or self._is_in_a_relation(one))]
        # A word such as "capital" says what is asked for, though something has it as a title.
        self.mentions = [one for one in found if one.is_name or not source.relations([one.text])] or found
        self.names = [mention for mention in self.mentions if mention.is_name and mention.entities]
        self.has_stranger = any(mention.is_name and not mention.entities for mention in self.mentions)
        """Whether the question has a name that the source lacks."""
        self._starts = {anchor: self._meant(anchor) for anchor in self._anchors()}
        self._finder = RouteFinder(self.question, self.names, source, meanings)
        self.routes = self._finder.find(self._starts)

    def things(self) -> list[Entity]:
        """What the question names that has facts of its own. Of namesakes, the likeliest."""
        likeliest = (next(iter(entities)) for entities in self._starts.values())
        return [entity for entity in likeliest if outgoing(self.source, [entity])]

    def values(self) -> list[Entity]:
        """What the question mentions that has no facts of its own, such as "laptops" or "Denver"."""
        entities = (one.entities[0] for one in self._all_mentions if one.entities)
        return [entity for entity in dict.fromkeys(entities) if not outgoing(self.source, [entity])]

    def tally(self, route: Route) -> Tally:
        return Tally(route.link, self.source, self.question.main)

    def best(self) -> list[Route]:
        """The routes that account for every word and lead somewhere, if the best one does."""
        lead = next((route for route in self.routes[:_LEADS] if self.tally(route).members), None)
        if not lead or not self._finder.is_complete(lead) or self.has_stranger:
            return []
        close = [route for route in self.routes[:_LEADS] if route.score >= lead.score - _CLOSE]
        return [route for route in close if self._finder.is_complete(route) and self.tally(route).members]

    def answers(self) -> list[Answer]:
        """Where the routes lead that account for every word."""
        if flagged := self._flagged():
            return flagged
        if (joint := self.joint_answers()) or (len(self._starts) > 1 and len(self.names) > 1):
            return joint
        return [] if self.question.asks == "why" else self._ends_of(self.best())

    def likely_answers(self) -> list[Answer]:
        """What is most likely asked for, though a word is left over: "Which Oscars did it win?"."""
        ends = self._ends_of(self.routes[:1])
        if len(self.names) > 1:  # Another name may narrow a list down.
            ends = [end._replace(is_needed=False) for end in ends]
        return [end for end in ends if end.is_needed or max(self.routes[0].fits.values(), default=0) >= NAMED]

    def _flagged(self) -> list[Answer]:
        """The things with a yes, or a no, in the column that is all the question asks: "Which boats are insured?"."""
        question = self.question
        if self.names or self.has_stranger or question.is_count or not question.wants_all:
            return []
        is_denied = any(word.folded in NEGATIONS for word in question.words)
        asked = {word.stem for word in question.beside([]) if word != question.sort and word.folded not in _DENYING}
        columns = (one for one in self.source.all_relations() if asked and set(stems(one.label)) == asked)
        facts = [fact for column in columns for fact in self.source.facts_with(column, ROWS)]
        if len(facts) >= ROWS:
            return []
        letters = bool(facts) and are_flags(facts[0].relation, (one.object for one in facts))
        flags = {one: read_flag(one.object, letters=letters) for one in facts}
        wanted = not is_denied
        return self._as_answers({one.head: (one,) for one in usable(facts, question.main) if flags[one] == wanted})

    def _ends_of(self, routes: list[Route]) -> list[Answer]:
        found: dict[Entity, FactPath] = {}
        for route in routes:
            tally = self.tally(route)
            if self.question.is_count and not tally.has_values:
                return [Answer(literal(tally.size), (*route.path, tally.counted()))]
            if route.link == routes[0].link or (route.path and route.link.relation == routes[0].link.relation):
                found |= {end: (*route.path, fact) for end, fact in tally.members.items() if end not in found}
        return self._as_answers(found)

    def _as_answers(self, paths: dict[Entity, FactPath]) -> list[Answer]:
        is_needed = self.question.wants_all and len(paths) <= LISTED
        return [Answer(end, path, is_needed) for end, path in paths.items()]

    def topics(self) -> list[Entity]:
        """What "it" stands for in an answer: the thing that the question is about, which it may only describe."""
        if best := self.best():
            return [route.link.entity for route in best if route.link.entity.label == best[0].link.entity.label]
        before, after = self.question.neighbours(self.names[0]) if len(self.names) == 1 else ([], [])
        is_plain = self.routes and (before or after) and not any(map(self.question.binds, self.routes[0].fits))
        return [self.routes[0].link.entity] if is_plain else []

    def linked(self) -> Names:
        """The question's proper names, both as typed and as mended, with the namesakes that it may mean."""
        words = list(zip(self.question.words, tokenize(self._typed), strict=True))
        found = {}
        for anchor, entities in self._starts.items():
            typed = [typed for mended, typed in words if anchor.covers(mended)]
            is_meant = anchor.is_name or any(route.anchor == anchor for route in self.routes[:1])
            if is_meant and not anchor.entities[0].label.islower() and anchor.text.lower() not in COUNTRIES:
                found[name_key(anchor.text)] = tuple(entities)
                found[name_key(self._typed[typed[0].start : typed[-1].end])] = tuple(entities)
        return found

    def joint_answers(self) -> list[Answer]:
        """What two or more entities have in common, where the question asks that."""
        tallies = self.parallel()
        if not tallies or self.question.may_compare or not self.question.asks or "or" in self.question.text.split():
            return []
        shared = [end for end in tallies[0].members if all(end in tally.members for tally in tallies)]
        return self._as_answers({end: tuple(tally.members[end] for tally in tallies) for end in shared})

    def comparisons(self) -> list[Fact]:
        """Each named entity against the others, by the relation that they share."""
        tallies = self.parallel() if self.question.may_compare else []
        tallies.sort(key=lambda tally: tally.magnitude, reverse=not self.question.wants_less)
        return [fact for one, other in combinations(tallies, 2) if (fact := one.compared(other))]

    def parallel(self) -> list[Tally]:
        """The best link of each name, if the question has several."""
        anchors = [anchor for anchor in self._starts if anchor.is_name]
        if len(anchors) < 2:
            return []
        direct = [route for route in self.routes if not route.path and route.anchor in anchors]
        leads = list({route.link.relation: route for route in reversed(direct)}.values())[::-1]
        leads.sort(key=lambda route: -route.score)
        if self.question.may_compare:  # Two job titles can't be put in order, but two salaries can.
            leads = sorted(leads[: 2 * _SHARED_LEADS], key=self._is_unordered)
        for lead in leads[:_SHARED_LEADS]:
            alike = [route for route in direct if route.link.relation == lead.link.relation or not self._is_alike()]
            firsts = {route.anchor: route for route in reversed(alike)}
            tallies = [self.tally(firsts[anchor]) for anchor in anchors if anchor in firsts]
            if len(tallies) > 1 and all(tally.members for tally in tallies):
                return tallies
        return []

    def _is_unordered(self, route: Route) -> bool:
        """Whether the route ends in a single thing, by a relation that the question doesn't name."""
        tally = self.tally(route)
        return not (tally.value or tally.is_countable or max(route.fits.values(), default=0) >= NAMED)

    def _is_sort(self, mention: Mention) -> bool:
        """Whether it is only the noun in "which sport"."""
        sort = self.question.sort
        return bool(sort and mention.text == sort.text and not mention.is_name)

    def _is_in_a_relation(self, mention: Mention) -> bool:
        """Whether what looks like an unknown name is only an abbreviation in a relation's name: "GB of RAM"."""
        if mention.entities or not mention.text.isupper():
            return False
        return any(mention.text.lower() in name_key(one.label).split() for one in self.source.all_relations())

    def _is_alike(self) -> bool:
        """Whether only small words part the names, so that the same is asked of each."""
        start, end = self.names[0].start, self.names[-1].end
        return self.question.may_compare or not any(
            start < word.start < end for word in self.question.beside(self.names)
        )

    def _anchors(self) -> list[Mention]:
        """The mentions to start from. In "Austin, Texas", the larger place only qualifies the smaller."""
        found = self.names or [mention for mention in self.mentions if mention.entities]
        found = sorted(found, key=lambda mention: (mention.entities[0].label.islower(), mention.start - mention.end))
        if self.source.is_remote or not self.question.asks or len(found) < 2:
            return found[:_ANCHORS]
        above = {
            place
            for mention in found[:_ANCHORS]
            for place in climb(self.source, dict.fromkeys(mention.entities[:_NAMESAKES], ()), is_inside)
            if place not in mention.entities and not mention.entities[0].label.islower()
        }
        return [mention for mention in found if above.isdisjoint(mention.entities)][:_ANCHORS] or found[:1]

    def _meant(self, mention: Mention) -> dict[Entity, float]:
        """The likeliest namesakes, each with a head start for fitting the question and for being well known."""
        if len(mention.entities) < 2:
            return dict.fromkeys(mention.entities, 0.0)
        others = [entity for other in self.mentions if other != mention for entity in other.entities[:_NAMESAKES]]
        sort, text = self.question.sort, self.question.text
        context = text[: sort.start] + text[sort.end :] if sort else text
        merits = {}
        for rank, entity in enumerate(dict.fromkeys(mention.entities[:_WEIGHED_NAMESAKES])):
            links = self.source.links([entity]) if rank < _NAMESAKES or not self.source.is_remote else []
            fame = -_PER_RANK * rank if self.source.is_remote else _FAMOUS * min(len(links) / _FAMOUS_LINKS, 1)
            merits[entity] = _DESCRIBED * min(described_by(entity, context), _MOST_DESCRIBING) + fame
            if others and self.source.facts([link for link in links if link.outgoing], 1, others):
                merits[entity] += _JOINED
        kept = sorted(merits, key=lambda entity: -merits[entity])[:_NAMESAKES]
        return {entity: merits[entity] - merits[kept[0]] for entity in kept}
