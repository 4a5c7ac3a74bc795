"""The statements that might bear on a claim, out of sources of any length."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

from cok_agent.language.acronyms import acronyms_in
from cok_agent.language.comparison import compare
from cok_agent.language.terms import Term
from cok_agent.language.values import Value, find_values
from cok_agent.language.words import inverse_frequency, points_back, stems, tokenize
from cok_agent.report import Quote, Source, headings_of
from cok_agent.statements import Statement, read_statements
from cok_agent.statements.statement import is_part_of
from cok_agent.verification.claims import Claim

READ_WHOLE = 80
"""In sources of up to this many statements, every one is a candidate."""
_SHORTLIST = 32
_WITH_NEIGHBOURS = 4  # The best of the shortlist bring the statements beside them, which often go on with the matter.
_CONTEXT_WEIGHT = 0.3
_LONGEST_TITLE = 100
_LONGEST_RECORD = 15  # Fields.


class Content(NamedTuple):
    """What a text can be found by."""

    keys: frozenset[str]
    """Its stems, each two in a row, and its words as they might be written together: "take out" as "takeout".

    In a short label, the initials of each three words are there too, in capitals: "single sign-on" as "SSO".
    """
    values: tuple[Value, ...]

    def has(self, term: Term, spellings: Collection[str] = ()) -> bool:
        if term.value is None:
            return not self.keys.isdisjoint([term.word.stem, term.word.folded, term.word.text, *spellings])
        return any(compare(term.value, stated) == "same" for stated in self.values)


@lru_cache(maxsize=1 << 13)
def content_of(text: str) -> Content:
    found, words = stems(text), [word.folded for word in tokenize(text)]
    keys = [*found, *map(" ".join, pairwise(found)), *words, *map("".join, pairwise(words)), *acronyms_in(words)]
    return Content(frozenset(keys), tuple(find_values(text)))


@dataclass(frozen=True, eq=False)
class Candidate:
    """A statement, with what to quote for it: its own words, or the facts that it puts into words."""

    statement: Statement
    quotes: tuple[Quote, ...] = ()
    place: tuple[int, int] = (-1, 0)
    """Its source and its position, in an order that doesn't depend on how the sources were given. A graph is -1."""
    antecedent: "Candidate | None" = None
    """The statement that its opening pronoun points back to."""

    @property
    def is_fact(self) -> bool:
        """Whether it is from a graph."""
        return self.place[0] < 0

    @cached_property
    def said(self) -> Content:
        return content_of(self.statement.text)

    @cached_property
    def implied(self) -> Content:
        """What the statement takes for granted."""
        return content_of(f"{self.statement.context} {self.antecedent.statement.text if self.antecedent else ''}")


class _Statements:
    """The statements of some texts, and where each stem occurs among them."""

    def __init__(self, texts: tuple[tuple[str, str], ...]) -> None:
        self.listed = [(number, one) for number, text in enumerate(texts) for one in read_statements(*text)]

    @cached_property
    def holders(self) -> dict[str, list[int]]:
        holders = defaultdict(list)
        for position, (_, statement) in enumerate(self.listed):
            for stem in set(stems(f"{statement.context} {statement.text}")):
                holders[stem].append(position)
        return dict(holders)


_read = lru_cache(maxsize=4)(_Statements)  # Answers often come one after another against the same sources.


class SourceIndex:
    def __init__(self, sources: Sequence[Source]) -> None:
        self._sources = sorted(sources, key=lambda source: (source["text"], _title(source)))
        self._statements = _read(tuple((source["text"], _title(source)) for source in self._sources))
        self._made: dict[int, Candidate] = {}

    def statements(self) -> list[Statement]:
        return [statement for _, statement in self._statements.listed]

    def candidates(self, claim: Claim) -> list[Candidate]:
        """All the statements or, of long sources, those that share the claim's rarer words."""
        count = len(self._statements.listed)
        if count <= READ_WHOLE:
            return [self._candidate(position) for position in range(count)]
        best = self._shortlist(claim)
        near = {at + step for at in best[:_WITH_NEIGHBOURS] for step in (-1, 1) if 0 <= at + step < count}
        near.update(at for position in best[:_WITH_NEIGHBOURS] for at in self._setbacks(position))
        return [self._candidate(position) for position in sorted({*best, *near})]

    def _shortlist(self, claim: Claim) -> list[int]:
        holders, count = self._statements.holders, len(self._statements.listed)
        sought = dict.fromkeys(stems(claim.context), _CONTEXT_WEIGHT) | dict.fromkeys(stems(claim.statement), 1.0)
        fits: Counter[int] = Counter()
        for stem in sought.keys() & holders.keys():
            weight = round(100 * sought[stem] * inverse_frequency(count, len(holders[stem])))
            fits.update(dict.fromkeys(holders[stem], weight))
        # Of those that fit alike, the earliest wins.
        best = sorted(sorted(fits), key=fits.__getitem__, reverse=True)[:_SHORTLIST]
        # No word that the sources have may look absent, so each brings the best statement that has it.
        needed = stems(claim.statement) + stems(claim.context if claim.leans_on_question else "")
        return best + [max(holders[stem], key=fits.__getitem__) for stem in needed if stem in holders]

    def _setbacks(self, position: int) -> list[int]:
        """Where a field's own record says that it is void or cancelled."""
        listed = self._statements.listed
        near = range(max(position - _LONGEST_RECORD, 0), min(position + _LONGEST_RECORD, len(listed)))
        return [at for at in near if listed[at][1].context == listed[position][1].context and listed[at][1].is_setback]

    def _candidate(self, position: int) -> Candidate:
        if position not in self._made:
            number, statement = self._statements.listed[position]
            quote = Quote(source=self._sources[number], start=statement.start, end=statement.end)
            earlier = self._antecedent(position)
            antecedent = None if earlier is None else self._candidate(earlier)
            self._made[position] = Candidate(statement, (quote,), (number, position), antecedent)
        return self._made[position]

    def _antecedent(self, position: int) -> int | None:
        """The nearest sentence before a run of sentences that open with pronouns."""
        listed = self._statements.listed
        for earlier in range(position, max(position - 5, -1), -1):
            number, statement = listed[earlier]
            if number != listed[position][0] or statement.kind != "sentence":
                return None
            if not points_back(statement.text):
                return earlier if earlier < position else None
        return None


def _title(source: Source) -> str:
    headings = [heading[:_LONGEST_TITLE] for heading in headings_of(source["title"], source["metadata"])]
    return ", ".join(headings[:1] + [heading for heading in headings[1:] if not is_part_of(heading, headings[0])])
