import json
import os
import subprocess
import sys
import uuid
from contextlib import contextmanager

import pytest
from langchain_core.messages import AIMessage, RemoveMessage
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph

from cok_agent import Settings, create_chat_graph
from cok_agent.errors import ModelError
from tests.loopback import model_server
from tests.scripted import QUESTION, RIGHT, ROOT, WRONG, asking, scripted

THREAD = {"configurable": {"thread_id": "1"}}


@contextmanager
def worker(address):
    command = [sys.executable, "-m", "tests.graph.worker", address]
    environment = os.environ | {"LANGGRAPH_STRICT_MSGPACK": "true"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=ROOT, env=environment, **pipes) as process:

        def step(**fields):
            print(json.dumps(fields), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield step


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, tmp_path):
    if request.param == "sqlite":
        return str(tmp_path / "threads.db")
    return os.environ.get("COK_TEST_POSTGRES") or pytest.skip("COK_TEST_POSTGRES names no PostgreSQL server")


def test_one_worker_resumes_what_another_began(database, capfd):
    thread = str(uuid.uuid4())
    with worker(database) as first:
        assert "went away" in first(thread=thread, say=QUESTION, fail=True)["error"]
        with worker(database) as second:
            resumed = second(thread=thread)
            continued = first(thread=thread, say="Say that again.")
    assert resumed["calls"] == 1  # The first round is not paid for twice.
    assert (resumed["report"]["status"], resumed["report"]["rounds"]) == ("verified", 2)
    assert resumed["report"]["references"][0]["metadata"]["score"] == 0.5
    assert resumed["report"]["references"][0]["page"] == 3
    assert continued["messages"] == [*resumed["messages"], "Say that again.", resumed["messages"][-1]]
    assert "Blocked" not in capfd.readouterr().err


def test_a_chats_checkpoints_grow_in_step_with_its_turns(tmp_path):
    with SqliteSaver.from_conn_string(str(tmp_path / "threads.db")) as saver:
        graph, sizes = create_chat_graph(scripted(RIGHT), checkpointer=saver, settings=Settings(verification="off")), []
        for _ in range(20):
            messages = graph.invoke(asking(), THREAD)["messages"]
            sizes += saver.conn.execute("SELECT sum(length(checkpoint)) FROM checkpoints").fetchone()
    assert len(messages) == 40 and messages[1].response_metadata["report"]["spans"]
    assert sizes[-1] - sizes[-2] < 1.05 * (sizes[13] - sizes[12]) < 20_000


def test_a_thread_that_stored_its_whole_history_goes_on_and_can_be_edited():
    saver, block = InMemorySaver(), {"type": "text", "text": "Liis Kask [1].", "annotations": []}
    earlier = StateGraph(MessagesState).add_node("answer", lambda _: {"messages": [AIMessage([block])]})
    earlier.add_edge(START, "answer").compile(saver).invoke({"messages": [("user", QUESTION)]}, THREAD)
    graph = create_chat_graph(scripted(RIGHT), checkpointer=saver)
    messages = graph.invoke(asking("Say that again."), THREAD)["messages"]
    assert [message.text for message in messages[:3]] == [QUESTION, "Liis Kask [1].", "Say that again."]
    graph.update_state(THREAD, {"messages": [RemoveMessage(messages[2].id)]})
    assert graph.get_state(THREAD).values["messages"] == [*messages[:2], messages[3]]


def test_chat_openai_runs_the_loop_and_its_key_stays_out_of_checkpoints():
    key, saver, replies = "sk-test-4f9a77c1d2e3", InMemorySaver(), iter([WRONG, RIGHT, 401])
    config = {"configurable": {"thread_id": "1"}}
    with model_server(lambda _: next(replies)) as server:
        graph = create_chat_graph(ChatOpenAI(model="any", base_url=server.url, api_key=key), checkpointer=saver)
        report = graph.invoke(asking(), config)["report"]
        with pytest.raises(ModelError, match="refused the key"):  # This server quotes the key in its error.
            graph.invoke(asking(), config)
    stored = repr([saver.storage, saver.writes, saver.blobs])
    assert (report["status"], report["rounds"]) == ("verified", 2)
    assert "refused the key" in stored
    assert key not in stored
