import json
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from langsmith import Client, trace, tracing_context

from cok_agent import check
from cok_agent.cli import main
from cok_agent.errors import InputError
from cok_agent.knowledge import Knowledge, KnowledgeBase, copies
from cok_agent.report import Triple
from tests.loopback import COK, serve

pytestmark = pytest.mark.usefixtures("cache")

BIRTH = Triple("Euler", "born in", "Basel")


def many(folder, name, count=30_000):
    file = folder / f"{name}.tsv"
    file.write_text("".join(f"{name} {number}\tknows\t{name} {number + 1}\n" for number in range(count)))
    return file


@pytest.fixture
def small(build):
    return build("Euler,born in,Basel\n")[0]


def test_a_source_file_is_imported_again_only_after_it_changes(tmp_path, monkeypatch, cache):
    file, imports, import_files = tmp_path / "facts.csv", [], copies.import_files
    monkeypatch.setattr(copies, "import_files", lambda *parts: imports.append(import_files(*parts)))
    file.write_text("Euler,born in,Bern\nbroken\n")
    first = KnowledgeBase(file)
    assert "line 2" in check("Hello.", knowledge=[KnowledgeBase(file)])["warnings"][0]
    assert len(imports) == 1
    file.write_text("Euler,born in,Basel\n")
    assert Knowledge([KnowledgeBase(file)]).match(BIRTH).verdict == "supported"
    assert (len(imports), len(list(cache.glob("knowledge/copies/*/*.db")))) == (2, 1)
    with ThreadPoolExecutor() as pool:  # An older object in a new thread follows the file, whose first store is gone.
        assert pool.submit(len, first).result() == 1


def test_a_failed_import_leaves_the_store_as_it_was(small, tmp_path):
    (tmp_path / "bad.ttl").write_text("not turtle")
    with pytest.raises(InputError, match=r"bad\.ttl"):
        KnowledgeBase.add(small.path, many(tmp_path, "a", 10), tmp_path / "bad.ttl")
    assert (len(small), small.entities(["a 1"])) == (1, {})


KILLED = """
import os, sys
from cok_agent.knowledge import KnowledgeBase
KnowledgeBase.add(*sys.argv[1:], progress=lambda file: file.path.stem == "b" and os.kill(os.getpid(), 9))
"""


@pytest.mark.parametrize("is_new", [False, True])
def test_a_killed_import_leaves_the_store_as_it_was_and_the_next_one_works(small, tmp_path, is_new):
    path, files = tmp_path / "new.db" if is_new else small.path, [many(tmp_path, "a"), many(tmp_path, "b", 5)]
    assert subprocess.run([sys.executable, "-c", KILLED, path, *files]).returncode == -signal.SIGKILL
    assert not path.exists() if is_new else len(KnowledgeBase(path)) == 1
    assert KnowledgeBase.add(path, *files).facts == 30_005


FULL = """
import resource, signal, sys
from cok_agent.cli import main
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))
sys.exit(main(["kb", "add", *sys.argv[1:]]))
"""


def test_a_full_disk_gives_one_line_and_loses_nothing(small, tmp_path):
    done = subprocess.run([sys.executable, "-c", FULL, small.path, many(tmp_path, "a")], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "free space" in done.stderr
    assert Knowledge([small]).match(BIRTH).verdict == "supported"
    assert len(small) == 1


def test_readers_keep_working_during_an_import_and_then_see_it(small, tmp_path):
    during = set()

    def read(file):
        during.add((len(KnowledgeBase(small.path)), Knowledge([small]).match(BIRTH).verdict))

    KnowledgeBase.add(small.path, many(tmp_path, "a"), many(tmp_path, "b", 5), progress=read)
    assert during == {(1, "supported")}
    assert Knowledge([small]).match(Triple("a 7", "knows", "a 8")).verdict == "supported"


def test_opening_a_store_again_keeps_an_earlier_readers_lock(small, tmp_path):
    """Without that lock, a writer in another process deletes the journal from under the reader."""
    KnowledgeBase(small.path)
    subprocess.run([*COK, "kb", "add", small.path, many(tmp_path, "a", 5)], check=True)
    assert small.path.with_name(small.path.name + "-wal").exists()
    assert len(small) == 6


def test_two_writers_take_turns(tmp_path):
    commands = [[*COK, "kb", "add", tmp_path / "kb", many(tmp_path, name)] for name in "ab"]
    writers = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for command in commands]
    assert [writer.wait() for writer in writers] == [0, 0]
    assert len(KnowledgeBase(tmp_path / "kb")) == 60_000


