"""What to tell the model about a draft that will not do."""

from collections.abc import Iterator, Sequence
from typing import TypedDict

from cok_agent.language.questions import split_question
from cok_agent.language.words import stems
from cok_agent.reasoning.answers import CheckedAnswer
from cok_agent.reasoning.context import TurnContext
from cok_agent.reasoning.drafts import Draft
from cok_agent.reasoning.prompts import UNREADABLE
from cok_agent.report import CheckedTriple, Report, Triple
from cok_agent.verification.claims import Claim
from cok_agent.verification.wording import triple_sentence

FACTS_PER_FAULT = 2
FACTS_PER_ROUND = 6
"""Too many facts make answers worse."""

_UNFAITHFUL = 0.5  # Below this, the answer has strayed from its own triples.


class Advice(TypedDict):
    """What a round is told beyond the first prompt. It stays for the later rounds."""

    facts: list[str]
    notes: list[str]


def new_advice(advice: Advice, told: Sequence[Advice]) -> Advice | None:
    """The part of the advice that the model has not been told, if there is one."""
    old = {line for earlier in told for line in (*earlier["facts"], *earlier["notes"])}
    whole = [fact for fact in advice["facts"] if not any(fact in other and fact != other for other in advice["facts"])]
    facts = [fact for fact in dict.fromkeys(whole) if fact not in old][:FACTS_PER_ROUND]
    notes = [note for note in advice["notes"] if note not in old]
    return Advice(facts=facts, notes=notes) if facts or notes else None


def remedies(draft: Draft, context: TurnContext) -> Advice:
    """The facts and the notes for the faults of a draft whose answer has been checked."""
    assert draft["report"]
    answer, failed = CheckedAnswer(draft["report"]), failed_triples(draft, context.settings.theta)
    missed = [gap for gap in draft["gaps"] if gap["leads"]]
    # Where the answer is known to lie elsewhere, or is true, mending loose triples would only lead the model astray.
    if missed or is_verified(draft):
        failed = [triple for triple in failed if triple["verdict"] == "contradicted"]
    facts = [lead for gap in missed for lead in gap["leads"]]
    # The model has seen the documents. Their sentences are worth a round only where its whole answer went wrong.
    is_astray = not draft["gaps"] and not answer.sound
    facts += [fact for triple in failed for fact in corrections(triple, context, documents=is_astray)]
    if not draft["checked"] and not missed:
        for sentence in answer.doubted[:FACTS_PER_ROUND]:
            facts += [str(fact.triple) for fact in context.knowledge.corrections(sentence, FACTS_PER_FAULT)]
    facts += _stated_instead(draft["report"])
    if not draft["answer"] or draft["cut_off"]:
        return Advice(facts=facts, notes=[UNREADABLE])
    if not facts and is_astray and draft["faithfulness"] is not None and draft["faithfulness"] < _UNFAITHFUL:
        facts += [str(_triple(triple)) for triple in draft["checked"] if triple["verdict"] == "supported"]
    if len(split_question(context.question)) <= 1:
        return Advice(facts=facts, notes=[])
    return Advice(facts=facts, notes=[f"Be sure to answer this too: {gap['part']}?" for gap in missed])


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


def corrections(failed: CheckedTriple, context: TurnContext, *, documents: bool = True) -> list[str]:
    facts = [str(fact.triple) for fact in context.knowledge.corrections(_triple(failed), FACTS_PER_FAULT)]
    if documents or failed["verdict"] == "contradicted":
        facts += _sentences_about(_triple(failed), context)
    return facts


def _sentences_about(triple: Triple, context: TurnContext) -> list[str]:
    """The check's best evidence from a document, if it speaks of the triple's relation and of one of its ends."""
    subject, relation, object_ = (set(stems(part)) for part in triple)
    [judgement] = context.checker.judge([Claim(triple_sentence(triple))], documents_only=True)
    for candidate in judgement.evidence.chosen:
        said, about = candidate.said.keys, candidate.said.keys | candidate.implied.keys
        # A bare "is" leaves the meaning to the object.
        if _has_most(relation or object_, said) and (_has_most(subject, about) or _has_most(object_, said)):
            return [": ".join(filter(None, [candidate.statement.context, candidate.statement.text]))]
    return []


def _has_most(wanted: set[str], present: frozenset[str]) -> bool:
    return bool(wanted) and 2 * len(wanted & present) >= len(wanted)


def _stated_instead(report: Report) -> Iterator[str]:
    for span in report["spans"]:
        if span["verdict"] == "contradicted":
            yield from (evidence["quote"] for evidence in span["evidence"][:FACTS_PER_FAULT])


def _triple(checked: CheckedTriple) -> Triple:
    return Triple(checked["subject"], checked["relation"], checked["object"])
