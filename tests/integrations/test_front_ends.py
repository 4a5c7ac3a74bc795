"""Requests as front ends send them: Open WebUI's, and the Responses API."""

import base64
import json

import httpx
import openai
import pytest
from openai.types.responses import ResponseStreamEvent
from pydantic import BaseModel, TypeAdapter

from tests.slow import SLOW, STOPPED

PRICE = "The Heron X2 costs 1,900 euros."
ABOUT, FOUNDER = "Tell me about the Heron X2.", "Who founded Kestrel Robotics?"
IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
CONTEXT = (
    '### Task:\nAnswer from the context, citing [id] where a <source> tag has one (e.g., <source id="1">).\n\n'
    '<context>\n<source id="1" name="notes.txt" resource-type="file">The office has a blue door.</source>\n'
    f'<source id="2" name="prices.txt" resource-type="file">{PRICE}</source>\n</context>\n'
)


@pytest.fixture
def client(server):
    return openai.OpenAI(base_url=f"{server.url}/v1", api_key="none", max_retries=0)


def ask(client, *contents, system=None):
    messages = [{"role": ["user", "assistant"][at % 2], "content": content} for at, content in enumerate(contents)]
    first = [{"role": "system", "content": system}] if system else []
    return client.chat.completions.create(model="cok-agent", messages=first + messages)


@pytest.mark.parametrize(
    ("example", "expected"),
    [
        ('{ "title": "a title" }', {"title": FOUNDER}),
        ('{ "tags": ["one"] }', {"tags": []}),
        ('{ "follow_ups": ["One?"] }', {"follow_ups": []}),
        ('{ "queries": ["one"] }', {"queries": []}),
    ],
)
def test_a_chore_gets_its_json_and_costs_no_model_call(client, server, example, expected):
    calls = len(server.model.requests)
    history = f'USER: {FOUNDER}\nASSISTANT: Liis Kask [1]. {{ "title": 1 }}'
    prompt = f"### Task:\nSum up.\n### Output:\nJSON format: {example}\n<chat_history>\n{history}\n</chat_history>"
    assert json.loads(ask(client, prompt).choices[0].message.content) == expected
    assert len(server.model.requests) == calls


@pytest.mark.parametrize(
    ("question", "system"),
    [
        (f"{CONTEXT}\n{ABOUT}", None),
        (f"{CONTEXT}<user_query>\n{ABOUT}\n</user_query>\n\n{ABOUT}", None),
        (ABOUT, CONTEXT),
    ],
    ids=["in the question", "with the question repeated", "in the system message"],
)
def test_an_attached_file_is_a_source_and_keeps_its_number(client, server, question, system):
    reply = ask(client, question, system=system)
    text = reply.choices[0].message.content
    assert reply.report["status"] == "verified"
    assert "euros [2]" in text and "- [2] prices.txt" in text and "[1]" not in text
    assert "### Task" not in server.model.requests[-1].body


def test_an_image_is_left_out_and_spoils_no_later_turn(client):
    with pytest.raises(openai.BadRequestError, match="Only text"):
        ask(client, [IMAGE])
    with_text = [{"type": "text", "text": FOUNDER}, IMAGE]
    assert "attachment was left out" in ask(client, with_text).choices[0].message.content
    later = ask(client, [IMAGE], "Sorry?", FOUNDER).report
    assert (later["status"], later["warnings"]) == ("verified", [])


@pytest.mark.parametrize("host", ["host.docker.internal", "host.containers.internal:8000"])
def test_a_container_may_call_this_machine_by_its_name_for_it(server, host):
    assert httpx.get(f"{server.url}/v1/models", headers={"Host": host}).status_code == 200


def test_a_response_holds_what_a_completion_does(client, server):
    response = client.responses.create(model="cok-agent", input=FOUNDER, instructions="Be polite.")
    assert "Be polite." in server.model.requests[-1].body
    assert response.output_text == ask(client, FOUNDER).choices[0].message.content
    assert (response.status, response.report["status"], response.usage.total_tokens) == ("completed", "verified", 13)


