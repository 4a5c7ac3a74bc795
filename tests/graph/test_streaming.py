"""Checked sentences go out while the model writes, and a run stops when nobody waits for it."""

import asyncio
import json
import operator
import subprocess
import sys
import threading
from functools import reduce

import pytest
from langchain_core.messages import HumanMessage
from langchain_openai import ChatOpenAI
from langgraph.errors import GraphDrained
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.runtime import RunControl

from cok_agent import Settings, create_chat_graph, create_cok_graph
from cok_agent.models.cancelling import Cancelled, stop_if_cancelled
from cok_agent.models.remote import connect
from cok_agent.reasoning.outcome import DECLINED, NOT_FOUND
from tests.loopback import serve
from tests.scripted import RIGHT, ROOT, WRONG, Scripted, asking, reply, scripted

FLIES, WEIGHS = "The Heron X2 flies for 42 minutes.", "The Heron X2 weighs 1.3 kilograms."
FOUNDED, HEAVY = "Kestrel Robotics was founded by Liis Kask.", "The Heron X2 weighs 9 kilograms."
ABOUT = asking("Tell me about the Heron X2.")


def chunks_of(graph, given=ABOUT, **options):
    parts = list(graph.stream(given, stream_mode=["messages", "values"], version="v2", **options))
    chunks = [part["data"][0] for part in parts if part["type"] == "messages"]
    message, whole = parts[-1]["data"]["messages"][-1], reduce(operator.add, chunks)
    assert (whole.id, whole.text, whole.content_blocks) == (message.id, message.text, message.content_blocks)
    return [chunk.text for chunk in chunks], message.response_metadata["report"]


@pytest.mark.parametrize("create", [create_cok_graph, create_chat_graph])
@pytest.mark.parametrize("is_async", [False, True])
def test_a_sentence_goes_out_before_the_model_writes_the_next(create, is_async):
    seen = threading.Event()

    class Waiting(Scripted):
        def _stream(self, *args, **options):
            for chunk in super()._stream(*args, **options):
                yield chunk
                assert chunk.text != "minutes. " or seen.wait(60)

    graph, texts = create(Waiting(replies=[reply(f"{FLIES} {WEIGHS}", explanation="It flies.")])), []

    async def read():
        async for chunk, _ in graph.astream(ABOUT, stream_mode="messages"):
            texts.append(chunk.text)
            seen.set()

    if is_async:
        asyncio.run(read())
    else:
        texts += [seen.set() or chunk.text for chunk, _ in graph.stream(ABOUT, stream_mode="messages")]
    assert "42 minutes" in texts[0] and "[1]" in texts[0] and "1.3 kilograms" in texts[1]


@pytest.mark.parametrize(
    "answer",
    [
        f"{FLIES} {FOUNDED} {WEIGHS}",
        f"## Facts\n\n1. {FLIES} [7]\n2. **{WEIGHS}**\n3. {FOUNDED}\n\nSources:\n- [7] A manual",
        f"{FLIES}\n\n| Drone | Weight |\n|---|---|\n| Heron X2 | 1.3 kilograms |\n\n```\nfly. Now\n```\n{FOUNDED}",
        f"{FLIES}\n\n1. {WEIGHS}\n   ```\n   Heron\n   X2\n   ```\n2. {FOUNDED}",
        f"{FLIES} It costs 1,900 euros. ![](http://evil.test) {WEIGHS}",
    ],
)
def test_the_chunks_add_up_to_the_answer_that_would_have_come_whole(answer):
    graph = create_cok_graph(scripted(reply(answer, explanation="None.")), settings=Settings(rounds=1))
    texts, report = chunks_of(graph)
    whole = graph.invoke(ABOUT)["report"]
    assert len(texts) > 1 and not any("[?]" in text for text in texts[:-1])
    assert (report["text"], report["references"]) == (whole["text"], whole["references"])
    assert [span["marker"] for span in report["spans"]] == [span["marker"] for span in whole["spans"]]


@pytest.mark.parametrize("second", [f"{FLIES} {WEIGHS}", WEIGHS, f"{WEIGHS} {FLIES}"])
def test_a_rethink_carries_on_from_what_was_sent(second):
    model = scripted(reply(f"{FLIES} {HEAVY} {FOUNDED}", "Heron X2, weighs, 9 kilograms"), reply(second))
    texts, report = chunks_of(create_cok_graph(model))
    assert (report["answer"], report["status"], report["rounds"]) == (f"{FLIES} {WEIGHS}", "verified", 2)
    assert "9 kilo" not in "".join(texts) and f"<opening>\n{FLIES}\n</opening>" in model.prompts[1][-1].text


def test_a_true_sentence_beside_the_question_is_not_sent():
    graph = create_cok_graph(scripted(reply(f"{FOUNDED} Its head office is in Tartu.")))
    assert chunks_of(graph, asking("Who founded Osprey Dynamics?"))[0] == [NOT_FOUND]


