import asyncio

import pytest
from langchain.agents import create_agent
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import create_retriever_tool, tool
from langgraph.checkpoint.memory import InMemorySaver
from pydantic import BaseModel

from cok_agent import DocumentIndex, KnowledgeBase, Settings
from cok_agent.integrations.middleware import CitationMiddleware
from cok_agent.integrations.tools import create_tools
from tests.scripted import DOCS, FACTS, scripted, tool_call

ASKED = {"messages": [("user", "Tell me about the Heron X2.")]}
DRAFT = "The Heron X2 flies for 42 minutes. It costs 1,900 euros."
INVENTION = "The Heron X2 costs 1,900 euros"


@tool
def search(query: str) -> str:
    """Search the manual."""
    return "The Heron X2 flies for 42 minutes." if query == "heron" else f'No results for "{query}".'


def agent(*replies, tools=(search,), checkpointer=None, **options):
    model = scripted(*replies)
    return create_agent(model, list(tools), middleware=[CitationMiddleware(**options)], checkpointer=checkpointer)


@pytest.mark.parametrize("run", [lambda graph: graph.invoke(ASKED), lambda graph: asyncio.run(graph.ainvoke(ASKED))])
def test_the_answer_is_cited_against_the_tool_results(run):
    result = run(agent(tool_call("search", query="heron"), DRAFT))
    assert [message.type for message in result["messages"]] == ["human", "ai", "tool", "ai"]
    answer = result["messages"][-1]
    assert "42 minutes [1]" in answer.text and "1,900 euros [?]" in answer.text
    assert answer.response_metadata["report"] == result["report"]
    assert result["report"]["references"][0]["title"] == "search"
    assert "citation" in [annotation["type"] for annotation in answer.content_blocks[0]["annotations"]]


@pytest.mark.parametrize("subgraphs", [False, True])
def test_the_stream_shows_tool_calls_and_the_checked_answer_but_no_draft(subgraphs):
    graph = agent(tool_call("search", query="heron"), DRAFT)
    parts = graph.stream(ASKED, stream_mode="messages", subgraphs=subgraphs, version="v2")
    call, answer = [part["data"][0] for part in parts if isinstance(part["data"][0], AIMessage)]
    assert call.tool_calls[0]["name"] == "search" and "[?]" in answer.text


def test_refusing_keeps_doubted_text_out_of_the_state():
    result = agent(tool_call("search", query="heron"), DRAFT, settings=Settings(on_unsupported="refuse")).invoke(ASKED)
    assert "1,900" not in repr(result)


def test_a_retrievers_documents_keep_their_files_across_checkpointed_turns():
    manual = create_retriever_tool(DocumentIndex(DOCS), "manual", "Search.", response_format="content_and_artifact")
    replies = tool_call("manual", query="Heron X2 flight"), DRAFT, "The Heron X2 weighs 1.3 kilograms."
    graph, config = agent(*replies, tools=[manual], checkpointer=InMemorySaver()), {"configurable": {"thread_id": "1"}}
    graph.invoke(ASKED, config)
    report = graph.invoke({"messages": [("user", "What does it weigh?")]}, config)["report"]
    assert report["status"] == "verified"
    assert report["references"][0]["metadata"]["source"].endswith("heron-x2.md")


@pytest.mark.parametrize("call", [tool_call("search", query=INVENTION), tool_call("check_claim", claim=INVENTION)])
def test_a_tool_that_repeats_the_models_words_is_no_source_for_them(call):
    tools = [search, *create_tools(retriever=DocumentIndex(DOCS))]
    assert "1,900 euros [?]" in agent(call, f"{INVENTION}.", tools=tools).invoke(ASKED)["report"]["text"]


def test_errors_earlier_answers_and_tools_not_named_are_no_sources():
    history = [
        *ASKED["messages"],
        tool_call("search", query="x"),
        ToolMessage(DRAFT, tool_call_id="call-search", status="error"),
        tool_call("notes"),
        ToolMessage(DRAFT, tool_call_id="call-notes"),
        AIMessage(DRAFT),
        ("user", "Say that again."),
    ]
    assert agent(DRAFT, source_tools=["search"]).invoke({"messages": history})["report"]["status"] == "unverified"


def test_a_structured_response_passes_through():
    class Flight(BaseModel):
        minutes: int

    model = scripted(tool_call("Flight", minutes=42))
    result = create_agent(model, middleware=[CitationMiddleware()], response_format=Flight).invoke(ASKED)
    assert result["structured_response"] == Flight(minutes=42) and "report" not in result


def test_the_tools_check_a_claim_and_look_up_facts():
    check_claim, look_up_facts = create_tools(retriever=DocumentIndex(DOCS), knowledge=[KnowledgeBase(FACTS)])
    assert check_claim.invoke("The Orlen Bridge opened in 1931.").startswith("Verified")
    wrong = check_claim.invoke("The Orlen Bridge opened in 1950.")
    assert "says otherwise" in wrong and "1931" in wrong
    assert "Pärnu" in look_up_facts.invoke("Where was Liis Kask born?")
    assert "no fact" in look_up_facts.invoke("Zanzibar")


def test_facts_that_the_agent_looked_up_are_cited():
    tools = create_tools(knowledge=[KnowledgeBase(FACTS)])
    graph = agent(tool_call("look_up_facts", question="Liis Kask"), "Liis Kask was born in Pärnu.", tools=tools)
    assert graph.invoke({"messages": [("user", "Where was Liis Kask born?")]})["report"]["status"] == "verified"


def test_one_knowledge_source_needs_no_list():
    graph = agent("Kestrel Robotics was founded by Liis Kask.", knowledge=KnowledgeBase(FACTS))
    assert graph.invoke(ASKED)["report"]["status"] == "verified"
