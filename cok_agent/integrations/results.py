"""What an agent's tools found, as sources: those that it ran itself, and those that its provider ran for it."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from langchain_core.documents import Document
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage

from cok_agent.errors import InputError
from cok_agent.graph.retrieval import Scope
from cok_agent.graph.sources import as_documents
from cok_agent.integrations.tools import TOOL_NAMES
from cok_agent.language.sentences import split_sentences

_BEFORE_ECHO = r"\b((?:results?|match(?:es)?|hits|found|nothing|search(?:ed|ing)?) (?:for|matching|about)|query)\W{1,4}"
_SHORTEST_ECHO = 4  # Words. Fewer hardly make a claim.


def find_sources(messages: Sequence[BaseMessage], tools: Collection[str] | None) -> Iterator[Document]:
    """The results of the named tools, or of all."""
    calls = {call["id"]: call for one in messages if isinstance(one, AIMessage) for call in one.tool_calls}
    written: dict[str, str] = {}
    results: list[str] = []
    for message in messages:
        if isinstance(message, AIMessage):
            written |= _own_sentences(message, results)
            yield from _provider_sources(message, tools)
        elif isinstance(message, ToolMessage):
            results.append(message.text)
            call = calls.get(message.tool_call_id)
            name = message.name or (call["name"] if call else None)
            if message.status == "error" or (tools is not None and name not in tools):
                continue
            # A retriever's documents have titles and addresses. Our own tools' text repeats the claims put to them.
            seen = [document for document in _artifact(message) if document.page_content in message.text]
            if seen or name in TOOL_NAMES:
                yield from seen
            else:
                text = _without_echoes(message.text, call["args"] if call else {})
                for sentence in (sentence for sentence, tool in written.items() if tool != name):
                    text = text.replace(sentence, "…")  # As from a notepad that one tool writes and another reads.
                yield Document(text, id=message.tool_call_id, metadata={"title": name})


def within(scope: Scope, result: ToolMessage) -> ToolMessage:
    """A retriever tool's result, less the documents that the run's filter rules out."""
    is_retrieved = isinstance(result.artifact, list) and all(isinstance(one, Document) for one in result.artifact)
    if not is_retrieved or result.name in TOOL_NAMES:
        return result
    kept = scope.allowed(result.artifact)
    if len(kept) == len(result.artifact):
        return result
    return result.model_copy(update={"content": "\n\n".join(one.page_content for one in kept), "artifact": kept})


def provider_results(message: AIMessage) -> list[dict[str, Any]]:
    """The searches that the provider ran while it wrote the message, and what they found."""
    return [dict(block) for block in message.content_blocks if block["type"].startswith("server_tool_")]


def provider_citations(message: AIMessage) -> list[dict[str, Any]]:
    """The provider's own citations, without their offsets, which our markers would make wrong."""
    notes = [
        note for block in message.content_blocks if block["type"] == "text" for note in block.get("annotations", [])
    ]
    return [
        {key: value for key, value in note.items() if key not in ("start_index", "end_index")}
        for note in notes
        if note["type"] == "citation" and "reference" not in note.get("extras", {})  # That would be one of ours.
    ]


def _provider_sources(message: AIMessage, tools: Collection[str] | None) -> Iterator[Document]:
    blocks = provider_results(message)
    names = {block.get("id"): block.get("name") for block in blocks if block["type"] == "server_tool_call"}
    for block in blocks:
        name = names.get(block.get("tool_call_id"))
        if block.get("output") and block.get("status") != "error" and (tools is None or name in tools):
            yield from _found(block["output"], {"title": name})
    if tools is None or any(name in tools for name in names.values()):
        for citation in provider_citations(message):
            # An address with no text bears nothing out, but the answer may link to it.
            yield Document(
                citation.get("cited_text", ""), metadata={key: citation.get(key) for key in ("title", "url")}
            )


def _found(output: Any, origin: dict[str, Any]) -> Iterator[Document]:
    """The readable texts in a result, each with the nearest title and address."""
    if isinstance(output, str):
        yield Document(output, metadata=origin)
    elif isinstance(output, list):
        for item in output:
            yield from _found(item, origin)
    elif isinstance(output, dict) and output.get("type") != "base64":
        named = {"title": output.get("title") or output.get("filename"), "url": output.get("url")}
        origin = origin | {key: value for key, value in named.items() if value}
        for key in ("text", "content", "source", "data", "stdout", "results"):
            yield from _found(output.get(key), origin)


def _artifact(result: ToolMessage) -> list[Document]:
    try:
        return as_documents(result.artifact if isinstance(result.artifact, list) else None)
    except InputError:
        return []


def _own_sentences(message: AIMessage, results: Sequence[str]) -> dict[str, str]:
    """The sentences that the model gives to tools and has read in no result, each with its tool's name."""
    given = [
        (argument[start:end], call["name"])
        for call in message.tool_calls
        for argument in call["args"].values()
        if isinstance(argument, str) and call["name"] not in TOOL_NAMES
        for start, end in split_sentences(argument)
    ]
    return {
        sentence: tool
        for sentence, tool in given
        if sentence.endswith(".") and len(sentence.split()) >= _SHORTEST_ECHO
        if not any(sentence in result for result in results)
    }


def _without_echoes(text: str, arguments: dict[str, Any]) -> str:
    """A search that answers 'No results for "..."' hands the model's own words back, and those are no evidence."""
    for argument in arguments.values():
        if isinstance(argument, str) and len(argument.split()) >= _SHORTEST_ECHO:
            text = re.sub(_BEFORE_ECHO + re.escape(argument), r"\1 …", text, flags=re.IGNORECASE)
    return text
