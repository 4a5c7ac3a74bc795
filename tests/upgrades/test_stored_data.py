"""What release 0.1.0 stored still opens. That release's own code wrote each file of the archive.

| File | Written by |
|---|---|
| docs.index | `cok index` on the sample's documents |
| facts.kb | `cok kb add` and `cok kb train`. Pn is a citizen of C(n % 3) and, from P9 on, speaks L(n % 3). |
| threads.sqlite | `cok chat --thread bridge`, with one turn |
| checkpoints.sqlite | `create_chat_graph` with `SqliteSaver`, with one turn |
| replies.sqlite | `cok eval sums.jsonl --method cot`, with the model `small` at `SERVER` |
| data, adapter | `save_dataset` and `train`, until the tiny random model in `base` knew the one instance by heart |
"""

import io
import json
import sys
import tarfile
from pathlib import Path

import pytest
from langgraph.checkpoint.sqlite import SqliteSaver

from cok_agent import DocumentIndex, KnowledgeBase, check, create_chat_graph
from cok_agent.cli import main
from cok_agent.kfc.instances import load_instances
from cok_agent.models.chat import resolve_model
from cok_agent.models.remote import RemoteChatModel
from tests.loopback import model_server
from tests.scripted import DOCS, QUESTION, RIGHT, asking, sample_reply, scripted

SERVER = "http://127.0.0.1:38671/v1"


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).with_name("0.1.0.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)


def test_an_index_is_searched_and_takes_more_documents():
    best = DocumentIndex("docs.index").invoke("How long does the drone fly?")[0]
    assert (best.metadata["source"], best.metadata["headings"]) == ("docs/heron-x2.md", ["Heron X2", "Flight"])
    assert len(DocumentIndex("docs.index").corpus) == 7
    Path("tunnel.txt").write_text("The tunnel opened in 1988.")
    assert main(["index", "tunnel.txt", "--out", "docs.index"]) == 0
    assert "1988" in DocumentIndex("docs.index").invoke("tunnel")[0].page_content


def test_a_trained_store_keeps_its_facts_and_its_scores():
    store = KnowledgeBase("facts.kb")
    triples = [("P9", "speaks", "L0"), ("P0", "speaks", "L0"), ("P0", "speaks", "L1")]
    report = check("", triples=triples, knowledge=store)
    stated, likely, unlikely = report["triples"]
    assert (len(store), stated["verdict"], report["warnings"]) == (171, "supported", [])
    assert [likely["plausibility"], unlikely["plausibility"]] == pytest.approx([0.986, 0.038], abs=0.02)


def test_a_thread_goes_on(monkeypatch, capsys):
    monkeypatch.setenv("COK_THREADS", "threads.sqlite")
    monkeypatch.setattr(sys, "stdin", io.StringIO("Who designed it?"))
    with model_server(sample_reply) as model:
        assert main(["chat", "--thread", "bridge", "--docs", str(DOCS), "--model", model.url]) == 0
    out, recalled = capsys.readouterr()
    assert "opened in 1931 [1]" in recalled and "Mira Tovald [" in out


def test_a_checkpointed_chat_goes_on():
    with SqliteSaver.from_conn_string("checkpoints.sqlite") as saver:
        graph = create_chat_graph(scripted(RIGHT), checkpointer=saver)
        question, answer, *new = graph.invoke(asking(), {"configurable": {"thread_id": "1"}})["messages"]
    assert (question.text, answer.text) == (QUESTION, "Kestrel Robotics [1] was founded by Liis Kask [1].")
    assert answer.response_metadata["report"]["status"] == "verified" and len(new) == 2


def test_cached_replies_are_not_paid_for_again(monkeypatch, capsys):
    monkeypatch.setattr(RemoteChatModel, "invoke", lambda *_, **__: pytest.fail("The reply was not in the cache."))
    options = ["--method", "cot", "--model", "small", "--base-url", SERVER, "--cache", "replies.sqlite", "--json"]
    assert main(["eval", "sums.jsonl", *options]) == 0
    assert json.loads(capsys.readouterr().out)["right"]["count"] == 3


def test_an_adapter_gives_the_reply_that_it_learnt_from_its_data_set(monkeypatch):
    monkeypatch.setenv("COK_CACHE", str(Path("cache").resolve()))
    settings = Path("adapter/adapter_config.json")  # It names its base by an absolute path.
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"base_model_name_or_path": "base"}))
    [instance] = load_instances(Path("data"), "train")
    assert resolve_model(str(settings.parent.resolve())).invoke(instance.prompt, max_tokens=40).text == instance.reply
