"""A help desk that answers from its sources, and asks a colleague when they fall short."""

from typing import Any, Literal

from langchain_core.messages import AIMessage
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.types import interrupt

from cok_agent import Report, create_cok_graph
from graphs.sample import knowledge, model, retriever


class Desk(MessagesState):
    report: Report


def triage(state: Desk) -> Literal["ask_colleague", "__end__"]:
    return "ask_colleague" if state["report"]["status"] in ("partial", "unverified") else END


def ask_colleague(state: Desk) -> dict[str, Any]:
    addition = interrupt({"answer": state["report"]["text"], "unknown": state["report"]["unknown_entities"]})
    return {"messages": [AIMessage(f"A colleague adds: {addition}")]}


graph = (
    StateGraph(Desk)
    .add_node("answer", create_cok_graph(model, retriever=retriever, knowledge=knowledge))
    .add_node(ask_colleague)
    .add_edge(START, "answer")
    .add_conditional_edges("answer", triage)
    .compile(name="help_desk")
)