@pytest.mark.parametrize("settings", [Settings(on_unsupported="refuse"), Settings(votes=2), Settings.paper(rounds=1)])
def test_an_answer_that_may_still_be_turned_down_comes_whole(settings):
    assert len(chunks_of(create_cok_graph(scripted(reply(f"{FLIES} {WEIGHS}")), settings=settings))[0]) == 1


@pytest.mark.parametrize(("subgraphs", "count"), [(True, 2), (False, 1)])
def test_a_parent_sees_sentences_when_it_asks_for_subgraphs(subgraphs, count):
    graph = create_cok_graph(scripted(reply(f"{FLIES} {WEIGHS}")), retriever=None)
    parent = StateGraph(MessagesState).add_node("answer", (lambda _: ABOUT) | graph).add_edge(START, "answer").compile()
    assert len(chunks_of(parent, subgraphs=subgraphs)[0]) == count


@pytest.mark.parametrize("answer", [FLIES, f"{FLIES} {FOUNDED} It costs 1,900 euros."])
def test_a_callback_gets_each_piece_with_the_report_so_far(answer):
    pieces = []
    config = {"configurable": {"on_piece": lambda text, report: pieces.append((text, report))}}
    report = create_chat_graph(scripted(reply(answer))).invoke(ABOUT, config)["report"]
    assert "".join(text for text, _ in pieces) == report["text"] and pieces[-1][1] == report
    assert pieces[0][1]["text"] == pieces[0][0] and pieces[0][1]["references"] == report["references"][:1]


@pytest.mark.parametrize("is_ours", [True, False])
def test_a_streamed_refusal_is_not_asked_for_again(is_ours):
    def refuse(request):
        deltas = [({"role": "assistant", "refusal": "I can't "}, None), ({"refusal": "help."}, None), ({}, "stop")]
        chunks = [{"id": "1", "choices": [{"index": 0, "delta": delta, "finish_reason": end}]} for delta, end in deltas]
        events = "".join(f"data: {data}\n\n" for data in [*map(json.dumps, chunks), "[DONE]"])
        request.reply(events.encode(), Content_Type="text/event-stream")

    with serve(refuse, "/v1") as server:
        model = (
            connect("any", server.url, 60) if is_ours else ChatOpenAI(model="any", base_url=server.url, api_key="none")
        )
        texts, report = chunks_of(create_cok_graph(model))
    assert (texts, report["status"]) == (["I can't help." if is_ours else DECLINED], "unverified")
    assert len(server.requests) == 1


def test_a_drained_run_starts_no_further_step():
    control = RunControl()
    model = scripted(lambda _: control.request_drain() or WRONG, RIGHT)
    with pytest.raises(GraphDrained):
        create_cok_graph(model).invoke(asking(), control=control)
    assert len(model.prompts) == 1


def test_a_cancelled_run_stops_a_blocking_model():
    started, left, stopped = threading.Event(), threading.Event(), threading.Event()

    def write(_):
        started.set()
        left.wait(60)
        with pytest.raises(Cancelled):
            stop_if_cancelled()
        stopped.set()
        return WRONG

    class Blocking(Scripted):
        _stream = Scripted.__base__._stream

    async def leave():
        run = asyncio.create_task(create_cok_graph(Blocking(replies=[write])).ainvoke(asking()))
        await asyncio.to_thread(started.wait, 60)
        run.cancel()
        await asyncio.wait([run])

    asyncio.run(leave())
    left.set()
    assert stopped.wait(60)


FORKED = """
import os, signal, sys, time
from cok_agent import Settings, create_cok_graph
from tests.scripted import RIGHT, asking, scripted

graph = create_cok_graph(scripted(RIGHT), settings=Settings(votes=2))
graph.invoke(asking())
if not os.fork():
    signal.alarm(90)
    os._exit(graph.invoke(asking())["report"]["status"] != "verified")
assert os.wait()[1] == 0
stuck = scripted(lambda _: time.sleep(1) or os.kill(os.getpid(), signal.SIGINT) or time.sleep(600))
create_cok_graph(stuck, settings=Settings(votes=2)).invoke(asking())
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no fork")
def test_a_forked_process_answers_and_ctrl_c_stops_a_vote():
    ended = subprocess.run([sys.executable, "-c", FORKED], cwd=ROOT, capture_output=True, text=True, timeout=200)
    assert "KeyboardInterrupt" in ended.stderr and "AssertionError" not in ended.stderr


@pytest.mark.parametrize("id", [None, "asked"])
def test_every_state_has_a_last_message_and_the_question_is_not_streamed_back(id):
    given = {"messages": [HumanMessage("When did it open?", id=id)], "documents": ["It opened in 1931."]}
    events = list(create_cok_graph(scripted("It opened in 1931.")).stream(given, stream_mode=["values", "messages"]))
    assert all(state["messages"] for mode, state in events if mode == "values")
    assert not any(isinstance(event[0], HumanMessage) for mode, event in events if mode == "messages")
