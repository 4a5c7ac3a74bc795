"""Whether one source states a claim, excludes it, or is silent."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from cok_agent.knowledge.facts import Entity, Fact, FactPath, Link, Match
from cok_agent.knowledge.matching.exclusion import excluding
from cok_agent.knowledge.matching.linking import Party, stated_value
from cok_agent.knowledge.matching.periods import timely
from cok_agent.knowledge.matching.places import climb, is_inside
from cok_agent.knowledge.matching.senses import IMPLIED, SAME, meaning, senses_of
from cok_agent.knowledge.phrases import Phrase, read_phrase
from cok_agent.knowledge.sources import KnowledgeSource
from cok_agent.language.countries import COUNTRIES
from cok_agent.language.values import compare

_VALUES = 50
_MIDDLES = 20
_SCANNED = 25
_PER_STEP = 0.95

Resembles = Callable[[Phrase, Entity, str], float]
"""Scores a wording that no name of the relation covers. The last argument is the object if that is a value."""


class Side(NamedTuple):
    """A claim as seen from the subject of the facts that could state it."""

    party: Party
    phrase: Phrase
    other: Party


def best(matches: Sequence[Match]) -> Match:
    """A statement beats an exclusion, and both beat silence."""
    ranks = ("unknown", "contradicted", "supported")
    return max(matches, key=lambda match: (ranks.index(match.verdict), match.score), default=Match())


@dataclass(frozen=True)
class Judge:
    source: KnowledgeSource
    resembles: Resembles | None = None

    def claim(self, subject: Party, phrase: Phrase, object: Party) -> Match:
        sides = [Side(subject, phrase, object)]
        if subject.value or not object.value:
            sides.append(Side(object, phrase.reversed(), subject))
        if (country := COUNTRIES.get(object.key)) and (nationality := _nationality(phrase)):
            sides += [Side(subject, reading, Party(country, self.source)) for reading in nationality]
        for test in (self._stated, self._implied, self._resembled):
            if match := next(filter(None, map(test, sides)), None):
                return match
        return next(filter(None, map(self._excluded, sides[:2])), Match()) if object.key not in COUNTRIES else Match()

    def chain(self, start: Party, phrases: Sequence[Phrase], end: Party) -> Match:
        """A claim that passes through things it does not name: "the developer of X is based in Y"."""
        if len(phrases) == 1:
            return self.claim(start, phrases[0], end)
        if any(phrase.negated for phrase in phrases[:-1]):
            return Match()
        middles = self.walk(start.entities, phrases[:-1])
        matches = []
        for middle, path in list(middles.items())[:_MIDDLES]:
            match = self.claim(Party(middle.label, self.source, known=[middle]), phrases[-1], end)
            matches.append(replace(match, facts=(*path, *match.facts), score=match.score * _PER_STEP))
            if match.verdict == "supported":
                return matches[-1]
        return matches[0] if matches and all(match.verdict == "contradicted" for match in matches) else Match()

    def walk(self, starts: Sequence[Entity], phrases: Sequence[Phrase]) -> dict[Entity, FactPath]:
        """Where the phrases lead, one after another. At each step only the closest wording is followed."""
        paths: dict[Entity, FactPath] = dict.fromkeys(starts, ())
        for phrase in phrases:
            scores = {
                link: found.score(phrase if link.outgoing else phrase.reversed())
                for link in self.source.links(list(paths)[:_MIDDLES])
                if (found := meaning(link.relation)).negated == phrase.negated
            }
            floor = SAME if max(scores.values(), default=0) >= SAME else IMPLIED
            links = [link for link, score in scores.items() if score >= floor]
            facts = timely(self.source.facts(links, _VALUES), phrase)
            paths = {
                far: (*paths[near], fact)
                for fact in facts
                for near, far, outgoing in ((fact.head, fact.tail, True), (fact.tail, fact.head, False))
                if Link(near, fact.predicate, outgoing) in links and fact not in paths[near] and _suits(phrase, far)
            }
        return paths

    def values(self, side: Side, floor: float = IMPLIED) -> list[Fact]:
        """All that the source states of this party under this wording."""
        return list(self.source.facts([link for link, score in self._links(side) if score >= floor], _VALUES))

    def _links(self, side: Side) -> Iterator[tuple[Link, float]]:
        readings = [side.phrase]
        if side.other.value and not side.phrase.slot and side.phrase.forward:  # (Kestrel, founded, 2015)
            readings.append(replace(side.phrase, slot="in"))
        for link in self.source.links(side.party.entities):
            if link.outgoing and (score := max(map(meaning(link.relation).score, readings))):
                yield link, score

    def _stated(self, side: Side) -> Match | None:
        scores = dict(self._links(side))
        return self._found(side, scores) if scores else None

    def _resembled(self, side: Side) -> Match | None:
        links = [link for link in self.source.links(side.party.entities) if link.outgoing] if self.resembles else []
        if not (self.resembles and links):
            return None
        if side.other.value and len(links) <= _SCANNED:
            joining = [fact for fact in self.source.facts(links, 3) if _is(side.other, fact.tail)]
        else:
            joining = list(self.source.facts(links, 1, side.other.entities)) if side.other.entities else []
        value = side.other.text if side.other.value else ""
        scores = {
            Link(fact.head, fact.predicate, True): score
            for fact in joining
            if (score := self.resembles(side.phrase, fact.predicate, value))
        }
        return self._found(side, scores) if scores else None

    def _found(self, side: Side, scores: dict[Link, float]) -> Match | None:
        """The verdict from the facts on these links that end at the other party, if there are any."""
        everything = self.source.facts(list(scores), _VALUES)
        facts = [fact for fact in everything if _is(side.other, fact.tail)]
        if not facts and not side.other.value and side.other.entities:
            facts = list(self.source.facts(list(scores), _VALUES, side.other.entities))
        matches = []
        for fact in timely([*facts, *everything], side.phrase):
            if fact in facts and _suits(side.phrase, fact.tail):
                agrees = meaning(fact.predicate).negated == side.phrase.negated
                score = scores[Link(fact.head, fact.predicate, True)]
                matches.append(Match("supported", score, (fact,)) if agrees else Match("contradicted", 0, (fact,)))
        return best(matches) if matches else None

    def _implied(self, side: Side) -> Match | None:
        """A claim that follows by a sound path: born in Basel, so born in Switzerland."""
        if side.other.value:
            return None
        for end, path in self._paths(side):
            if side.other.is_called(end) or end in side.other.entities:
                if side.phrase.negated:
                    return Match("contradicted", 0, path)
                return Match("supported", IMPLIED * _PER_STEP ** (len(path) - 1), path)
        return None

    def _paths(self, side: Side) -> Iterator[tuple[Entity, FactPath]]:
        source, phrase = self.source, side.phrase
        links = [link for link, _ in self._links(side) if not meaning(link.relation).negated]
        for link in links:
            found = meaning(link.relation)
            is_place = "place" in found.traits and phrase.slot in ("in", "from")
            is_class = "instance of" in found.senses
            is_chain = "transitive" in found.traits and (found.score(phrase) >= SAME or phrase.roots == {"be"})
            if is_place or is_class or is_chain:
                firsts: dict[Entity, FactPath] = {
                    fact.tail: (fact,) for fact in timely(source.facts([link], 12), phrase)
                }
                follows = is_inside if is_place else _is_kind if is_class else _along(link.relation)
                yield from climb(source, firsts, follows, sole=is_place).items()
        if not links and phrase.nominal and phrase.text in ("country", "continent"):
            for end, path in climb(source, dict.fromkeys(side.party.entities, ()), is_inside, sole=True).items():
                if meaning(path[-1].predicate).score(phrase) >= SAME:
                    yield end, path

    def _excluded(self, side: Side) -> Match | None:
        """A claim that gives another value where there is room for only one."""
        if side.phrase.negated or side.phrase.tense == "former":
            return None
        facts = excluding(self.source, *side, self.values(side, SAME))
        return Match("contradicted", 0, tuple(facts[:3])) if facts else None


def _nationality(phrase: Phrase) -> list[Phrase]:
    """What the phrase says of a country, when its object is an adjective such as "Swiss"."""
    if phrase.roots == {"be"}:
        return [read_phrase(wording).said_with(phrase) for wording in ("country", "headquartered in")]
    names = {sense.name for sense in senses_of(phrase)}
    return [phrase] if names & {"country", "country of citizenship", "country of origin"} else []


def _is_kind(link: Link) -> bool:
    return link.outgoing and "subclass of" in meaning(link.relation).senses


def _along(relation: Entity) -> Callable[[Link], bool]:
    return lambda link: link.outgoing and link.relation == relation


def _is(party: Party, entity: Entity) -> bool:
    if party.value and party.text != entity.label and (stated := stated_value(entity)):
        return compare(party.value, stated) == "same"
    return party.is_called(entity)


def _suits(phrase: Phrase, entity: Entity) -> bool:
    return not phrase.kind or (phrase.kind == "time") == bool(stated_value(entity))
