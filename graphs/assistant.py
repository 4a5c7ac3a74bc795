"""A chat assistant. The server brings the checkpointer that keeps its threads."""

from cok_agent import create_chat_graph
from graphs.sample import knowledge, model, retriever

graph = create_chat_graph(model, retriever=retriever, knowledge=knowledge)
