"""Writing to a store. Every change is whole or absent, and readers keep working meanwhile."""

import os
import sqlite3
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path

from filelock import FileLock

from cok_agent.errors import InputError
from cok_agent.knowledge.names import local_name, name_key
from cok_agent.knowledge.readers import read_rows
from cok_agent.knowledge.readers.rows import DESCRIPTION, LABEL, LOCAL_NAME, NOTES, SourceFile
from cok_agent.knowledge.schema import SCHEMA, check_format, store_errors, term_id

_ROWS_AT_ONCE = 5_000
_REMEMBERED_TERMS = 300_000
_LONGEST_NAME = 200

Progress = Callable[[SourceFile], None]


@dataclass(frozen=True)
class Added:
    facts: int
    """How many were new."""
    warnings: list[str]


@contextmanager
def writing(store: Path) -> Iterator[sqlite3.Connection]:
    """One transaction on a store. A second writer waits its turn."""
    store.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{store}.lock"), store_errors(store):
        if store.exists() and store.stat().st_size:
            with closing(sqlite3.connect(store, timeout=60, isolation_level=None)) as db:
                check_format(db, store)
                db.execute("BEGIN IMMEDIATE")
                yield db
                db.execute("COMMIT")
                db.execute("PRAGMA busy_timeout = 1000")
                db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            return
        # A new store needs no journal, which would double the writing: it gets its name only when it is complete.
        unfinished = Path(f"{store}.partial")
        for leftover in (unfinished, Path(f"{store}-wal"), Path(f"{store}-shm")):
            leftover.unlink(missing_ok=True)
        try:
            with closing(sqlite3.connect(unfinished, isolation_level=None)) as db:
                db.executescript(f"PRAGMA journal_mode = OFF; {SCHEMA} BEGIN;")
                yield db
                db.execute("COMMIT")
                db.execute("PRAGMA journal_mode = WAL")
            with unfinished.open("r+b") as file:
                os.fsync(file.fileno())
            unfinished.replace(store)
        finally:
            unfinished.unlink(missing_ok=True)


def import_files(db: sqlite3.Connection, files: Sequence[SourceFile], progress: Progress | None = None) -> Added:
    db.execute("PRAGMA cache_size = -32000")
    db.execute("PRAGMA threads = 2")
    db.execute("PRAGMA secure_delete = OFF")
    db.create_function("name_key", 1, name_key, deterministic=True)
    db.create_function("local_name", 1, local_name, deterministic=True)
    added = 0
    for file in files:
        _stage(db, file, progress)
        added += _merge(db, file)
    return Added(added, [file.warning for file in files if file.warning])


class _Ids(dict[str, int]):
    """Ids are hashes, so an import needs no table of them. This only spares hashing and staging a term again."""

    def __init__(self) -> None:
        self.new: list[object] = []

    def __missing__(self, term: str) -> int:
        self[term] = number = term_id(term)
        self.new += (number, term)
        return number


def _stage(db: sqlite3.Connection, file: SourceFile, progress: Progress | None) -> None:
    """Append the rows to unindexed tables. Sorting them once is far quicker than keeping an index in order."""
    for table in ("new_terms(id, text)", "new_notes(term, kind, text, key)", "new_facts(s, p, o)"):
        db.execute(f"CREATE TEMP TABLE {table}")
    db.execute("CREATE TEMP TABLE new_qualified(s, p, o, period, weight)")
    ids, rows, is_empty = _Ids(), read_rows(file), False
    for batch in count():
        facts: list[str] = []
        qualified: list[object] = []
        notes: list[object] = []
        for subject, relation, object_, period, weight in islice(rows, _ROWS_AT_ONCE):
            if relation in NOTES:
                key = name_key(object_) if relation < DESCRIPTION else None
                notes += (ids[subject], int(relation), object_, key)
            elif period or weight != 1.0:
                qualified += (ids[subject], ids[relation], ids[object_], period, weight)
            else:
                facts += (subject, relation, object_)
        if not (facts or qualified or notes):
            is_empty = batch == 0
            break
        _append(db, "new_facts", 3, list(map(ids.__getitem__, facts)))
        _append(db, "new_qualified", 5, qualified)
        _append(db, "new_notes", 4, notes)
        _append(db, "new_terms", 2, ids.new)
        ids.new.clear()
        if len(ids) > _REMEMBERED_TERMS:
            ids.clear()
        if progress:
            progress(file)
    if is_empty:
        cause = f"The first malformed row is {file.first_malformed}" if file.malformed else "Check the file"
        raise InputError(f"{file.path} holds no triples to import. {cause}.")


