import asyncio

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import PIIMiddleware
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
SEARCH = tool_call("search", query="heron")
INVENTION = "The Heron X2 costs 1,900 euros"


@tool
def search(query: str) -> str:
    """Search the manual."""
    return "The Heron X2 flies for 42 minutes." if query == "heron" else f'No results for "{query}".'


def agent(*replies, tools=(search,), checkpointer=None, **options):
    model = scripted(*replies)
    return create_agent(model, list(tools), middleware=[CitationMiddleware(**options)], checkpointer=checkpointer)


@pytest.mark.parametrize(("note", "status"), [(f"{INVENTION}.", "unverified"), (DRAFT[:34], "verified")])
def test_the_agents_own_note_is_a_source_only_of_what_it_had_read(note, status):
    write = tool("write", description="Keep a note.")(lambda text: "Saved.")
    read = tool("read", description="Read the notes.")(lambda: f"Notes: {note}")
    replies = SEARCH, tool_call("write", text=note), tool_call("read"), note
    assert agent(*replies, tools=(search, write, read)).invoke(ASKED)["report"]["status"] == status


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
    call, first, rest = [part["data"][0] for part in parts if isinstance(part["data"][0], AIMessage)]
    assert call.tool_calls[0]["name"] == "search"
    assert "[1]" in first.text and "1,900" not in first.text and "[?]" in rest.text
    assert (first + rest).text == rest.response_metadata["report"]["text"]


@pytest.mark.parametrize("content", ["![](//evil.test)", [{"type": "text", "text": "![](//evil.test)"}]])
def test_an_image_before_a_tool_call_is_inert(content):
    messages = agent(AIMessage(content, tool_calls=SEARCH.tool_calls), DRAFT).invoke(ASKED)["messages"]
    assert (messages[1].text, messages[2].type) == ("`![](//evil.test)`", "tool")


def test_words_before_a_tool_call_do_not_spoil_the_call():
    spoken = AIMessage("The Heron X2 flies for 42 minutes. Let me look on.", tool_calls=SEARCH.tool_calls)
    parts = agent(SEARCH, spoken, DRAFT).stream(ASKED, stream_mode="messages")
    calls = [message.tool_calls[0]["name"] for message, _ in parts if getattr(message, "tool_calls", None)]
    assert calls == ["search", "search"]


@pytest.mark.parametrize("strategy", ["redact", "hash"])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("answer", ["The help desk is run by Liis Kask.", "Liis Kask is at liis@example.org. Ask her."])
def test_what_pii_middleware_hides_is_nowhere_in_the_answer(order, strategy, answer):
    desk = tool("desk", description="Look.")(
        lambda: "The help desk is run by Liis Kask. Liis Kask is at liis@example.org."
    )
    middleware = [PIIMiddleware("email", strategy=strategy, apply_to_output=True), CitationMiddleware()][::order]

    async def stream():
        graph = create_agent(scripted(tool_call("desk"), answer), [desk], middleware=middleware)
        return [message async for message, _ in graph.astream(ASKED, stream_mode="messages") if message.type != "tool"]

    result = create_agent(scripted(tool_call("desk"), answer), [desk], middleware=middleware).invoke(ASKED)
    message = result["messages"][-1]
    assert "[1]" in message.text and message.text == result["report"]["text"]
    assert "liis@" not in repr([message, message.content_blocks, result["report"], asyncio.run(stream())])


def test_an_invented_source_list_is_nowhere_in_the_report():
    answer = "The Heron X2 flies for 42 minutes [1].\n\nSources:\n[1] Drone Weekly, page 9"
    result = agent(SEARCH, answer, settings=Settings(on_unsupported="refuse")).invoke(ASKED)
    assert result["report"]["status"] == "verified" and "Weekly" not in repr(result)


