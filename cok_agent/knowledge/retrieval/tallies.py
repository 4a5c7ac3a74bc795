"""Lists, counts and comparisons. Code works them out, and each is a fact that can be shown and cited."""

from dataclasses import replace
from operator import eq

from cok_agent.knowledge.asking import RememberingSource
from cok_agent.knowledge.facts import Entity, Fact, Link
from cok_agent.knowledge.retrieval.paths import far_end
from cok_agent.knowledge.retrieval.periods import at_its_time
from cok_agent.knowledge.retrieval.relations import traits
from cok_agent.language.values import Value
from cok_agent.language.words import word_set

COMPARING = word_set("more most less least fewer fewest than same")
LISTED = 25
_COUNTED, _COUNTED_REMOTELY = 500, 50


class Tally:
    """All that one link leads to, at the time that a text speaks of."""

    def __init__(self, link: Link, source: RememberingSource, text: str) -> None:
        self.link, self._most = link, _COUNTED_REMOTELY if source.is_remote else _COUNTED
        self.members: dict[Entity, Fact] = {}
        self.is_whole = True
        both = [link, link._replace(outgoing=not link.outgoing)]
        for way in both if "symmetric" in traits(link.relation) else both[:1]:
            facts = source.facts([way], self._most + 1)
            self.is_whole &= len(facts) <= self._most
            for fact in at_its_time(facts, text):
                if fact.head != fact.tail:
                    self.members.setdefault(far_end(way, fact), fact)

    @property
    def size(self) -> str:
        return str(len(self.members)) if self.is_whole else f"over {min(len(self.members) - 1, self._most)}"

    def listed(self) -> Fact:
        """All the members in one fact, which says so if it is cut."""
        names = "; ".join(
            end.label + f" ({fact.when})" * bool(fact.when) for end, fact in list(self.members.items())[:LISTED]
        )
        if len(self.members) > LISTED or not self.is_whole:
            names += f" (only {min(len(self.members), LISTED)} of {self.size} in the graph)"
        head, tail = (self.link.entity, Entity(f'"{names}', names))[:: 1 if self.link.outgoing else -1]
        return self._derived(head, tail, self.link.relation.label)

    def counted(self) -> Fact:
        size = Entity(f'"{self.size}', self.size)
        return self._derived(self.link.entity, size, f"number of {self._counts} in the graph")

    def compared(self, other: "Tally") -> Fact | None:
        """This against the same relation of another entity: by value if each has one, or else by count."""
        label, ours, theirs = self.link.relation.label, self.value, other.value
        if not (self.members and other.members):
            return None
        if ours and theirs and _scale(ours) == _scale(theirs):
            scale = ("earlier {} than", "later {} than") if ours.date[0] else ("lower {} than", "higher {} than")
            shown = [next(iter(tally.members.values())).measure[1] for tally in (self, other)]
        elif self.is_whole and other.is_whole and (self.is_countable or other.is_countable) and not (ours or theirs):
            scale, shown = ("fewer {} than", "more {} than"), [self.size, other.size]
            label = f"{self._counts} in the graph"
        else:
            return None
        if self.measure != other.measure and all(map(eq, self.measure, other.measure)):  # 1990 against May 1990
            return None
        equal = "the same {} as" if ours else "as many {} as"  # Equal counts are not the same members.
        wording = equal if self.measure == other.measure else scale[self.measure > other.measure]
        rival = replace(other.link.entity, label=f"{other.link.entity.label} ({shown[0]} against {shown[1]})")
        return self._derived(self.link.entity, rival, "has " + wording.replace("{}", label))

    @property
    def has_values(self) -> bool:
        """Whether the members are dates or amounts, which nobody counts."""
        return any(fact.value for fact in self.members.values())

    @property
    def is_countable(self) -> bool:
        return len(self.members) > 1 and not self.has_values

    @property
    def value(self) -> Value | None:
        facts = list(self.members.values())
        return facts[0].value if facts and self.link.outgoing and (len(facts) == 1 or facts[0].is_moment) else None

    @property
    def measure(self) -> tuple[float, ...]:
        """What it is compared by."""
        if not (value := self.value):
            return (len(self.members),)
        if value.date[0]:
            return tuple(part for part in value.date if part)
        return (value.amount * value.unit.factor + value.unit.offset if value.unit else value.amount,)

    @property
    def _counts(self) -> str:
        return self.link.relation.label if self.link.outgoing else f"things with {self.link.relation.label} it"

    def _derived(self, head: Entity, tail: Entity, relation: str) -> Fact:
        first = next(iter(self.members.values()))
        return Fact(head, Entity(f'"{relation}', relation), tail, origin=first.origin, credit=first.credit)


def _scale(value: Value) -> object:
    return value.unit.dimension if value.unit else value.kind == "date" or bool(value.date[0]) or None
