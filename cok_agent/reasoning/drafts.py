"""A draft is one chain of reasoning. It gains its scores as it passes through the graph."""

from collections.abc import Sequence
from typing import NotRequired, TypedDict

from langchain_core.messages import BaseMessage

from cok_agent.language.sentences import split_sentences
from cok_agent.language.words import fold
from cok_agent.reasoning.coverage import Gap
from cok_agent.reasoning.endings import Ending, ending_of, refusal_in
from cok_agent.reasoning.parser import parse_reply
from cok_agent.reasoning.sentences import carrying_on
from cok_agent.report import CheckedTriple, Report, Triple
from cok_agent.verification.framing import is_refusal
from cok_agent.verification.written import find_written

LONGEST_REPLY = 100_000
"""In characters. The rest of a longer reply counts as cut off."""

_PASSES = 3  # Taking one marker out can lay another bare.


class Draft(TypedDict):
    """Plain values only, so that it checkpoints."""

    round: int
    answer: str
    explanation: str | None
    triples: list[list[str]]
    unknown_entities: list[str]
    cut_off: bool
    declined: NotRequired[bool]
    faithfulness: float | None
    checked: list[CheckedTriple]
    reliability: float | None
    report: Report | None
    gaps: list[Gap]


def read_draft(message: BaseMessage, shown: Sequence[Triple], number: int, sent: str = "") -> Draft:
    """The draft of round `number` that a model's reply holds. Its answer carries on from the words `sent`."""
    reply = parse_reply(message, shown)
    ending = "cut_off" if len(reply.answer) > LONGEST_REPLY else ending_of(message)
    answer = carrying_on(sent, checkable(reply.answer[:LONGEST_REPLY], ending) or refusal_in(message))
    sentences = [answer[start:end] for start, end in split_sentences(answer)]
    claimed = " ".join(sentence for sentence in sentences if not is_refusal(sentence))
    return Draft(
        round=number,
        answer=answer,
        explanation=reply.explanation,
        triples=[list(triple) for triple in reply.triples],
        # Where the answer makes a claim about an entity, the check knows better than the model's list.
        unknown_entities=[name for name in reply.unknown_entities if fold(name) not in fold(claimed)],
        cut_off=ending == "cut_off",
        declined=ending == "declined",
        faithfulness=None,
        checked=[],
        reliability=None,
        report=None,
        gaps=[],
    )


def checkable(answer: str, ending: Ending = "complete") -> str:
    """The answer without the model's own markers and source lists, or a sentence that it did not finish."""
    for _ in range(_PASSES):
        answer = without_markers(answer).strip()
    if ending != "complete" and answer and not answer.endswith((".", "!", "?")):
        answer = answer[: split_sentences(answer)[-1][0]].strip()  # Half a sentence can say the opposite of the whole.
    return answer


def without_markers(answer: str) -> str:
    kept, position = [], 0
    for start, end in find_written(answer):
        kept.append(answer[position:start])
        position = end
    return "".join(kept) + answer[position:]


def triples_of(draft: Draft) -> list[Triple]:
    return [Triple(*triple) for triple in draft["triples"]]
