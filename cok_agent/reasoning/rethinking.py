"""What to tell the model about a draft that will not do."""

from collections.abc import Iterator, Sequence
from typing import TypedDict

from cok_agent.reasoning.answers import CheckedAnswer
from cok_agent.reasoning.drafts import Draft
from cok_agent.reasoning.inquiry import Inquiry
from cok_agent.reasoning.passages import sentences_about
from cok_agent.reasoning.prompts import UNREADABLE
from cok_agent.reasoning.questions import split_question
from cok_agent.report import CheckedTriple, Triple

FACTS_A_FAULT = 2
FACTS_A_ROUND = 6
"""Too many facts make answers worse."""


class Advice(TypedDict):
    """What a round is told beyond the first prompt. It stays for the later rounds."""

    facts: list[str]
    notes: list[str]


def news(advice: Advice, told: Sequence[Advice]) -> Advice | None:
    """The part of the advice that the model has not been told, if there is one."""
    old = {line for earlier in told for line in (*earlier["facts"], *earlier["notes"])}
    facts = [fact for fact in dict.fromkeys(advice["facts"]) if fact not in old][:FACTS_A_ROUND]
    notes = [note for note in advice["notes"] if note not in old]
    return Advice(facts=facts, notes=notes) if facts or notes else None


def remedies(draft: Draft, inquiry: Inquiry) -> Advice:
    """The facts and the notes for the faults of a draft whose answer has been checked."""
    assert draft["report"]
    answer, failed = CheckedAnswer(draft["report"]), failed_triples(draft, inquiry.settings.theta)
    missed = [gap for gap in draft["gaps"] if gap["leads"]]
    # Where the answer is known to lie elsewhere, or is true, mending loose triples would only lead the model astray.
    if missed or is_verified(draft):
        failed = [triple for triple in failed if triple["verdict"] == "contradicted"]
    facts = [lead for gap in missed for lead in gap["leads"]]
    # The model has seen the documents. Their sentences are worth a round only where its whole answer went wrong.
    is_astray = not draft["gaps"] and not answer.sound
    facts += [fact for triple in failed for fact in corrections(triple, inquiry, documents=is_astray)]
    if not draft["checked"] and not missed:
        for sentence in answer.doubted[:FACTS_A_ROUND]:
            facts += [str(fact.triple) for fact in inquiry.knowledge.corrections(sentence, FACTS_A_FAULT)]
    facts += _stated_instead(draft)
    if not draft["answer"] or draft["cut_off"]:
        return Advice(facts=facts, notes=[UNREADABLE])
    if not facts and is_astray and draft["faithfulness"] is not None and draft["faithfulness"] < 0.5:
        facts += [str(_triple(triple)) for triple in draft["checked"] if triple["verdict"] == "supported"]
    is_one_of_several = len(split_question(inquiry.question)) > 1
    notes = [f"Be sure to answer this too: {gap['part']}?" for gap in missed if is_one_of_several]
    return Advice(facts=facts, notes=notes)


def is_verified(draft: Draft) -> bool:
    return draft["report"] is not None and draft["report"]["status"] == "verified"


def is_contradicted(draft: Draft) -> bool:
    spans = draft["report"]["spans"] if draft["report"] else []
    return "contradicted" in {*(triple["verdict"] for triple in draft["checked"]), *(span["verdict"] for span in spans)}


def failed_triples(draft: Draft, theta: float) -> list[CheckedTriple]:
    """The triples that call for a correction, contradicted ones first."""
    failed = [
        triple
        for triple in draft["checked"]
        if triple["verdict"] == "contradicted" or (triple["verdict"] == "unknown" and triple["score"] < theta)
    ]
    return sorted(failed, key=lambda triple: triple["verdict"] != "contradicted")


def corrections(failed: CheckedTriple, inquiry: Inquiry, *, documents: bool = True) -> list[str]:
    facts = [str(fact.triple) for fact in inquiry.knowledge.corrections(_triple(failed), FACTS_A_FAULT)]
    if documents or failed["verdict"] == "contradicted":
        facts += sentences_about(_triple(failed), inquiry.sentences)
    return facts


def _stated_instead(draft: Draft) -> Iterator[str]:
    report = draft["report"]
    for span in report["spans"] if report else []:
        if span["verdict"] == "contradicted":
            yield from (evidence["quote"] for evidence in span["evidence"][:FACTS_A_FAULT])


def _triple(checked: CheckedTriple) -> Triple:
    return Triple(checked["subject"], checked["relation"], checked["object"])
