"""The few statements that bear on a claim, found by words and by meaning, with their near rivals."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np

from cok_agent.language.terms import Term
from cok_agent.language.values import compare
from cok_agent.language.words import stems
from cok_agent.models import EMBEDDER
from cok_agent.models.embedder import load_embedder
from cok_agent.models.encoder import Matrix
from cok_agent.models.lexicon import load_lexicon
from cok_agent.verification.candidates import Candidate
from cok_agent.verification.claims import Claim

IMPLIED = 0.8
"""What a word counts for in a statement's context, against 1 in the statement."""

# The room for evidence, in characters. The verifier's time grows with it.
_LEAST_ROOM, _ROOM_PER_CHARACTER, _MOST_ROOM = 320, 3, 900
_ROOM_FOR_KEYS = 1300  # A long list needs more, and a name or value that is left out would be doubted.
_ALL_OF_IT = 450  # Sources this short are shown whole.
# What counts for a statement, against 1 for having all of the claim's words.
_MEANING, _CONTEXT, _PHRASES, _NEARNESS = 0.5, 0.2, 0.15, 0.08
_COVERED = 0.3  # What a word still counts for once it is covered. It is not 0, so that rivals are shown.
_WORTH_SHOWING = 0.3  # Of the best statement's merit. One that has less is shown only within the least room.
_KEY_MERIT, _REST_MERIT = 3, 0.4  # In a citation, against 1 for a plain word that its marker speaks for.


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
        """The evidence as the verifier reads it. It must not take a pronoun after a gap for the last name before it."""
        pieces = []
        for earlier, candidate in pairwise([None, *self.shown]):
            pieces += [_joint(earlier, candidate), candidate.statement.text[:_MOST_ROOM]]
        return " ".join(" ".join(pieces).split()).removeprefix("| ")

    @property
    def is_from_a_graph(self) -> bool:
        return bool(self.chosen) and all(candidate.place[0] < 0 for candidate in self.chosen)

    def of(self, claim: Claim) -> "Evidence":
        """The same statements, for a part of the claim."""
        terms, matches = _match(claim, self.chosen)
        absent = {term.word.folded for term in self.absent}
        rows = dict(zip(terms, matches, strict=True))
        return Evidence(claim, self.chosen, rows, frozenset(term for term in terms if term.word.folded in absent))

    def stating(self, terms: Sequence[Term], wanted: Sequence[Term] = ()) -> list[Candidate]:
        """The statement that has these terms best, then any that adds a name, a value or two words of the `wanted`."""
        best, *others = np.argsort(-self._merits(terms), kind="stable")
        useful = [best]
        for position in others:
            rows = ((term, self.matches[term]) for term in wanted or terms if term.is_content)
            added = [term for term, row in rows if row[position] == 1 and not row[useful].any()]
            if len(added) > 1 or any(term.is_key for term in added):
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
        best = self.chosen[int((self._merits(rest or self.claim.terms) + np.array(differs)).argmax())]
        return best if best.place[0] >= 0 else None

    def _merits(self, terms: Sequence[Term]) -> Matrix:
        """A statement counts for having the terms, for having them in a row, and a little for the rest of the claim."""
        content = [term for term in terms if term.is_content]
        own = sum(self.matches[term] * (_KEY_MERIT if term.is_key else 1) for term in content)
        phrases = {f"{first.word.stem} {second.word.stem}" for first, second in pairwise(content)}
        in_a_row = np.array([len(phrases & candidate.said.keys) for candidate in self.chosen])
        whole = sum(self.matches.values())
        merits: Matrix = own + in_a_row + np.where(own > 0, _REST_MERIT, _REST_MERIT / 10) * whole
        return merits


def _joint(earlier: Candidate | None, candidate: Candidate) -> str:
    """What goes before a statement: a bar and whatever is new in its context, or a sign of a gap."""
    statement, context = candidate.statement, candidate.statement.context
    if earlier and earlier.place[0] == candidate.place[0]:
        if earlier.statement.context == context:
            return "…" if candidate.place[1] > earlier.place[1] + 1 and statement.kind != "field" else ""
        context = context.removeprefix(earlier.statement.context.partition(", ")[0] + ", ")
    return "|" if statement.text.startswith(context) else f"| {context}:"


def find_evidence(claim: Claim, candidates: Sequence[Candidate], question: str = "") -> Evidence:
    terms, matches = _match(claim, candidates)
    chosen = _choose(claim, candidates, terms, matches, question) if terms and candidates else []
    return Evidence(
        claim,
        [candidates[position] for position in chosen],
        dict(zip(terms, matches[:, chosen], strict=True)),
        frozenset(term for term, row in zip(terms, matches, strict=True) if not row.any()),
    )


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


