import asyncio
import threading
import traceback

import pytest
from langchain_core.callbacks import BaseCallbackHandler
from langchain_openai import ChatOpenAI

from cok_agent.errors import InputError, ModelError
from cok_agent.models import remote
from cok_agent.models.chat import resolve_model
from cok_agent.models.failures import model_errors, redact
from tests.loopback import model_server, serve

KEY = "a-very-private-key"
WHOLE = {"choices": [{"message": {"role": "assistant", "content": "Hi."}, "finish_reason": "stop"}]}


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    for name in ("OPENAI_BASE_URL", "OPENAI_API_BASE", "OPENAI_API_KEY", "COK_MODEL_KEY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(remote, "LONGEST_PAUSE", 0)


@pytest.fixture(params=["sync", "async", "sync stream", "async stream"])
def call(request):
    streamed = {"stream": True} if "stream" in request.param else {}
    if request.param.startswith("sync"):
        return lambda model, **options: model.invoke("Hello?", options, **streamed)
    return lambda model, **options: asyncio.run(model.ainvoke("Hello?", options, **streamed))


def test_an_address_needs_no_key_and_takes_any_name(call):
    with model_server(lambda _: "Hi.") as (address, requests):
        for name in (None, "openai:small", "qwen3:8b", "org/model"):
            assert call(resolve_model(name, base_url=address)).text == "Hi."
        assert call(resolve_model(address)).usage_metadata["total_tokens"] == 13
    assert [request.json["model"] for request in requests] == ["scripted", "small", "qwen3:8b", "org/model", "scripted"]


def test_a_server_with_several_models_needs_a_name_and_one_that_lists_none_does_not():
    with model_server(str, ["a", "b"]) as (address, _), pytest.raises(InputError, match=r"\(a, b\): name one"):
        resolve_model(address).invoke("Hello?")
    with serve(lambda request: request.reply(WHOLE, 404 if request.command == "GET" else 200)) as (address, requests):
        model = resolve_model(address)
        assert [model.invoke("Hello?").text, model.invoke("Again?").text] == ["Hi.", "Hi."]
    assert [request.command for request in requests] == ["GET", "POST", "POST"]


def test_openais_secrets_go_only_to_the_address_set_for_them(call, monkeypatch):
    for name in ("API_KEY", "ORG_ID", "PROJECT_ID", "ADMIN_KEY"):
        monkeypatch.setenv(f"OPENAI_{name}", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Team: {KEY}")
    with model_server(str) as trusted, serve(lambda request: request.reply(WHOLE)) as other:
        monkeypatch.setenv("OPENAI_BASE_URL", trusted.url)
        call(resolve_model(other.url))
        monkeypatch.setenv("COK_MODEL_KEY", "its-own-key")
        call(resolve_model("openai:small", base_url=other.url))
        call(resolve_model("openai:small"))
    assert not any(KEY in str(request.headers) for request in other.requests)
    assert other.requests[-1].headers["Authorization"] == "Bearer its-own-key"
    assert [trusted.requests[0].headers[name] for name in ("Authorization", "OpenAI-Project")] == [f"Bearer {KEY}", KEY]


@pytest.mark.parametrize(
    ("address", "gets_key"),
    [("https://api.openai.com/v1", True), ("http://api.openai.com/v1", False), ("https://api.openai.com.test", False)],
)
def test_openai_is_known_by_its_address(address, gets_key, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert (resolve_model("small", base_url=address).root_client.api_key == KEY) == gets_key


@pytest.mark.parametrize("ending", ["", "/chat/completions"])
def test_an_azure_address_keeps_its_version(ending, call, monkeypatch):
    monkeypatch.setenv("COK_MODEL_KEY", KEY)
    with model_server(str, []) as (address, requests):
        call(resolve_model(f"{address}/deployments/mini{ending}?api-version=2024-10-21"))
    assert requests[0].path == "/v1/deployments/mini/chat/completions?api-version=2024-10-21"
    assert requests[0].headers["api-key"] == KEY


def test_a_stream_passes_words_on_as_they_come_and_fails_if_it_breaks_off():
    seen = threading.Event()

    def pieces(_):
        yield "One "
        assert seen.wait(30)
        raise ConnectionError

    with model_server(pieces) as (address, requests):
        stream = resolve_model(address).stream("Hello?")
        assert next(stream).text == "One "
        seen.set()
        with pytest.raises(ModelError, match="broke off"), model_errors():
            list(stream)
    assert len(requests) == 1


def test_ollama_has_the_time_out_too(monkeypatch):
    pytest.importorskip("langchain_ollama")
    released = threading.Event()
    with serve(lambda _: released.wait(30), "") as (address, _):
        monkeypatch.setenv("COK_MODEL_TIMEOUT", "0.3")
        monkeypatch.setenv("OLLAMA_HOST", address)
        with pytest.raises(ModelError, match="timed out"), model_errors():
            resolve_model("ollama:small").invoke("Hello?")
        released.set()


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
        (lambda request: request.reply({"error": {"code": "insufficient_quota"}}, 429), "used up its quota", 1),
        (500, "server error", 4),
        (lambda request: request.reply(b'{"choices": [{"mess', length=500), "could not be reached", 4),
    ],
)
def test_a_lasting_failure_is_one_line(reply, words, attempts, call):
    with model_server(lambda _: reply) as (address, requests), pytest.raises(ModelError, match=words) as caught:
        call(resolve_model(address))
    assert "\n" not in str(caught.value)
    assert len(requests) == attempts


def test_a_page_in_place_of_a_reply_is_a_failure(call):
    page = b"<html>A login page</html>"
    with serve(lambda request: request.reply(page, Content_Type="text/html")) as server, pytest.raises(ModelError):
        call(resolve_model(server.url))


def test_a_server_that_hangs_is_waited_for_once(call, monkeypatch):
    monkeypatch.setenv("COK_MODEL_TIMEOUT", "0.5")
    released = threading.Event()
    with model_server(lambda _: released.wait(30) and "Late.") as (address, requests):
        with pytest.raises(ModelError, match="timed out"):
            call(resolve_model(address))
        released.set()
    assert len(requests) == 1


def test_an_echoed_key_reaches_no_error_or_trace(call, monkeypatch):
    monkeypatch.setenv("COK_MODEL_KEY", KEY)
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
