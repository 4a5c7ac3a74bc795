"""A beam search for the paths from a question's entities whose relations account for most of its words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from cok_agent.knowledge.asking import RememberingSource
from cok_agent.knowledge.facts import Entity, FactPath, Link
from cok_agent.knowledge.retrieval.mentions import Mention
from cok_agent.knowledge.retrieval.paths import far_end, is_inside
from cok_agent.knowledge.retrieval.periods import at_its_time
from cok_agent.knowledge.retrieval.question import Question
from cok_agent.knowledge.retrieval.relations import MEANT, NAMED, SURE, Meanings, traits
from cok_agent.language.countries import COUNTRIES, COUNTRY_NAMES
from cok_agent.language.words import PREPOSITIONS, Word, stems, tokenize

Starts = dict[Mention, dict[Entity, float]]
"""The mentions to start from, each with its likeliest namesakes and their head starts."""

_STEPS, _BEAM, _MIDDLES = 3, 4, 4
_LOOKED_AT, _LOOKED_AT_REMOTELY = 10, 3  # The best routes, whose ends are fetched.
_APPOSED_BEFORE, _APPOSED_AFTER = 3, 2  # The words beside a name that may only describe it.
_HINTED = 0.35  # The least fit of a step that is followed further.
_GAIN = 0.25  # How much better a further step must account for some word.

# What a word counts for, against 1.
_SORT = 0.7  # The noun in "which city".
_SORT_BY_ITS_END = 0.95 * _SORT  # The same where only the route's end is a city, so a relation "city" comes first.
_COMMON_NOUN = 0.5  # A word of a mention that is no name.
_NEAR_SORT = 1 / 3  # A city is near a country in meaning, but isn't one.

# What a route gains for meaning what is asked and for answering "where", and what it loses.
_NEARNESS, _A_PLACE = 0.4, 0.2
_PER_STEP, _AGAINST, _BACKWARDS, _UNSUITED = 0.25, 0.35, 0.15, 0.6
_LATER_STEP, _MAY_LEAD_ON = 0.25, 0.3  # The share of a later step's gain that counts, and of a middle step's loss.

_IDENTIFYING = (" id", " no", " number", " code")
_COUNTRIES = {name.lower() for name in (*COUNTRIES.values(), *COUNTRY_NAMES)}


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
    described: Word | None = None
    """A word that says what the link leads to, though not how."""

    @property
    def score(self) -> float:
        return sum(self.fits.values()) + self.bias


@dataclass
class RouteFinder:
    question: Question
    names: Sequence[Mention]
    source: RememberingSource
    meanings: Meanings

    def find(self, starts: Starts) -> list[Route]:
        """The routes, the best first."""
        routes = beam = self._ranked([route for anchor in starts for route in self._first_steps(anchor, starts)])
        for _ in range(_STEPS - 1):
            leading = [route for route in beam if max(route.fits.values(), default=0) >= _HINTED][:_BEAM]
            if self.source.is_remote:  # Each step takes several requests.
                leading = [route for route in leading[:1] if not self.is_complete(route) or self.question.sort]
            beam = self._ranked([longer for route in leading for longer in self._next_steps(route)])
            routes = routes + beam
        return _by_score(routes)

    def is_complete(self, route: Route) -> bool:
        """Whether the route accounts for every word of the question."""
        others = {word: fit for word, fit in route.fits.items() if word not in self.question.sorts}
        if route.is_against or not all(fit >= SURE or word.text.isdigit() for word, fit in others.items()):
            return False
        if sort := self.question.sort:
            return route.fits.get(sort, 0) >= MEANT * _SORT or max(others.values(), default=0) >= NAMED
        return bool(others) or (self.question.asks == "where" and is_inside(route.link))

    def _first_steps(self, anchor: Mention, starts: Starts) -> Iterator[Route]:
        words = self.question.beside([anchor, *self.names])
        # A stretch that only may be a name accounts for its own words.
        per_word = _COMMON_NOUN if anchor.entities[0].label.islower() else 1
        own = 0.0 if anchor.is_name else per_word * len(stems(anchor.text))
        for entity, merit in starts[anchor].items():
            apposed = self._apposed(words, anchor, entity)
            for link, fits, bias in self._steps([entity], {word: NAMED if word in apposed else 0.0 for word in words}):
                is_subject = self.question.is_subject(anchor, link.relation)
                is_against = is_subject == (not link.outgoing)
                if is_against:
                    bias -= _AGAINST
                elif is_subject is None and not link.outgoing:
                    bias -= _BACKWARDS
                if not link.outgoing and max(fits.values(), default=0) < NAMED:
                    bias -= _BACKWARDS
                yield Route(anchor, (), link, fits, own + merit + bias, is_against)

    def _apposed(self, words: list[Word], anchor: Mention, entity: Entity) -> set[Word]:
        """The words that only say what or where the entity is: "the film Sully", "the state of Alaska", "ohio usa"."""
        if len(words) < 2:
            return set()
        before, after = self.question.neighbours(anchor)
        about = set(stems(entity.description))
        relations = {link.relation.label for link in self.source.links([entity]) if link.outgoing}
        before_of = before[1:2] if before and before[0].folded == "of" else []
        described = [word for word in before[:_APPOSED_BEFORE] + after[:_APPOSED_AFTER] if word.stem in about]
        places = [word for word in before_of + after[:1] if "within" in traits(Entity("", word.folded))]
        countries = [word for word in after[:1] if word.folded in _COUNTRIES]
        apposed = {
            *described,
            *_epithet(before, after),
            *(word for word in places if word.folded not in relations),
            *countries,
        }
        return {word for word in apposed if word != self.question.sort}

    def _next_steps(self, route: Route) -> Iterator[Route]:
        if self._accounts_for_all(route.fits, NAMED):
            return
        facts = at_its_time(self.source.facts([route.link], _MIDDLES), self.question.text)
        middles = {far_end(route.link, fact): fact for fact in facts if fact.head != fact.tail and not fact.value}
        for link, fits, gain in self._steps(list(middles), route.fits):
            if self._leads_on(route, link, fits):
                bias = route.bias + _LATER_STEP * gain - _PER_STEP - (0 if link.outgoing else 2 * _BACKWARDS)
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
        kept = (kept | ({route.described} if route.described else set())) - gained - {self.question.sort}
        # What holds of the country is no answer about the state, unless the question names the step up.
        is_named = {word.stem for word in words}.issuperset(stems(route.link.relation.label))
        is_shared = link._replace(entity=route.link.entity) in self.source.links([route.link.entity])
        if not kept or (is_inside(route.link) and is_shared and not is_named):
            return False
        if gained <= sorts:  # An employee's ID is no employee.
            return (
                link.outgoing
                and not link.relation.label.lower().endswith(_IDENTIFYING)
                and _SORT in map(fits.get, gained)
            )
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
                elif word in self.question.sorts and fit < NAMED:
                    fit *= _NEAR_SORT
                found[word] = max(earlier[word], self._weight(word) * fit)
            yield (
                link,
                found,
                _NEARNESS * (cosine - 1) + (_A_PLACE if is_where and self.question.asks == "where" else 0),
            )

    def _ranked(self, routes: list[Route]) -> list[Route]:
        """The routes in order, after a look at where the best ones end."""
        routes = _by_score(routes)
        best = routes[: _LOOKED_AT_REMOTELY if self.source.is_remote else _LOOKED_AT]
        self.source.facts([route.link for route in best], _MIDDLES)  # One request for them all.
        return _by_score([*map(self._by_its_ends, best), *routes[len(best) :]])

    def _by_its_ends(self, route: Route) -> Route:
        """The route, scored by whether it ends in the sort of thing that is asked for."""
        asks, sort, link = self.question.asks, self.question.sort, route.link
        facts = self.source.facts([link], _MIDDLES)
        is_value, is_dated = any(fact.value for fact in facts), any(fact.value and fact.value.date[0] for fact in facts)
        is_place = link.outgoing and "place" in traits(link.relation)
        ends = [far_end(link, fact) for fact in facts]
        if sort and sort in route.fits and (is_dated if asks == "when" else any(self._is_a(end, sort) for end in ends)):
            route = replace(route, fits=route.fits | {sort: max(route.fits[sort], _SORT_BY_ITS_END)})
        for word in filter(self.question.binds, route.fits):  # "The painter of X" may be its creator, who is one.
            if not route.path and route.fits[word] < MEANT and any(self._is_a(end, word) for end in ends):
                route = replace(route, fits=route.fits | {word: SURE}, described=word)
        is_unsuited = {"when": not is_dated, "where": is_value, "who": is_value or is_place}.get(asks, False)
        if not is_unsuited:
            return route
        if self._accounts_for_all(route.fits, MEANT):
            return replace(route, bias=route.bias - _UNSUITED, is_against=True)
        return replace(route, bias=route.bias - _UNSUITED * _MAY_LEAD_ON)

    def _is_a(self, entity: Entity, sort: Word) -> bool:
        # "Stadium in the city of Orlen" describes no city.
        kind = takewhile(lambda word: word.folded not in PREPOSITIONS, tokenize(entity.description))
        if sort.stem in (*stems(entity.label), *(word.stem for word in kind)):
            return True
        links = [] if self.source.is_remote else self.source.links([entity])
        return any(not link.outgoing and stems(link.relation.label) == [sort.stem] for link in links)

    def _accounts_for_all(self, fits: dict[Word, float], least: float) -> bool:
        return all(fit >= least * self._weight(word) for word, fit in fits.items())

    def _weight(self, word: Word) -> float:
        return _SORT if word in self.question.sorts else 1.0


def _epithet(before: Sequence[Word], after: Sequence[Word]) -> list[Word]:
    """The words between "of the" and a name that ends the question: "the seat of the trade body Tarn"."""
    words = list(takewhile(lambda word: word.is_content, before))
    follows_of = len(before) > len(words) and before[len(words)].folded == "of"
    return words if follows_of and not after else []


def _by_score(routes: list[Route]) -> list[Route]:
    return sorted(routes, key=lambda route: -route.score)
