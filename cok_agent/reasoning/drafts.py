"""A draft is one chain of reasoning. It gains its scores as it passes through the graph."""

from collections.abc import Sequence
from typing import TypedDict

from langchain_core.messages import BaseMessage

from cok_agent.knowledge import Knowledge
from cok_agent.language.sentences import split_sentences
from cok_agent.language.words import fold
from cok_agent.models.embedder import load_embedder
from cok_agent.reasoning.coverage import Gap
from cok_agent.reasoning.inquiry import Inquiry
from cok_agent.reasoning.parser import parse_reply
from cok_agent.report import CheckedTriple, Quote, Report, Triple
from cok_agent.verification.factuality import check_triples, score_factuality, score_reliability
from cok_agent.verification.faithfulness import score_faithfulness
from cok_agent.verification.framing import is_refusal

LONGEST_REPLY = 100_000
"""In characters. The rest of a longer reply counts as cut off."""


class Draft(TypedDict):
    """Plain values only, so that it checkpoints."""

    round: int
    answer: str
    explanation: str | None
    triples: list[list[str]]
    unknown_entities: list[str]
    cut_off: bool
    faithfulness: float | None
    checked: list[CheckedTriple]
    reliability: float | None
    report: Report | None
    gaps: list[Gap]


def read_draft(message: BaseMessage, shown: Sequence[Triple], number: int) -> Draft:
    """The draft of round `number` that a model's reply holds."""
    reply = parse_reply(message, shown)
    answer, cut_off = reply.answer[:LONGEST_REPLY], reply.cut_off or len(reply.answer) > LONGEST_REPLY
    if cut_off and answer and not answer.endswith((".", "!", "?")):
        answer = answer[: split_sentences(answer)[-1][0]].strip()  # Half a sentence can say the opposite of the whole.
    claimed = " ".join(text for start, end in split_sentences(answer) if not is_refusal(text := answer[start:end]))
    return Draft(
        round=number,
        answer=answer,
        explanation=reply.explanation,
        triples=[list(triple) for triple in reply.triples],
        # Where the answer makes a claim about an entity, the check knows better than the model's list.
        unknown_entities=[name for name in reply.unknown_entities if fold(name) not in fold(claimed)],
        cut_off=cut_off,
        faithfulness=None,
        checked=[],
        reliability=None,
        report=None,
        gaps=[],
    )


def faithfulness_of(draft: Draft, inquiry: Inquiry) -> float | None:
    """How far the draft's explanation and answer follow from its triples."""
    triples, settings = [Triple(*triple) for triple in draft["triples"]], inquiry.settings
    if settings.verification == "support":
        return score_faithfulness(triples, draft["explanation"], draft["answer"], inquiry.grounds)
    if settings.verification == "off" or not triples or not draft["explanation"]:
        return None
    texts = [" ".join(" ".join(triple) + "." for triple in triples), draft["explanation"]]
    joined, explanation = load_embedder(settings.embedder).embed(texts)
    return min(max(float(joined @ explanation), 0.0), 1.0)


def with_factuality(draft: Draft, inquiry: Inquiry) -> Draft:
    """The draft with a verdict for each triple, and with the reliability that follows."""
    triples, settings = [Triple(*triple) for triple in draft["triples"]], inquiry.settings
    if settings.verification == "off":
        return {**draft, "checked": [_checked(triple) for triple in triples]}
    if settings.verification == "paper":
        checked = [_exactly(triple, inquiry.knowledge) for triple in triples]
    else:
        checked = check_triples(triples, inquiry.grounds)
    reliability = score_reliability(draft["faithfulness"], score_factuality(checked), settings.gamma)
    return {**draft, "checked": checked, "reliability": reliability}


def _exactly(triple: Triple, knowledge: Knowledge) -> CheckedTriple:
    match = knowledge.match_exactly(triple)
    quotes = [Quote(source=fact.source, start=0, end=len(fact.source["text"])) for fact in match.facts]
    return {
        **_checked(triple),
        "verdict": match.verdict,
        "score": match.score,
        "plausibility": match.plausibility,
        "quotes": quotes,
    }


def _checked(triple: Triple) -> CheckedTriple:
    subject, relation, object_ = triple
    return CheckedTriple(
        subject=subject, relation=relation, object=object_, verdict="unknown", score=0.0, plausibility=None, quotes=[]
    )
