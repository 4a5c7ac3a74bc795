"""The report as a chat message."""

from uuid import uuid4

from langchain_core.messages import AIMessage
from langchain_core.messages.content import Annotation, Citation, NonStandardAnnotation, TextContentBlock

from cok_agent.report import Report, Span


def report_message(report: Report, question: str | None = None) -> AIMessage:
    """The marked text with an annotation for each marker, and the report in `response_metadata`.

    An annotation's indices slice the marker's words from the message's text. `question` is the one that was answered,
    which a later "say that again" goes back to.
    """
    annotations = [annotation for span in report["spans"] for annotation in _annotations(span, report)]
    return AIMessage(
        content_blocks=[TextContentBlock(type="text", text=report["text"], annotations=annotations)],
        response_metadata={"report": report, **({"question": question} if question else {})},
        id=str(uuid4()),  # A parent's stream knows by the id that it has shown the message already.
    )


def _annotations(span: Span, report: Report) -> list[Annotation]:
    start, end = _place(span, report)
    if span["verdict"] != "supported":
        doubt = {"type": "doubt", "verdict": span["verdict"], "start_index": start, "end_index": end}
        return [NonStandardAnnotation(type="non_standard_annotation", value=doubt)]
    citations: list[Annotation] = []
    for evidence in span["evidence"]:
        reference = report["references"][evidence["reference"] - 1]
        citation = Citation(
            type="citation",
            start_index=start,
            end_index=end,
            cited_text=evidence["quote"],
            extras={"reference": reference["number"]},
        )
        if reference["title"]:
            citation["title"] = reference["title"]
        if reference["url"]:
            citation["url"] = reference["url"]
        citations.append(citation)
    return citations


def _place(span: Span, report: Report) -> tuple[int, int]:
    """Where the span's words stand in the marked text."""
    words, text, marker = report["answer"][span["start"] : span["end"]], report["text"], span["marker"]
    # The marker may stand inside its span, and markers that the model wrote are gone from the text.
    for kept in range(len(words), 0, -1):
        if text.endswith(words[:kept], 0, marker[0] - 1):
            rest = words[kept:]
            goes_on = rest and text.startswith(rest, marker[1])
            return marker[0] - 1 - kept, marker[1] + len(rest) if goes_on else marker[0] - 1
    earlier = max((other["marker"][1] for other in report["spans"] if other["marker"][1] <= marker[0]), default=0)
    return max(earlier, marker[0] - 1 - len(words)), marker[0] - 1
