"""The layout of a store: one SQLite file."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from xxhash import xxh3_64_intdigest

from cok_agent.databases import application_of
from cok_agent.errors import InputError

FORMAT = 1
_APPLICATION = int.from_bytes(b"CoKB")

SCHEMA = f"""
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {FORMAT};
CREATE TABLE about(facts INTEGER, revision TEXT);
INSERT INTO about VALUES (0, '');
CREATE TABLE origins(id INTEGER PRIMARY KEY, name TEXT, credit TEXT, warning TEXT, UNIQUE(name, credit, warning));
CREATE TABLE terms(id INTEGER PRIMARY KEY, text TEXT);
CREATE TABLE notes(id INTEGER PRIMARY KEY, term INTEGER, kind INTEGER, text TEXT, key TEXT, UNIQUE(term, kind, text));
CREATE INDEX notes_by_key ON notes(key, kind, term) WHERE key NOTNULL;
CREATE VIRTUAL TABLE words USING fts5(key, content='', detail=none, columnsize=0);
CREATE TABLE facts(
    s INTEGER, p INTEGER, o INTEGER, period TEXT, weight REAL, origin INTEGER, PRIMARY KEY(s, p, o, period)
) WITHOUT ROWID;
CREATE INDEX facts_by_object ON facts(o, p);
CREATE TABLE trained(revision TEXT, name TEXT, part INTEGER, data BLOB, PRIMARY KEY(name, part));
"""


def term_id(term: str) -> int:
    return xxh3_64_intdigest(term.encode()) - (1 << 63)


def is_store(path: Path) -> bool:
    """Whether the file is a database. `check_format` says whose."""
    return application_of(path) is not None


def check_format(db: sqlite3.Connection, path: Path) -> None:
    if db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION:
        raise InputError(f"{path} is a database of another program: name a store made by `cok kb add`.")
    if (found := db.execute("PRAGMA user_version").fetchone()[0]) != FORMAT:
        raise InputError(f"{path} has store format {found} and this release reads {FORMAT}: upgrade cok-agent.")


@contextmanager
def store_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        if error.__class__ not in (sqlite3.DatabaseError, sqlite3.OperationalError):
            raise
        remedy = "check the disk's free space and the folder's permissions"
        if not isinstance(error, sqlite3.OperationalError):
            remedy = "name a store made by `cok kb add`, or build this one again"
        raise InputError(f"The store {path} cannot be used ({error}): {remedy}.") from error