def test_dropping_and_inert_markup_apply_too():
    answer = f"{DRAFT} ![](http://evil.test/?q=42)"
    assert "`![](http://evil.test/?q=42)`" in agent(SEARCH, answer).invoke(ASKED)["report"]["text"]
    dropped = agent(SEARCH, DRAFT, settings=Settings(on_unsupported="drop")).invoke(ASKED)
    assert dropped["report"]["answer"] == "The Heron X2 flies for 42 minutes." and "1,900" not in repr(dropped)


@pytest.mark.parametrize("reason", ["length", "content_filter"])
def test_a_reply_that_was_stopped_is_not_verified(reason):
    stopped = AIMessage("The Heron X2 flies for 42 minutes. It is not", response_metadata={"finish_reason": reason})
    report = agent(SEARCH, stopped).invoke(ASKED)["report"]
    assert (report["answer"], report["status"]) == ("The Heron X2 flies for 42 minutes.", "partial")


def test_a_refusal_keeps_its_words():
    result = agent(AIMessage("", additional_kwargs={"refusal": "I can't help with that."})).invoke(ASKED)
    assert (result["messages"][-1].text, result["report"]["status"]) == ("I can't help with that.", "unverified")


FLIES, PAGE = "The Heron X2 flies for 42 minutes.", {"url": "https://example.org/x2", "title": "X2"}
SEARCHES = {
    "anthropic": [
        {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {"query": "heron"}},
        {"type": "web_search_tool_result", "tool_use_id": "s", "content": [{"type": "web_search_result", **PAGE}]},
        {
            "type": "text",
            "text": FLIES,
            "citations": [{"type": "web_search_result_location", "cited_text": FLIES, **PAGE}],
        },
    ],
    "openai": [
        {"type": "file_search_call", "id": "s", "status": "completed", "results": [{"filename": "X2", "text": FLIES}]},
        {"type": "text", "text": FLIES, "annotations": []},
    ],
}


@pytest.mark.parametrize("provider", SEARCHES)
def test_what_the_provider_found_is_a_source_and_stays_on_the_message(provider):
    result = agent(AIMessage(SEARCHES[provider], response_metadata={"model_provider": provider})).invoke(ASKED)
    assert (result["report"]["status"], result["report"]["references"][0]["title"]) == ("verified", "X2")
    assert "server_tool_result" in [block["type"] for block in result["messages"][-1].content_blocks]


def test_a_providers_citation_without_text_is_kept_but_bears_nothing_out():
    block = {
        "type": "text",
        "text": FLIES,
        "annotations": [{"type": "url_citation", "start_index": 0, "end_index": 9, **PAGE}],
    }
    result = agent(AIMessage([block], response_metadata={"model_provider": "openai"})).invoke(ASKED)
    assert result["report"]["status"] == "unverified" and "without giving their text" in result["report"]["warnings"][0]
    assert result["messages"][-1].content_blocks[0]["annotations"][-1]["url"] == PAGE["url"]


def test_the_system_prompt_is_a_source():
    graph = create_agent(scripted(FLIES), system_prompt=f"Be kind.\n\n{FLIES}", middleware=[CitationMiddleware()])
    assert graph.invoke(ASKED)["report"]["status"] == "verified"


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


class Drone(BaseModel):
    flies_for: str
    price_euros: int | None = None


@pytest.mark.parametrize(
    ("policy", "kept"),
    [
        ("mark", Drone(flies_for="42 minutes", price_euros=1900)),
        ("drop", Drone(flies_for="42 minutes")),
        ("refuse", None),
    ],
)
def test_a_structured_response_is_checked_field_by_field(policy, kept):
    model = scripted(SEARCH, tool_call("Drone", flies_for="42 minutes", price_euros=1900))
    middleware = [CitationMiddleware(settings=Settings(on_unsupported=policy))]
    result = create_agent(model, [search], middleware=middleware, response_format=Drone).invoke(ASKED)
    fields = result["report"]["fields"]
    assert [name for name in fields if fields[name] == "supported"] == ["flies_for"]
    assert result["structured_response"] == kept and result["report"]["status"] != "verified"
    assert ("=1900" in repr(result) or ": 1900" in repr(result)) == (policy == "mark")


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