def test_a_hub_is_read_through_the_index(build):
    rows = "".join(f"Town {number},country,Norland\n" for number in range(20_000))
    hub, _ = build(rows + "Norland,capital,Orlen\n")
    steps = []
    hub._local.db.set_progress_handler(lambda: steps.append(1), 1000)
    knowledge = Knowledge([hub])
    assert [fact.object for fact in knowledge.facts_for("What is the capital of Norland?", 5)] == ["Orlen"]
    assert knowledge.match(Triple("Town 19999", "country", "Norland")).verdict == "supported"
    assert len(steps) < 60


@pytest.mark.parametrize(
    ("pragma", "cause"), [("user_version = 99", "upgrade"), ("application_id = 1", "another program")]
)
def test_a_database_that_is_not_ours_is_neither_read_nor_written(small, tmp_path, pragma, cause):
    with closing(sqlite3.connect(small.path)) as db:
        db.execute(f"PRAGMA {pragma}")
    with pytest.raises(InputError, match=cause):
        KnowledgeBase(small.path)
    with pytest.raises(InputError, match=cause):
        KnowledgeBase.add(small.path, many(tmp_path, "a", 1))


def test_a_source_file_named_in_place_of_the_store_is_left_alone(tmp_path, capsys):
    one, other = many(tmp_path, "a", 2), many(tmp_path, "b", 2)
    before = one.read_bytes()
    assert main(["kb", "add", str(one), str(other)]) == 1
    assert "is not a store" in capsys.readouterr().err
    assert one.read_bytes() == before


def test_the_commands_add_search_and_count(tmp_path, capsys):
    file, path = tmp_path / "facts.csv", str(tmp_path / "kb")
    file.write_text("Leonhard Euler,born in,Basel\x1b[2J\nEuler Hermes,based in,Paris\n")

    def cok(*words):
        assert main(["kb", *words]) == 0
        return capsys.readouterr().out

    assert cok("add", path, str(file)) == f"facts.csv: one triple a row, with no header\n{path}: facts 2 (new 2)\n"
    assert "\x1b" not in cok("search", path, "euler")
    assert cok("search", path, "hermes") == "(Euler Hermes, based in, Paris)\n"
    assert json.loads(cok("search", path, "Where is Euler Hermes headquartered?", "--json"))["object"] == "Paris"
    assert json.loads(cok("info", path, "--json")) == {
        "facts": 2,
        "entities": 4,
        "relations": {"based in": 1, "born in": 1},
        "sources": ["facts.csv"],
        "trained": "no",
    }
    assert cok("remove", path, "facts.csv") == f"{path}: facts 0 (removed 2)\n"


def test_look_ups_are_child_runs_only_when_tracing_is_on(small):
    with serve(lambda request: request.reply({"version": "0.12.0"})) as (url, requests):
        client = Client(api_url=url, api_key="test", auto_batch_tracing=False)
        with tracing_context(enabled=False, client=client):
            Knowledge([small]).match(BIRTH)
        assert requests == []
        with tracing_context(enabled=True, client=client), trace("parent") as parent:
            Knowledge([small]).match(BIRTH)
    runs = [json.loads(request.body) for request in requests if request.body]
    child = {key: value for run in runs if run["id"] != str(parent.id) for key, value in run.items() if value}
    assert (child["name"], child["parent_run_id"]) == ("knowledge.match", str(parent.id))
    assert child["outputs"]["verdict"] == "supported"
