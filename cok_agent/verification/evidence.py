"""The few statements that bear on a claim, and which of its words each one has."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from cok_agent.language.comparison import compare
from cok_agent.language.terms import Term
from cok_agent.language.words import NEGATIONS, tokenize
from cok_agent.models.encoder import Matrix
from cok_agent.verification.candidates import Candidate
from cok_agent.verification.claims import Claim
from cok_agent.verification.premise import write_premise
from cok_agent.verification.selection import IMPLIED, WIDE, Room, fill, rank

_KEY_MERIT, _REST_MERIT = 3, 0.4  # In a citation, against 1 for a plain word that its marker speaks for.
_OTHER_RECORD = 1.5  # What a field loses, so that it is cited only for a name or a value that no other has.
_SHORT_NAME = 2  # Words, which other statements may have by chance.
_RIVAL_SHARE = 0.4  # Of the best merit. A statement with less is about something else, whatever values it has.
_RIVAL_MERIT = 20  # For having another value of the doubted one's kind, which outweighs shared words.


@dataclass(frozen=True, eq=False)
class Evidence:
    claim: Claim
    chosen: list[Candidate]
    """The best first."""
    matches: dict[Term, Matrix]
    """For each content term of the claim and each chosen statement: 1 if it has the term, `IMPLIED`, or 0."""
    absent: frozenset[Term]
    """The content terms that no candidate has."""
    unjoined: frozenset[Term] = frozenset()
    """The names that no graph joins to the rest of the claim."""

    @cached_property
    def shown(self) -> list[Candidate]:
        """The chosen statements and their antecedents, in the sources' order."""
        antecedents = (candidate.antecedent for candidate in self.chosen if candidate.antecedent)
        return sorted(dict.fromkeys([*self.chosen, *antecedents]), key=lambda candidate: candidate.place)

    @cached_property
    def premise(self) -> str:
        """The evidence as the verifier reads it."""
        return write_premise(self.shown)

    @property
    def shares_a_word(self) -> bool:
        """Without one, a marker would lead to nothing that a reader could recognise."""
        return any(row.any() for row in self.matches.values())

    @property
    def is_from_a_graph(self) -> bool:
        return bool(self.chosen) and all(candidate.is_fact for candidate in self.chosen)

    def within(self, room: Room) -> "Evidence":
        """The best of these statements, as many as fit."""
        if not (self.chosen and self.matches):
            return self
        return self._only(fill(room, self.claim, self.chosen, list(self.matches), self._grid))

    def completing(self, part: "Evidence") -> "Evidence":
        """The `part` of these statements, with one that adds the words that it lacks. Where that takes more, all.

        A claim whose words are scattered sums the source up, and may rest on statements that have none of them.
        """
        if not (self.chosen and self.matches):
            return self
        kept = [at for at, candidate in enumerate(self.chosen) if candidate in part.chosen]
        lacking = self._grid[self._grid.any(1) & ~self._grid[:, kept].any(1)]
        kept += np.flatnonzero(lacking.any(0))[:1].tolist()
        return self._only(sorted(kept)) if lacking[:, kept].any(1).all() else self

    @cached_property
    def _grid(self) -> Matrix:
        return np.array(list(self.matches.values()))

    @cached_property
    def _is_of_other_record(self) -> Matrix:
        """For each statement, whether it is a field of another record than those that the claim names."""
        fields = [one for one in self.chosen if one.statement.kind == "field" and not one.is_fact]
        named = [one for one in fields if any(map(one.implied.has, self.matches))]
        return np.array([bool(named) and one in fields and one not in named for one in self.chosen], np.float32)

    def _only(self, kept: list[int]) -> "Evidence":
        matches = {term: row[kept] for term, row in self.matches.items()}
        return replace(self, chosen=[self.chosen[position] for position in kept], matches=matches)

    def of(self, claim: Claim) -> "Evidence":
        """The same statements, for a part of the claim."""
        terms, matches = _match(claim, self.chosen)
        absent = {term.word.folded for term in self.absent}
        rows = dict(zip(terms, matches, strict=True))
        return Evidence(claim, self.chosen, rows, frozenset(term for term in terms if term.word.folded in absent))

    def stating(self, terms: Sequence[Term], wanted: Sequence[Term] = ()) -> list[Candidate]:
        """The statement that has these terms best, then any that adds a name, a value or two words of the `wanted`.

        A field says so little that one word is enough.
        """
        best, *others = np.argsort(-self._merits(terms), kind="stable")
        useful = [best]
        for position in others:
            rows = ((term, self.matches[term]) for term in wanted or terms if term.is_content)
            added = [term for term, row in rows if row[position] == 1 and not row[useful].any()]
            enough = 1 if self.chosen[position].statement.kind == "field" else 2
            if len(added) >= enough or any(term.is_key for term in added):
                useful.append(position)
        return [self.chosen[position] for position in useful]

    def opposing(self, doubted: Collection[Term]) -> Candidate | None:
        """The statement that says something else in place of the `doubted` terms.

        There is none if the evidence is about something else. A graph lists only some facts, so it rules out none here.
        """
        rest = [term for term in self.matches if term not in doubted]
        if not self.chosen or any(term.is_key and not self.matches[term].any() for term in rest):
            return None
        values = [term.value for term in doubted if term.value]
        differs = [any(compare(a, b) == "different" for a in values for b in one.said.values) for one in self.chosen]
        # A plain word that is in doubt though the evidence has it is mostly denied there.
        merits = self._merits([term for term in self.matches if term in rest or not term.is_key] or self.claim.terms)
        is_rival = np.array(differs) & (merits >= _RIVAL_SHARE * merits.max())
        # The word before a value mostly says what it is the value of: "seat 14C".
        labels = [a for a, b in pairwise(self.claim.terms) if a in rest and not a.is_key and b in doubted and b.is_key]
        merits = merits + _RIVAL_MERIT * is_rival + _KEY_MERIT * sum(self.matches[term] for term in labels)
        best = self.chosen[int(np.where(list(map(self._cannot_oppose, self.chosen)), -1, merits).argmax())]
        return None if best.is_fact else best

    def _cannot_oppose(self, candidate: Candidate) -> bool:
        """Whether it is a heading, a greeting, or a field whose value the claim gives too."""
        statement = candidate.statement
        if statement.kind != "field":
            return statement.context.endswith(statement.text) or statement.text.endswith(",")
        said = {word.folded for word in tokenize(self.claim.statement)}
        value = {word.folded for word in tokenize(statement.value)}
        return value <= said and said.isdisjoint(NEGATIONS - value) and self.claim.form not in ("yes", "no")

    def _merits(self, terms: Sequence[Term]) -> Matrix:
        """A statement counts for having the terms, for having them in a row, and a little for the rest of the claim."""
        content = [term for term in terms if term.is_content]
        own = sum(self.matches[term] * (_KEY_MERIT if term.is_key else 1) for term in content)
        phrases = {f"{first.word.stem} {second.word.stem}" for first, second in pairwise(content)}
        in_a_row = np.array([len(phrases & candidate.said.keys) for candidate in self.chosen])
        whole = np.sum(list(self.matches.values()), 0)
        if self.is_from_a_graph:  # "Germany" is cited from the fact with that value, and not with "West Germany".
            is_value = sum(self.matches[term] == 1 for term in content if term.name) > 0
            named = {term.word.stem for term in content}
            others = sum(row == 1 for term, row in self.matches.items() if term.name and term.word.stem not in named)
            whole = whole - 2 * is_value * others
        merits: Matrix = own + in_a_row + np.where(own > 0, _REST_MERIT, _REST_MERIT / 10) * whole
        merits = merits - _OTHER_RECORD * self._is_of_other_record
        rest = [row for term, row in self.matches.items() if term not in content]
        if rest and 0 < len(content) <= _SHORT_NAME:  # "The Team plan" is not cited from "your team can plan ahead".
            shared = np.sum(rest, 0)
            is_related = 2 * shared > shared.max()
            if (is_related & np.all([self.matches[term] for term in content], 0)).any():
                merits = merits * is_related
        return merits


def find_evidence(claim: Claim, candidates: Sequence[Candidate], question: str = "") -> Evidence:
    terms, matches = _match(claim, candidates)
    ranked = rank(claim, candidates, terms, matches, question) if terms and candidates else []
    return Evidence(
        claim,
        [candidates[position] for position in ranked],
        dict(zip(terms, matches[:, ranked], strict=True)),
        frozenset(term for term, row in zip(terms, matches, strict=True) if not row.any()),
    ).within(WIDE)


def _match(claim: Claim, candidates: Sequence[Candidate]) -> tuple[list[Term], Matrix]:
    """The claim's content terms, and how well each candidate has each."""
    joined: dict[Term, list[str]] = {term: [] for term in claim.terms}  # "Wi-Fi" is found as "WiFi" too.
    for first, second in pairwise(claim.terms):
        for term in (first, second):
            joined[term].append(first.word.folded + second.word.folded)
    terms = [term for term in claim.terms if term.is_content]
    matches = [
        1 if one.said.has(term, joined[term]) else IMPLIED * one.implied.has(term, joined[term])
        for term in terms
        for one in candidates
    ]
    return terms, np.array(matches, np.float32).reshape(len(terms), len(candidates))
