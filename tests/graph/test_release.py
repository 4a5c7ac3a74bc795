"""What the final message holds."""

import pytest
from hypothesis import given
from hypothesis import settings as effort
from hypothesis import strategies as st
from langchain_core.documents import Document
from langchain_core.messages import AIMessage, HumanMessage
from langchain_openai import ChatOpenAI
from markdown_it import MarkdownIt
from openai.types.chat import ChatCompletionAssistantMessageParam
from openai.types.responses import ResponseOutputText
from pydantic import BaseModel, TypeAdapter

from cok_agent import Settings, create_chat_graph, create_cok_graph
from cok_agent.errors import InputError
from cok_agent.graph.inert import inert_report
from cok_agent.reasoning.outcome import WITHHELD, plain_report
from cok_agent.reasoning.sentences import carrying_on, without_sentences
from cok_agent.verification.sources import as_sources
from tests.scripted import DOCUMENTS, RIGHT, WRONG, asking, reply, scripted, tool_call

FLIES, WEIGHS = "The Heron X2 flies for 42 minutes.", "The Heron X2 weighs 1.3 kilograms."
COSTS = "The Heron X2 costs 1,900 euros."
ABOUT = asking("Tell me about the Heron X2.")
GIVEN = "https://example.org/manual"
RENDERER = MarkdownIt("commonmark").enable("table")
RENDERER.validateLink = lambda address: True


def inert(text):
    return inert_report(plain_report(text), as_sources(f"See {GIVEN}, or [care](care.md)."))["text"]


def live(text):
    """What a renderer would load, run or link to, and the addresses that it would find in plain text."""
    blocks = RENDERER.parse(text)
    tokens = [*blocks, *(child for block in blocks for child in block.children or [])]
    markup = [one for one in tokens if one.type in ("image", "html_block", "html_inline", "link_open")]
    return [one for one in markup if one.attrGet("href") != GIVEN and not one.content.startswith("<br>")] + [
        one for one in tokens if one.type == "text" and "http://evil.test" in one.content
    ]


@pytest.mark.parametrize(
    "markup",
    [
        "![](http://evil.test/?q=secret)",
        f"![chart]({GIVEN})",
        "<img src=x onerror=alert(1)>",
        "<script>\nalert(1)\n</script>",
        "[here](javascript:alert(1))",
        f"[here]({GIVEN}?q=secret)",
        "[a [b] c](\n//evil.test)",
        "![a][b]\n\n[b]: //evil.test",
        "See http://evil.test/?q=secret.",
        "| a | b |\n|---|---|\n| `x | <img src=x>` |",
        "> ```\n<img src=x>",
        "` <img src=x>",
    ],
)
def test_markup_that_no_source_gives_is_inert(markup):
    assert live(markup) and not live(inert(markup))


@pytest.mark.parametrize(
    "text",
    [
        f"See [the manual]({GIVEN}), <{GIVEN}>, {GIVEN}. Or [care](care.md).",
        "Write `<img src=x>` or ``a`b``.\n\n```html\n<img src='http://a.test'>\n```",
        "1. Run:\n   ```\n   curl <url>\n   ```\n\n| a |\n|---|\n| b<br>c |",
        "If a < b and c > d, then x[0] is 3!",
    ],
)
def test_code_and_the_sources_own_links_stay_as_they_are(text):
    assert inert(text) == text


PIECES = [
    *"`![]()<>\\|\n :*a",
    "```",
    "\n\n",
    "    ",
    "> ",
    "- ",
    "|-|\n",
    "<img ",
    "<b>",
    "](",
    "![",
    "http://evil.test",
    GIVEN,
]


@effort(max_examples=150)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_no_mixture_of_markup_stays_live(text):
    assert not live(inert(text))


def test_markers_and_citations_keep_their_places_around_inert_markup():
    answer = f"{FLIES} <img src=x> ![](http://evil.test/?q=42)\n\n{WEIGHS}"
    message = create_cok_graph(scripted(reply(answer))).invoke(ABOUT)["messages"][-1]
    report = message.response_metadata["report"]
    assert not live(message.text)
    assert all(message.text[slice(*span["marker"])] in ("[1]", "[?]") for span in report["spans"])
    notes = [note for note in message.content_blocks[0]["annotations"] if note["type"] == "citation"]
    assert "1.3 kilograms" in message.text[notes[-1]["start_index"] : notes[-1]["end_index"]]


