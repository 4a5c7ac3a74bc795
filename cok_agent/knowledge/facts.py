"""What a knowledge source is made of, and what matching finds in it."""

from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple

from cok_agent.knowledge.phrases import verbalize
from cok_agent.report import Source, Triple, Verdict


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

    @property
    def names(self) -> tuple[str, ...]:
        return (self.label, *self.aliases)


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
    def has_ended(self) -> bool:
        end = self.period.partition("/")[2]
        return bool(end) and (end == "?" or end <= date.today().isoformat())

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
        return f"in {int(self.period[:4])}" if self.is_moment and self.period != "0000" else ""

    @property
    def triple(self) -> Triple:
        return Triple(self.subject, f"{self.relation} {self.when}".strip(), self.object)

    @property
    def sentence(self) -> str:
        said = verbalize(self.subject, self.relation, self.object, past=self.has_ended)
        return f"{said} {self.when}".strip().removesuffix(".") + "."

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


@dataclass(frozen=True)
class Match:
    """What the sources say of one claim."""

    verdict: Verdict = "unknown"
    score: float = 0.0
    facts: FactPath = ()
    """Each step of the path that states the claim or, if it is contradicted, what is stated instead."""
    plausibility: float | None = None
    wording: str = ""
    """The stretch of a sentence that the verdict speaks for."""
    spans: tuple[tuple[int, int], ...] = ()
    """Every stretch of the sentence that was used, with a subject that stands apart from `wording`."""
