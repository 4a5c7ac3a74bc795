"""From a draft to the report that the user gets."""

from collections.abc import Sequence
from textwrap import shorten

from cok_agent.checking import check, report_on
from cok_agent.language.sentences import split_sentences
from cok_agent.reasoning.coverage import find_gaps
from cok_agent.reasoning.drafts import Draft
from cok_agent.reasoning.inquiry import Inquiry
from cok_agent.reasoning.outcome import plain_report
from cok_agent.report import Report, Round, RoundTriple
from cok_agent.settings import Settings

NO_ANSWER = "I could not produce an answer."
GREETING = "How can I help?"


def review(draft: Draft, inquiry: Inquiry) -> Draft:
    """The draft with its answer checked, and with the parts of the question that it leaves open."""
    report = _report(draft, inquiry)
    return {**draft, "report": report, "gaps": find_gaps(report, inquiry) if inquiry.settings.sources_only else []}


def conclude(draft: Draft, inquiry: Inquiry) -> Report:
    """The draft's report, which owns up to what is open, cut off or missing."""
    report, gaps = draft["report"] or _report(draft, inquiry), draft["gaps"]
    if unknown := [entity for gap in gaps for entity in gap["entities"]]:
        admissions = [_admission(gap["part"]) for gap in gaps if gap["silent"]]
        answer = " ".join([draft["answer"], *admissions])
        report = _report({**draft, "answer": answer, "unknown_entities": draft["unknown_entities"] + unknown}, inquiry)
    unsure = [gap["part"] for gap in gaps] if report["status"] == "verified" else []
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
    spans = check(reply, settings=settings)["spans"]
    sentences = split_sentences(reply)
    kept = [reply[a:b] for a, b in sentences if not any(span["start"] < b and a < span["end"] for span in spans)]
    return plain_report(" ".join(kept) or GREETING)


def round_of(draft: Draft, injected: Sequence[str]) -> Round:
    triples = [
        RoundTriple(subject=t["subject"], relation=t["relation"], object=t["object"], verdict=t["verdict"])
        for t in draft["checked"]
    ]
    return Round(injected=list(injected), triples=triples, answer=draft["answer"], reliability=draft["reliability"])


def _admission(part: str) -> str:
    asked = shorten(part.replace('"', "'"), 300, placeholder="…")
    return f'I found no answer to "{asked}" in the sources.'


def _report(draft: Draft, inquiry: Inquiry) -> Report:
    scored = (draft["checked"], draft["faithfulness"], draft["explanation"], draft["unknown_entities"])
    report = report_on(draft["answer"], inquiry.grounds, inquiry.settings, *scored)
    return {**report, "factuality": None, "reliability": None} if inquiry.settings.verification == "off" else report
