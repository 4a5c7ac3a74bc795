"""What passes between the nodes. All of it checkpoints without registering a type."""

from typing import Annotated, Any, NotRequired

from langchain_core.documents import Document
from langchain_core.messages import AnyMessage, UsageMetadata
from langgraph.channels import DeltaChannel, EphemeralValue
from langgraph.graph.message import _messages_delta_reducer  # With any other, ids change at each reading.
from langgraph.managed import RemainingSteps
from typing_extensions import TypedDict  # Before Python 3.12, a server can describe only this kind.

from cok_agent.errors import InputError
from cok_agent.reasoning.briefing import Brief
from cok_agent.reasoning.conversation import Turn
from cok_agent.reasoning.drafts import Draft
from cok_agent.reasoning.rethinking import Advice
from cok_agent.report import Report

# Ephemeral, so that a checkpointer does not hand one turn's documents to the next.
Documents = Annotated[list[str | Document] | None, EphemeralValue]


class Input(TypedDict):
    # No reducer: the graph hands back only its new message, which suits any parent's reducer.
    messages: list[AnyMessage]
    documents: NotRequired[Documents]


class State(Input):
    turn: Turn
    chunks: list[Document]
    """The documents given, then those retrieved. Claims are checked against all of them."""
    brief: Brief
    advice: list[Advice]
    """One for each round after the first."""
    chains: list[Draft]
    """This round's drafts, one for each vote."""
    drafts: list[Draft]
    """The winner of each finished round."""
    sent: Report | None
    """The report of the sentences that have been streamed, which every later draft begins with."""
    usage: UsageMetadata | None
    warnings: list[str]
    remaining_steps: RemainingSteps


class ChatState(TypedDict):
    # Only what each step adds is stored. A whole history in every checkpoint would grow with the square of the turns.
    messages: Annotated[list[AnyMessage], DeltaChannel(_messages_delta_reducer, snapshot_frequency=1000)]
    documents: NotRequired[Documents]


def output_of(schema: type, report_key: str | None, *, is_structured: bool) -> Any:
    """The schema of what a graph with this state returns: its messages, and the report under the caller's key."""
    if report_key in (*State.__annotations__, "structured_response"):
        raise InputError(f"The graph uses the key {report_key!r} itself: choose another report_key.")
    keys = {"messages": schema.__annotations__["messages"]}
    if report_key:
        keys[report_key] = Report
    if is_structured:
        keys["structured_response"] = Any
    return TypedDict("Output", keys)  # type: ignore[operator]


def without_history(messages: Any) -> dict[str, Any]:
    """An update that keeps only the last message, or a checkpointer would store them all again at every step."""
    # One with no id would be streamed as if the graph had written it.
    has_id = isinstance(messages, list) and getattr(messages[-1], "id", None)
    return {"messages": messages[-1:]} if has_id else {}
