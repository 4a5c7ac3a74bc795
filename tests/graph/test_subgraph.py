import asyncio
import operator
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Annotated, TypedDict

import pytest
from langchain_core.documents import Document
from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableLambda
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph, add_messages

from cok_agent import DocumentIndex, KnowledgeBase, Settings, create_chat_graph, create_cok_graph
from cok_agent.errors import InputError
from cok_agent.models.embedder import Embedder
from cok_agent.models.encoder import Encoder
from tests.scripted import DOCUMENTS, FACTS, QUESTION, RIGHT, WRONG, asking, reply, scripted

ASKED = {"messages": [("user", QUESTION)]}
THREAD = {"configurable": {"thread_id": "1"}}
RETRIEVER = RunnableLambda(
    lambda _: [Document(DOCUMENTS[0], metadata={"title": "About", "url": "https://example.org"})]
)


def cok(model=None, **options):
    return create_cok_graph(model or scripted(RIGHT), retriever=RETRIEVER, **options)


def parent(state=MessagesState, context=None, **nodes):
    graph = StateGraph(state, context_schema=context)
    for name, node in nodes.items():
        graph.add_node(name, node).add_edge(START, name)
    return graph.compile()


@pytest.mark.parametrize("reducer", [add_messages, operator.add])
def test_a_parent_gains_one_message_and_no_private_keys(reducer):
    class State(TypedDict):
        messages: Annotated[list, reducer]
        report: dict
        facts: str  # Also the name of a private key.

    history = [("user", "Hello"), ("assistant", "Hello!"), ("user", QUESTION)]
    result = parent(State, answer=cok()).invoke({"messages": history, "facts": "the parent's"})
    assert len(result["messages"]) == 4
    assert set(result) == {"messages", "report", "facts"}
    assert (result["facts"], result["report"]["status"]) == ("the parent's", "verified")


def test_siblings_and_second_instances_do_not_collide():
    class State(MessagesState):
        documents: list
        first: dict
        second: dict

    nodes = {
        "one": cok(report_key="first"),
        "two": cok(scripted(WRONG), report_key="second"),
        "three": cok(report_key=None),
        "sibling": lambda _: {"messages": [AIMessage("Meanwhile.")], "documents": ["New."]},
    }
    result = parent(State, **nodes).invoke(asking())
    assert len(result["messages"]) == 5
    assert result["first"]["status"] == "verified"
    assert "Peeter Oja [?]" in result["second"]["text"]


def test_a_report_key_may_not_be_one_of_the_graphs_own():
    with pytest.raises(InputError, match="report_key"):
        cok(report_key="messages")


def test_a_parent_with_its_own_context_and_no_report_key_finds_the_report_on_the_message():
    @dataclass
    class Context:
        tenant: str

    result = parent(context=Context, answer=cok()).invoke(ASKED, context=Context("acme"))
    assert set(result) == {"messages"}
    assert result["messages"][-1].response_metadata["report"]["status"] == "verified"


@pytest.mark.parametrize("subgraphs", [False, True])
@pytest.mark.parametrize("wrap", [lambda graph: graph, lambda graph: parent(answer=graph)])
def test_the_message_stream_shows_the_checked_answer_once(wrap, subgraphs):
    def graph():
        return wrap(cok(scripted(WRONG, RIGHT)))

    async def astream():
        return [part async for part in graph().astream(ASKED, stream_mode="messages", subgraphs=subgraphs)]

    for parts in (list(graph().stream(ASKED, stream_mode="messages", subgraphs=subgraphs)), asyncio.run(astream())):
        [(message, _)] = [part[1] if subgraphs else part for part in parts]
        assert "Liis Kask [1]" in message.text


def test_progress_arrives_as_custom_events():
    graph = parent(answer=cok(scripted(WRONG, RIGHT)))
    events = [event for _, event in graph.stream(ASKED, stream_mode="custom", subgraphs=True)]
    assert [e["event"] for e in events] == ["retrieved", "drafting", "verified", "injected", "drafting", "verified"]
    assert [events[2]["accepted"], events[5]["accepted"]] == [False, True]
    assert "Liis Kask" in events[3]["facts"][0]
    assert (events[5]["round"], events[5]["triples"][0]["verdict"]) == (2, "supported")


@pytest.mark.parametrize("limit", [7, 10, 11, 25])
def test_the_loop_ends_within_the_recursion_limit(limit):
    names = [f"Widget {letter * 3}" for letter in "ABCDEFGHI"]
    documents = [f"{name} weighs {100 + number} grams." for number, name in enumerate(names)]
    model = scripted(*(reply(f"{name} weighs 7 grams.", f"{name}, weighs, 7 grams") for name in names))
    retriever = RunnableLambda(lambda _: documents)
    graph = parent(answer=create_cok_graph(model, retriever=retriever, settings=Settings(rounds=9)))
    result = graph.invoke({"messages": [("user", "What does each widget weigh?")]}, {"recursion_limit": limit})
    assert result["messages"][-1].response_metadata["report"]["rounds"] == (limit - 3) // 4


