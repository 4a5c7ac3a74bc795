"""From a claim's score, conflicts and entailment to its verdict."""

import math

from cok_agent.verification.conflicts import Conflict, Kind
from cok_agent.verification.judgement import DECISIVE, Judgement
from cok_agent.verification.weights import Weights

OPEN_SCORES = (0.12, 0.85)
"""Outside these, the words alone are sure enough to spare the entailment model."""

# The entailment that clears a claim of a conflict: when it is alone, and when it is one of many. Each further claim
# is a further chance of a false alarm, so a long answer's conflicts count only where the model is surer of them.
_CLEARED_AT: dict[Kind, tuple[float, float]] = {
    "roles": (1.0, 1.0),
    "stray": (1.0, 1.0),
    "condition": (1.0, 0.2),
    "hedge": (0.97, 0.9),
    "item": (0.97, 0.97),
    "denial": (0.9, 0.5),
    "borrowed": (0.9, 0.05),
    "overstated": (0.95, 0.8),
    "opposite": (0.5, 0.2),
    "negation": (0.5, 0.01),
    "added": (0.5, 0.001),
    "rearranged": (0.5, 0.05),
    "reworded": (0.25, 0.001),
    "stitched": (0.1, 0.1),
}
_NEVER = 0.002  # The model seldom goes this low, so it isn't worth asking.
# The contradiction that fails a claim. The model is far more often right about a short one.
_REFUTED_AT, _SHORT_REFUTED_AT = (0.95, 0.995), (0.7, 0.8)
_SURELY_REFUTED = 0.95  # Less only casts doubt: `contradicted` is a finding, and earns a "no" its citation.
_SHORT = 8  # Content words.
_MANY = 5
_CLOSE = 0.75  # The share of a claim that its evidence must state before a conflict with it means anything.
_FAR = 0.25  # With less than this share, a claim is new unless the model says otherwise.


def needs_entailment(judgement: Judgement) -> bool:
    if judgement.is_settled:
        return False
    low, high = OPEN_SCORES
    is_suspect = any(_cleared_at(judgement, conflict) > _NEVER for conflict in _suspicions(judgement))
    return low < judgement.score < high or is_suspect or _must_follow(judgement) > _NEVER


def may_be_refuted(judgement: Judgement) -> bool:
    """Whether the claim would pass on its words, though a swap or a single word may have turned its meaning."""
    return not judgement.is_settled and judgement.score >= 0.5 and judgement.alignment.is_near_copy


def decide(judgement: Judgement, outcome: tuple[float, float] | None, weights: Weights) -> None:
    """Give the verdict. `outcome` is the entailment model's, if it was asked."""
    alignment = judgement.alignment
    judgement.faults = [conflict for conflict in judgement.conflicts if conflict.kind in DECISIVE]
    is_contrary = False
    if judgement.is_settled:
        judgement.score = float(alignment.is_verbatim and not judgement.faults)
        judgement.faults += _suspicions(judgement)  # Nothing has cleared these, so the rest earns no citation.
    elif outcome:
        entailed, contradicted = outcome
        judgement.score = weights.support(judgement.signals)
        if judgement.claim.is_short_answer:  # The weights were fitted on sentences.
            judgement.score = max(judgement.score, entailed * alignment.share())
        refuted_at = _SHORT_REFUTED_AT if len(alignment.links) <= _SHORT else _REFUTED_AT
        is_refuted = contradicted > _for_length(judgement, *refuted_at) and alignment.share() > 0.6
        is_contrary = is_refuted and contradicted > _SURELY_REFUTED
        judgement.faults = [
            conflict
            for conflict in _suspicions(judgement)
            if is_refuted or entailed < _cleared_at(judgement, conflict) + 1e-6
        ]
        if judgement.faults or is_refuted or entailed < _must_follow(judgement):
            judgement.score = min(judgement.score, entailed, 0.4)
    if judgement.score >= 0.5:
        judgement.verdict = "supported"
        return
    judgement.faults += [conflict for conflict in judgement.conflicts if conflict.kind in ("field", "blank")]
    judgement.instead = [fault.instead.entry for fault in judgement.faults if fault.instead]
    is_opposed = bool(judgement.instead) and alignment.share(without=judgement.faulty) > _CLOSE
    # The model also calls it a contradiction when two sentences are merely about different things.
    is_contrary &= all(alignment.in_best(link) for link in alignment.links if link.term.is_key)
    judgement.verdict = "contradicted" if is_opposed or is_contrary else "unknown"


def _suspicions(judgement: Judgement) -> list[Conflict]:
    """The conflicts that the entailment model must clear."""
    share, settled = judgement.alignment.share, judgement.faulty
    return [c for c in judgement.conflicts if c.kind in _CLEARED_AT and share(without=settled.union(c.links)) > _CLOSE]


def _cleared_at(judgement: Judgement, conflict: Conflict) -> float:
    return _for_length(judgement, *_CLEARED_AT[conflict.kind])


def _must_follow(judgement: Judgement) -> float:
    """The least entailment that the claim needs, whatever its score."""
    if judgement.claim.is_short_answer:
        return 0.5  # Its words are nearly all the question's, so that their presence in a source proves little.
    borrowed = frozenset(link for link in judgement.alignment.links if not link.own)
    return _for_length(judgement, 0.5, 0.001) if judgement.alignment.share(without=borrowed) < _FAR else 0.0


def _for_length(judgement: Judgement, alone: float, among_many: float) -> float:
    part = min(1.0, judgement.signals["claims"] / math.log(_MANY))
    return float(alone ** (1 - part) * among_many**part)
