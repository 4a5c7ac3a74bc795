"""What a knowledge source is made of, and what matching finds in it."""

import re
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple

from cok_agent.knowledge.names import sole_value
from cok_agent.language.durations import spell_duration
from cok_agent.language.polarity import read_flag
from cok_agent.language.units import UNITS
from cok_agent.language.values import Value
from cok_agent.report import Source, Triple, Verdict
from cok_agent.statements.measures import Measure, split_header, with_measure

MOST_QUALIFIERS = 6
_CURRENCIES = ("usd", "eur", "gbp", "jpy", "inr", "chf", "cny", "cad", "aud", "sek")
_CODE = f"(?:{'|'.join(_CURRENCIES)})"
_BARE_NUMBER = re.compile(r"-?\d[\d,.]*")
_DECIMAL_COMMA = re.compile(r"^(-?\d+),(?=\d\d?(?!\d))")
_UNCLEAR_DAY = re.compile(r"^(0?\d|1[0-2])/(?!\1/)(?:0?\d|1[0-2])/(?=\d{4}$)")  # Of 03/05/1984 only the year is sure.
_OF_TIME = re.compile(r"(?i)(?:year|yr|date|since|born|birth|death|built|start|end|inception|vintage|\w+[^e]ed)\b")
_RATE = re.compile(r"(?i)(.+) (?:\((\S+?) ?(?:/|per) ?([a-z]{2,})\)|(\S+) per ([a-z]{2,}))")
_UNIT_AT_END = re.compile(r"(.+?)(?<!\bper)(?: in)?(?: \(| \[| )(?:in )?((?:sq |square )?[^ ()\[\]]+)[)\]]?")
_SCALE_AT_END = re.compile(rf"(?i)(?<!\bper) (?:in )?((?:{_CODE} )?(?:thousand|million|billion)s?(?: {_CODE})?)$")
# Wikidata's "disputed by", "nature of statement", "applies to part", "supported by" and "sourcing circumstances".
_RESTRICTING = re.compile(r"/P(?:1310|5102|518|3680|1480)>$")
_DENYING = re.compile(r"negat|deprecat|disput|retract|delet|obsolet|expir|false|incorrect|invalid|inactiv", re.I)


@dataclass(frozen=True)
class Entity:
    """A thing, a value or a relation. Two are equal when their source gives them one id."""

    id: str
    label: str = field(compare=False)
    aliases: tuple[str, ...] = field(default=(), compare=False)
    description: str = field(default="", compare=False)
    url: str | None = field(default=None, compare=False)
    traits: frozenset[str] = field(default=frozenset(), compare=False)
    """What the source declares of a relation: "symmetric", "single" (one value a subject) or "transitive"."""
    inverses: tuple[str, ...] = field(default=(), compare=False)
    """Names of a relation as read from object to subject."""
    twins: tuple[str, ...] = field(default=(), compare=False)
    """Its other ids."""

    @property
    def names(self) -> tuple[str, ...]:
        return (self.label, *self.aliases)


def literal(text: str) -> Entity:
    """An entity that is only its text."""
    return Entity(f'"{text}', text)


class Link(NamedTuple):
    """A relation that an entity takes part in: as the subject if `outgoing`, else as the object."""

    entity: Entity
    relation: Entity
    outgoing: bool