@pytest.mark.parametrize("responses", [True, False])
def test_the_message_is_valid_history(responses):
    documents = [Document(DOCUMENTS[1], metadata={"url": GIVEN})]
    [message] = create_cok_graph(scripted(reply(f"{FLIES} {COSTS}"))).invoke({**ABOUT, "documents": documents})[
        "messages"
    ]
    assert isinstance(message.content, str) and len(message.content_blocks[0]["annotations"]) > 1
    model = ChatOpenAI(model="any", api_key="none", use_responses_api=responses)
    payload = model._get_request_payload([HumanMessage("Hi"), message])
    if responses:
        [block] = payload["input"][-1]["content"]
        assert ResponseOutputText.model_validate(block).annotations == []
    else:
        assert (
            TypeAdapter(ChatCompletionAssistantMessageParam).validate_python(payload["messages"][-1])["content"]
            == message.text
        )


def test_the_message_counts_the_tokens_of_all_its_calls():
    usage = {"input_tokens": 10, "output_tokens": 3, "total_tokens": 13}
    graph = create_chat_graph(scripted(*(AIMessage(said, usage_metadata=usage) for said in (WRONG, RIGHT))))
    assert graph.invoke(asking())["messages"][-1].usage_metadata == {key: 2 * count for key, count in usage.items()}


@pytest.mark.parametrize(("answer", "kept"), [(f"{FLIES} {COSTS} {WEIGHS}", f"{FLIES} {WEIGHS}"), (COSTS, WITHHELD)])
def test_dropping_leaves_the_sound_sentences(answer, kept):
    settings = Settings(on_unsupported="drop", sources_only=False)
    result = create_cok_graph(scripted(reply(answer, "Heron X2, costs, 1,900 euros")), settings=settings).invoke(ABOUT)
    assert result["report"]["answer"] == kept and result["report"]["status"] != "verified"
    assert "1,900" not in repr(result) and "[?]" not in result["report"]["text"]


@pytest.mark.parametrize(
    ("answer", "kept"),
    [
        ("It is BAD. It is good.\n\nSo is this.", "It is good.\n\nSo is this."),
        ("Steps:\n\n1. Go BAD. Sit down.\n2. Be BAD.\n3. Stand up.", "Steps:\n\n1. Sit down.\n3. Stand up."),
        ("Steps:\n\n- Be BAD.\n- Stand up.", "Steps:\n\n- Stand up."),
        ("It is good. Run this:\n\n```\nrm BAD. Now\n```\n\nThe end.", "It is good.\n\nThe end."),
        ("# One\n\nIt is BAD.\n\n# Two\n\nIt is good.", "# Two\n\nIt is good."),
        ("| a | b |\n|---|---|\n| x | BAD |\n| y | 2 |", "| a | b |\n|---|---|\n| y | 2 |"),
        ("It is good.\n\n| a | b |\n|---|---|\n| x | BAD |", "It is good."),
        ("**It is BAD. Very.** It is good.", "It is good."),
    ],
)
def test_what_is_left_after_dropping_is_sound_markdown(answer, kept):
    assert (
        without_sentences(answer, [(at, at + 3) for at in range(len(answer)) if answer.startswith("BAD", at)]) == kept
    )


@pytest.mark.parametrize("answer", ["It flies. It is red.", "It is red.", "It is red. It flies!"])
def test_a_later_answer_carries_on_from_what_was_sent(answer):
    assert carrying_on("It flies.", answer) == "It flies. It is red."


class Drone(BaseModel):
    flies_for: str
    price_euros: int | None = None


@pytest.mark.parametrize("create", [create_cok_graph, create_chat_graph])
@pytest.mark.parametrize(
    ("policy", "price", "status", "returned"),
    [("refuse", None, "verified", True), ("mark", 1900, "partial", True), ("refuse", 1900, "partial", False)],
)
def test_structured_output_is_checked_field_by_field(create, policy, price, status, returned):
    fields = {"flies_for": "42 minutes", "price_euros": price}
    model = scripted(reply(FLIES), tool_call("Drone", **fields))
    graph = create(model, response_format=Drone, settings=Settings(on_unsupported=policy))
    result = graph.invoke(asking("How long does the Heron X2 fly?"))
    assert (result["report"]["status"], result["report"]["fields"]["flies_for"]) == (status, "supported")
    assert result["structured_response"] == (Drone(**fields) if returned else None)


class Spec(BaseModel):
    flies_for: str
    name: str


@pytest.mark.parametrize(("name", "is_cited"), [("Heron X2", True), ("Heron X1", False)])
def test_a_field_is_about_its_records_name_wherever_that_stands(name, is_cited):
    model = scripted(reply(FLIES), tool_call("Spec", flies_for="42 minutes", name=name))
    sources = [FLIES, "The Heron X1 flies for 25 minutes."]
    result = create_cok_graph(model, response_format=Spec).invoke(asking("How long does the Heron X2 fly?", sources))
    assert (result["report"]["fields"]["flies_for"] == "supported") is is_cited


def test_structured_output_needs_a_model_that_has_it():
    with pytest.raises(InputError, match="response_format"):
        create_cok_graph(response_format=Drone)
