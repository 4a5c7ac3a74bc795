"""Reports that stand in for an answer."""

from cok_agent.report import Report

WITHHELD = "I cannot answer that from the sources."


def withhold(report: Report) -> Report:
    """The report of a refusal, which keeps the scores and none of the doubted text."""
    doubted = sum(span["verdict"] != "supported" for span in report["spans"])
    if not doubted:
        kept = [triple for triple in report["triples"] if triple["verdict"] == "supported"]
        return {**report, "triples": kept, "explanation": None, "history": []}
    return {
        **plain_report(WITHHELD),
        "status": "unverified",
        "faithfulness": report["faithfulness"],
        "factuality": report["factuality"],
        "reliability": report["reliability"],
        "rounds": report["rounds"],
        "warnings": [*report["warnings"], f"The answer was withheld: no source states {doubted} of its claims."],
    }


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
