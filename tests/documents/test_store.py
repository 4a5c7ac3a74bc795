import subprocess
import sys

from cok_agent.documents.store import is_index, open_store

WRITE = "import sqlite3, sys; sqlite3.connect(sys.argv[1], timeout=0).execute('BEGIN IMMEDIATE')"


def test_looking_at_an_index_keeps_a_writers_lock(tmp_path):
    path = tmp_path / "index"
    with open_store(path, None) as store:
        store._connection.execute("BEGIN IMMEDIATE")
        assert is_index(path)
        other = subprocess.run([sys.executable, "-c", WRITE, path], capture_output=True, text=True)
    assert "locked" in other.stderr


def test_an_index_that_was_cut_short_is_still_known_as_one(tmp_path):
    path = tmp_path / "index"
    with open_store(path, None):
        pass
    path.write_bytes(path.read_bytes()[:5000])
    assert is_index(path)
