"""The code in the pages on documents, commands, agents, LangSmith and the server."""

import os
import subprocess
import sys
import uuid
from datetime import UTC, datetime
from pathlib import Path

import pytest
from langsmith import Client
from langsmith.schemas import Example

from tests.loopback import serve
from tests.pages import blocks
from tests.scripted import ROOT, scripted, tool_call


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
        [row] = run(script("langsmith.md"), model=scripted(), examples=[example])["results"]
    scores = {result.key: result.score for result in row["evaluation_results"]["results"]}
    assert scores["verified"] and scores["answer_matches"]


def test_server(run, server, capsys):
    run(script("server.md").replace("http://127.0.0.1:8000", server.url))
    out = capsys.readouterr().out
    assert "Liis Kask [" in out and "verified" in out and "4 euros [1]" in out


def test_commands(server):
    commands = script("commands.md", "sh").replace("cok ask", f"cok ask --model {server.model.url}")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    out = subprocess.check_output(["sh", "-ec", commands], cwd=ROOT, env=environment, text=True)
    assert "Liis Kask [" in out and "1950 [?]" in out and '"status": "verified"' in out
