"""Do the explanation and the answer follow from the triples?"""

from collections.abc import Sequence

from cok_agent.report import Triple
from cok_agent.verification.candidates import SourceIndex
from cok_agent.verification.checker import Checker
from cok_agent.verification.claims import read_answer
from cok_agent.verification.evidence import find_evidence
from cok_agent.verification.exact import Literals
from cok_agent.verification.sources import as_sources
from cok_agent.verification.support import answer_no, judge
from cok_agent.verification.wording import triple_sentence
from cok_agent.verification.written import find_written


def score_faithfulness(
    triples: Sequence[Triple], explanation: str | None, answer: str, checker: Checker
) -> float | None:
    """The score of the least supported claim, since a mean would hide it. None without triples or claims."""
    if not triples:
        return None
    readings = [(explanation or "", ""), (answer, checker.question)]
    claims = [claim for text, asked in readings for claim in read_answer(text, asked, find_written(text)).claims]
    sources = as_sources([triple_sentence(triple) for triple in triples])
    index = SourceIndex(sources)
    found = [find_evidence(claim, index.candidates(claim), checker.question) for claim in claims]
    judgements = judge(found, Literals(sources, checker.question), checker.verifier)
    for judgement in judgements:
        if judgement.claim.form == "no":
            answer_no(judgement)
    return min((judgement.score for judgement in judgements if judgement.is_claim), default=None)
