"""From a name to the entities that it may stand for."""

import re
from collections.abc import Sequence
from functools import lru_cache

from cok_agent.knowledge.facts import Entity
from cok_agent.knowledge.matching.senses import meaning, relation_roots
from cok_agent.knowledge.names import name_key
from cok_agent.knowledge.phrases import root
from cok_agent.knowledge.sources import KnowledgeSource
from cok_agent.language.countries import COUNTRY_NAMES
from cok_agent.language.values import Value, find_values
from cok_agent.language.words import STOP_WORDS, stems, tokenize, word_set

_LEGAL_FORMS = word_set("inc incorporated corp corporation co company ltd limited llc plc gmbh ag sa oy ab nv")
_TRADES = _LEGAL_FORMS | word_set(
    "group holdings motor motors robotics systems technologies industries software electronics labs studios "
    "entertainment records games airlines pharmaceuticals international"
)
_TITLES = word_set("mr mrs ms dr prof professor sir dame president chancellor senator")
_NO_GIVEN_NAMES = word_set(
    "of the and in new old north south east west northern southern eastern western upper lower great greater little "
    "lake mount river port fort cape saint san santa los las air hotel"
)
_QUALIFIED = re.compile(r"(.+?)(?: \((.+)\)|, (.+))")
_AROUND_A_VALUE = word_set(
    "about around approximately roughly nearly almost circa over under above below before after more less fewer than "
    "at least most up to the in on year people persons inhabitants residents employees staff"
)


class Party:
    """One end of a claim: a name or a value. It is linked on first use, since that can cost a request."""

    def __init__(self, text: str, source: KnowledgeSource, context: str = "", known: Sequence[Entity] = ()) -> None:
        self.text, self._source, self._context, self._known = text.strip(), source, context, known
        self.key, self.value = name_key(text), sole_value(self.text)
        self._entities: Sequence[Entity] | None = None

    @property
    def entities(self) -> Sequence[Entity]:
        # Python 3.11's `cached_property` has one lock for all instances, so a slow source would hold up the others.
        if self._entities is None:
            found = self._known or _named(self._source, self.text) or self._qualified() or self._partly_named()
            self._entities = _meant(found, self.text, self._context)
        return self._entities

    def is_called(self, entity: Entity) -> bool:
        return self.key in (name_key(other) for name in entity.names for other in COUNTRY_NAMES.get(name, [name]))

    def _qualified(self) -> Sequence[Entity]:
        """The entity of "Paris, Texas" or "Mercury (planet)", if the source bears the qualifier out."""
        if not (parts := _QUALIFIED.fullmatch(self.text)):
            return []
        wanted = set(stems(parts[2] or parts[3]))
        found = []
        for entity in _named(self._source, parts[1])[:5]:
            links = [link for link in self._source.links([entity]) if link.outgoing]
            telling = [link for link in links if _places_or_classes(link.relation)]
            about = [name for fact in self._source.facts(telling, 5) for name in fact.tail.names]
            if wanted <= set(stems(" ".join((entity.description, *about)))):
                found.append(entity)
        return found

    def _partly_named(self) -> Sequence[Entity]:
        words = self.key.split()
        if self.value or not words or set(words) <= STOP_WORDS:
            return []
        searched = " ".join(word for word in words if len(word) > 1)
        found = [entity for entity in self._source.search(searched, 20) if self._shortens(words, entity)]
        found = [entity for entity in found if self._is_in_context(entity)] or _meant(found, self.text, self._context)
        return found if len({name_key(entity.label) for entity in found}) == 1 else []

    def _shortens(self, words: list[str], entity: Entity) -> bool:
        """Whether the words are a usual short form: Euler or Kestrel, but not York for New York."""
        bare = _QUALIFIED.fullmatch(entity.label)
        if bare and name_key(bare[1]).split() == words:
            return True
        full = name_key(entity.label).split()
        if full[: len(words)] == words and (set(full[len(words) :]) <= _TRADES or self._is_in_context(entity)):
            return True
        given = iter(full[:-1])
        is_surname = full[-1:] == words[-1:] and all(
            any(word in (name, name[0]) for name in given) for word in words[:-1]
        )
        if not is_surname or len(full) > 5 or not entity.label[0].isupper() or set(full) & _NO_GIVEN_NAMES:
            return False
        # Where no relation shows what sort of thing it is, two capitalised words are taken for a person's name.
        is_untyped = not any(meaning(link.relation).senses for link in self._source.links([entity]))
        return is_person(self._source, entity) or (is_untyped and len(full) == 2 and entity.label.istitle())

    def _is_in_context(self, entity: Entity) -> bool:
        return f" {name_key(entity.label)} " in f" {name_key(self._context)} "


