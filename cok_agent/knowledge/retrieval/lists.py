"""Whether a list's items belong under its lead-in or question.

"The Hull depot has: Hare (Toyota)" says that Hare is at Hull, though the item by itself speaks only of its make.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from cok_agent.knowledge.facts import Entity, Fact
from cok_agent.knowledge.retrieval.linked_claim import LinkedClaim
from cok_agent.knowledge.retrieval.mentions import Mention
from cok_agent.knowledge.retrieval.paths import implied, outgoing
from cok_agent.knowledge.retrieval.periods import usable
from cok_agent.language.comparison import is_within
from cok_agent.language.degrees import COMPARING
from cok_agent.language.prose import AFTER_ITEM
from cok_agent.language.values import Value
from cok_agent.language.words import NEGATIONS, stems, tokenize, word_set

_CONTRASTING = NEGATIONS | COMPARING | word_set("other outside except besides unlike compare compared compares versus")
_FEW, _ROWS = 5, 200


@dataclass(frozen=True)
class LeadIn:
    linked: LinkedClaim
    subjects: Sequence[Entity]
    """What the list is of. Each item must be joined to one of them, if there are any."""

    def admits(self, entities: Sequence[Entity]) -> bool:
        """Whether an item belongs, given the things that it speaks of."""
        linked = self.linked
        if any(self._is_past(bound, entities) for bound in linked.values if bound.unit):
            return False
        if any(word.folded in _CONTRASTING for word in linked.wording) or set(entities) <= set(self.subjects):
            return True
        conditions = [*self.subjects, *linked.meant.values()]
        links = outgoing(linked.source, entities)
        facts = [*linked.source.facts(links, _FEW, conditions)]
        facts += linked.source.facts(outgoing(linked.source, conditions), _FEW, entities)
        if not linked.source.is_remote:  # It would take many requests to follow every link.
            facts += linked.source.facts(links, _FEW)
        facts = usable(facts, linked.claim)
        own = [fact for fact in facts if fact.head in entities]
        reached = {*entities, *(end for fact in facts for end in (fact.head, fact.tail))}
        if not (linked.source.is_remote or reached.issuperset(conditions)):
            reached.update(self._beyond(own, conditions))
        if self.subjects and reached.isdisjoint(self.subjects):
            return False
        columns = dict.fromkeys(fact.predicate for fact in own if not fact.value)
        return not (any(self._asks_for_other(column, reached) for column in columns) or any(map(self._is_denied, own)))

    def _is_past(self, bound: Value, entities: Sequence[Entity]) -> bool:
        """Whether the item has amounts of the kind that a bound such as "under £4" is about, and none within it."""
        source = self.linked.source
        if source.is_remote or any(word.folded in NEGATIONS for word in self.linked.wording):
            return False
        amounts = [fact.value for fact in source.facts(outgoing(source, entities), _FEW) if fact.value]
        return {is_within(bound, amount) for amount in amounts if amount.unit} - {None} == {False}

    def _beyond(self, facts: Sequence[Fact], conditions: Sequence[Entity]) -> Iterator[Entity]:
        """Where an item's facts lead on to, such as its venue's town. What it could have itself, it can't borrow."""
        source, own = self.linked.source, {fact.predicate for fact in facts}
        links = [link for link in outgoing(source, [fact.tail for fact in facts]) if link.relation not in own]
        yield from (fact.tail for fact in source.facts(links, _FEW, conditions))
        yield from (end for fact in facts for end, _ in implied(source, fact))

    def _asks_for_other(self, column: Entity, reached: set[Entity]) -> bool:
        """Whether the lead-in names values of the column, such as "pink", and the item has none of them."""
        values = {fact.tail for fact in self.linked.source.facts_with(column, _ROWS)}
        named = [value for value in values if value in self.linked.meant.values() or self._says(value.label)]
        return bool(named) and reached.isdisjoint(named)

    def _is_denied(self, fact: Fact) -> bool:
        """Whether the item has a no in a column that the lead-in names."""
        return self._says(fact.relation) and self.linked.flag_of(fact) is False

    @cached_property
    def _wording(self) -> set[str]:
        """Its stems, but for those of longer names."""
        names = [name for name in self.linked.names if " " in name.text and name in self.linked.meant]
        return {word.stem for word in tokenize(self.linked.claim) if not any(name.covers(word) for name in names)}

    def _says(self, label: str) -> bool:
        words = stems(label)
        return any(map(str.isalpha, words)) and self._wording.issuperset(words)


def find_item(claim: str, mentions: Sequence[Mention]) -> Mention | None:
    """The name that opens an item or a table's row, where only details follow it."""
    for name in mentions[:1]:
        opens = claim[: name.start].strip('"“ ').lower() in ("", "the")
        if name.is_name and opens and AFTER_ITEM.match(claim, name.end):
            return name
    return None
