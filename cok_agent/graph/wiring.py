"""How the nodes join up."""

from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.retrievers import RetrieverLike
from langchain_core.runnables import RunnableConfig, RunnableLambda
from langchain_core.runnables.config import ensure_config
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Checkpointer

from cok_agent.graph.calls import waiting_node
from cok_agent.graph.nodes import Nodes, Schema, route
from cok_agent.graph.state import ChatState, Input, State, output_of
from cok_agent.graph.streaming import Audience
from cok_agent.knowledge import KnowledgeSources
from cok_agent.models.chat import resolve_model
from cok_agent.reasoning.conversation import recent
from cok_agent.settings import Settings, or_default

Graph = CompiledStateGraph[Any, Any, Any, Any]


def create_cok_graph(
    model: BaseChatModel | str | None = None,
    *,
    retriever: RetrieverLike | None = None,
    knowledge: KnowledgeSources = None,
    settings: Settings | None = None,
    response_format: Schema | None = None,
    report_key: str | None = "report",
    feedback: bool = False,
    checkpointer: Checkpointer = None,
) -> Graph:
    """A graph that answers the last user message, and returns one message with `[n]` and `[?]`, and its report.

    With `response_format`, it also returns the answer in that schema, under `structured_response`.
    `report_key` names the report's state key; the report also rides on the message. `feedback` sends the scores to
    LangSmith as feedback when tracing is on. Inside a parent, leave `checkpointer` out: the parent's applies.
    """
    nodes = Nodes(
        resolve_model(model), retriever, knowledge, or_default(settings), response_format, report_key, feedback
    )
    output = output_of(Input, report_key, is_structured=response_format is not None)
    graph = StateGraph(State, input_schema=Input, output_schema=output)
    graph.add_node("retrieve", waiting_node(nodes.retrieve, "gather"))
    graph.add_node("generate", waiting_node(nodes.generate, "draft"))
    graph.add_node("verify_faithfulness", nodes.verify_faithfulness)
    graph.add_node("verify_factuality", nodes.verify_factuality)
    graph.add_node("decide", nodes.decide)
    graph.add_node("cite", waiting_node(nodes.cite, "conclude"))

    graph.add_edge(START, "retrieve")
    graph.add_edge("retrieve", "generate")
    graph.add_edge("generate", "verify_faithfulness")
    graph.add_edge("verify_faithfulness", "verify_factuality")
    graph.add_edge("verify_factuality", "decide")
    graph.add_conditional_edges("decide", route)
    graph.add_edge("cite", END)
    return graph.compile(checkpointer, name="cok")


def create_chat_graph(
    model: BaseChatModel | str | None = None,
    *,
    retriever: RetrieverLike | None = None,
    knowledge: KnowledgeSources = None,
    settings: Settings | None = None,
    response_format: Schema | None = None,
    report_key: str | None = "report",
    feedback: bool = False,
    checkpointer: Checkpointer = None,
) -> Graph:
    """The same graph in a parent that keeps the history. With a `checkpointer`, each `thread_id` is a conversation."""
    answer = create_cok_graph(
        model,
        retriever=retriever,
        knowledge=knowledge,
        settings=settings,
        response_format=response_format,
        report_key=report_key,
        feedback=feedback,
    )

    def run(state: ChatState) -> Any:
        return answer.invoke(*_turn(state))

    async def arun(state: ChatState) -> Any:
        return await answer.ainvoke(*_turn(state))

    output = output_of(ChatState, report_key, is_structured=response_format is not None)
    graph = StateGraph(ChatState, output_schema=output)
    graph.add_node("answer", RunnableLambda(run, arun, name="turn"))
    graph.add_edge(START, "answer")
    return graph.compile(checkpointer, name="cok_chat")


def _turn(state: ChatState) -> tuple[Input, RunnableConfig]:
    """The sub-graph's input and config. It gets little of the history, and streams as if it were not nested."""
    given = Input(messages=recent(state["messages"]), documents=state.get("documents"))
    config = ensure_config()
    # Unless the caller chose a durability, the turn is saved when it ends or fails, and not after each of its steps.
    configurable = {"__pregel_durability": "exit", **config["configurable"], "cok_push": Audience.present().push}
    return given, {**config, "configurable": configurable}
