"""The report as a chat message.

Its content is a plain string, the one form that every provider takes back as history. LangChain derives
`content_blocks` from it when asked, and that is where the citations are.
"""

from collections.abc import Iterator
from typing import Any
from uuid import uuid4

from langchain_core.messages import AIMessage, UsageMetadata
from langchain_core.messages.block_translators import register_translator
from langchain_core.messages.content import Annotation, Citation, ContentBlock, NonStandardAnnotation, TextContentBlock

from cok_agent.citation.terminal import printable
from cok_agent.graph.splicing import Places
from cok_agent.report import Report

_PROVIDER = "cok_agent"


def report_message(
    report: Report, identifier: str | None = None, usage: UsageMetadata | None = None, **metadata: Any
) -> AIMessage:
    """The marked text, with the report in `response_metadata`."""
    return AIMessage(
        report["text"],
        response_metadata={**metadata, "model_provider": _PROVIDER, "report": report},
        usage_metadata=usage,
        id=identifier or uuid4().hex,  # A parent's stream knows by the id that it has shown the message already.
    )


def _content_blocks(message: AIMessage) -> list[ContentBlock]:
    metadata, text = message.response_metadata, str(message.text)
    report: Report | None = metadata.get("report")
    # Offsets mean nothing in one chunk of a stream, or in a text that someone has edited.
    annotations = list(_annotations(report)) if report and report["text"] == text else []
    block = TextContentBlock(type="text", text=text, annotations=annotations + metadata.get("provider_citations", []))
    return [block, *metadata.get("provider_results", [])]


def _annotations(report: Report) -> Iterator[Annotation]:
    """Each one's indices slice its marker's words from the text."""
    places = Places(report)
    for span in report["spans"]:
        start, end = places.start(span["start"]), places.end(span["end"])
        if span["verdict"] != "supported":
            doubt = {"type": "doubt", "verdict": span["verdict"], "start_index": start, "end_index": end}
            yield NonStandardAnnotation(type="non_standard_annotation", value=doubt)
            continue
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
                citation["title"] = printable(reference["title"])
            if reference["url"]:
                citation["url"] = reference["url"]
            yield citation


register_translator(_PROVIDER, _content_blocks, _content_blocks)
