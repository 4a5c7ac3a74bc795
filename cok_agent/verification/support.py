"""The support check: one verdict for each claim, whether it comes from an answer, a triple or an explanation."""

from collections.abc import Mapping, Sequence

import numpy as np

from cok_agent.language.words import stems
from cok_agent.models import Entailer
from cok_agent.verification.alignment import align
from cok_agent.verification.catalogue import Catalogue
from cok_agent.verification.claims import Claim
from cok_agent.verification.conflicts import find_conflicts
from cok_agent.verification.foreign import is_foreign
from cok_agent.verification.judgement import Judgement
from cok_agent.verification.library import Entry
from cok_agent.verification.signals import add_entailment, add_surroundings, claim_signals, word_signals
from cok_agent.verification.verdicts import decide, may_be_refuted, needs_entailment
from cok_agent.verification.weights import Weights, load_weights


def judge(
    claims: Sequence[Claim],
    catalogue: Catalogue,
    question: str,
    entailer: Entailer,
    excluded: Mapping[Claim, Entry] | None = None,
) -> list[Judgement]:
    """`excluded` holds what a knowledge graph says instead of a claim. It counts unless a passage states the claim."""
    weights = load_weights()
    judgements = examine(claims, catalogue, question)
    weigh(judgements, weights)
    unsure = [judgement for judgement in judgements if needs_entailment(judgement)]
    asked = list(dict.fromkeys([*unsure, *filter(may_be_refuted, judgements)]))
    pairs = [(judgement.alignment.premise, judgement.claim.statement) for judgement in asked]
    outcomes = dict(zip(asked, entailer.entail(pairs), strict=True))
    add_entailment([judgement.signals for judgement in unsure], [outcomes[judgement][0] for judgement in unsure])
    for judgement in judgements:
        decide(judgement, outcomes.get(judgement), weights)
        if excluded and judgement.claim in excluded and judgement.verdict != "supported":
            judgement.verdict, judgement.score, judgement.instead = "contradicted", 0.0, [excluded[judgement.claim]]
        if judgement.claim.form == "no" and judgement.verdict != "unknown":
            judgement.verdict = "supported" if judgement.verdict == "contradicted" else "contradicted"
            judgement.score = 1 - judgement.score
    return judgements


def examine(claims: Sequence[Claim], catalogue: Catalogue, question: str) -> list[Judgement]:
    """Find each claim's evidence and its conflicts with it."""
    asked = frozenset(stems(question))
    judgements = []
    for claim, library in zip(claims, catalogue.libraries(claims), strict=True):
        alignment = align(claim, library)
        words = np.array([word_signals(alignment, link, asked) for link in alignment.links])
        judgements.append(
            Judgement(alignment, find_conflicts(alignment), words, is_foreign(claim.terms, library.lexicon))
        )
    return judgements


def weigh(judgements: Sequence[Judgement], weights: Weights) -> None:
    """Score the claims of one text by their words alone. A copied claim needs no score and sways no other."""
    reworded = [judgement for judgement in judgements if not judgement.alignment.is_verbatim]
    for judgement in judgements:
        judgement.risks = weights.risks(judgement.words) if judgement.alignment.links else []
    for judgement in reworded:
        judgement.signals = claim_signals(judgement.alignment, judgement.conflicts, judgement.risks)
    add_surroundings([judgement.signals for judgement in reworded])
    for judgement in reworded:
        judgement.score = weights.support(judgement.signals)
