"""From a draft to the report that the user gets."""

from collections.abc import Sequence

from langchain_core.documents import Document

from cok_agent.checking import build_report
from cok_agent.knowledge import Knowledge
from cok_agent.language.sentences import split_sentences
from cok_agent.reasoning.coverage import find_gaps
from cok_agent.reasoning.drafts import Draft
from cok_agent.reasoning.outcome import plain_report
from cok_agent.report import Report, Round, RoundTriple
from cok_agent.settings import Settings

NO_ANSWER = "I could not produce an answer."
GREETING = "How can I help?"


def review(
    draft: Draft,
    question: str,
    documents: Sequence[Document],
    knowledge: Knowledge,
    settings: Settings,
) -> Draft:
    """The draft with its answer checked, and with the parts of the question that it leaves open."""
    report = _report(draft["answer"], draft, question, documents, knowledge, settings)
    gaps = (
        find_gaps(question, report, documents, knowledge, settings) if settings.sources_only and draft["answer"] else []
    )
    return {**draft, "report": report, "gaps": gaps}


def conclude(
    draft: Draft, question: str, documents: Sequence[Document], knowledge: Knowledge, settings: Settings
) -> Report:
    """The draft's report, which owns up to what is open, cut off or missing."""
    report = draft["report"] or _report(draft["answer"], draft, question, documents, knowledge, settings)
    gaps = draft["gaps"]
    if any(gap["entities"] for gap in gaps):
        admissions = [
            f'The sources do not answer "{g["part"]}".' if not g["leads"] else f'I could not answer "{g["part"]}".'
            for g in gaps
            if g["silent"]
        ]
        unknown = draft["unknown_entities"] + [entity for gap in gaps for entity in gap["entities"]]
        answer = " ".join([draft["answer"], *admissions])
        report = _report(answer, {**draft, "unknown_entities": unknown}, question, documents, knowledge, settings)
    unsure = [gap["part"] for gap in gaps if not gap["entities"]] if report["status"] == "verified" else []
    warnings = [f'The sources state the answer, but it may not be the answer to "{part}".' for part in unsure]
    if draft["cut_off"]:
        warnings.append("The model's reply was cut off: allow it more tokens.")
    elif not draft["answer"]:
        warnings.append("The model's reply held no answer that could be read.")
    report = {**report, "warnings": [*report["warnings"], *warnings]}
    if not draft["answer"]:
        return {**report, "answer": NO_ANSWER, "text": NO_ANSWER, "status": "unverified"}
    if report["status"] == "verified" and (gaps or draft["cut_off"]):
        return {**report, "status": "partial"}
    return report


def small_talk(reply: str, settings: Settings) -> Report:
    """A reply to a greeting, less any claims: no source was consulted for them."""
    nothing = Knowledge([], settings.embedder)
    spans = build_report(reply, [], nothing, question=None, settings=settings)["spans"]
    sentences = split_sentences(reply)
    kept = [reply[a:b] for a, b in sentences if not any(span["start"] < b and a < span["end"] for span in spans)]
    return plain_report(" ".join(kept) or GREETING)


def round_of(draft: Draft, injected: Sequence[str]) -> Round:
    triples = [
        RoundTriple(subject=t["subject"], relation=t["relation"], object=t["object"], verdict=t["verdict"])
        for t in draft["checked"]
    ]
    return Round(injected=list(injected), triples=triples, answer=draft["answer"], reliability=draft["reliability"])


def _report(
    answer: str, draft: Draft, question: str, documents: Sequence[Document], knowledge: Knowledge, settings: Settings
) -> Report:
    report = build_report(
        answer,
        documents,
        knowledge,
        question=question,
        settings=settings,
        triples=draft["checked"],
        faithfulness=draft["faithfulness"],
        explanation=draft["explanation"],
        unknown_entities=draft["unknown_entities"],
    )
    if settings.verification == "off":
        return {**report, "factuality": None, "reliability": None}
    return report
