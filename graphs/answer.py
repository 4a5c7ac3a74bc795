"""One question in, one checked answer out."""

from cok_agent import create_cok_graph
from graphs.sample import knowledge, model, retriever

graph = create_cok_graph(model, retriever=retriever, knowledge=knowledge)