def test_a_responses_output_is_history_for_the_next(client):
    first = [{"role": "user", "content": [{"type": "input_text", "text": "When did the Orlen Bridge open?"}]}]
    earlier = client.responses.create(model="cok-agent", input=first)
    follow_up = {"role": "user", "content": "Who designed it?"}
    later = client.responses.create(model="cok-agent", input=[*first, *earlier.output, follow_up])
    assert "Mira Tovald [" in later.output_text
    with pytest.raises(openai.BadRequestError, match="keeps nothing"):
        client.responses.create(model="cok-agent", input="And?", previous_response_id=earlier.id)


def test_a_file_in_a_request_is_a_source(client):
    file = {
        "filename": "prices.txt",
        "file_data": f"data:text/plain;base64,{base64.b64encode(PRICE.encode()).decode()}",
    }
    content = [{"type": "input_file", **file}, {"type": "input_text", "text": ABOUT}]
    response = client.responses.create(model="cok-agent", input=[{"role": "user", "content": content}])
    completion = ask(client, [{"type": "file", "file": file}, {"type": "text", "text": ABOUT}])
    assert response.report["status"] == completion.report["status"] == "verified"
    assert "prices.txt" in response.output_text


def test_a_streamed_response_gives_each_sentence_once_it_is_checked(client, go_on):
    deltas = []
    with client.responses.stream(model="cok-agent", input=SLOW) as stream:
        for event in stream:
            if event.type == "response.output_text.delta":
                deltas.append(event.delta)
                go_on.set()
        assert "".join(deltas) == stream.get_final_response().output_text
    assert "1931 [1]" in deltas[0] and "metres" not in deltas[0]


def test_each_event_of_a_response_is_valid_by_the_clients_own_types(server):
    lines = httpx.post(f"{server.url}/v1/responses", json={"input": FOUNDER, "stream": True}, timeout=60).iter_lines()
    read = TypeAdapter(ResponseStreamEvent).validate_json
    events = [read(line[6:]) for line in lines if line.startswith("data: ")]
    assert [event.sequence_number for event in events] == list(range(len(events)))
    assert (events[0].type, events[-1].type) == ("response.created", "response.completed")


@pytest.mark.parametrize("stream", [False, True])
def test_a_failed_response_is_an_error(client, stream):
    with pytest.raises(openai.APIError, match="refused the key"):
        list(client.responses.create(model="cok-agent", input="Is the Key wrong?", stream=stream))


@pytest.mark.parametrize(("reason", "detail"), [("length", "max_output_tokens"), ("content_filter", "content_filter")])
def test_an_unfinished_answer_says_why_in_each_protocol(client, reason, detail):
    question = STOPPED[reason]
    assert ask(client, question).choices[0].finish_reason == reason
    *_, chunk = client.chat.completions.create(model="x", messages=[{"role": "user", "content": question}], stream=True)
    assert chunk.choices[0].finish_reason == reason
    *_, event = client.responses.create(model="x", input=question, stream=True)
    assert event.type == "response.incomplete"
    for response in (event.response, client.responses.create(model="x", input=question)):
        assert response.status == response.output[0].status == "incomplete"
        assert response.incomplete_details.reason == detail and "1931 [1]" in response.output_text


class Founder(BaseModel):
    name: str


def test_a_request_that_needs_json_or_a_tool_call_is_refused_before_the_model_is_called(client, server):
    calls, messages = len(server.model.requests), [{"role": "user", "content": FOUNDER}]
    for send, options in [
        (client.responses.parse, {"input": FOUNDER, "text_format": Founder}),
        (client.responses.create, {"input": FOUNDER, "tool_choice": "required", "stream": True}),
        (client.chat.completions.parse, {"messages": messages, "response_format": Founder}),
        (client.chat.completions.create, {"messages": messages, "response_format": {"type": "json_object"}}),
        (client.chat.completions.create, {"messages": messages, "tool_choice": {"function": {"name": "f"}}}),
    ]:
        with pytest.raises(openai.BadRequestError, match="answers in text"):
            send(model="x", **options)
    assert len(server.model.requests) == calls
    assert client.responses.create(input=FOUNDER, text={"format": {"type": "text"}}, tool_choice="auto").output_text


def test_what_the_server_does_not_have_is_explained(client):
    for call in (client.responses.retrieve, client.responses.delete, client.responses.cancel):
        with pytest.raises(openai.NotFoundError, match="keeps no responses"):
            call("resp_1")
    with pytest.raises(openai.NotFoundError, match="It serves /v1/chat/completions"):
        client.embeddings.create(model="x", input="a")