def is_person(source: KnowledgeSource, entity: Entity) -> bool:
    """Whether the entity has the relations of a person, and not those of a place."""
    roles = [(link.outgoing, meaning(link.relation).traits) for link in source.links([entity])]
    if any(not outgoing and traits & {"place", "region"} for outgoing, traits in roles):
        return False
    return any(("person" if outgoing else "to-person") in traits for outgoing, traits in roles)


def _places_or_classes(relation: Entity) -> bool:
    found = meaning(relation)
    return "within" in found.traits or bool(found.senses & {"instance of", "occupation", "~capital"})


def variants(name: str) -> list[str]:
    """The name, then the other ways in which a source may write it: "a dog" and "dogs" are "dog"."""
    found = [name]
    words = name.split()
    if len(words) > 1 and words[0].lower() in ("a", "an", "to") and words[1].islower():
        words = words[1:]
    if len(words) > 1 and name_key(words[0]) in _TITLES:
        words = words[1:]
    if len(words) > 1 and name_key(words[-1]) in _LEGAL_FORMS:
        words = words[:-1]
    found.append(" ".join(words))
    found += COUNTRY_NAMES.get(name.replace(".", "").removeprefix("the ").removeprefix("The "), ())
    if words and " ".join(words)[1:].islower():
        *rest, last = words
        endings = (("ies", "y"), ("s", ""), ("es", ""), ("ves", "fe"), ("ves", "f"))
        found += [
            " ".join((*rest, last.removesuffix(old) + new)) for old, new in endings if last[3:] and last.endswith(old)
        ]
        if name.islower() and (stem := words[0].removesuffix("ing")) != words[0] and len(stem) > 2:
            verbs = (stem, stem + "e", stem[:-1] if stem[-1] == stem[-2] else stem)
            found += [" ".join((verb, *words[1:])) for verb in verbs]
    return list(dict.fromkeys(found))


def pick(name: str, found: dict[str, Sequence[Entity]]) -> Sequence[Entity]:
    """The entities for a name among those looked up. Only a common noun has a plural: Williams is not William."""
    exact, *others = variants(name)
    if entities := found.get(name_key(exact)):
        return entities
    return [
        entity
        for other in others
        for entity in found.get(name_key(other), ())
        if entity.label.islower() or other in COUNTRY_NAMES or set(other.split()) <= set(name.split())
    ]


def _named(source: KnowledgeSource, name: str) -> Sequence[Entity]:
    if not name_key(name):
        return []
    exact, *others = variants(name)
    return pick(name, dict(source.entities([exact], others)))


def _meant(namesakes: Sequence[Entity], name: str, context: str) -> list[Entity]:
    """Those of several namesakes whose description the context bears out best. All of them if it tells nothing."""
    if len(namesakes) < 2 or not context:
        return list(namesakes)
    # A word that relations are worded with says nothing of the name, unless it stands before it: "the film Persona".
    before = set(re.findall(rf"(\w+) {re.escape(name)}", context))
    words = [word for word in tokenize(context) if word.is_content and not word.text[0].isupper()]
    said = {word.stem for word in words if word.text in before or root(word) not in relation_roots()}
    others = set(re.findall(r"(?<=[a-z,] )[A-Z]\w+(?: [A-Z]\w+)*", context)) - {name}
    overlaps = [
        len(said & set(stems(entity.description))) + sum(other in entity.description for other in others)
        for entity in namesakes
    ]
    return [entity for entity, overlap in zip(namesakes, overlaps, strict=True) if overlap == max(overlaps)]


def stated_value(entity: Entity) -> Value | None:
    """A source's value. Of 03/05/1984 only the year is certain, and 1,71 has a decimal comma."""
    text = re.sub(r"^(?:0?\d|1[0-2])/(?:0?\d|1[0-2])/(?=\d{4}$)", "", entity.label)
    return sole_value(re.sub(r"^(-?\d+),(?=\d\d?(?!\d))", r"\1.", text))


@lru_cache(maxsize=4096)
def sole_value(text: str) -> Value | None:
    """The date or quantity that the text consists of. "Persona 5" is a name."""
    values = find_values(text) if len(text) < 80 else []
    if len(values) != 1:
        return None
    rest = re.findall(r"\w+", re.sub(r"^T[\d:.+Z-]+", "", text[values[0].end :]) + " " + text[: values[0].start])
    return values[0] if {word.lower() for word in rest} <= _AROUND_A_VALUE else None
