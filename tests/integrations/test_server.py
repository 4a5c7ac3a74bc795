"""`cok serve` as a real process, called with the real `openai` client."""

import http.client
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import openai
import pytest

from cok_agent import Settings
from cok_agent.cli import main
from cok_agent.documents.corpus import Corpus
from cok_agent.errors import InputError
from cok_agent.integrations.server import Access, Assistant
from cok_agent.limits import MAX_RECORD
from tests.loopback import cok_serve, model_server
from tests.scripted import DOCS, sample_reply, scripted


def user(text):
    return {"role": "user", "content": text}


def ask(server, *messages, key="none", **options):
    client = openai.OpenAI(base_url=f"{server.url}/v1", api_key=key, max_retries=0)
    return client.chat.completions.create(model="cok-agent", messages=list(messages), **options)


def test_a_completion_holds_the_cited_answer_its_sources_and_the_report(server):
    assert [model.id for model in openai.OpenAI(base_url=f"{server.url}/v1", api_key="x").models.list()] == [
        "cok-agent"
    ]
    reply = ask(server, user([{"type": "text", "text": "Tell me about the Heron X2."}]))
    text = reply.choices[0].message.content
    assert text.startswith(reply.report["text"]) and "1,900 euros [?]" in text
    assert "heron-x2.md" in text and "on one battery" in text
    assert reply.usage.total_tokens == 13 * reply.report["rounds"]


def test_a_stream_gives_the_same_answer(server):
    question = user("Who founded Kestrel Robotics?")
    *chunks, last = ask(server, question, stream=True, stream_options={"include_usage": True})
    assert (
        "".join(one.choices[0].delta.content or "" for one in chunks)
        == ask(server, question).choices[0].message.content
    )
    assert chunks[-1].choices[0].finish_reason == "stop" and chunks[-1].report["status"] == "verified"
    assert last.usage.total_tokens == 13


def test_a_follow_up_uses_the_history_and_the_system_message(server):
    first = [{"role": "developer", "content": "Be polite."}, user("When did the Orlen Bridge open?")]
    earlier = ask(server, *first).choices[0].message
    assert "Mira Tovald [" in ask(server, *first, earlier, user("Who designed it?")).report["text"]
    prompt = server.model.requests[-1].body
    assert "Be polite." in prompt and "**Sources**" not in prompt


def test_one_requests_sources_never_reach_the_next(server):
    question, sources = user("Tell me about the Heron X2."), ["The Heron X2 costs 1,900 euros."]
    assert "1,900 euros [?]" not in ask(server, question, extra_body={"sources": sources}).report["text"]
    assert "1,900 euros [?]" in ask(server, question).report["text"]


@pytest.mark.parametrize("stream", [False, True])
def test_failures_reach_the_client_as_errors(server, stream):
    with pytest.raises(openai.BadRequestError, match="question is empty"):
        ask(server, user(" "), stream=stream)
    with pytest.raises(openai.APIError, match="refused the key"):
        list(ask(server, user("Is the Key wrong?"), stream=stream))


def test_check_uses_the_requests_sources_and_the_servers(server):
    body = {
        "id": 7,
        "answer": "The Orlen Bridge opened in 1931. The toll is 4 euros.",
        "sources": ["The toll is 4 euros."],
    }
    report = httpx.post(f"{server.url}/v1/check", json=body, timeout=60).json()
    assert (report["id"], report["status"]) == (7, "verified")


def test_no_reply_names_a_folder_of_the_servers_but_a_clients_own_names_stay(server):
    question = {"messages": [user("Who founded Kestrel Robotics?")]}
    own = {"text": "The toll is 4 euros.", "metadata": {"source": "/site/tolls"}}
    checked = {"answer": "Liis Kask was born in Pärnu. The Orlen Bridge opened in 1931. The toll is 4 euros."}
    replies = [
        httpx.post(f"{server.url}/v1/chat/completions", json=question, timeout=60),
        httpx.post(f"{server.url}/chat", json=question, timeout=60),
        httpx.get(f"{server.url}/chat/about"),
        httpx.post(f"{server.url}/v1/check", json={**checked, "sources": [own]}, timeout=60),
    ]
    assert all(reply.is_success and str(DOCS.parent) not in reply.text for reply in replies)
    assert all(name in replies[-1].text for name in ("facts.ttl", "/site/tolls"))


