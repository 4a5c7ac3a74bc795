"""Which candidates the verifier is shown: those that cover the claim or mean the same, and their near rivals."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from cok_agent.language.terms import Term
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
_LEAST_ROOM, _ROOM_PER_CHARACTER, MOST_ROOM = 320, 3, 900
_ROOM_FOR_KEYS = 1300  # A long list needs more, and a name or value that is left out would be doubted.
_ALL_OF_IT = 450  # Sources this short are shown whole.
# What counts for a statement, against 1 for having all of the claim's words.
_MEANING, _CONTEXT, _PHRASES, _NEARNESS = 0.5, 0.2, 0.15, 0.08
_COVERED = 0.3  # What a word still counts for once it is covered. It is not 0, so that rivals are shown.
_WORTH_SHOWING = 0.3  # Of the best statement's merit. One that has less is shown only within the least room.


def choose(
    claim: Claim, candidates: Sequence[Candidate], terms: list[Term], matches: Matrix, question: str
) -> list[int]:
    """Take the best statement again and again, each time counting for less the words that are covered."""
    is_short = sum(len(candidate.statement.text) for candidate in candidates) <= _ALL_OF_IT
    if is_short:
        room, least_room = np.inf, np.inf
    else:
        room, least_room = min(MOST_ROOM, _LEAST_ROOM + _ROOM_PER_CHARACTER * len(claim.statement)), _LEAST_ROOM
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
    weights /= weights.sum()
    return weights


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
