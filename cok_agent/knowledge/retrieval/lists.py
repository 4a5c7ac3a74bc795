"""Whether a list's items belong under its lead-in or question.

"The Hull depot has: Hare (Toyota)" says that Hare is at Hull, though the item by itself speaks only of its make.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from cok_agent.knowledge.facts import Entity, Fact
from cok_agent.knowledge.retrieval.linked_claim import NEAR, LinkedClaim
from cok_agent.knowledge.retrieval.mentions import Mention
from cok_agent.knowledge.retrieval.paths import implied, outgoing
from cok_agent.knowledge.retrieval.periods import usable
from cok_agent.knowledge.retrieval.relations import is_named, said_in
from cok_agent.language.comparison import compare, is_within
from cok_agent.language.degrees import COMPARING
from cok_agent.language.prose import AFTER_ITEM
from cok_agent.language.values import MONTHS, Value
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
        """For each bound, date, denial and yes-or-no column: whether the item meets it, and by which facts."""
        linked, source = self.linked, self.linked.source
        facts = [] if source.is_remote else usable(source.facts(outgoing(source, entities), _FEW), linked.claim)
        negations = set(self._negations)
        is_plain = not any(word.folded in _CONTRASTING - COMPARING for word in linked.wording)
        for fact in facts:
            denial = self._denial(fact.predicate)
            if (denial or (is_plain and self._says(fact.relation))) and (flag := linked.flag_of(fact)) is not None:
                negations.discard(denial)
                yield flag != bool(denial), [fact]
            elif not fact.value and self._denial(fact.tail):  # "Dishes without milk"
                yield False, []
        if negations or not self._values:
            return
        dated = linked.likeliest([fact.link for fact in facts if fact.is_dated], 1)
        facts = [fact for fact in facts if not fact.is_dated or (fact.link in dated and linked.fit(fact.link) >= NEAR)]
        for value in self._values:
            verdicts = {fact: verdict for fact in facts if (verdict := _meets(fact, value)) is not None}
            if verdicts:
                yield any(verdicts.values()), [fact for fact in verdicts if verdicts[fact]]

    def _denial(self, named: Entity) -> Word | None:
        """The word by which the lead-in denies a column or a value: "not yet paid", or "unpaid"."""
        if not is_named(named, self.linked.claim):
            return None
        words, own = tokenize(self.linked.claim), set(stems(named.label))
        for at, word in enumerate(words):
            if not own.isdisjoint(said_in(word.text)):
                before = (one for one in words[max(at - _DENIED_WITHIN, 0) : at] if one in self._negations)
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
    def _negations(self) -> set[Word]:
        return {word for word in self.linked.wording if word.folded in NEGATIONS}

    @cached_property
    def _values(self) -> list[Value]:
        """With a month that stands alone: "due in May"."""
        values = self.linked.values
        months = [
            Value(word.start, word.end, "date", date=(None, MONTHS[word.folded], None))
            for before, word in pairwise(tokenize(self.linked.claim))
            if before.folded in ("in", "during") and word.folded in MONTHS
            if not any(value.start <= word.start < value.end for value in values)
        ]
        return values + months

    @cached_property
    def _wording(self) -> set[str]:
        """Its stems, but for those of longer names."""
        names = [name for name in self.linked.names if " " in name.text and name in self.linked.meant]
        return {word.stem for word in tokenize(self.linked.claim) if not any(name.covers(word) for name in names)}

    def _says(self, label: str) -> bool:
        words = stems(label)
        return any(map(str.isalpha, words)) and self._wording.issuperset(words)


def _meets(fact: Fact, value: Value) -> bool | None:
    """None if the fact's value is of another kind."""
    if not (stated := fact.value):
        return None
    if any(value.date) and fact.is_dated:
        return compare(value, stated) == "same" if value.bound == "exact" else is_within(value, stated)
    return is_within(value, stated) if value.unit and stated.unit else None


def find_item(claim: str, mentions: Sequence[Mention]) -> Mention | None:
    """The name that opens an item or a table's row, where only details follow it."""
    for name in mentions[:1]:
        opens = claim[: name.start].strip('"“ ').lower() in ("", "the")
        if name.is_name and opens and AFTER_ITEM.match(claim, name.end):
            return name
    return None
