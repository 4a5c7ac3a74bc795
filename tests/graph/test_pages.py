"""The docs' code and the ready graphs."""

import json
import runpy

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from cok_agent import KnowledgeBase, create_cok_graph
from cok_agent.graph import wiring
from cok_agent.reasoning.exemplars import load_exemplars
from tests.pages import blocks
from tests.scripted import FACTS, QUESTION, RIGHT, ROOT, reply, scripted

REPLIES = {
    QUESTION: RIGHT,
    "When did the bridge open?": reply("The Orlen Bridge opened in 1931."),
    "Last question: Who designed it?": "Who designed the Orlen Bridge?",
    "Who designed the Orlen Bridge?": reply("The Orlen Bridge was designed by Mira Tovald."),
    "more briefly.": reply("Mira Tovald."),
    "cost?": reply("The Heron X2 costs 1,900 euros."),
}


@pytest.fixture
def sample_model(monkeypatch):
    model = scripted(lambda prompt: next(said for asked, said in REPLIES.items() if prompt.endswith(asked)))
    monkeypatch.setattr(wiring, "resolve_model", lambda _: model)
    monkeypatch.chdir(ROOT)


@pytest.mark.parametrize("page", ["graph.md", "subgraph.md", "chat.md", "settings.md"])
def test_the_code_on_a_page_runs(page, sample_model):
    code = blocks(page, "python")
    assert code
    exec("\n".join(code), {"__name__": "__main__"})


def test_the_exemplar_file_in_the_docs_loads(tmp_path):
    (tmp_path / "exemplars.json").write_text(blocks("settings.md", "json")[0])
    assert load_exemplars(tmp_path / "exemplars.json")[0].triples[0].object == "Ines Brava"


def ready(name):
    path, _, attribute = json.loads((ROOT / "langgraph.json").read_text())["graphs"][name].partition(":")
    return runpy.run_path(str(ROOT / path))[attribute]


@pytest.mark.parametrize("name", ["answer", "assistant", "agent"])
def test_a_ready_graph_answers_and_describes_itself_to_a_server(name, sample_model):
    graph = ready(name)
    assert graph.invoke({"messages": [("user", QUESTION)]})["report"]["status"] == "verified"
    assert "messages" in json.dumps(graph.get_input_jsonschema())
    assert "report" in json.dumps(graph.get_output_jsonschema())


def test_the_ready_agent_asks_a_colleague(sample_model):
    graph, thread = ready("agent").copy({"checkpointer": InMemorySaver()}), {"configurable": {"thread_id": "1"}}
    [pause] = graph.invoke({"messages": [("user", "What does the Heron X2 cost?")]}, thread)["__interrupt__"]
    assert "1,900" not in pause.value["answer"] and pause.value["unknown"]
    assert graph.invoke(Command(resume="900 euros."), thread)["messages"][-1].text == "A colleague adds: 900 euros."


def test_a_real_small_model_gets_a_marker_only_for_what_the_graph_states():
    graph = create_cok_graph("HuggingFaceTB/SmolLM2-135M-Instruct", knowledge=[KnowledgeBase(FACTS)])
    report = graph.invoke({"messages": [("user", QUESTION)]})["report"]
    assert "Liis Kask [1]" in report["text"]
    assert report["references"][0]["text"] == "(Kestrel Robotics, founded by, Liis Kask)"
