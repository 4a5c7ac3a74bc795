import asyncio
import threading
import traceback

import pytest
from langchain_core.callbacks import BaseCallbackHandler
from langchain_openai import ChatOpenAI

from cok_agent.errors import InputError, ModelError
from cok_agent.models import remote
from cok_agent.models.chat import model_errors, redact, resolve_model
from tests.loopback import model_server

KEY = "a-very-private-key"


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    for name in ("OPENAI_BASE_URL", "OPENAI_API_BASE", "OPENAI_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(remote, "LONGEST_PAUSE", 0)


@pytest.fixture(params=["sync", "async"])
def call(request):
    if request.param == "sync":
        return lambda model, **options: model.invoke("Hello?", options)
    return lambda model, **options: asyncio.run(model.ainvoke("Hello?", options))


def test_an_address_needs_no_key_and_takes_any_name(call):
    with model_server(lambda _: "Hi.") as (address, requests):
        for name in (None, "openai:small", "qwen3:8b", "org/model"):
            assert call(resolve_model(name, base_url=address)).text == "Hi."
        assert call(resolve_model(address)).usage_metadata["total_tokens"] == 13
    assert [request.json["model"] for request in requests] == ["default", "small", "qwen3:8b", "org/model", "default"]


def test_a_key_in_the_environment_does_not_choose_a_service(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert resolve_model(None)._llm_type == "cok-embedded"


@pytest.mark.parametrize(
    ("name", "address", "words"),
    [
        ("gpt-4o", None, "provider:name"),
        ("qwen3:8b", None, "--base-url"),
        ("./missing", None, "a folder that exists"),
        ("openai:gpt-4o", None, "OPENAI_API_KEY"),
        ("small", "localhost:8080", "http://localhost:8080/v1"),
        ("small", "http://[", "http://localhost:8080/v1"),
    ],
)
def test_a_bad_name_gets_its_remedy(name, address, words):
    with pytest.raises(InputError, match=words):
        resolve_model(name, base_url=address)


def test_a_passing_failure_is_tried_again(call):
    replies = iter([lambda request: request.reply({}, 429, Retry_After=3600), 503, "Hi."])
    with model_server(lambda _: next(replies)) as (address, _):
        assert call(resolve_model(address)).text == "Hi."


@pytest.mark.parametrize(
    ("reply", "words", "attempts"),
    [
        (401, "refused the key", 1),
        (lambda request: request.reply(b"<html>\nNot here\n</html>", 404), "was not found", 1),
        (429, "rate limit", 4),
        (500, "server error", 4),
        (lambda request: request.reply(b'{"choices": [{"mess', length=500), "could not be reached", 4),
        (lambda request: request.reply(b"<html>A login page</html>", Content_Type="text/html"), "failed", 1),
    ],
)
def test_a_lasting_failure_is_one_line(reply, words, attempts, call):
    with model_server(lambda _: reply) as (address, requests), pytest.raises(ModelError, match=words) as caught:
        call(resolve_model(address))
    assert "\n" not in str(caught.value)
    assert len(requests) == attempts


def test_a_server_that_hangs_is_waited_for_once(call, monkeypatch):
    monkeypatch.setenv("COK_MODEL_TIMEOUT", "0.5")
    released = threading.Event()
    with model_server(lambda _: released.wait(30) and "Late.") as (address, requests):
        with pytest.raises(ModelError, match="timed out"):
            call(resolve_model(address))
        released.set()
    assert len(requests) == 1


def test_an_echoed_key_reaches_no_error_or_trace(call, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    seen = []

    class Trace(BaseCallbackHandler):
        def on_chat_model_start(self, *arguments, **details):
            seen.append(repr([arguments, details]))

        def on_llm_error(self, error, **details):
            seen.append("".join(traceback.format_exception(error)) + repr(details))

    with model_server(lambda _: 400) as (address, requests), pytest.raises(ModelError, match="Bad key"):
        call(resolve_model(address), callbacks=[Trace()])
    assert requests[0].headers["Authorization"] == f"Bearer {KEY}"
    assert len(seen) == 2
    assert KEY not in "".join(seen)


def test_the_key_of_a_users_own_client_is_hidden_too():
    with model_server(lambda _: 400) as (address, _), pytest.raises(ModelError) as caught, model_errors():
        ChatOpenAI(base_url=address, api_key=KEY).invoke("Hello?")
    assert KEY not in "".join(traceback.format_exception(caught.value))


def test_an_address_loses_its_password_and_query():
    assert redact("at https://me:p@ss@example.org/v1?key=abc now") == "at https://example.org/v1 now"
