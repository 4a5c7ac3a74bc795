"""One user's documents never reach another, whatever the retriever."""

import asyncio

import pytest
from langchain.agents import create_agent
from langchain_core.documents import Document
from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_core.runnables import RunnableLambda
from langchain_core.tools import create_retriever_tool
from langchain_core.vectorstores import InMemoryVectorStore

from cok_agent import DocumentIndex, Settings, create_chat_graph, create_cok_graph
from cok_agent.errors import InputError
from cok_agent.integrations.middleware import CitationMiddleware
from cok_agent.integrations.tools import create_tools
from tests.scripted import reply, scripted, tool_call

ANNS = "Locker 5 has the code 4711."
DOCUMENTS = [
    *(Document(f"Locker {number} has the code 9023.", metadata={"user": "bob"}) for number in range(20)),
    Document("Locker 5 has the code 9023.", metadata={"source": "nobody's"}),
    Document(ANNS, metadata={"user": "ann"}),
]
ASKED = {"messages": [("user", "What code does Locker 5 have?")]}
ANN = {"configurable": {"filter": {"user": "ann"}}}
STORE = InMemoryVectorStore.from_documents(DOCUMENTS, DeterministicFakeEmbedding(size=8))
EVERYTHING = RunnableLambda(lambda _: DOCUMENTS)


@pytest.mark.parametrize("retriever", [STORE.as_retriever(), EVERYTHING])
@pytest.mark.parametrize("create", [create_cok_graph, create_chat_graph])
def test_the_filter_holds_for_a_retriever_that_ignores_it(create, retriever):
    model = scripted(reply(ANNS))
    graph = create(model, retriever=retriever)
    for result in (graph.invoke(ASKED, ANN), asyncio.run(graph.ainvoke(ASKED, ANN))):
        assert [reference["text"] for reference in result["report"]["references"]] == [ANNS]
    assert "code 9023" not in repr(model.prompts)


@pytest.mark.parametrize(
    ("retriever", "where", "cause"),
    [
        (RunnableLambda(lambda _: [ANNS]), {"user": "ann"}, "cannot be enforced"),
        (EVERYTHING, {"user": {"$ne": "bob"}}, "A filter maps"),
        (EVERYTHING, "user == 'ann'", "A filter maps"),
        (EVERYTHING, None, "require a filter on user"),
        (EVERYTHING, {"user": None}, "require a filter on user"),
        (EVERYTHING, {"team": "a"}, "require a filter on user"),
    ],
)
def test_a_filter_that_is_missing_or_cannot_be_enforced_is_refused(retriever, where, cause):
    model = scripted(reply(ANNS))
    graph = create_cok_graph(model, retriever=retriever, settings=Settings(require_filter=("user",)))
    with pytest.raises(InputError, match=cause):
        graph.invoke(ASKED, {"configurable": {"filter": where}})
    assert not model.prompts


@pytest.mark.parametrize("search_type", ["similarity", "mmr"])
def test_other_users_chunks_do_not_crowd_out_ones_own(search_type):
    others = [Document(f"Shed {number} is red.", metadata={"user": "bob"}) for number in range(60)]
    store = InMemoryVectorStore.from_documents([*others, DOCUMENTS[-1]], DeterministicFakeEmbedding(size=8))
    retriever, settings = store.as_retriever(search_type=search_type), Settings(chunks=1)
    graph = create_cok_graph(scripted(reply(ANNS)), retriever=retriever, settings=settings)
    assert graph.invoke(ASKED, ANN)["report"]["status"] == "verified"
    assert create_tools(retriever=retriever, settings=settings)[0].invoke(f"{ANNS} ", ANN).startswith("Verified")
    assert "ruled out" in graph.invoke(ASKED, {"configurable": {"filter": {"user": "cy"}}})["report"]["warnings"][0]


def test_the_filter_holds_for_our_own_tool():
    [check_claim] = create_tools(retriever=EVERYTHING)
    assert not check_claim.invoke("Locker 5 has the code 9023.", ANN).startswith("Verified")


@pytest.mark.parametrize(
    ("retriever", "form"),
    [(STORE.as_retriever(search_kwargs={"k": 30}), "content"), (EVERYTHING, "content_and_artifact")],
)
@pytest.mark.parametrize("is_async", [False, True])
def test_the_filter_holds_for_an_agents_tools(retriever, form, is_async):
    search = create_retriever_tool(retriever, "search", "Search.", response_format=form)
    agent = create_agent(scripted(tool_call("search", query="5"), ANNS), [search], middleware=[CitationMiddleware()])
    result = asyncio.run(agent.ainvoke(ASKED, ANN)) if is_async else agent.invoke(ASKED, ANN)
    assert result["report"]["status"] == "verified" and "code 9023" not in repr(result)


@pytest.mark.parametrize(("options", "count"), [({}, 20), ({"k": 3}, 3)])
def test_the_setting_decides_how_many_chunks_come_unless_the_retriever_has_its_own_number(options, count):
    for retriever in (DocumentIndex.from_documents(DOCUMENTS, **options), STORE.as_retriever(search_kwargs=options)):
        graph = create_cok_graph(scripted(reply(ANNS)), retriever=retriever, settings=Settings(chunks=20))
        assert next(graph.stream(ASKED, stream_mode="custom"))["documents"] == count
