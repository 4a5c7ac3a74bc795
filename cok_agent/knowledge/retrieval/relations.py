"""What can be known of a relation without reading a claim: its names, its logic, and the words that point to it."""

import re
from collections.abc import Sequence
from functools import lru_cache

from cok_agent.knowledge.facts import Entity
from cok_agent.knowledge.names import spaced
from cok_agent.language.words import Word, stems, tokenize, word_set

MEANT, SURE, NAMED = 0.5, 0.66, 0.85
"""From these fits up, a word probably means a relation, surely means it, and is in one of its names."""

# Few graphs declare the logic of their relations, so that of the commonest is assumed.
_ASSUMED = {
    "single place": "location of formation",
    "single place personal": "place of birth, birthplace, born in, place of death, died in",
    "single place changing": "headquarters location, headquarters, based in",
    "single": "inception, founding date, dissolved",
    "single personal": "date of birth, date of death, father, mother",
    "personal": "occupation, job title, country of citizenship, nationality, educated at, employer, sex or gender",
    "single changing": "chief executive, chief executive officer, ceo, head of government, head of state, chairperson",
    "single changing holds": "capital",
    "holds": "contains administrative territorial entity, contains place",
    "place": "residence, lives in, work location, narrative location, filming location, country of origin",
    "place within": "location, located in the administrative territorial entity, is in, address locality, city, site, "
    "contained in place",
    "place within region": "country, continent, state, region, province, county, address country",
    "within": "capital of",
    "instance": "instance of, type, is a",
    "transitive subclass": "subclass of, sub class of, parent taxon",
    "transitive": "part of, broader",
    "symmetric": "spouse, married to, sibling, shares border with, borders, twinned administrative body, sister city, "
    "diplomatic relation, synonym, antonym, similar to, related to, distinct from, located near",
}
_UNSAID = word_set("is are was were has have had a an the")
_UNRELATED, _ALIKE = 0.15, 0.75  # Cosines that count as a fit of 0 and of 1.
_BY_MEANING = 0.8  # The most that meaning alone counts for.
_BY_ROOT = 0.95
_NEGATING = re.compile("^(?:un|non|in)")


def _key(name: str) -> tuple[frozenset[str], bool]:
    """What "birthPlace" shares with "place of birth", but not "capital" with "capital of"."""
    return frozenset(stems(name) or name.lower().split()), name.endswith((" of", " by"))


_TRAITS = {_key(name): word_set(traits) for traits, names in _ASSUMED.items() for name in names.split(", ")}


def traits(relation: Entity) -> frozenset[str]:
    """Any of: single (one value at a time), changing, symmetric, transitive, place (the object is one), within (the
    subject lies in the object), holds (the reverse), region (the object is larger than a town), instance, subclass,
    personal (the subject is a person)."""
    return relation.traits | _assumed(relation.label)


@lru_cache(maxsize=4096)
def _assumed(label: str) -> frozenset[str]:
    return _TRAITS.get(_key(label), frozenset())


@lru_cache(maxsize=1 << 13)
def plain(wording: str) -> str:
    """A wording without its auxiliaries and articles, unless it has nothing else."""
    words = [word.folded for word in tokenize(spaced(wording.strip()))]
    return " ".join([word for word in words if word not in _UNSAID] or words)


def readings(wording: str, relation: Entity) -> set[bool]:
    """The ways in which a wording is one of the relation's names: True from its subject, False from its object."""
    said, names = plain(wording), set(map(plain, relation.names))
    ways = {True} if said in names else set()
    if said in map(plain, relation.inverses) or (not ways and said == f"{plain(relation.label)} of"):
        ways.add(False)
    return {True, False} if ways and "symmetric" in traits(relation) else ways


def said_in(text: str) -> set[str]:
    """Its stems, also without a denying prefix: "unpaid" speaks of the column "paid"."""
    return {form for stem in stems(text) for form in (stem, _NEGATING.sub("", stem))}


def is_named(relation: Entity, text: str) -> bool:
    """Whether the text has every word of the relation's label."""
    return set() < set(stems(relation.label)) <= said_in(text)


class Meanings:
    """How well words point to relations."""

    def __init__(self, embedder: str) -> None:
        self._embedder = embedder

    def fits(self, words: Sequence[Word], relations: Sequence[Entity]) -> dict[Entity, list[float]]:
        """For each relation and each word, from 0 to 1."""
        relations = list(dict.fromkeys(relations))
        said = frozenset(word.stem for word in words)
        cosines = self.cosines([relation.label for relation in relations], [word.folded for word in words])
        return {
            relation: [
                _named(word.stem, said, relation.names + relation.inverses) or _by_meaning(cosine)
                for word, cosine in zip(words, row, strict=True)
            ]
            for relation, row in zip(relations, cosines, strict=True)
        }

    def cosines(self, texts: Sequence[str], others: Sequence[str]) -> list[list[float]]:
        from cok_agent.models.embedder import embed_remembered

        if not (texts and others):
            return [[] for _ in texts]
        vectors = embed_remembered(self._embedder, [*texts, *others])
        return list((vectors[: len(texts)] @ vectors[len(texts) :].T).tolist())


def _by_meaning(cosine: float) -> float:
    return min(max(cosine - _UNRELATED, 0) / (_ALIKE - _UNRELATED), _BY_MEANING)


def _named(stem: str, said: frozenset[str], names: tuple[str, ...]) -> float:
    """A word of the label counts by itself. One of an alias counts only if the whole alias is said."""
    label, *aliases = _stems(names)
    if stem in label:
        return 1.0
    if any(shares_root(stem, other) for other in label):
        return _BY_ROOT
    return NAMED if any(stem in alias and alias <= said for alias in aliases) else 0.0


def shares_root(one: str, other: str) -> bool:
    """Whether two stems are a verb and its doer, which the stemmer leaves apart: own and owner."""
    short, long = sorted((one, other), key=len)
    return long.startswith(short) and long[len(short) :] in ("", "er", "or", "r", f"{short[-1:]}er")


@lru_cache(maxsize=4096)
def _stems(names: tuple[str, ...]) -> list[frozenset[str]]:
    return [frozenset(stems(name)) for name in names]
