"""Reports that stand in for an answer, or own up to how it ended."""

from cok_agent.reasoning.endings import Ending, warnings_for
from cok_agent.report import Report

WITHHELD = "I cannot answer that from the sources."
NOT_FOUND = "I could not find an answer to that in the sources."
DECLINED = "The model declined to answer."
NO_ANSWER = "I could not produce an answer."


def in_place_of(report: Report, text: str) -> Report:
    """The report of a text that replaces an answer. It keeps the scores, the rounds and the warnings."""
    return {
        **plain_report(text),
        "status": "unverified",
        "faithfulness": report["faithfulness"],
        "factuality": report["factuality"],
        "reliability": report["reliability"],
        "rounds": report["rounds"],
        "history": report["history"],
        "warnings": report["warnings"],
    }


def ended(report: Report, ending: Ending) -> Report:
    """The report of a reply that may be empty or unfinished, and is then not `verified`."""
    if ending == "complete" and report["answer"]:
        return report
    warnings = warnings_for(ending) or ["The model's reply held no answer that could be read."]
    report = {**report, "warnings": [*report["warnings"], *warnings]}
    if not report["answer"]:
        text = DECLINED if ending == "declined" else NO_ANSWER
        return {**report, "answer": text, "text": text, "status": "unverified"}
    return {**report, "status": "partial" if report["status"] in ("verified", "partial") else "unverified"}


def plain_report(text: str) -> Report:
    """The report of a text that claims nothing."""
    return Report(
        answer=text,
        text=text,
        status="no_claims",
        spans=[],
        references=[],
        triples=[],
        explanation=None,
        known_entities=[],
        unknown_entities=[],
        faithfulness=None,
        factuality=None,
        reliability=None,
        rounds=1,
        history=[],
        warnings=[],
    )
