"""Finding a report's spans, and the sources that they lead to."""

from cok_agent.report import Report, Span


def spans_over(report: Report, start: int, end: int) -> list[Span]:
    """Those that speak for any of this stretch of the answer."""
    return [span for span in report["spans"] if span["start"] < end and start < span["end"]]


def cited_source(report: Report, span: Span) -> int | None:
    """The position of the document that a span's marker leads to. None for a `[?]` or a fact."""
    if span["verdict"] != "supported":
        return None
    return report["references"][span["evidence"][0]["reference"] - 1]["source"]