def _choose(
    claim: Claim, candidates: Sequence[Candidate], terms: list[Term], matches: Matrix, question: str
) -> list[int]:
    """Take the best statement again and again, each time counting for less the words that are covered."""
    is_short = sum(len(candidate.statement.text) for candidate in candidates) <= _ALL_OF_IT
    if is_short:
        room, least_room = np.inf, np.inf
    else:
        room, least_room = min(_MOST_ROOM, _LEAST_ROOM + _ROOM_PER_CHARACTER * len(claim.statement)), _LEAST_ROOM
    appeal = _appeal(claim, candidates, question) + (0 if is_short else _MEANING * _similarities(claim, candidates))
    weights, is_key = _weights(terms, matches), np.array([term.is_key for term in terms])
    names = _name_matches(terms, candidates)
    matches, is_key = np.concatenate([matches, names]), np.pad(is_key, (0, len(names)), constant_values=True)
    weights = np.pad(weights, (0, len(names)), constant_values=weights.mean())
    # Once a word is covered, it speaks for the statements that say it, and for a record that few others share.
    telling = np.where(matches == 1, 1, matches * (1 - (matches > 0).mean(1, keepdims=True)))
    is_covered = np.zeros(len(matches), bool)
    chosen: list[int] = []
    used = worth_showing = 0.0
    while True:
        costs = _costs(candidates, [candidates[position] for position in chosen])
        merits = weights @ np.where(is_covered[:, None], _COVERED * telling, matches) + appeal
        adds_key = matches[is_key & ~is_covered].any(0)
        rooms = np.select([adds_key, merits > worth_showing], [max(room, _ROOM_FOR_KEYS), room], least_room)
        fits = np.isfinite(costs) & (used + costs <= rooms)
        if chosen and not fits.any():
            return chosen
        best = int(np.where(fits | (not chosen), merits, -np.inf).argmax())
        if len(chosen) < 2:
            worth_showing = max(worth_showing, _WORTH_SHOWING * merits[best])
            appeal += _NEARNESS * np.array([_is_near(candidates[best], other) for other in candidates])
        chosen.append(best)
        used += costs[best]
        is_covered |= matches[:, best] > 0


def _name_matches(terms: list[Term], candidates: Sequence[Candidate]) -> Matrix:
    """A row for each two words of a name, which must be found together, and not one here and one there."""
    pairs = [(a, b) for a, b in pairwise(terms) if a.is_key and b.is_key and a.phrase == b.phrase]
    keys = [f"{first.word.stem} {second.word.stem}" for first, second in pairs]
    rows = [1 if key in one.said.keys else IMPLIED * (key in one.implied.keys) for key in keys for one in candidates]
    return np.array(rows, np.float32).reshape(len(keys), len(candidates))


def _weights(terms: list[Term], matches: Matrix) -> Matrix:
    """How much finding each term says: more if it is rare in English and among the candidates."""
    lexicon = load_lexicon(EMBEDDER)
    rarities = np.array([1.0 if term.is_key else lexicon.rarity(term.word.folded) for term in terms], np.float32)
    weights: Matrix = (0.3 + rarities) / (1 + 0.4 * np.log(np.maximum(np.count_nonzero(matches, axis=1), 1)))
    return weights / weights.sum()


def _appeal(claim: Claim, candidates: Sequence[Candidate], question: str) -> Matrix:
    """For having the claim's words in a row, and for having those of its context."""
    phrases = set(map(" ".join, pairwise(stems(claim.statement))))
    context = set(stems(claim.context or question))
    appeals = [
        _PHRASES * len(phrases & one.said.keys) / max(len(phrases), 1)
        + _CONTEXT * len(context & one.said.keys | context & one.implied.keys) / max(len(context), 1)
        for one in candidates
    ]
    return np.array(appeals, np.float32)


def _costs(candidates: Sequence[Candidate], chosen: list[Candidate]) -> Matrix:
    """The characters that each candidate would add to the premise. What has been said once is never said again."""
    said = {(candidate.statement.context, candidate.statement.text) for candidate in chosen}
    contexts = {candidate.statement.context for candidate in chosen}
    shown = {None, *chosen, *(candidate.antecedent for candidate in chosen)}

    def cost(candidate: Candidate) -> float:
        if (candidate.statement.context, candidate.statement.text) in said:
            return np.inf
        texts = [one.statement.text for one in (candidate, candidate.antecedent) if one and one not in shown]
        return sum(map(len, texts)) + len(candidate.statement.context) * (candidate.statement.context not in contexts)

    return np.array([cost(candidate) for candidate in candidates], np.float32)


def _is_near(first: Candidate, second: Candidate) -> bool:
    """Whether the two are neighbours, or fields of one record."""
    if first.statement.kind == "field":
        return first.place[0] == second.place[0] and first.statement.context == second.statement.context
    return first.place[0] == second.place[0] and abs(first.place[1] - second.place[1]) == 1


def _similarities(claim: Claim, candidates: Sequence[Candidate]) -> Matrix:
    texts = [claim.statement, *(candidate.statement.text for candidate in candidates)]
    slots = {text: _vector_slot(text) for text in texts}
    if new := [text for text, slot in slots.items() if not slot]:
        for text, vector in zip(new, load_embedder(EMBEDDER).embed(new), strict=True):
            slots[text].append(vector)
    vectors = np.array([slots[text][0] for text in texts])
    cosines: Matrix = np.maximum(vectors[1:] @ vectors[0], 0)
    return cosines


@lru_cache(maxsize=1 << 13)
def _vector_slot(text: str) -> list[Matrix]:
    """Where a text's embedding is kept. The caller fills it, so that new texts are embedded in one batch."""
    return []
