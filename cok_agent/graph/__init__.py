"""The LangGraph graphs: one that answers a turn, and one that keeps a conversation."""

from cok_agent.graph.wiring import create_chat_graph, create_cok_graph

__all__ = ["create_chat_graph", "create_cok_graph"]
