"""The support check: one verdict for each claim, whether it comes from an answer, a triple or an explanation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from cok_agent.language.words import stems
from cok_agent.models import Entailer
from cok_agent.models.encoder import Matrix
from cok_agent.models.entailment import load_entailer
from cok_agent.report import Verdict
from cok_agent.verification import weights as fitted
from cok_agent.verification.alignment import Alignment, Link, align
from cok_agent.verification.claims import Claim
from cok_agent.verification.conflicts import Conflict, find_conflicts
from cok_agent.verification.foreign import is_foreign
from cok_agent.verification.library import Entry, Library
from cok_agent.verification.signals import Signals, add_surroundings, claim_signals, entailment_signals, word_signals

DECISIVE = ("value", "name", "pronoun", "days")
"""Conflicts that settle a verdict whatever the models say."""
OPEN_SCORES = (0.1, 0.9)
"""Outside these, the words alone are sure enough to spare the entailment model."""

# The entailment that clears a claim of each other conflict. The model is weakest on roles and on values.
_CLEARED_AT = {
    "denial": 0.9,
    "negation": 0.3,
    "opposite": 0.5,
    "hedge": 0.97,
    "stitched": 0.05,
    "borrowed": 0.9,
    "roles": 1.0,
    "stray": 1.0,
    "reworded": 0.2,
    "item": 0.97,
}
_CLOSE = 0.75  # The share of a claim that its evidence must state before a conflict with it means anything.


@dataclass(eq=False)
class Judgement:
    alignment: Alignment
    conflicts: list[Conflict]
    words: Matrix
    """The signals of each link."""
    is_foreign: bool
    risks: list[float] = field(default_factory=list)
    signals: Signals = field(default_factory=dict)
    verdict: Verdict = "unknown"
    score: float = 0.0
    faults: list[Conflict] = field(default_factory=list)
    """The conflicts that were upheld."""
    instead: list[Entry] = field(default_factory=list)

    @property
    def claim(self) -> Claim:
        return self.alignment.claim

    @property
    def is_settled(self) -> bool:
        """Whether the verdict needs no model."""
        unsourced = not self.alignment.chosen
        decisive = any(conflict.kind in DECISIVE for conflict in self.conflicts)
        return self.alignment.is_verbatim or self.is_foreign or unsourced or decisive

    @property
    def faulty(self) -> frozenset[Link]:
        return frozenset(link for fault in self.faults for link in fault.links)

    @property
    def evidence(self) -> list[Entry]:
        """What states the claim or, if it is contradicted, what states otherwise."""
        return [] if self.verdict == "unknown" else self.instead or self.alignment.evidence


def judge(
    claims: Sequence[Claim],
    library: Library,
    question: str,
    entailer: str | Entailer,
    excluded: Mapping[Claim, Entry] | None = None,
) -> list[Judgement]:
    """`excluded` holds what a knowledge graph says instead of a claim. It counts unless a passage states the claim."""
    weights = fitted.load_weights()
    judgements = examine(claims, library, question)
    weigh(judgements, weights)
    unsure = [judgement for judgement in judgements if needs_entailment(judgement)]
    pairs = [(judgement.alignment.premise, judgement.claim.statement) for judgement in unsure]
    outcomes = dict(zip(unsure, load_entailer(entailer).entail(pairs) if pairs else (), strict=True))
    for judgement in judgements:
        decide(judgement, outcomes.get(judgement), weights)
        if excluded and judgement.claim in excluded and judgement.verdict != "supported":
            judgement.verdict, judgement.score, judgement.instead = "contradicted", 0.0, [excluded[judgement.claim]]
        if judgement.claim.form == "no" and judgement.verdict != "unknown":
            judgement.verdict = "supported" if judgement.verdict == "contradicted" else "contradicted"
            judgement.score = 1 - judgement.score
    return judgements


def examine(claims: Sequence[Claim], library: Library, question: str) -> list[Judgement]:
    """Find each claim's evidence and its conflicts with it."""
    asked = frozenset(stems(question))
    judgements = []
    for claim in claims:
        alignment = align(claim, library)
        words = np.array([word_signals(alignment, link, asked) for link in alignment.links])
        conflicts = find_conflicts(alignment)
        judgements.append(Judgement(alignment, conflicts, words, is_foreign(claim.terms, library.lexicon)))
    return judgements


def weigh(judgements: Sequence[Judgement], weights: fitted.Weights) -> None:
    """Score the claims of one text by their words alone."""
    for judgement in judgements:
        judgement.risks = weights.risks(judgement.words) if judgement.alignment.links else []
        judgement.signals = claim_signals(judgement.alignment, judgement.conflicts, judgement.risks)
    add_surroundings([judgement.signals for judgement in judgements])
    for judgement in judgements:
        judgement.score = weights.support(judgement.signals)


def needs_entailment(judgement: Judgement) -> bool:
    if judgement.is_settled:
        return False
    is_open = OPEN_SCORES[0] < judgement.score < OPEN_SCORES[1]
    return is_open or _is_strict(judgement) or bool(_suspicions(judgement))


def decide(judgement: Judgement, outcome: tuple[float, float] | None, weights: fitted.Weights) -> None:
    """Give the verdict. `outcome` is the entailment model's, if it was asked."""
    alignment = judgement.alignment
    judgement.faults = [conflict for conflict in judgement.conflicts if conflict.kind in DECISIVE]
    is_refuted = False
    if judgement.is_settled:
        judgement.score = float(alignment.is_verbatim and not judgement.faults)
    elif outcome:
        entailed, contradicted = outcome
        judgement.score = weights.support(judgement.signals | entailment_signals(entailed, contradicted))
        judgement.faults = [conflict for conflict in _suspicions(judgement) if entailed <= _CLEARED_AT[conflict.kind]]
        is_refuted = contradicted > 0.95 and alignment.share() > 0.6
        if judgement.faults or is_refuted or (_is_strict(judgement) and entailed < 0.5):
            judgement.score = min(judgement.score, entailed, 0.4)
    if judgement.score < 0.5:
        judgement.faults += [conflict for conflict in judgement.conflicts if conflict.kind in ("field", "blank")]
        judgement.instead = [fault.instead.entry for fault in judgement.faults if fault.instead]
        is_opposed = judgement.instead and alignment.share(without=judgement.faulty) > _CLOSE
        judgement.verdict = (
            "contradicted" if is_opposed or (is_refuted and _is_about_the_same(alignment)) else "unknown"
        )
    else:
        judgement.verdict = "supported"


def _suspicions(judgement: Judgement) -> list[Conflict]:
    """The conflicts that the entailment model must clear."""
    share = judgement.alignment.share
    return [c for c in judgement.conflicts if c.kind in _CLEARED_AT and share(without=frozenset(c.links)) > _CLOSE]


def _is_strict(judgement: Judgement) -> bool:
    """A short answer's words are nearly all the question's, so that their presence in a source proves little."""
    return judgement.claim.form in ("answer", "yes", "no")


def _is_about_the_same(alignment: Alignment) -> bool:
    """Entailment models call it a contradiction when two sentences are merely about different things."""
    return all(link.matches[alignment.chosen[0]] for link in alignment.links if link.term.is_key)
