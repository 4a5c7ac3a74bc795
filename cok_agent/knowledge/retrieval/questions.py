"""The paths from a question's entities whose relations account for most of its words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, takewhile
from typing import NamedTuple

from cok_agent.knowledge.asking import RememberingSource
from cok_agent.knowledge.facts import Entity, Fact, FactPath, Link
from cok_agent.knowledge.names import name_key
from cok_agent.knowledge.retrieval.asked import Question, is_courtesy
from cok_agent.knowledge.retrieval.linking import described_by
from cok_agent.knowledge.retrieval.mentions import Mention, Names, find_mentions, respelled
from cok_agent.knowledge.retrieval.paths import climb, far_end, is_inside
from cok_agent.knowledge.retrieval.periods import at_its_time
from cok_agent.knowledge.retrieval.relations import MEANT, NAMED, SURE, Meanings, traits
from cok_agent.knowledge.retrieval.tallies import LISTED, Tally
from cok_agent.language.countries import COUNTRIES, COUNTRY_NAMES
from cok_agent.language.words import PREPOSITIONS, Word, stems, tokenize

_STEPS, _BEAM, _MIDDLES, _ANCHORS, _NAMESAKES, _LEADS = 3, 4, 4, 5, 4, 8
_SORT = 0.7  # What the noun in "which city" counts for, against 1 for any other word.
_PER_STEP, _AGAINST, _BACKWARDS, _UNSUITED = 0.25, 0.35, 0.15, 0.6  # What a route loses.
_HINTED = 0.35  # The least fit of a step that is followed further.
_GAIN = 0.25  # How much better a further step must account for some word.
_NEARNESS, _A_PLACE = 0.4, 0.2  # What a link gains for meaning what is asked, and for answering "where".
_DESCRIBED, _JOINED = 0.3, 0.4  # What a namesake gains for a word that describes it, and for a fact with another name.
_CLOSE = 0.12  # Routes this near to the best are as good.
_COUNTRIES = {name.lower() for name in (*COUNTRIES.values(), *COUNTRY_NAMES)}


class Answer(NamedTuple):
    entity: Entity
    path: FactPath
    is_needed: bool = False
    """Whether the question asks for a list, and one short enough to give whole. Otherwise any answer will do."""


@dataclass(frozen=True)
class Route:
    """Some facts from an entity of the question, and then a link."""

    anchor: Mention
    path: FactPath
    link: Link
    fits: dict[Word, float]
    """How well each word is accounted for."""
    bias: float
    is_against: bool = False
    """Whether the question asks for the other direction, or for another sort of answer."""

    @property
    def score(self) -> float:
        return sum(self.fits.values()) + self.bias


class Search:
    """One question against one source."""

    def __init__(self, text: str, source: RememberingSource, meanings: Meanings) -> None:
        self._typed, text = text, respelled(text, source)
        self.question, self.source, self.meanings = Question(text), source, meanings
        found = [one for one in find_mentions(text, source, loosely=True) if not is_courtesy(one)]
        self.mentions = [one for one in found if one.is_name or not self._is_plain_word(one)] or found
        self.names = [mention for mention in self.mentions if mention.is_name and mention.entities]
        self._starts = {anchor: self._meant(anchor) for anchor in self._anchors()}
        routes = beam = self._suited([route for anchor in self._starts for route in self._first_steps(anchor)])
        for _ in range(_STEPS - 1):
            leading = [route for route in beam if max(route.fits.values(), default=0) >= _HINTED][:_BEAM]
            if source.is_remote:  # Each step takes several requests.
                leading = [route for route in leading[:1] if not self._is_complete(route) or self.question.sort]
            beam = self._suited([longer for route in leading for longer in self._next_steps(route)])
            routes = routes + beam
        self.routes = sorted(routes, key=lambda route: -route.score)

    def tally(self, route: Route) -> Tally:
        return Tally(route.link, self.source, self.question.main)

    def best(self) -> list[Route]:
        """The routes that account for every word and lead somewhere, if the best one does."""
        lead = next((route for route in self.routes[:_LEADS] if self.tally(route).members), None)
        if not lead or not self._is_complete(lead) or any(one.is_name and not one.entities for one in self.mentions):
            return []
        close = [route for route in self.routes[:_LEADS] if route.score >= lead.score - _CLOSE]
        return [route for route in close if self._is_complete(route) and self.tally(route).members]

    def answers(self) -> list[Answer]:
        if (joint := self.joint_answers()) or (len(self._starts) > 1 and self.names[1:]):
            return joint
        routes = self.best()
        found: dict[Entity, FactPath] = {}
        for route in routes if self.question.asks != "why" else ():
            tally = self.tally(route)
            if self.question.is_count and not tally.has_values:
                return [Answer((count := tally.counted()).tail, (*route.path, count))]
            if route.link == routes[0].link or (route.path and route.link.relation == routes[0].link.relation):
                found |= {end: (*route.path, fact) for end, fact in tally.members.items() if end not in found}
        return [Answer(*pair, self.question.wants_all and len(found) <= LISTED) for pair in found.items()]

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
        return [Answer(end, tuple(tally.members[end] for tally in tallies)) for end in shared]

    def comparisons(self) -> list[Fact]:
        """Each named entity against the others, by the relation that they share."""
        tallies = self.parallel() if self.question.may_compare else []
        tallies.sort(key=lambda tally: tally.measure, reverse=not self.question.wants_less)
        return [fact for one, other in combinations(tallies, 2) if (fact := one.compared(other))]

    def parallel(self) -> list[Tally]:
        """The best link of each name, if the question has several."""
        anchors = [anchor for anchor in self._starts if anchor.is_name]
        direct = [route for route in self.routes if not route.path and route.anchor in anchors]
        for lead in direct[:6] if anchors[1:] else ():
            alike = [route for route in direct if route.link.relation == lead.link.relation or not self._is_alike()]
            firsts = {route.anchor: route for route in reversed(alike)}
            tallies = [self.tally(firsts[anchor]) for anchor in anchors if anchor in firsts]
            if len(tallies) > 1 and all(tally.members for tally in tallies):
                return tallies
        return []

    def _is_plain_word(self, mention: Mention) -> bool:
        """Whether a word such as "capital" says what is asked for, though something has it as a title."""
        sort = self.question.sort
        return bool(sort and mention.text == sort.text) or bool(self.source.relations([mention.text]))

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
        if self.source.is_remote or not self.question.asks or not found[1:]:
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
        others = [entity for other in self.mentions if other != mention for entity in other.entities[:_NAMESAKES]]
        sort = self.question.sort
        context = self.question.text if not sort else self.question.text[: sort.start] + self.question.text[sort.end :]
        merits = dict.fromkeys(mention.entities[:30], 0.0)
        for rank, entity in enumerate(merits if len(merits) > 1 else ()):
            links = self.source.links([entity]) if rank < _NAMESAKES or not self.source.is_remote else []
            is_joined = bool(others and self.source.facts([link for link in links if link.outgoing], 1, others))
            fame = -0.15 * rank if self.source.is_remote else min(len(links), 30) / 60
            merits[entity] = _DESCRIBED * min(described_by(entity, context), 5) + _JOINED * is_joined + fame
        kept = sorted(merits, key=lambda entity: -merits[entity])[:_NAMESAKES]
        return {entity: merits[entity] - merits[kept[0]] for entity in kept}

    def _first_steps(self, anchor: Mention) -> Iterator[Route]:
        words = self.question.beside([anchor, *self.names])
        before, after = self.question.neighbours(anchor)
        last = before[0].folded if before else ""
        # A stretch that only may be a name accounts for its own words, and a common noun for half of each.
        per_word = 0.5 if anchor.entities[0].label.islower() else 1
        own = 0.0 if anchor.is_name else per_word * len(stems(anchor.text))
        for entity, merit in self._starts[anchor].items():
            # "The state of Alaska" and "the film Sully" only say what the entity is.
            about = set(stems(entity.description))
            apposed = [word for word in words if word.stem in about and word in before[:3] + after[:2]]
            labels = {link.relation.label for link in self.source.links([entity]) if link.outgoing}
            apposed += [
                word
                for word in words
                if word in before[1 : 1 + (last == "of")] + after[:1]
                and word.folded not in labels
                and "within" in traits(Entity("", word.folded))
            ]
            apposed += [word for word in after[:1] if word in words and word.folded in _COUNTRIES]  # "ohio usa"
            apposed = [word for word in apposed if word != self.question.sort and len(words) > 1]
            start = {word: float(word in apposed) * NAMED for word in words}
            for link, fits, bias in self._steps([entity], start):
                is_subject = self.question.is_subject(anchor, link.relation)
                is_against = is_subject == (not link.outgoing)
                bias -= _AGAINST if is_against else _BACKWARDS * (is_subject is None and not link.outgoing)
                bias -= _BACKWARDS * (not link.outgoing and max(fits.values(), default=0) < NAMED)
                yield Route(anchor, (), link, fits, own + merit + bias, is_against)

    def _next_steps(self, route: Route) -> Iterator[Route]:
        if all(fit >= NAMED * self._weight(word) for word, fit in route.fits.items()):
            return
        facts = at_its_time(self.source.facts([route.link], _MIDDLES), self.question.text)
        middles = {far_end(route.link, fact): fact for fact in facts if fact.head != fact.tail and not fact.value}
        for link, fits, bias in self._steps(list(middles), route.fits):
            if self._leads_on(route, link, fits):
                bias = route.bias + bias / 4 - _PER_STEP - 2 * _BACKWARDS * (not link.outgoing)
                yield Route(route.anchor, (*route.path, middles[link.entity]), link, fits, bias, route.is_against)

    def _leads_on(self, route: Route, link: Link, fits: dict[Word, float]) -> bool:
        """Whether the question has words both for the route's link and for this next one."""
        words, sorts = list(fits), self.question.sorts
        if not (gained := {word for word in words if fits[word] > max(route.fits[word] + _GAIN, MEANT)}):
            return False
        own = self.meanings.fits(words, [route.link.relation, link.relation])
        rows = zip(words, own[route.link.relation], own[link.relation], strict=True)
        # "The firm behind X" only hints at its link, which will do if the next one is named.
        is_sure = any(fits[word] >= NAMED for word in gained - sorts)
        kept = {word for word, last, new in rows if last >= (_HINTED if is_sure else MEANT) and new < NAMED}
        kept -= gained | {self.question.sort}
        # What holds of the country is no answer about the state, unless the question names the step up.
        is_named = {word.stem for word in words}.issuperset(stems(route.link.relation.label))
        is_shared = link._replace(entity=route.link.entity) in self.source.links([route.link.entity])
        if not kept or (is_inside(route.link) and is_shared and not is_named):
            return False
        if gained <= sorts:
            return link.outgoing and _SORT in map(fits.get, gained)
        # A word that is only near a relation leads on from "the maker of X", but not from any word at all.
        return is_sure or bool(sorts - {self.question.sort}) or any(map(self.question.binds, kept))

    def _steps(
        self, entities: Sequence[Entity], earlier: dict[Word, float]
    ) -> Iterator[tuple[Link, dict[Word, float], float]]:
        """Each link from these entities, with the words' fits so far, and a little for its nearness to them all."""
        links, words = self.source.links(entities), list(earlier)
        relations = [link.relation for link in links]
        fits = self.meanings.fits(words, relations)
        wording = " ".join([self.question.asks, *(word.folded for word in words)])
        nearness = self.meanings.cosines([relation.label for relation in relations], [wording])
        for link, (cosine,) in zip(links, nearness, strict=True):
            is_where = link.outgoing and {"within", "place"} <= traits(link.relation)
            found = dict(earlier)
            for word, fit in zip(words, fits[link.relation], strict=True):
                if word.stem == "locat":  # "Located" is any place that holds it, and not its "work location".
                    fit = 1.0 if is_where else min(fit, MEANT)
                elif word in self.question.sorts and fit < NAMED:  # A city is near a country, but isn't one.
                    fit /= 3
                found[word] = max(earlier[word], self._weight(word) * fit)
            yield link, found, _NEARNESS * (cosine - 1) + _A_PLACE * (is_where and self.question.asks == "where")

    def _suited(self, routes: list[Route]) -> list[Route]:
        """The routes in order, after a look at where the best ones end."""
        routes = sorted(routes, key=lambda route: -route.score)
        looked = routes[: 3 if self.source.is_remote else 10]
        self.source.facts([route.link for route in looked], _MIDDLES)  # One request for them all.
        return sorted([*map(self._judged, looked), *routes[len(looked) :]], key=lambda route: -route.score)

    def _judged(self, route: Route) -> Route:
        asks, sort, link = self.question.asks, self.question.sort, route.link
        facts = self.source.facts([link], _MIDDLES)
        is_value, is_dated = any(fact.value for fact in facts), any(fact.value and fact.value.date[0] for fact in facts)
        is_place = link.outgoing and "place" in traits(link.relation)
        is_unsuited = {"when": not is_dated, "where": is_value, "who": is_value or is_place}.get(asks, False)
        fits = route.fits
        ends = [far_end(link, fact) for fact in facts]
        if sort and sort in fits and (is_dated if asks == "when" else any(self._is_a(end, sort) for end in ends)):
            fits = fits | {sort: max(fits[sort], _SORT * 0.95)}
        is_last = all(fit >= MEANT * self._weight(word) for word, fit in fits.items())
        bias = route.bias - _UNSUITED * is_unsuited * (1 if is_last else 0.3)
        return Route(route.anchor, route.path, link, fits, bias, route.is_against or (is_unsuited and is_last))

    def _is_a(self, entity: Entity, sort: Word) -> bool:
        # "Stadium in the city of Orlen" describes no city.
        kind = takewhile(lambda word: word.folded not in PREPOSITIONS, tokenize(entity.description))
        if sort.stem in (*stems(entity.label), *(word.stem for word in kind)):
            return True
        links = [] if self.source.is_remote else self.source.links([entity])
        return any(not link.outgoing and stems(link.relation.label) == [sort.stem] for link in links)

    def _is_complete(self, route: Route) -> bool:
        others = {word: fit for word, fit in route.fits.items() if word not in self.question.sorts}
        if route.is_against or not all(fit >= SURE or word.text.isdigit() for word, fit in others.items()):
            return False
        if sort := self.question.sort:
            return route.fits.get(sort, 0) >= MEANT * _SORT or max(others.values(), default=0) >= NAMED
        return bool(others) or (self.question.asks == "where" and is_inside(route.link))

    def _weight(self, word: Word) -> float:
        return _SORT if word in self.question.sorts else 1.0
