"""Does a text give what a question asks for, and not merely something near it?"""

from collections.abc import Sequence

from cok_agent.models.verifier import Verifier
from cok_agent.verification.candidates import SourceIndex
from cok_agent.verification.claims import Claim
from cok_agent.verification.evidence import find_evidence
from cok_agent.verification.pairs import make_pair
from cok_agent.verification.sources import as_sources


def as_claim(question: str) -> Claim:
    """A question is a claim with a gap. By this context the verifier has learned to ask whether the gap is filled."""
    return Claim(question.strip(), context="Is this answered?")


def score_answered(questions: Sequence[str], text: str, verifier: Verifier) -> list[float]:
    """For each question, the chance that the text answers it."""
    index = SourceIndex(as_sources([text]))
    pairs = [make_pair(find_evidence(claim, index.candidates(claim))) for claim in map(as_claim, questions)]
    return [outcome.supported for outcome in verifier.verify(pairs)]
