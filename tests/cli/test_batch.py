import json
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cok_agent.cli import batch
from cok_agent.errors import InputError
from cok_agent.integrations.records import parse_json, read_record
from tests.loopback import model_server
from tests.scripted import DOCS, sample_reply

GOOD = {"id": "zoë", "answer": "The café opened in 1931.", "sources": ["The café opened in 1931.\u2028It is red."]}


def run(cok, tmp_path, command, content, *options):
    path = tmp_path / "batch.jsonl"
    path.write_bytes(content if isinstance(content, bytes) else "\n".join(map(json.dumps, content)).encode())
    result = cok(command, "--batch", path, *options)
    return result, [json.loads(line) for line in result.out.splitlines()]


def test_any_key_may_be_absent_or_null(cok, tmp_path):
    nulls = dict.fromkeys(["id", "question", "answer", "sources", "triples", "explanation"])
    triple = {
        "id": 3,
        "triples": [["café", "opened in", "1931"]],
        "sources": [{"text": GOOD["answer"], "title": "Log"}],
    }
    result, (good, empty, triples) = run(cok, tmp_path, "check", [GOOD | {"other": 1}, nulls, triple])
    assert (result.status, good["id"], good["status"]) == (0, "zoë", "verified")
    assert (empty["id"], empty["status"]) == (None, "no_claims")
    assert (triples["triples"][0]["verdict"], triples["references"][0]["title"]) == ("supported", "Log")


@pytest.mark.parametrize(
    ("line", "identifier", "words"),
    [
        (b'{"id": 1, "answer": ', None, "not valid JSON"),
        (b"[1]", None, "not a JSON object"),
        (b'{"id": 1, "answer": ["a"]}', 1, '"answer" must be a string'),
        (b'{"id": 1, "triples": [["a", "b"]]}', 1, '"triples" must be'),
        (b'{"id": 1, "sources": [7]}', 1, '"sources" must be'),
        (b'{"answer": "caf\xe9"}', None, "not UTF-8"),
        (b"[" * 100_000, None, "nested"),
        (b" " * (17 << 20) + b"{}", None, "limit of 16 MB"),
    ],
    ids=range(8),
)
def test_a_bad_line_gives_an_error_and_the_others_run(cok, tmp_path, line, identifier, words):
    good = json.dumps(GOOD).encode()
    result, (before, bad, after) = run(cok, tmp_path, "check", b"\n".join([good, line, good]))
    assert bad.keys() == {"id", "error"} and bad["id"] == identifier
    assert bad["error"].startswith("Line 2:") and words in bad["error"]
    assert before == after and result.status == 1 and "1 of 3 lines failed" in result.err


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")])
def test_a_batch_reads_the_same_however_it_was_saved(cok, tmp_path, encoding, newline):
    line = json.dumps({key.title(): value for key, value in GOOD.items()}, ensure_ascii=False)
    saved = newline.join([line, "", "  ", line, ""]).encode(encoding)
    assert run(cok, tmp_path, "check", saved)[1] == run(cok, tmp_path, "check", [GOOD, GOOD])[1]


def test_ask_runs_lines_at_once_and_keeps_their_order(cok, tmp_path):
    together = threading.Barrier(3, timeout=30)

    def reply(prompt):
        if "Who founded Kestrel" in prompt:
            together.wait()
        return sample_reply(prompt)

    questions = ["When did the Orlen Bridge open?", "Is the Key wrong?", None, *["Who founded Kestrel Robotics?"] * 3]
    lines = [{"id": number, "question": question} for number, question in enumerate(questions)]
    with model_server(reply) as model:
        result, reports = run(cok, tmp_path, "ask", lines, "--docs", DOCS, "--model", model.url, "--jobs", 6)
    assert [report["id"] for report in reports] == list(range(6)) and result.status == 1
    assert [report.get("status") for report in reports] == ["verified", None, None, *["verified"] * 3]


def test_a_slow_model_gets_one_line_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setattr(batch, "_LONGEST_QUEUE", 0)
    (path := tmp_path / "batch.jsonl").write_text("{}\n" * 4)
    started = []
    outcomes = batch.run_batch(str(path), lambda record: started.append(record) or {"status": "verified"}, None)
    assert [len(started) for _ in outcomes] == [1, 2, 3, 4]


VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text(st.characters(), max_size=4),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["answer", "sources", "triples", "text", "metadata", "id"]), inner, max_size=3
        )
    ),
    max_leaves=8,
)


@given(VALUES.map(json.dumps) | st.text())
def test_any_line_gives_a_record_or_a_reason(line):
    try:
        fields = parse_json(line)
        record = read_record(fields)
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert json.dumps(fields, allow_nan=False, ensure_ascii=False).encode() and isinstance(record.answer, str)
