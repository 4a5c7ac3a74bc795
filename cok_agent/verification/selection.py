"""Which candidates the verifier is shown: those that cover the claim or mean the same, and their near rivals."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cok_agent.language.prose import find_inline_code
from cok_agent.language.terms import Term
from cok_agent.language.words import stems
from cok_agent.models import EMBEDDER
from cok_agent.models.embedder import embed_remembered
from cok_agent.models.encoder import Matrix
from cok_agent.models.lexicon import load_lexicon
from cok_agent.verification.candidates import Candidate
from cok_agent.verification.claims import Claim

IMPLIED = 0.8
"""What a word counts for in a statement's context, against 1 in the statement."""

_KEY_ROOM = 400  # Further characters for a statement with a name or value that would be doubted if it were left out.
_MOST_PASSED_OVER = 2  # Beyond that, what still fits is short rather than good.
_FEW = 450  # Candidates with no more characters than this are all shown, so their order needs no embedding.
# What counts for a statement, against 1 for having all of the claim's words.
_MEANING, _CONTEXT, _PHRASES, _NEARNESS = 0.5, 0.2, 0.15, 0.08
_QUESTION, _SETBACK = 0.8, 0.5
_COMMON_WORD, _WIDESPREAD = 0.3, 0.4  # The least weight of a word, and how fast it falls as more statements have it.
_COVERED = 0.3  # What a word still counts for once it is covered. It is not 0, so that rivals are shown.


class Room(NamedTuple):
    """How many characters of evidence a claim gets. The verifier's time grows with them."""

    least: int
    per_character: float
    most: int

    def of(self, claim: Claim) -> float:
        return min(self.most, self.least + self.per_character * len(claim.statement))


WIDE, NARROW, BEST_ONLY = Room(560, 5, 1500), Room(200, 2, 600), Room(0, 0, 0)


def embed_ahead(candidates: Mapping[Claim, Sequence[Candidate]]) -> None:
    """Embed all that `rank` will need for these claims, which is faster together than claim by claim."""
    embed_remembered(EMBEDDER, [text for claim in candidates for text in _to_embed(claim, candidates[claim])])


def rank(claim: Claim, candidates: Sequence[Candidate], terms: list[Term], matches: Matrix, question: str) -> list[int]:
    """Take the best statement again and again, each time counting for less the words that are covered."""
    appeal = _appeal(claim, candidates, question)
    if texts := _to_embed(claim, candidates):
        vectors = embed_remembered(EMBEDDER, texts)
        appeal += _MEANING * np.maximum(vectors[1:] @ vectors[0], 0)
    weights, names = _weights(terms, matches), _name_matches(claim, terms, candidates)
    matches = np.concatenate([matches, names])
    weights = np.pad(weights, (0, len(names)), constant_values=weights.mean())
    # Once a word is covered, it speaks for the statements that say it, and for a record that few others share.
    telling = _COVERED * np.where(matches == 1, 1, matches * (1 - (matches > 0).mean(1, keepdims=True)))
    is_covered = matches.max(1) == 0
    ranked: list[int] = []
    while True:
        merits = weights @ np.where(is_covered[:, None], telling, matches) + appeal
        merits[ranked] = -np.inf
        rest: list[int] = np.argsort(-merits, kind="stable")[: len(candidates) - len(ranked)].tolist()
        if not rest or (len(ranked) >= 2 and is_covered.all()):
            return ranked + rest
        if len(ranked) < 2:
            appeal += np.array([_nearness(candidates[rest[0]], other) for other in candidates])
        ranked.append(rest[0])
        is_covered |= matches[:, rest[0]] > 0


def fill(room: Room, claim: Claim, ranked: Sequence[Candidate], terms: list[Term], matches: Matrix) -> list[int]:
    """The best statements that fit the room. What has been said once is never said again, nor counted."""
    keys = np.concatenate([matches[[term.is_key for term in terms]], _name_matches(claim, terms, ranked)]) > 0
    size = room.of(claim)
    said: set[Hashable] = set()
    chosen: list[int] = []
    used = too_long = 0
    for position, candidate in enumerate(ranked):
        statement = candidate.statement
        parts: dict[Hashable, str] = {statement.context: statement.context, candidate: statement.text}
        if candidate.antecedent:
            parts[candidate.antecedent] = candidate.antecedent.statement.text
        cost = sum(len(text) for part, text in parts.items() if part not in said)
        too_long += used + cost > size
        fits = used + cost <= size and too_long < _MOST_PASSED_OVER
        fits = fits or (used + cost <= size + _KEY_ROOM and bool(keys[:, position].any()))
        if not chosen or (fits and (statement.context, statement.text) not in said):
            chosen.append(position)
            said.update(parts, [(statement.context, statement.text)])
            used += cost
            keys[keys[:, position]] = False
    return chosen


def _name_matches(claim: Claim, terms: list[Term], candidates: Sequence[Candidate]) -> Matrix:
    """A row for each two words of a name and each piece of code. They must be found whole, and not here and there."""
    pairs = [(a, b) for a, b in pairwise(terms) if a.is_key and b.is_key and a.phrase == b.phrase]
    keys = [f"{first.word.stem} {second.word.stem}" for first, second in pairs]
    rows = [1 if key in one.said.keys else IMPLIED * (key in one.implied.keys) for key in keys for one in candidates]
    code = [claim.statement[start:end].strip("`") for start, end in find_inline_code(claim.statement)]
    rows += [piece in one.statement.text for piece in code for one in candidates]
    return np.array(rows, np.float32).reshape(len(keys) + len(code), len(candidates))


def _weights(terms: list[Term], matches: Matrix) -> Matrix:
    """How much finding each term says: more if it is rare in English and among the candidates."""
    lexicon = load_lexicon(EMBEDDER)
    rarities = np.array([1.0 if term.is_key else lexicon.rarity(term.word.folded) for term in terms], np.float32)
    weights: Matrix = (_COMMON_WORD + rarities) / (
        1 + _WIDESPREAD * np.log(np.maximum(np.count_nonzero(matches, axis=1), 1))
    )
    weights /= weights.sum()
    return weights


def _appeal(claim: Claim, candidates: Sequence[Candidate], question: str) -> Matrix:
    """For having the claim's words in a row, and for having those of its context."""
    phrases = set(map(" ".join, pairwise(stems(claim.statement))))
    context = set(stems(claim.context or question))
    weight = _QUESTION if claim.leans_on_question else _CONTEXT
    appeals = [
        _PHRASES * len(phrases & one.said.keys) / max(len(phrases), 1)
        + weight * len(context & one.said.keys | context & one.implied.keys) / max(len(context), 1)
        for one in candidates
    ]
    return np.array(appeals, np.float32)


def _nearness(first: Candidate, second: Candidate) -> float:
    """What the second gains by being the first's neighbour, or a field of its record."""
    if first.place[0] != second.place[0]:
        return 0
    if first.statement.kind != "field":
        return _NEARNESS * (abs(first.place[1] - second.place[1]) == 1)
    if first.statement.context != second.statement.context:
        return 0
    return _SETBACK if second.statement.is_setback else _NEARNESS


def _to_embed(claim: Claim, candidates: Sequence[Candidate]) -> list[str]:
    texts = [candidate.statement.text for candidate in candidates]
    return [claim.statement, *texts] if sum(map(len, texts)) > _FEW else []
