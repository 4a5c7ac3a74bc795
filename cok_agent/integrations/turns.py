"""Run one turn of the graph, say in words how it is going, and pass its answer on as it is checked.

Progress is read from the `tasks` stream. With `custom`, nodes would run in a thread that Ctrl-C can't stop.
"""

from collections.abc import Callable, Sequence
from typing import Any

from langchain_core.callbacks import Callbacks
from langchain_core.documents import Document
from langchain_core.messages import MessageLikeRepresentation
from langchain_core.runnables import RunnableConfig

from cok_agent.graph.wiring import Graph
from cok_agent.report import Report

Messages = Sequence[MessageLikeRepresentation]
Show = Callable[[str], None]
Write = Callable[[Report], None]
"""Takes the report so far, each time that its text has grown. It may be called from any thread."""


def answer(
    graph: Graph,
    messages: Messages,
    documents: Sequence[str | Document] = (),
    show: Show = lambda step: None,
    write: Write | None = None,
) -> Report:
    """The report on the last question, from a graph that keeps it under `report`."""
    show("Looking for sources")
    turn = {"messages": list(messages), "documents": list(documents)}
    for task in graph.stream(turn, _config(write), stream_mode="tasks"):
        _describe(task, show)
    report: Report = task["result"]["report"]
    return report


async def aanswer(
    graph: Graph,
    messages: Messages,
    documents: Sequence[str | Document],
    show: Show,
    write: Write | None = None,
    callbacks: Callbacks = None,
) -> Report:
    """The same, but nothing is shown until the question has been accepted."""
    turn = {"messages": list(messages), "documents": list(documents)}
    async for task in graph.astream(turn, {**_config(write), "callbacks": callbacks}, stream_mode="tasks"):
        _describe(task, show)
    report: Report = task["result"]["report"]
    return report


def _config(write: Write | None) -> RunnableConfig:
    return {"configurable": {"on_piece": lambda piece, report: write(report)}} if write else {}


def _describe(task: dict[str, Any], show: Show) -> None:
    match task:
        case {"name": "generate", "input": {"drafts": [*earlier]}} if earlier:
            show(f"Writing draft {len(earlier) + 1}, with corrections")
        case {"name": "generate", "input": _}:
            show("Writing a draft")
        case {"name": "verify_faithfulness", "input": _}:
            show("Checking the draft")
