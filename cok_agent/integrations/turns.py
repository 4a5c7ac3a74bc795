"""Run one turn of the graph, and say in words how it is going.

Progress is read from the `tasks` stream. With `custom`, nodes would run in a thread that Ctrl-C can't stop.
"""

from collections.abc import AsyncGenerator, Callable, Sequence
from typing import Any

from langchain_core.documents import Document
from langchain_core.messages import MessageLikeRepresentation
from langchain_core.runnables import RunnableConfig

from cok_agent.graph.wiring import Graph
from cok_agent.report import Report

Messages = Sequence[MessageLikeRepresentation]


def answer(
    graph: Graph,
    messages: Messages,
    documents: Sequence[str | Document] = (),
    show: Callable[[str], None] = lambda message: None,
) -> Report:
    """The report on the last question, from a graph that keeps it under `report`."""
    show("Looking for sources")
    for task in graph.stream({"messages": list(messages), "documents": list(documents)}, stream_mode="tasks"):
        if step := _describe(task):
            show(step)
    report: Report = task["result"]["report"]
    return report


async def stream_answer(
    graph: Graph, messages: Messages, documents: Sequence[str | Document] = (), config: RunnableConfig | None = None
) -> AsyncGenerator[str | Report, None]:
    """Lines of progress, from when the question has been accepted, and last the report."""
    turn = {"messages": list(messages), "documents": list(documents)}
    async for task in graph.astream(turn, config, stream_mode="tasks"):
        if step := _describe(task):
            yield step
    yield task["result"]["report"]


def _describe(task: dict[str, Any]) -> str | None:
    match task:
        case {"name": "generate", "input": {"drafts": [*earlier]}} if earlier:
            return f"Round {len(earlier) + 1}: writing again with corrections"
        case {"name": "generate", "input": _}:
            return "Writing a draft"
        case {"name": "verify_faithfulness", "input": _}:
            return "Checking the draft"
    return None
