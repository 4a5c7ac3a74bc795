"""The code in the pages on documents, commands, agents, LangSmith and the server."""

import os
import re
import subprocess
import sys
import uuid
from datetime import UTC, datetime
from pathlib import Path

import pytest
from langsmith import Client
from langsmith.schemas import Example

from tests.integrations.loopback import json_server
from tests.integrations.scripts import ROOT, Scripted, tool_call


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    assert found
    return "\n".join(found)


@pytest.fixture
def run(monkeypatch):
    monkeypatch.chdir(ROOT)

    def run(code, **names):
        exec(code, names)
        return names

    return run


def test_documents(run):
    assert run(blocks("documents.md", "python"))["found"].metadata["user"] == "ann"


def test_agents(run, capsys):
    model = Scripted(replies=[tool_call("search", query="Heron X2"), "The Heron X2 flies for 42 minutes."])
    run(blocks("agents.md", "python"), model=model)
    out = capsys.readouterr().out
    assert "42 minutes [" in out and "verified" in out and "1931" in out and "Pärnu" in out


def test_langsmith(run, monkeypatch):
    fields = {"inputs": {"question": "Who founded Kestrel Robotics?"}, "outputs": {"answer": "Liis Kask"}}
    example = Example(id=uuid.uuid4(), dataset_id=uuid.uuid4(), created_at=datetime.now(UTC), **fields)
    with json_server(lambda *request: (200, {})) as langsmith:
        monkeypatch.setattr(
            "langsmith.run_trees._CLIENT", Client(api_url=langsmith.url, api_key="test", auto_batch_tracing=False)
        )
        [row] = run(blocks("langsmith.md", "python"), model=Scripted(), examples=[example])["results"]
    scores = {result.key: result.score for result in row["evaluation_results"]["results"]}
    assert scores["verified"] and scores["answer_matches"]


def test_server(run, server, capsys):
    run(blocks("server.md", "python").replace("http://127.0.0.1:8000", server.url))
    out = capsys.readouterr().out
    assert "Liis Kask [" in out and "verified" in out and "4 euros [1]" in out


def test_commands(server):
    script = blocks("commands.md", "sh").replace("cok ask", f"cok ask --model {server.model.url}")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    out = subprocess.check_output(["sh", "-ec", script], cwd=ROOT, env=environment, text=True)
    assert "Liis Kask [" in out and "1950 [?]" in out and '"status": "verified"' in out
