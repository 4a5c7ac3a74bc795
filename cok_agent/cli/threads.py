"""The conversations of `cok chat`, in one SQLite file."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from platformdirs import user_data_path

from cok_agent.errors import CokError, InputError
from cok_agent.report import Report

FORMAT_VERSION = 1

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS turns (id INTEGER PRIMARY KEY, thread TEXT, question TEXT, report TEXT);
CREATE INDEX IF NOT EXISTS turns_by_thread ON turns (thread);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


def read_thread(name: str) -> list[tuple[str, Report]]:
    """Each question with its report, oldest first."""
    with _opened() as connection:
        rows = connection.execute("SELECT question, report FROM turns WHERE thread = ? ORDER BY id", [name])
        return [(question, json.loads(report)) for question, report in rows]


def add_turn(name: str, question: str, report: Report) -> None:
    with _opened() as connection:
        connection.execute("INSERT INTO turns VALUES (NULL, ?, ?, ?)", [name, question, json.dumps(report)])


def list_threads() -> list[tuple[str, str]]:
    """Each thread's name and last question, the latest first."""
    with _opened() as connection:
        rows = connection.execute("SELECT thread, question, max(id) AS n FROM turns GROUP BY thread ORDER BY n DESC")
        return [(name, question) for name, question, _ in rows]


def delete_thread(name: str) -> None:
    with _opened() as connection:
        connection.execute("PRAGMA secure_delete = ON")
        if not connection.execute("DELETE FROM turns WHERE thread = ?", [name]).rowcount:
            raise InputError(f"There is no thread {name!r}: see cok chat --list.")


@contextmanager
def _opened() -> Iterator[sqlite3.Connection]:
    path = Path(os.environ.get("COK_THREADS") or user_data_path("cok-agent") / "threads.sqlite")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(mode=0o600)
    try:
        with closing(sqlite3.connect(path, timeout=30, isolation_level=None)) as connection:
            version = connection.execute("PRAGMA user_version").fetchone()[0]
            if version == 0:
                connection.executescript(_SCHEMA)
            elif version != FORMAT_VERSION:
                raise InputError(f"{path} has format {version}, not {FORMAT_VERSION}: upgrade cok-agent.")
            yield connection
    except sqlite3.Error as error:
        raise CokError(f"{path}: {error}. Check the disk, or name another file in COK_THREADS.") from error
