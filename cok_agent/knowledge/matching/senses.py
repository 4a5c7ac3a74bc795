"""What a relation means: the wordings that it bears out, from the source's own names and from senses.toml."""

import tomllib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from cok_agent.knowledge.facts import Entity
from cok_agent.knowledge.phrases import Phrase, read_phrase

LABEL, SAME, IMPLIED = 1.0, 0.95, 0.85
_FLIPPED = {"person": "to-person", "to-person": "person", "symmetric": "symmetric", "transitive": "transitive"}


class Wording(NamedTuple):
    phrase: Phrase
    score: float


@dataclass(frozen=True, eq=False)
class Sense:
    name: str
    same: tuple[Phrase, ...]
    implies: tuple[Phrase, ...]
    traits: frozenset[str]


@dataclass(frozen=True, eq=False)
class Meaning:
    label: str
    wordings: dict[frozenset[str], list[Wording]]
    """By their roots. Each runs from the relation's subject to its object."""
    traits: frozenset[str]
    senses: frozenset[str]
    """A sense that the relation has from object to subject is named with a leading "~"."""
    negated: bool

    def score(self, phrase: Phrase) -> float:
        """How surely a fact with this relation bears out the phrase, said of the fact's subject and object."""
        known = self.wordings.get(phrase.roots, ())
        if "symmetric" in self.traits:  # "Twin town" is also "has a twin town with".
            return max((score for other, score in known if other.agrees(phrase) or phrase.slot == "with"), default=0.0)
        return max(
            (score for other, score in known if other.agrees(phrase) and other.forward == phrase.forward), default=0.0
        )


def _phrase(wording: str) -> Phrase:
    return read_phrase(wording[1:]).reversed() if wording.startswith("~") else read_phrase(wording)


@cache
def senses() -> dict[str, Sense]:
    tables = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))

    def listed(name: str, key: str) -> list[str]:
        return [wording.strip() for wording in tables[name].get(key, "").split(",") if wording.strip()]

    def implied(name: str) -> list[str]:
        others = [wording[1:] for wording in listed(name, "implies") if wording.startswith("@")]
        own = [wording for wording in listed(name, "implies") if not wording.startswith("@")]
        return own + [wording for other in others for wording in (other, *listed(other, "same"), *implied(other))]

    return {
        name: Sense(
            name,
            tuple(map(_phrase, (name, *listed(name, "same")))),
            tuple(map(_phrase, implied(name))),
            frozenset(table.get("traits", "").split()),
        )
        for name, table in tables.items()
    }


@cache
def _by_roots() -> dict[frozenset[str], list[tuple[Phrase, Sense]]]:
    index = defaultdict(list)
    for sense in senses().values():
        for phrase in sense.same:
            index[phrase.roots].append((phrase, sense))
    return dict(index)


def senses_of(phrase: Phrase) -> dict[Sense, bool]:
    """The senses that a phrase names, each with whether it runs the same way. Closer wordings shut out the rest."""
    found = [(known, sense) for known, sense in _by_roots().get(phrase.roots, ()) if known.agrees(phrase)]
    for form in (attrgetter("text"), _tail, attrgetter("slot")):
        found = [(known, sense) for known, sense in found if form(known) == form(phrase)] or found
    return {sense: known.forward == phrase.forward for known, sense in found}


def names_a_sense(roots: Iterable[str]) -> bool:
    return frozenset(roots) in _by_roots()


@cache
def relation_roots() -> frozenset[str]:
    """The roots of all the words that relations are commonly worded with."""
    return frozenset().union(*_by_roots())


def _tail(phrase: Phrase) -> tuple[str, str]:
    """What tells "works at" from "works in", and "date of birth" from "place of birth"."""
    return (phrase.kind, "") if phrase.kind else ("", phrase.text.rpartition(" ")[2])


def meaning(relation: Entity) -> Meaning:
    return _meaning(relation.label, relation.aliases, relation.inverses, relation.traits)


@lru_cache(maxsize=4096)
def _meaning(label: str, aliases: tuple[str, ...], inverses: tuple[str, ...], declared: frozenset[str]) -> Meaning:
    own = read_phrase(label)
    wordings: dict[frozenset[str], list[Wording]] = defaultdict(list)

    def add(phrases: Iterable[Phrase], score: float, same_way: bool = True) -> None:
        for phrase in phrases:
            wordings[phrase.roots].append(Wording(phrase if same_way else phrase.reversed(), score))

    add([own], LABEL)
    traits = set(declared)
    found = senses_of(own)
    for sense, same_way in found.items():
        add(sense.same, SAME, same_way)
        add(sense.implies, IMPLIED, same_way)
        traits |= sense.traits if same_way else {_FLIPPED[trait] for trait in sense.traits & _FLIPPED.keys()}
    others = [*map(read_phrase, aliases), *(read_phrase(inverse).reversed() for inverse in inverses)]
    # Aliases are written for search, so some name a neighbouring relation, and many lose their direction.
    add(
        [
            alias
            for alias in others
            if alias.negated == own.negated
            and not any(alias.agrees(known) for known, _ in wordings.get(alias.roots, ()))
            and not (found and senses_of(alias))
        ],
        SAME,
    )
    names = frozenset(sense.name if same_way else f"~{sense.name}" for sense, same_way in found.items())
    return Meaning(label, dict(wordings), frozenset(traits), names, own.negated)