@pytest.mark.parametrize("path", ["/v1/check", "/v1/chat/completions", "/v1/responses", "/chat", "/chat/check"])
@pytest.mark.parametrize("body", [b"", b"[]", b"\xff", b"[" * 9999, b'{"messages": [1], "sources": [1]}'], ids=range(5))
def test_a_bad_body_gets_a_reason(server, path, body):
    response = httpx.post(server.url + path, content=body)
    assert response.status_code == 400 and response.json()["error"]["message"]


@pytest.mark.parametrize(
    "headers", [{"Host": "other.example"}, {"Origin": "https://other.example"}, {"Origin": "null"}]
)
def test_other_sites_and_host_names_are_refused(server, headers):
    assert httpx.post(f"{server.url}/v1/check", json={}, headers=headers).status_code == 403


def test_a_request_past_the_limit_is_refused_whether_or_not_it_says_so(server):
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"))
    connection.request("POST", "/v1/check", headers={"Content-Length": str(MAX_RECORD + 1)})
    assert connection.getresponse().status == 413
    connection.close()
    assert httpx.post(f"{server.url}/v1/check", content=iter([b" " * (MAX_RECORD + 1)])).status_code == 413


def test_any_other_address_or_name_needs_a_key(capsys, monkeypatch):
    monkeypatch.delenv("COK_API_KEY", raising=False)
    with pytest.raises(InputError, match="COK_API_KEY"):
        Access("0.0.0.0")
    assert main(["serve", "--allow-host", "cok.example"]) == 1
    assert "COK_API_KEY" in capsys.readouterr().err
    access = Access("0.0.0.0", ["cok.example"], key="secret")
    assert [access.knows(host) for host in ("cok.example:80", "192.0.2.7", "[::1]:80", "other.example", "[")] == [
        *[True] * 3,
        *[False] * 2,
    ]


def test_a_port_in_use_is_named(server, capsys):
    assert main(["serve", "--docs", str(DOCS), "--port", server.url.rpartition(":")[2]]) == 1
    assert "choose another" in capsys.readouterr().err


def test_the_key_and_the_bound_on_requests_hold():
    called, release, question = threading.Event(), threading.Event(), user("Who founded Kestrel Robotics?")

    def slow(prompt):
        called.set()
        release.wait(60)
        return sample_reply(prompt)

    with (
        model_server(slow) as model,
        cok_serve("--docs", DOCS, "--model", model.url, "--max-requests", 1, COK_API_KEY="secret") as server,
        ThreadPoolExecutor() as pool,
    ):
        with pytest.raises(openai.AuthenticationError):
            ask(server, question, key="wrong")
        first = pool.submit(ask, server, question, key="secret")
        assert called.wait(60)
        with pytest.raises(openai.RateLimitError):
            ask(server, question, key="secret")
        assert httpx.get(f"{server.url}/health").status_code == 200
        release.set()
        assert first.result().report["status"] == "verified"


def test_suggested_questions_come_from_titles_and_headings_and_never_from_file_names(tmp_path):
    (tmp_path / "secret.txt").write_text("The vault code is 7311.")
    (tmp_path / "final_v2.md").write_text("Draft.\n\n## Tolls\n\nCars pay 4 euros.\n\n## Hours\n\nIt opens at six.")
    (tmp_path / "index.md").write_text("# Varn Bridge\n\nIt opened in 1931.")
    assistant = Assistant(scripted(), Settings(), Corpus.open([tmp_path]), [str(tmp_path)], [])
    assert assistant.examples() == ["Tell me about Varn Bridge.", "Tell me about Tolls."]
