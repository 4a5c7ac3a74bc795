"""The layout of a store: one SQLite file."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from xxhash import xxh3_64_intdigest

from cok_agent.databases import application_of
from cok_agent.errors import InputError

FORMAT = 2
_APPLICATION = int.from_bytes(b"CoKB")

# In place of a note's origin: one that is made from its term, and one from a store of format 1.
DERIVED, UNTRACED = 0, -1

_TRACED = """
CREATE TABLE origins(
    id INTEGER PRIMARY KEY, name TEXT, credit TEXT, warning TEXT, path TEXT, place TEXT, options TEXT, state TEXT
);
CREATE TABLE notes(
    id INTEGER PRIMARY KEY, term INTEGER, kind INTEGER, text TEXT, key TEXT, origin INTEGER,
    UNIQUE(term, kind, text, origin)
);
CREATE TABLE facts(
    s INTEGER, p INTEGER, o INTEGER, period TEXT, weight REAL, origin INTEGER, PRIMARY KEY(s, p, o, period, origin)
) WITHOUT ROWID;
"""
INDEXES = """
CREATE INDEX notes_by_key ON notes(key, kind, term) WHERE key NOTNULL;
CREATE INDEX facts_by_object ON facts(o, p);
"""
SCHEMA = f"""
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {FORMAT};
CREATE TABLE about(facts INTEGER, revision TEXT);
INSERT INTO about VALUES (0, '');
CREATE TABLE terms(id INTEGER PRIMARY KEY, text TEXT);
CREATE VIRTUAL TABLE words USING fts5(key, content='', detail=none, columnsize=0);
CREATE TABLE trained(revision TEXT, name TEXT, part INTEGER, data BLOB, PRIMARY KEY(name, part));
{_TRACED} {INDEXES}
"""
# Format 1 is read as it is, and changed only when it is written to. Notes of kind 3 are local names.
FROM_FORMAT_1 = f"""
ALTER TABLE origins RENAME TO old_origins; ALTER TABLE notes RENAME TO old_notes; ALTER TABLE facts RENAME TO old_facts;
{_TRACED}
INSERT INTO origins(id, name, credit, warning) SELECT * FROM old_origins;
INSERT INTO notes SELECT old_notes.*, iif(kind = 3 OR terms.text LIKE '"%', {DERIVED}, {UNTRACED})
    FROM old_notes JOIN terms ON terms.id = term;
INSERT INTO facts SELECT * FROM old_facts;
DROP TABLE old_origins; DROP TABLE old_notes; DROP TABLE old_facts;
{INDEXES}
PRAGMA user_version = {FORMAT}
"""


def run(db: sqlite3.Connection, script: str) -> None:
    """`executescript` would commit the open transaction."""
    for statement in script.split(";"):
        db.execute(statement)


def term_id(term: str) -> int:
    return xxh3_64_intdigest(term.encode()) - (1 << 63)


def is_store(path: Path) -> bool:
    """Whether the file is a database. `check_format` says whose."""
    return application_of(path) is not None


def check_format(db: sqlite3.Connection, path: Path) -> int:
    if db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION:
        raise InputError(f"{path} is a database of another program: name a store made by `cok kb add`.")
    if (found := db.execute("PRAGMA user_version").fetchone()[0]) not in (1, FORMAT):
        raise InputError(f"{path} has store format {found} and this release reads {FORMAT}: upgrade cok-agent.")
    return int(found)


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
