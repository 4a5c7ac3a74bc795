"""Whether a draft will do, what to tell the model if it won't, and which draft to keep."""

from collections.abc import Iterator, Sequence
from typing import TypedDict

from cok_agent.reasoning.drafts import Draft
from cok_agent.reasoning.inquiry import Inquiry
from cok_agent.reasoning.passages import sentences_about
from cok_agent.reasoning.prompts import UNREADABLE
from cok_agent.reasoning.questions import split_question
from cok_agent.reasoning.voting import vote
from cok_agent.report import CheckedTriple, Triple
from cok_agent.settings import Settings

FACTS_A_FAULT = 2
FACTS_A_ROUND = 6
"""Too many facts make answers worse."""


class Advice(TypedDict):
    """What a round is told beyond the first prompt. It stays for the later rounds."""

    facts: list[str]
    notes: list[str]


def is_accepted(draft: Draft, settings: Settings) -> bool:
    if settings.verification == "off":
        return True
    reliable = draft["reliability"] is not None and draft["reliability"] >= settings.theta
    if settings.verification == "paper":
        return reliable
    if not draft["answer"] or draft["cut_off"] or draft["gaps"] or _is_contradicted(draft):
        return False
    # Once the sources state every word of the answer, a triple that was only worded loosely is no reason to ask again.
    return reliable or _is_verified(draft)


def advise(draft: Draft, told: Sequence[Advice], inquiry: Inquiry) -> Advice | None:
    """What might mend the draft, or None if the model has been told all of it."""
    facts, notes = _remedies(draft, inquiry)
    old = {line for advice in told for line in (*advice["facts"], *advice["notes"])}
    advice = Advice(
        facts=[fact for fact in dict.fromkeys(facts) if fact not in old][:FACTS_A_ROUND],
        notes=[note for note in notes if note not in old],
    )
    return advice if advice["facts"] or advice["notes"] else None


def _remedies(draft: Draft, inquiry: Inquiry) -> tuple[list[str], list[str]]:
    """The facts and the notes for a draft's faults."""
    failed = _failed(draft, inquiry.settings)
    if inquiry.settings.verification == "paper":
        return [fact for triple in failed for fact in _corrections(triple, inquiry)], []
    missed = [gap for gap in draft["gaps"] if gap["leads"]]
    # Where the answer is known to lie elsewhere, or is true, mending loose triples would only lead the model astray.
    if missed or _is_verified(draft):
        failed = [triple for triple in failed if triple["verdict"] == "contradicted"]
    facts = [lead for gap in missed for lead in gap["leads"]]
    # If the reader finds no better answer in the documents, their sentences will not bring one either.
    facts += [fact for triple in failed for fact in _corrections(triple, inquiry, documents=not draft["gaps"])]
    facts += _stated_instead(draft)
    if not draft["answer"] or draft["cut_off"]:
        return facts, [UNREADABLE]
    if not facts and not draft["gaps"] and draft["faithfulness"] is not None and draft["faithfulness"] < 0.5:
        facts += _supported(draft)
    is_one_of_several = len(split_question(inquiry.question)) > 1
    return facts, [f"Be sure to answer this too: {gap['part']}?" for gap in missed if is_one_of_several]


def elect(drafts: Sequence[Draft], question: str, settings: Settings) -> Draft:
    """The winner among one round's chains. Those that were accepted vote, or all if none was."""
    voters = [draft for draft in drafts if is_accepted(draft, settings)] or list(drafts)
    voters.sort(key=lambda draft: _merit(draft, settings), reverse=True)
    answers = [draft["answer"] for draft in voters]
    return voters[vote(answers, question)]


def best_draft(drafts: Sequence[Draft], settings: Settings) -> Draft:
    """The best of the rounds. Of equals the later wins, since it was told more."""
    return max(drafts[::-1], key=lambda draft: _merit(draft, settings))


def _merit(draft: Draft, settings: Settings) -> tuple[float, ...]:
    reliability = draft["reliability"] or 0.0
    if settings.verification != "support":
        return bool(draft["answer"]), reliability
    doubted = sum(span["verdict"] != "supported" for span in draft["report"]["spans"]) if draft["report"] else 0
    return (
        bool(draft["answer"]),
        is_accepted(draft, settings),
        not _is_contradicted(draft),
        -sum(bool(gap["leads"]) for gap in draft["gaps"]),
        -doubted,
        -len(draft["gaps"]),
        reliability,
    )


def _is_verified(draft: Draft) -> bool:
    return draft["report"] is not None and draft["report"]["status"] == "verified"


def _is_contradicted(draft: Draft) -> bool:
    spans = draft["report"]["spans"] if draft["report"] else []
    return "contradicted" in {*(triple["verdict"] for triple in draft["checked"]), *(span["verdict"] for span in spans)}


def _failed(draft: Draft, settings: Settings) -> list[CheckedTriple]:
    """The triples that call for a correction, contradicted ones first."""
    failed = [
        triple
        for triple in draft["checked"]
        if triple["verdict"] == "contradicted" or (triple["verdict"] == "unknown" and triple["score"] < settings.theta)
    ]
    return sorted(failed, key=lambda triple: triple["verdict"] != "contradicted")


def _corrections(failed: CheckedTriple, inquiry: Inquiry, *, documents: bool = True) -> list[str]:
    triple = Triple(failed["subject"], failed["relation"], failed["object"])
    facts = [str(fact.triple) for fact in inquiry.knowledge.corrections(triple, FACTS_A_FAULT)]
    if documents or failed["verdict"] == "contradicted":
        facts += sentences_about(triple, inquiry.sentences)
    return facts


def _stated_instead(draft: Draft) -> Iterator[str]:
    report = draft["report"]
    for span in report["spans"] if report else []:
        if span["verdict"] == "contradicted":
            yield from (evidence["quote"] for evidence in span["evidence"][:FACTS_A_FAULT])


def _supported(draft: Draft) -> Iterator[str]:
    for triple in draft["checked"]:
        if triple["verdict"] == "supported":
            yield str(Triple(triple["subject"], triple["relation"], triple["object"]))
