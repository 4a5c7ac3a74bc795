"""The code and the commands in the pages."""

import shlex
import subprocess
import uuid
from datetime import UTC, datetime

import pytest
from langsmith import Client
from langsmith.schemas import Example

from cok_agent.cli import main
from tests.loopback import model_server, serve
from tests.pages import blocks
from tests.scripted import ROOT, sample_reply, scripted, tool_call


def script(page, language="python"):
    return "\n".join(blocks(page, language))


@pytest.fixture
def run(monkeypatch):
    monkeypatch.chdir(ROOT)

    def run(code, **names):
        exec(code, names)
        return names

    return run


def test_documents(run):
    assert run(script("documents.md"))["found"].metadata["user"] == "ann"


def test_agents(run, capsys):
    model = scripted(tool_call("search", query="Heron X2"), "The Heron X2 flies for 42 minutes.")
    run(script("agents.md"), model=model)
    out = capsys.readouterr().out
    assert "42 minutes [" in out and "verified" in out and "1931" in out and "Pärnu" in out


def test_langsmith(run, monkeypatch):
    fields = {"inputs": {"question": "Who founded Kestrel Robotics?"}, "outputs": {"answer": "Liis Kask"}}
    example = Example(id=uuid.uuid4(), dataset_id=uuid.uuid4(), created_at=datetime.now(UTC), **fields)
    with serve(lambda request: request.reply({}), "") as langsmith:
        monkeypatch.setattr(
            "langsmith.run_trees._CLIENT", Client(api_url=langsmith.url, api_key="test", auto_batch_tracing=False)
        )
        [row] = run(script("evaluation.md"), model=scripted(), examples=[example])["results"]
    scores = {result.key: result.score for result in row["evaluation_results"]["results"]}
    assert scores["verified"] and scores["answer_matches"]


def test_server(run, server, capsys):
    run(script("server.md").replace("http://127.0.0.1:8000", server.url))
    out = capsys.readouterr().out
    assert "Liis Kask [" in out and "verified" in out and "4 euros [1]" in out


@pytest.fixture
def follow(tmp_path, monkeypatch, capsys):
    """Runs a page's commands beside the sample, and gives what they print."""
    (tmp_path / "kb").symlink_to(ROOT / "kb")
    monkeypatch.chdir(tmp_path)

    def follow(page):
        with model_server(sample_reply) as model:
            added = {"ask": ["--model", model.url], "eval": ["--model", model.url, "--cache", "replies.sqlite"]}
            for line in script(page, "sh").splitlines():
                match shlex.split(line):
                    case ["cok", command, *arguments]:
                        assert main([command, *arguments, *added.get(command, [])]) == 0
                    case _:
                        subprocess.run(line, shell=True, check=True)
        return capsys.readouterr().out

    return follow


def test_guide(follow):
    out = follow("guide.md")
    assert all(words in out for words in ("files 3", "1950 [?]", "Liis Kask [", "Pärnu [1]", "100% (21–100) of 1"))


def test_commands(follow):
    out = follow("commands.md")
    assert '"status": "verified"' in out and "1931 [1]" in out


def test_report(run):
    assert run(script("report.md"))["report"]["status"] == "verified"
