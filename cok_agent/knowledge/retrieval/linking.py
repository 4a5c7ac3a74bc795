"""From a name to the entities that it may stand for."""

import re
from collections.abc import Mapping, Sequence

from cok_agent.knowledge.facts import Entity
from cok_agent.knowledge.names import name_key, sole_value
from cok_agent.knowledge.retrieval.relations import traits
from cok_agent.knowledge.sources import KnowledgeSource
from cok_agent.language.countries import COUNTRY_NAMES
from cok_agent.language.words import STOP_WORDS, stems, word_set

_LEGAL_FORMS = word_set("inc incorporated corp corporation co company ltd limited llc plc gmbh ag sa oy ab nv")
_TRADES = _LEGAL_FORMS | word_set(
    "group holdings motor motors robotics systems technologies industries software electronics labs studios "
    "entertainment records games airlines pharmaceuticals international instruments"
)
_TITLES = word_set("mr mrs ms dr prof professor sir dame president chancellor senator")
_NO_GIVEN_NAMES = word_set(
    "of the and in new old north south east west northern southern eastern western upper lower great greater little "
    "lake mount river port fort cape saint san santa los las air hotel"
)
_LONGEST_PERSONAL_NAME = 5  # Words.
_SHORTEST_PLURAL, _SHORTEST_VERB = 4, 3  # Letters: "gas" is no plural, and "thing" no form of "th".
_NAMESAKES, _HITS, _VALUES = 5, 20, 5
_IN_FULL = 3  # What a namesake's full name counts for, against 1 for a word of its description.
_PLURALS = (("ies", "y"), ("s", ""), ("es", ""), ("ves", "fe"), ("ves", "f"))
_LOWER_COUNTRY_NAMES = {name.lower(): names for name, names in COUNTRY_NAMES.items() if name != "US"}
_INITIAL = re.compile(r"\b([A-Z])\.? (?=[A-Z]\b)")
_SHORT_FORM = re.compile(r"(?i)^(?:(mt)|st)\.? ")
_KIND = re.compile(
    r"^(?:University|Republic) of |^.* (?:Award|Prize) for | (?:University|College|School|Party|Region|\w+ Company)$"
)
_QUALIFIED = re.compile(r"(.+?)(?: \((.+)\)|, (.+))")


def link_entity(name: str, source: KnowledgeSource, context: str = "") -> list[Entity]:
    """The entities for one end of a triple. `context` tells namesakes apart."""
    if not name_key(name):
        return []
    found = (
        _named(name, source) or _qualified(name, source) or ([] if sole_value(name) else link_short_form(name, source))
    )
    merits = [described_by(entity, context) for entity in found]
    return [entity for entity, merit in zip(found, merits, strict=True) if merit == max(merits)]


def described_by(entity: Entity, context: str) -> int:
    """How much of a text points to this one of several namesakes: its full name, and words of its description."""
    is_named = f" {name_key(entity.label)} " in f" {name_key(context)} "
    about = set(stems(f"{entity.description} {entity.label.removeprefix(bare(entity.label))}"))
    said = about.intersection(stems(context)).difference(stems(bare(entity.label)))
    return len(said) + (_IN_FULL if is_named else 0)


def bare(name: str) -> str:
    """ "Paris, Texas" and "Paris (band)" without their qualifiers."""
    return found[1] if (found := _QUALIFIED.fullmatch(name)) else name


def familiar(name: str) -> str:
    """A name without the words for its kind, which the context shows: "Yale" or "Best Picture"."""
    return _KIND.sub("", name)


def is_called(entity: Entity, name: str) -> bool:
    return name_key(name) in (name_key(other) for own in entity.names for other in COUNTRY_NAMES.get(own, [own]))


def variants(name: str) -> list[str]:
    """The name, then the other ways in which a source may write it: "a dog" and "dogs" are "dog"."""
    words = name.split()
    if len(words) > 1 and words[0].lower() in ("a", "an", "to") and name[1:].islower():
        words = words[1:]
    if len(words) > 1 and words[0].lower().rstrip(".") in _TITLES:
        words = words[1:]
    if len(words) > 1 and words[-1].lower().rstrip(".") in _LEGAL_FORMS:
        words = words[:-1]
    country = name.replace(".", "").removeprefix("the ").removeprefix("The ")
    found = [
        name,
        " ".join(words),
        _INITIAL.sub(r"\1", name),
        _SHORT_FORM.sub(lambda found: "Mount " if found[1] else "Saint ", name),
        name.replace(".", ". ").strip(),
        *(COUNTRY_NAMES.get(country) or _LOWER_COUNTRY_NAMES.get(country) or ()),
    ]
    if words and " ".join(words)[1:].islower():
        found += _singulars(words)
        if name.islower():
            found += _infinitives(words)
    return list(dict.fromkeys(found))


