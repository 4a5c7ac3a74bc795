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
from cok_agent.knowledge.retrieval.relations import is_named, said_in
from cok_agent.language.comparison import compare, is_within
from cok_agent.language.degrees import COMPARING
from cok_agent.language.prose import AFTER_ITEM
from cok_agent.language.values import Value
from cok_agent.language.words import NEGATIONS, Word, stems, tokenize, word_set

_CONTRASTING = NEGATIONS | COMPARING | word_set("other outside except besides unlike compare compared compares versus")
_FEW, _ROWS = 5, 200
_DENIED_WITHIN = 3  # Words, as in "not yet been paid".


@dataclass(frozen=True)
class LeadIn:
    linked: LinkedClaim
    subjects: Sequence[Entity]
    """What the list is of. Each item must be joined to one of them, if there are any."""

    def admits(self, entities: Sequence[Entity]) -> bool:
        """Whether an item belongs, given the things that it speaks of."""
        linked = self.linked
        if not all(is_met for is_met, _ in self._conditions(entities)):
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
        return not any(self._asks_for_other(column, reached) for column in columns)

    def met_by(self, entities: Sequence[Entity]) -> list[Fact]:
        """The item's facts that meet the lead-in's conditions, unless it has a contrast that code can't follow."""
        linked = self.linked
        facts = [fact for _, meeting in self._conditions(entities) for fact in meeting]
        is_bounded = any(value.bound not in ("exact", "about") for value in linked.values)
        loose = [word for word in linked.wording if word.folded in _CONTRASTING - (COMPARING if is_bounded else set())]
        denials = {self._denial(fact.predicate) for fact in facts if linked.flag_of(fact) is False}
        return facts if denials.issuperset(loose) else []

    def _conditions(self, entities: Sequence[Entity]) -> Iterator[tuple[bool, list[Fact]]]:
        """For each bound, date and yes-or-no column of the lead-in: whether the item meets it, and by which facts."""
        linked, source = self.linked, self.linked.source
        facts = [] if source.is_remote else usable(source.facts(outgoing(source, entities), _FEW), linked.claim)
        negations = {word for word in linked.wording if word.folded in NEGATIONS}
        is_plain = not any(word.folded in _CONTRASTING - COMPARING for word in linked.wording)
        for fact in facts:
            denial = self._denial(fact.predicate)
            if (denial or (is_plain and self._says(fact.relation))) and (flag := linked.flag_of(fact)) is not None:
                negations.discard(denial)
                yield flag != bool(denial), [fact]
        for value in linked.values if not negations else ():
            verdicts = {fact: verdict for fact in facts if (verdict := self._meets(fact, value)) is not None}
            if verdicts:
                yield any(verdicts.values()), [fact for fact in verdicts if verdicts[fact]]

    def _meets(self, fact: Fact, value: Value) -> bool | None:
        """None if the fact's value is of another kind. A row has many dates, so the column must be named."""
        if not (stated := fact.value):
            return None
        if any(value.date) and fact.is_dated and self._says(fact.relation):
            return compare(value, stated) == "same" if value.bound == "exact" else is_within(value, stated)
        return is_within(value, stated) if value.unit and stated.unit else None

    def _denial(self, column: Entity) -> Word | None:
        """The word by which the lead-in asks for a no in the column: "not yet paid", or "unpaid"."""
        words, own = self.linked.wording, set(stems(column.label))
        for at, word in enumerate(words if is_named(column, self.linked.claim) else ()):
            if not own.isdisjoint(said_in(word.text)):
                before = (one for one in words[max(at - _DENIED_WITHIN, 0) : at] if one.folded in NEGATIONS)
                return next(before, None) if word.stem in own else word
        return None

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
