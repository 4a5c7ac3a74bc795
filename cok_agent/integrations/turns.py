"""Run one turn of the graph, and say in words how it is going."""

from collections.abc import AsyncGenerator, Callable, Sequence
from typing import Any

from langchain_core.documents import Document
from langchain_core.messages import MessageLikeRepresentation
from langchain_core.runnables import RunnableConfig

from cok_agent.graph.wiring import Graph
from cok_agent.report import Report

_STARTING = "Looking for sources"


def answer(
    graph: Graph,
    messages: Sequence[MessageLikeRepresentation],
    documents: Sequence[str | Document] = (),
    show: Callable[[str], None] = lambda message: None,
) -> Report:
    """The report on the last question, from a graph that keeps it under `report`."""
    show(_STARTING)
    state: dict[str, Any] = {}
    for part in graph.stream(_input(messages, documents), stream_mode=["custom", "updates"], version="v2"):
        if part["type"] == "custom":
            show(_describe(part["data"]))
        elif part["type"] == "updates":
            state = part["data"].get("cite", state)
    report: Report = state["report"]
    return report


async def stream_answer(
    graph: Graph,
    messages: Sequence[MessageLikeRepresentation],
    documents: Sequence[str | Document] = (),
    config: RunnableConfig | None = None,
) -> AsyncGenerator[str | Report, None]:
    """Lines of progress, and last the report."""
    async for part in graph.astream(
        _input(messages, documents), config, stream_mode=["custom", "updates"], version="v2"
    ):
        if part["type"] == "custom":
            yield _describe(part["data"])
        elif part["type"] == "updates" and "cite" in part["data"]:
            yield part["data"]["cite"]["report"]


def _input(messages: Sequence[MessageLikeRepresentation], documents: Sequence[str | Document]) -> dict[str, Any]:
    return {"messages": list(messages), "documents": list(documents)}


def _describe(event: dict[str, Any]) -> str:
    match event:
        case {"event": "retrieved", "documents": documents, "facts": facts}:
            return f"Found {documents} passages and {len(facts)} facts"
        case {"event": "drafting", "round": 1}:
            return "Writing a draft"
        case {"event": "drafting", "round": number}:
            return f"Round {number}: writing again with corrections"
        case _:
            return "Checking the draft"