def test_no_model_runs_or_loads_on_the_event_loop(monkeypatch):
    threads = set()
    for kind, name in ((Encoder, "run"), (Embedder, "embed")):
        method = getattr(kind, name)
        monkeypatch.setattr(kind, name, lambda *a, method=method: threads.add(threading.current_thread()) or method(*a))
    model = scripted(WRONG, lambda _: threads.add(threading.current_thread()) or RIGHT)
    graph = create_cok_graph(model, knowledge=[KnowledgeBase(FACTS)], settings=Settings(prompt_words=10))
    assert asyncio.run(graph.ainvoke(asking()))["report"]["status"] == "verified"
    assert threads and threading.main_thread() not in threads


def locker(prompt):
    number, code = re.search(r"Locker (\d+) has the code (\d+)", prompt).groups()
    return reply(f"Locker {number} has the code {code}.", f"Locker {number}, has the code, {code}")


def about_locker(number):
    return asking(f"What code does Locker {number} have?", [f"Locker {number} has the code {7000 + number}."])


def test_one_graph_serves_fifty_threads_with_nothing_mixed(monkeypatch):
    loaded, load = [], Encoder.__init__
    monkeypatch.setattr(Encoder, "__init__", lambda self, folder: loaded.append(folder) or load(self, folder))
    graph = create_chat_graph(scripted(locker), checkpointer=InMemorySaver())
    with ThreadPoolExecutor(50) as pool:
        results = pool.map(lambda n: graph.invoke(about_locker(n), {"configurable": {"thread_id": n}}), range(50))
    for number, result in enumerate(results):
        assert len(result["messages"]) == 2
        assert f"{7000 + number} [1]" in result["report"]["text"]
        assert [source["text"] for source in result["report"]["references"]] == about_locker(number)["documents"]
    assert len(loaded) == len(set(loaded))


def test_sixteen_questions_wait_for_a_blocking_model_together():
    together = threading.Barrier(16, timeout=60)
    graph = create_cok_graph(scripted(lambda prompt: (together.wait(), locker(prompt))[1]))
    results = asyncio.run(graph.abatch([about_locker(number) for number in range(16)]))
    assert {result["report"]["status"] for result in results} == {"verified"}


def test_votes_are_sampled_together():
    together = threading.Barrier(4, timeout=60)
    graph = cok(scripted(lambda _: (together.wait(), RIGHT)[1]), settings=Settings(votes=4))
    assert (
        graph.invoke(ASKED)["report"]["status"] == asyncio.run(graph.ainvoke(ASKED))["report"]["status"] == "verified"
    )


@pytest.mark.parametrize("create", [create_cok_graph, create_chat_graph])
def test_one_turns_documents_never_reach_the_next(create):
    model = scripted(RIGHT)
    graph = create(model, checkpointer=InMemorySaver())
    assert graph.invoke(asking(), THREAD)["report"]["status"] == "verified"
    second = graph.invoke(ASKED, THREAD)["report"]
    assert (second["status"], second["references"], second["rounds"]) == ("unverified", [], 1)
    assert "2016" not in model.prompts[-1][-1].text


def test_a_filter_in_the_config_keeps_users_apart():
    codes = {"ann": 4711, "bo": 9023}
    documents = [Document(f"Locker 5 has the code {code}.", metadata={"user": user}) for user, code in codes.items()]
    graph = parent(answer=create_cok_graph(scripted(locker), retriever=DocumentIndex.from_documents(documents)))
    asked = {"messages": about_locker(5)["messages"]}
    ann = graph.invoke(asked, {"configurable": {"filter": {"user": "ann"}}})
    bo = asyncio.run(graph.ainvoke(asked, {"configurable": {"filter": {"user": "bo"}}}))
    assert "4711 [1]" in str(ann) and "9023" not in str(ann)
    assert "9023 [1]" in str(bo) and "4711" not in str(bo)


@pytest.mark.parametrize(("replies", "status"), [([WRONG], "unverified"), ([WRONG, RIGHT], "verified")])
def test_refusing_keeps_doubted_text_out_of_messages_and_streams(replies, status):
    graph = parent(answer=cok(scripted(*replies), settings=Settings(on_unsupported="refuse")))
    parts = list(graph.stream(ASKED, stream_mode=["messages", "custom"], subgraphs=True))
    [(message, _)] = [part for _, mode, part in parts if mode == "messages"]
    assert "Peeter" not in repr(parts)
    assert message.response_metadata["report"]["status"] == status
    assert "[?]" not in message.text


def test_the_message_carries_standard_citations():
    model = scripted(reply("Liis Kask [4] founded Kestrel Robotics. It cost 900 euros."))
    message = cok(model).invoke(ASKED)["messages"][-1]
    [block] = message.content_blocks
    citations = [note for note in block["annotations"] if note["type"] == "citation"]
    [doubt] = [note["value"] for note in block["annotations"] if note["type"] != "citation"]
    assert "Liis Kask" in message.text[citations[0]["start_index"] : citations[0]["end_index"]]
    assert "900 euros" in message.text[doubt["start_index"] : doubt["end_index"]]
    assert all(note["cited_text"] in DOCUMENTS[0] and note["title"] == "About" for note in citations)