def _append(db: sqlite3.Connection, table: str, width: int, cells: list[object]) -> None:
    """Insert many rows a statement, which takes half the time of one each."""
    for start in range(0, len(cells), 500 * width):
        part = cells[start : start + 500 * width]
        # A few sizes of statement are compiled once and reused, and the odd rows at the end go in one by one.
        whole = len(part) // (50 * width) * 50
        row = f"({','.join('?' * width)})"
        if whole:
            db.execute(f"INSERT INTO {table} VALUES {','.join([row] * whole)}", part[: whole * width])
        rest = [part[at : at + width] for at in range(whole * width, len(part), width)]
        db.executemany(f"INSERT INTO {table} VALUES {row}", rest)


def _merge(db: sqlite3.Connection, file: SourceFile) -> int:
    about = (file.path.name, file.credit, file.warning)
    db.execute("INSERT OR IGNORE INTO origins(name, credit, warning) VALUES (?, ?, ?)", about)
    (origin,) = db.execute("SELECT id FROM origins WHERE (name, credit, warning) = (?, ?, ?)", about).fetchone()
    is_first = not db.execute("SELECT 1 FROM terms").fetchone()
    if is_first:  # Building an index afterwards sorts it in one pass.
        db.execute("DROP INDEX facts_by_object")
        db.execute("DROP INDEX notes_by_key")
    db.execute("INSERT OR IGNORE INTO terms SELECT * FROM new_terms ORDER BY id")
    added = 0
    for rows in ("*, ? FROM new_qualified ORDER BY s, weight DESC", "*, '', 1, ? FROM new_facts ORDER BY s"):
        added += db.execute(f"INSERT OR IGNORE INTO facts SELECT {rows}", (origin,)).rowcount

    (last_note,) = db.execute("SELECT coalesce(max(id), 0) FROM notes").fetchone()
    insert = "INSERT OR IGNORE INTO notes(term, kind, text, key)"
    db.execute(f"{insert} SELECT * FROM new_notes ORDER BY term")
    # Text is its own name, and an IRI without a label goes by its last part.
    db.execute(
        f"""{insert} SELECT id, kind, name, name_key(name) FROM (
            SELECT id, iif(text LIKE '<%', {LOCAL_NAME}, {LABEL}) AS kind,
                iif(text LIKE '<%', local_name(substr(text, 2, length(text) - 2)), substr(text, 2)) AS name
            FROM {"terms" if is_first else "new_terms"} AS named
            WHERE text NOT GLOB '_:*' AND (text LIKE '<%' OR length(text) <= {_LONGEST_NAME})
                AND NOT EXISTS (SELECT 1 FROM notes WHERE term = named.id AND kind < {DESCRIPTION}))"""
    )
    db.execute(
        "INSERT INTO words(rowid, key) SELECT rowid, key FROM notes WHERE rowid > ? AND key NOTNULL", [last_note]
    )
    if is_first:
        for statement in SCHEMA.split(";"):
            if "CREATE INDEX" in statement:
                db.execute(statement)
    if added:
        db.execute("UPDATE about SET facts = facts + ?, revision = ?", (added, uuid.uuid4().hex))
    for table in ("new_terms", "new_notes", "new_facts", "new_qualified"):
        db.execute(f"DROP TABLE {table}")
    return added
