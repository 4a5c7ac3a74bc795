"""Does a knowledge source or a document state each triple?"""

from collections.abc import Sequence

from cok_agent.knowledge import Match
from cok_agent.report import CheckedTriple, Triple
from cok_agent.verification.checker import Checker
from cok_agent.verification.claims import Claim
from cok_agent.verification.facts import quote_facts
from cok_agent.verification.wording import triple_sentence

_MOST_PLAUSIBLE = 0.9  # However plausible, an unstated triple scores below a stated one.


def check_triples(triples: Sequence[Triple], checker: Checker) -> list[CheckedTriple]:
    """The graph is asked first, and the documents for whatever it does not state."""
    checked = []
    for triple in triples:
        match = checker.knowledge.match(triple, checker.question) if checker.knowledge else Match()
        verdict, score, quotes = match.verdict, match.score, quote_facts(match.facts)
        if verdict != "supported" and (checker.sources or (checker.knowledge and verdict == "unknown")):
            [judgement] = checker.judge([Claim(triple_sentence(triple))], documents_only=verdict == "contradicted")
            if judgement.verdict != "unknown":
                verdict, score = judgement.verdict, judgement.score
                quotes = [quote for candidate in judgement.cited for quote in candidate.quotes]
        if verdict != "supported":
            score = score_unstated(match) if verdict == "unknown" else 0.0
        subject, relation, object_ = triple
        checked.append(
            CheckedTriple(
                subject=subject,
                relation=relation,
                object=object_,
                verdict=verdict,
                score=float(score),
                plausibility=match.plausibility,
                quotes=quotes if verdict != "unknown" else [],
            )
        )
    return checked


def score_unstated(match: Match) -> float:
    """The score of a triple that no source states."""
    return _MOST_PLAUSIBLE * (match.plausibility or 0.0)


def score_factuality(checked: Sequence[CheckedTriple]) -> float | None:
    """The mean over the triples, in which a stated one counts as 1."""
    scores = [1.0 if triple["verdict"] == "supported" else triple["score"] for triple in checked]
    return sum(scores) / len(scores) if scores else None


def score_reliability(faithfulness: float | None, factuality: float | None, gamma: float) -> float | None:
    """The two scores mixed by `gamma`. One that is None is left out."""
    if faithfulness is None or factuality is None:
        return factuality if faithfulness is None else faithfulness
    return gamma * faithfulness + (1 - gamma) * factuality
