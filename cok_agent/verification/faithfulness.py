"""Do the explanation and the answer follow from the triples?"""

from collections.abc import Sequence

from cok_agent.report import Triple
from cok_agent.verification.catalogue import Catalogue
from cok_agent.verification.claims import read_answer
from cok_agent.verification.grounds import Grounds
from cok_agent.verification.library import Entry
from cok_agent.verification.passages import Passage
from cok_agent.verification.support import judge
from cok_agent.verification.wording import triple_sentence
from cok_agent.verification.written import find_written


def score_faithfulness(
    triples: Sequence[Triple], explanation: str | None, answer: str, grounds: Grounds
) -> float | None:
    """The score of the least supported claim, since a mean would hide it. None without triples or claims."""
    if not triples:
        return None
    readings = [(explanation or "", ""), (answer, grounds.question)]
    claims = [claim for text, asked in readings for claim in read_answer(text, asked, find_written(text)).claims]
    if not claims:
        return None
    catalogue = Catalogue([Entry(Passage(0, 0, triple_sentence(triple)), (), 0) for triple in triples])
    return min(judgement.score for judgement in judge(claims, catalogue, grounds.question, grounds.entailer))
