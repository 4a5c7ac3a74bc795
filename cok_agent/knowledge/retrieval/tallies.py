"""Lists, counts and comparisons. Code works them out, and each is a fact that can be shown and cited."""

from collections.abc import Mapping
from dataclasses import replace
from math import isclose
from operator import eq

from cok_agent.knowledge.asking import RememberingSource
from cok_agent.knowledge.facts import Entity, Fact, Link, literal
from cok_agent.knowledge.names import sole_value
from cok_agent.knowledge.retrieval.paths import far_end
from cok_agent.knowledge.retrieval.periods import at_its_time
from cok_agent.knowledge.retrieval.relations import traits
from cok_agent.language.units import UNITS
from cok_agent.language.values import Value
from cok_agent.language.words import stems

_BEGINNINGS = frozenset(stems("birth born dob founded inception established built"))
LISTED, _EXAMPLES = 25, 4
_COUNTED, _COUNTED_REMOTELY = 500, 50


class Tally:
    """All that one link leads to, at the time that a text speaks of."""

    def __init__(self, link: Link, source: RememberingSource, text: str) -> None:
        self.link, self._most = link, _COUNTED_REMOTELY if source.is_remote else _COUNTED
        self.members: dict[Entity, Fact] = {}
        self.is_whole = True
        ways = [link, link._replace(outgoing=not link.outgoing)] if "symmetric" in traits(link.relation) else [link]
        for way in ways:
            facts = source.facts([way], self._most + 1)
            self.is_whole &= len(facts) <= self._most
            for fact in at_its_time(facts, text):
                if fact.head != fact.tail:
                    self.members.setdefault(far_end(way, fact), fact)

    @property
    def first(self) -> Fact:
        return next(iter(self.members.values()))

    @property
    def size(self) -> str:
        return str(len(self.members)) if self.is_whole else f"over {min(len(self.members) - 1, self._most)}"

    def shown(self, room: int, *, is_counted: bool) -> list[Fact]:
        """The members' facts. A list that would not fit is one fact, so that no part of it passes for the whole."""
        facts = list(self.members.values()) if len(self.members) <= max(room, 1) else [self.listed()]
        return [self.counted(), *facts] if facts and is_counted else facts

    def listed(self) -> Fact:
        """All the members in one fact, which says so if it is cut."""
        labels = [f"{end.label} ({fact.when})" if fact.when else end.label for end, fact in self.members.items()]
        names = joined(labels, self.size)
        if self.link.outgoing:
            return self._derived(self.link.entity, self.link.relation.label, literal(names))
        return self._derived(literal(names), self.link.relation.label, self.link.entity)

    def counted(self) -> Fact:
        """Where the members are the subjects, a few are named, to show what sort of thing is counted."""
        entity, relation = self.link.entity, self.link.relation.label
        if self.link.outgoing:
            return self._derived(entity, f"number of {relation} in the graph", literal(self.size))
        names = [end.label for end in self.members]
        examples = ", ".join(names[:_EXAMPLES]) + (" and others" if names[_EXAMPLES:] else "")
        fact = self._derived(literal(f"{examples} ({self.size} in the graph)"), relation, entity)
        return replace(fact, count=sole_value(self.size))

    def compared(self, other: "Tally", claimed: Mapping[str, Value] | None = None) -> Fact | None:
        """This against the same relation of another entity: by value if each has one, or else by count.

        If one of the `claimed` values is the difference between the two, the fact says so.
        """
        if not (self.members and other.members):
            return None
        ours, theirs = self.value, other.value
        if ours and theirs and scale_of(self.first) == scale_of(other.first):
            less, more = ("earlier", "later") if self.first.is_dated else ("lower", "higher")
            label, figures = self.first.measure[0], f"{self.first.measure[1]} against {other.first.measure[1]}"
        elif self.is_whole and other.is_whole and (self.is_countable or other.is_countable) and not (ours or theirs):
            less, more = "fewer", "more"
            label, figures = f"{self._members_name} in the graph", f"{self.size} against {other.size}"
        else:
            return None
        if self.magnitude == other.magnitude:  # Equal counts are not the same members.
            relation = f"has the same {label} as" if ours else f"has as many {label} as"
        elif all(map(eq, self.magnitude, other.magnitude)):  # 1990 against May 1990
            return None
        else:
            relation = f"has {more if self.magnitude > other.magnitude else less} {label} than"
            if self.first.is_dated and _BEGINNINGS.intersection(stems(label)):  # The later date is the smaller age.
                relation = f"is {'younger' if self.magnitude > other.magnitude else 'older'}, by {label}, than"
        figures += "".join(f", by {text}" for text, value in (claimed or {}).items() if self._is_gap(other, value))
        rival = replace(other.link.entity, label=f"{other.link.entity.label} ({figures})")
        return self._derived(self.link.entity, relation, rival)

    def _is_gap(self, other: "Tally", claimed: Value) -> bool:
        """Two dates are so many years apart only if both are just years."""
        unit = UNITS["year"] if self.first.is_dated else self.value and self.value.unit
        if len(self.magnitude + other.magnitude) > 2 or claimed.bound != "exact":
            return False
        gap = abs(self.magnitude[0] - other.magnitude[0])
        if unit and claimed.unit and not self.first.is_dated:
            return claimed.unit.dimension == unit.dimension and isclose(claimed.amount * claimed.unit.factor, gap)
        return claimed.unit == unit and isclose(claimed.amount, gap)

    @property
    def has_values(self) -> bool:
        """Whether the members are dates or amounts, which nobody counts."""
        return any(fact.value for fact in self.members.values())

    @property
    def is_countable(self) -> bool:
        return len(self.members) > 1 and not self.has_values

    @property
    def value(self) -> Value | None:
        """The only value, or the first of a series in time."""
        if not (self.members and self.link.outgoing):
            return None
        return self.first.value if len(self.members) == 1 or self.first.is_moment else None

    @property
    def magnitude(self) -> tuple[float, ...]:
        """What it is compared by."""
        return magnitude(self.value) if self.value else (len(self.members),)

    @property
    def _members_name(self) -> str:
        return self.link.relation.label if self.link.outgoing else f"things with it as {self.link.relation.label}"

    def _derived(self, head: Entity, relation: str, tail: Entity) -> Fact:
        return Fact(head, literal(relation), tail, origin=self.first.origin, credit=self.first.credit)


def joined(names: list[str], size: str = "") -> str:
    """A list as one text, which says so if it is cut. `size` is the whole list's, if these are not all."""
    shown, size = names[:LISTED], size or str(len(names))
    return "; ".join(shown) + ("" if size == str(len(shown)) else f" (only {len(shown)} of {size} in the graph)")


def magnitude(value: Value) -> tuple[float, ...]:
    if value.date[0]:
        return tuple(part for part in value.date if part)
    return (value.amount * value.unit.factor + value.unit.offset if value.unit else value.amount,)


def scale_of(fact: Fact) -> object:
    """What comparable values share: their unit's dimension or, with no unit, whether they are times."""
    return fact.value.unit.dimension if fact.value and fact.value.unit else fact.is_dated