def _singulars(words: list[str]) -> list[str]:
    *rest, last = words
    nouns = [
        last.removesuffix(old) + new for old, new in _PLURALS if len(last) >= _SHORTEST_PLURAL and last.endswith(old)
    ]
    return [" ".join((*rest, noun)) for noun in nouns]


def _infinitives(words: list[str]) -> list[str]:
    """What "reading books", "baking" or "running" may come from."""
    first, *rest = words
    stem = first.removesuffix("ing")
    if stem == first or len(stem) < _SHORTEST_VERB:
        return []
    undoubled = stem[:-1] if stem[-1] == stem[-2] else stem
    return [" ".join((verb, *rest)) for verb in (stem, stem + "e", undoubled)]


def pick(name: str, found: Mapping[str, Sequence[Entity]]) -> list[Entity]:
    """The entities for a name among those looked up. Only a common noun has a plural: Williams is not William."""
    exact, *others = variants(name)
    return list(found.get(name_key(exact), ())) or [
        entity
        for other in others
        for entity in found.get(name_key(other), ())
        if entity.label.islower()
        or name.islower()
        or other in COUNTRY_NAMES
        or other.split()[-1] in name.replace(".", ". ").split() + name.split()
    ]


def link_short_form(name: str, source: KnowledgeSource, *, loosely: bool = False) -> list[Entity]:
    """The entities that a name is a usual short form of: Euler or Kestrel, but not York for New York.

    `loosely` also takes any half of a name, and a surname after a nickname.
    """
    words = name_key(name).split()
    if set(words) <= STOP_WORDS:
        return []
    hits = source.search(" ".join(word for word in words if len(word) > 1), _HITS)
    qualified = [one for one in hits if bare(one.label) != one.label and name_key(bare(one.label)).split() == words]
    found = qualified or [entity for entity in hits if shortens(name, entity, source)]
    # A given name will do where only one person has it.
    if not found and len(words) == len(hits) == 1 and _is_given_name(words[0], hits[0], source):
        return list(hits)
    if found or not loosely:
        return found
    halved = [one for one in hits if 2 * len(words) >= len(stems(bare(one.label))) and one.label[0].isupper()]
    if halved or len(words) != 2:
        return halved
    return [entity for entity in link_short_form(words[1], source) if name_key(entity.label)[0] == words[0][0]]


def link_first_word(word: str, source: KnowledgeSource) -> list[Entity]:
    """The only entity with this word in its name, if it comes first: "Denise's" laptop, or "Ashby's" captain."""
    hits = source.search(name_key(word), _HITS)
    return list(hits) if len(hits) == 1 and hits[0].label.split()[0] == word else []


def shortens(name: str, entity: Entity, source: KnowledgeSource) -> bool:
    """Whether a name is the entity's surname, or its name without a word such as "Group"."""
    words, full = name_key(name).split(), name_key(bare(entity.label)).split()
    if full == words:
        return False
    if full[: len(words)] == words and set(full[len(words) :]) <= _TRADES:
        return True
    is_surname = full[-1:] == words[-1:] and _are_among(words[:-1], full[:-1])
    if not is_surname or len(full) > _LONGEST_PERSONAL_NAME or not entity.label[0].isupper():
        return False
    # "A Star Is Born" is nobody's name, and the team in "Tarn Cycling Team" is what it is.
    if STOP_WORDS.intersection(word for word in full[:-1] if len(word) > 1) or full[-1] in entity.description.split():
        return False
    if len(words) > 1 and words[0] == full[0]:  # Only a middle name is missing.
        return True
    is_place = any(traits(one.relation) & {"within", "holds"} for one in source.links([entity]))
    return not (is_place or set(full) & _NO_GIVEN_NAMES)


def _is_given_name(word: str, entity: Entity, source: KnowledgeSource) -> bool:
    first, *others = name_key(entity.label).split()
    return first == word and bool(others) and any("personal" in traits(one.relation) for one in source.links([entity]))


def _are_among(words: list[str], given_names: list[str]) -> bool:
    """Whether each word is a given name or its initial, in order."""
    unused = iter(given_names)
    return all(any(word in (name, name[0]) for name in unused) for word in words)


def _named(name: str, source: KnowledgeSource) -> list[Entity]:
    exact, *others = variants(name)
    return pick(name, source.entities([exact], others))


def _qualified(name: str, source: KnowledgeSource) -> list[Entity]:
    """The entity of "Paris, Texas" or "Mercury (planet)", if the source bears the qualifier out."""
    if not (parts := _QUALIFIED.fullmatch(name)):
        return []
    found = []
    for entity in _named(parts[1], source)[:_NAMESAKES]:
        telling = [
            one for one in source.links([entity]) if one.outgoing and traits(one.relation) & {"within", "instance"}
        ]
        about = [name for fact in source.facts(telling, _VALUES) for name in fact.tail.names]
        if set(stems(parts[2] or parts[3])) <= set(stems(" ".join((entity.description, *about)))):
            found.append(entity)
    return found