@dataclass(frozen=True)
class Fact:
    head: Entity
    predicate: Entity
    tail: Entity
    period: str = ""
    """When it held, in ISO dates: one date, or "start/end". Either may be empty, and an end of "?" is past."""
    weight: float = field(default=1.0, compare=False)
    origin: str = field(default="", compare=False)
    """The file or service that states it."""
    credit: str = field(default="", compare=False)
    qualifiers: tuple[tuple[Entity, Entity], ...] = ()
    """What else the source says of this fact, each as a relation and a value."""
    count: Value | None = field(default=None, compare=False)
    """For a tally, how many things it counts or compares, where its object doesn't say."""

    @property
    def subject(self) -> str:
        return self.head.label

    @property
    def relation(self) -> str:
        return self.predicate.label

    @property
    def object(self) -> str:
        return self.tail.label

    @property
    def link(self) -> Link:
        return Link(self.head, self.predicate, True)

    @property
    def link_back(self) -> Link:
        return Link(self.tail, self.predicate, False)

    @property
    def has_ended(self) -> bool:
        end = self.period.partition("/")[2]
        return bool(end) and (end == "?" or end <= date.today().isoformat())

    @property
    def has_begun(self) -> bool:
        return self.period.partition("/")[0] <= date.today().isoformat()

    @property
    def caveats(self) -> list[tuple[Entity, Entity]]:
        """The qualifiers without which the fact would mislead: it is disputed, partial, marked false or one view."""
        return [
            (relation, value)
            for relation, value in self.qualifiers
            if _RESTRICTING.search(relation.id)
            or (relation.label == "author" and self.relation.startswith(("review", "comment")))
            or read_flag(value.label) == bool(_DENYING.search(relation.label))
        ]

    @property
    def measure(self) -> tuple[str, str]:
        """The relation and the object, with the unit moved from a name such as "price (EUR)" to a bare number."""
        if not _BARE_NUMBER.fullmatch(self.object):
            return self.relation, spell_duration(self.object) or _UNCLEAR_DAY.sub("", self.object)
        number = _DECIMAL_COMMA.sub(r"\1.", self.object)
        label, measure = split_header(_SCALE_AT_END.sub(r" (\1)", self.relation))
        if measure.scale and not measure.unit:
            return label, with_measure(number, measure)
        rate = _RATE.fullmatch(self.relation)  # "Rent (EUR/month)" is "Rent per month (EUR)".
        heading = f"{rate[1]} per {rate[3] or rate[5]} ({rate[2] or rate[4]})" if rate else self.relation
        found = _UNIT_AT_END.fullmatch(heading)
        unit = found and (UNITS.get(found[2].lower()) or UNITS.get(found[2].lower().removesuffix("s")))
        # A "birth year" or a "start day" is no duration.
        if not (found and unit) or (unit.dimension in ("duration", "repetition") and not found[2].endswith("s")):
            return self.relation, number
        if found[2] in "$€£¥₹":
            return found[1], with_measure(number, Measure(found[2]))
        return found[1], f"{number} {found[2].upper() if found[2] in _CURRENCIES else found[2]}"

    @property
    def value(self) -> Value | None:
        """The object, if it is a date or a quantity."""
        return sole_value(self.measure[1])

    @property
    def is_dated(self) -> bool:
        """Whether the object is a time. 1850 may as well be a rent, so a bare year needs a relation that says so."""
        value = self.value
        return bool(value and value.date[0] and (value.kind == "date" or _OF_TIME.search(self.relation)))

    @property
    def remarks(self) -> str:
        """The qualifiers in words, with the caveats first."""
        pairs = list(dict.fromkeys([*self.caveats, *self.qualifiers]))[:MOST_QUALIFIERS]
        return "; ".join(f"{relation.label}: {value.label}" for relation, value in pairs)

    @property
    def is_moment(self) -> bool:
        return bool(self.period) and "/" not in self.period

    def holds_in(self, year: int) -> bool:
        """Whether the source says that it held in that year."""
        start, _, end = self.period.partition("/")
        end = start if self.is_moment else end or date.today().isoformat()
        return bool(start) and end != "?" and start[:4] <= f"{year:04}" <= end[:4]

    @property
    def when(self) -> str:
        """The period in words, where leaving it out would mislead: "until 2017" or "in 2020"."""
        end = self.period.partition("/")[2]
        if self.has_ended:
            return "formerly" if end in ("?", "0000") else f"until {int(end[:4])}"
        if not self.has_begun and not self.is_moment:
            return f"from {int(self.period[:4])}"
        return f"in {int(self.period[:4])}" if self.is_moment and self.period != "0000" else ""

    @property
    def triple(self) -> Triple:
        object = f"{self.object} ({self.remarks})" if self.qualifiers else self.object
        return Triple(self.subject, f"{self.relation} {self.when}".strip(), object)

    @property
    def source(self) -> Source:
        metadata: dict[str, Any] = {"triple": list(self.triple)}
        metadata |= {key: value for key, value in (("period", self.period), ("credit", self.credit)) if value}
        return Source(
            kind="triple",
            source=None,
            text=str(self.triple),
            id=" ".join((self.head.id, self.predicate.id, self.tail.id)),
            title=self.origin or None,
            url=self.head.url,
            page=None,
            metadata=metadata,
        )


FactPath = tuple[Fact, ...]


def description_of(entity: Entity, beside: Fact) -> Fact:
    """An entity's description as a fact, from the source of another of its facts."""
    return Fact(entity, literal("description"), literal(entity.description), origin=beside.origin, credit=beside.credit)


@dataclass(frozen=True)
class Match:
    """What the sources say of one claim."""

    verdict: Verdict = "unknown"
    score: float = 0.0
    facts: FactPath = ()
    """The fact that states the claim or, if it is contradicted, what is stated instead."""
    plausibility: float | None = None
