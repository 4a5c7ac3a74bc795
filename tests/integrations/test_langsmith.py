"""The real LangSmith client against a server on loopback."""

import asyncio
import json
import uuid
from datetime import UTC, datetime

import pytest
from langchain.agents import create_agent
from langsmith import Client, evaluate, tracing_context
from langsmith.schemas import Example

from cok_agent import DocumentIndex, KnowledgeBase, create_cok_graph
from cok_agent.integrations.evaluators import answer_matches, create_support_evaluator, report_scores
from cok_agent.integrations.middleware import CitationMiddleware
from tests.loopback import model_server, serve
from tests.scripted import DOCS, FACTS, sample_reply, scripted

ASKED = {"messages": [("user", "Who founded Kestrel Robotics?")]}
PROJECT = {"id": str(uuid.uuid4()), "name": "default", "tenant_id": str(uuid.uuid4()), "reference_dataset_id": None}


class LangSmith:
    def __init__(self, server):
        self.requests = server.requests
        self.client = Client(api_url=server.url, api_key="test", auto_batch_tracing=False)

    def bodies(self, prefix):
        self.client.flush()
        return [request.json for request in self.requests if request.path.startswith(prefix) and request.body]

    def runs(self):
        runs = {}
        for body in self.bodies("/runs"):
            runs.setdefault(body["id"], {}).update({key: value for key, value in body.items() if value is not None})
        return list(runs.values())


@pytest.fixture
def langsmith():
    def respond(request):
        request.reply([PROJECT] if request.path.startswith("/sessions") else {"version": "0.12.0"})

    with serve(respond, "") as server:
        yield LangSmith(server)


def sample_graph(model=None, **options):
    return create_cok_graph(
        model or scripted(), retriever=DocumentIndex(DOCS), knowledge=[KnowledgeBase(FACTS)], **options
    )


@pytest.mark.parametrize("run", [lambda graph: graph.invoke(ASKED), lambda graph: asyncio.run(graph.ainvoke(ASKED))])
def test_one_run_is_one_trace_with_named_children_and_scores(langsmith, run):
    with tracing_context(enabled=True, client=langsmith.client):
        report = run(sample_graph())["report"]
    runs = langsmith.runs()
    [root] = [run for run in runs if "parent_run_id" not in run]
    assert root["name"] == "cok" and {run["trace_id"] for run in runs} == {root["id"]}
    kinds = {run["name"]: run["run_type"] for run in runs}
    assert {"retrieve", "generate", "verify_faithfulness", "verify_factuality", "decide", "cite"} <= kinds.keys()
    assert {"knowledge.facts_for", "knowledge.match"} <= kinds.keys()
    assert (kinds["DocumentIndex"], kinds["chain_of_knowledge"]) == ("retriever", "llm")
    metadata = next(run for run in runs if run["name"] == "cite")["extra"]["metadata"]
    assert metadata["reliability"] == report["reliability"] and metadata["spans_supported"] == len(report["spans"])
    assert langsmith.bodies("/feedback") == []


def test_feedback_is_sent_on_request(langsmith):
    with tracing_context(enabled=True, client=langsmith.client):
        report = sample_graph(feedback=True).invoke(ASKED)["report"]
    scores = {body["key"]: body["score"] for body in langsmith.bodies("/feedback")}
    assert scores["reliability"] == pytest.approx(report["reliability"], abs=1e-3)


def test_the_middlewares_check_is_part_of_the_agents_trace(langsmith):
    with tracing_context(enabled=True, client=langsmith.client):
        create_agent(scripted("Liis Kask did."), middleware=[CitationMiddleware()]).invoke(ASKED)
    runs = langsmith.runs()
    assert {"draft", "check"} <= {run["name"] for run in runs} and len({run["trace_id"] for run in runs}) == 1
    assert any(run["extra"]["metadata"].get("spans_unknown") for run in runs)


def test_the_models_key_is_not_in_the_trace(langsmith, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "very-secret-key")
    with model_server(sample_reply) as model, tracing_context(enabled=True, client=langsmith.client):
        monkeypatch.setenv("OPENAI_BASE_URL", model.url)
        graph = sample_graph("openai:scripted")
        graph.invoke(ASKED)
        with pytest.raises(Exception, match="refused the key"):
            graph.invoke({"messages": [("user", "Is the Key wrong?")]})
    assert "very-secret-key" in model.requests[-1].headers["Authorization"]
    assert langsmith.runs() and "very-secret-key" not in json.dumps(langsmith.runs())


def test_nothing_is_sent_with_tracing_off(langsmith):
    with tracing_context(enabled=False, client=langsmith.client):
        sample_graph(feedback=True).invoke(ASKED)
    langsmith.client.flush()
    assert langsmith.requests == []


def scores(langsmith, target, inputs, outputs, evaluators):
    example = Example(
        id=uuid.uuid4(), dataset_id=uuid.uuid4(), inputs=inputs, outputs=outputs, created_at=datetime.now(UTC)
    )
    [row] = evaluate(target, data=[example], evaluators=evaluators, client=langsmith.client, upload_results=False)
    return {result.key: result.score for result in row["evaluation_results"]["results"]}


def test_the_evaluators_score_the_graph(langsmith):
    graph, inputs = sample_graph(), json.loads(json.dumps(ASKED))
    found = scores(langsmith, graph, inputs, {"answer": "Liis Kask"}, [report_scores, answer_matches])
    assert found.items() >= {"verified": True, "supported_share": 1, "rounds": 1, "answer_matches": True}.items()


def test_the_support_evaluator_scores_any_target(langsmith):
    inputs = {"question": "When did the bridge open?", "sources": ["The bridge opened in 1931."]}
    evaluators = [create_support_evaluator(), answer_matches]
    found = scores(langsmith, lambda inputs: {"answer": "It opened in 1950."}, inputs, {"answers": [1931]}, evaluators)
    assert found == {"verified": False, "supported_share": 0, "contradicted": 1, "answer_matches": False}
