"""Writing to a store. Every change is whole or absent, and readers keep working meanwhile."""

import os
import sqlite3
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from filelock import FileLock

from cok_agent.errors import InputError
from cok_agent.knowledge import origins
from cok_agent.knowledge.folding import fold_nodes, is_numbered
from cok_agent.knowledge.names import local_name, name_key
from cok_agent.knowledge.readers import read_rows
from cok_agent.knowledge.readers.rows import DESCRIPTION, LABEL, LOCAL_NAME, NOTES, SourceFile
from cok_agent.knowledge.schema import DERIVED, FROM_FORMAT_1, INDEXES, SCHEMA, check_format, run, store_errors, term_id
from cok_agent.privacy import narrow

_ROWS_AT_ONCE = 5_000
_MOST_PER_INSERT, _FEWEST_PER_INSERT = 500, 50
_REMEMBERED_TERMS = 300_000
_LONGEST_NAME = 200

Progress = Callable[[SourceFile], None]


@dataclass(frozen=True)
class Added:
    facts: int
    """How many were new."""
    warnings: list[str]
    removed: int = 0
    """How many only an earlier version of these files stated."""
    readings: tuple[str, ...] = ()
    """How each table was read."""


@contextmanager
def writing(store: Path, sources: Sequence[Path] = (), mode: int = 0o666) -> Iterator[sqlite3.Connection]:
    """One transaction on a store. A second writer waits its turn. Only those who can read `sources` may read it."""
    store.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{store}.lock"), store_errors(store):
        is_new = not (store.exists() and store.stat().st_size)
        with _creating(store, sources, mode) if is_new else _changing(store, sources) as db:
            yield db


@contextmanager
def _changing(store: Path, sources: Sequence[Path]) -> Iterator[sqlite3.Connection]:
    with closing(_connect(store)) as db:
        is_old = check_format(db, store) == 1
        db.execute("BEGIN IMMEDIATE")
        for part in filter(Path.exists, (store, Path(f"{store}-wal"))):
            narrow(part, sources)
        if is_old:
            run(db, FROM_FORMAT_1)
        yield db
        db.execute("COMMIT")
        db.execute("PRAGMA busy_timeout = 1000")
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


@contextmanager
def _creating(store: Path, sources: Sequence[Path], mode: int) -> Iterator[sqlite3.Connection]:
    """A new store needs no journal, which would double the writing: it gets its name only when it is complete."""
    unfinished = Path(f"{store}.partial")
    for leftover in (unfinished, Path(f"{store}-wal"), Path(f"{store}-shm")):
        leftover.unlink(missing_ok=True)
    try:
        unfinished.touch(mode)
        narrow(unfinished, sources)
        with closing(_connect(unfinished)) as db:
            db.executescript(f"PRAGMA journal_mode = OFF; {SCHEMA} BEGIN;")
            yield db
            db.execute("COMMIT")
            db.execute("PRAGMA journal_mode = WAL")
        with unfinished.open("r+b") as file:
            os.fsync(file.fileno())
        unfinished.replace(store)
    finally:
        unfinished.unlink(missing_ok=True)


def _connect(path: Path) -> sqlite3.Connection:
    db = sqlite3.connect(path, timeout=60, isolation_level=None)
    db.create_function("name_key", 1, name_key, deterministic=True)
    db.create_function("local_name", 1, local_name, deterministic=True)
    db.create_function("is_numbered", 1, is_numbered, deterministic=True)
    return db


def import_files(
    db: sqlite3.Connection, files: Sequence[SourceFile], store: Path, progress: Progress | None = None
) -> Added:
    """Add each file's facts, in place of those that an earlier version of it gave."""
    db.execute("PRAGMA cache_size = -32000")
    db.execute("PRAGMA threads = 2")
    added = removed = 0
    for file in files:
        db.execute("PRAGMA secure_delete = OFF")
        _stage(db, file, progress)
        origin, replaced = origins.register(db, file, store)
        added += _merge(db, origin)
        removed += _drop(db, replaced) if replaced else 0
    readings = tuple(f"{file.path.name}: {reading}" for file in files for reading in file.readings)
    return Added(added, [file.warning for file in files if file.warning], removed, readings)


def remove_files(db: sqlite3.Connection, files: Sequence[Path], store: Path) -> int:
    return _drop(db, [origin for file in files for origin in origins.named(db, file, store)])


def _drop(db: sqlite3.Connection, dropped: list[int]) -> int:
    lost = origins.drop(db, dropped)
    _name_the_rest(db, "terms")
    _count(db, -lost)
    return lost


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
    ids, rows, is_empty = _Ids(), read_rows(file), True
    while True:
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
            break
        is_empty = False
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
    if file.has_nodes:
        fold_nodes(db)


def _append(db: sqlite3.Connection, table: str, width: int, cells: list[object]) -> None:
    """Insert many rows a statement, which takes half the time of one each."""
    row = f"({','.join('?' * width)})"
    for start in range(0, len(cells), _MOST_PER_INSERT * width):
        part = cells[start : start + _MOST_PER_INSERT * width]
        # A few sizes of statement are compiled once and reused, and the odd rows at the end go in one by one.
        whole = len(part) // (_FEWEST_PER_INSERT * width) * _FEWEST_PER_INSERT
        if whole:
            db.execute(f"INSERT INTO {table} VALUES {','.join([row] * whole)}", part[: whole * width])
        rest = [part[at : at + width] for at in range(whole * width, len(part), width)]
        db.executemany(f"INSERT INTO {table} VALUES {row}", rest)


def _merge(db: sqlite3.Connection, origin: int) -> int:
    is_first = not db.execute("SELECT 1 FROM terms").fetchone()
    if is_first:  # Building an index afterwards sorts it in one pass.
        run(db, "DROP INDEX facts_by_object; DROP INDEX notes_by_key")
    db.execute("INSERT OR IGNORE INTO terms SELECT * FROM new_terms ORDER BY id")
    added = 0
    if not is_first:  # A fact that several files state has a row for each, and counts once.
        added -= db.execute(
            """SELECT count(*) FROM (SELECT s, p, o, period FROM new_qualified UNION SELECT *, '' FROM new_facts) AS new
            WHERE EXISTS (SELECT 1 FROM facts WHERE (s, p, o, period) = (new.s, new.p, new.o, new.period))"""
        ).fetchone()[0]
    for rows in ("*, ? FROM new_qualified ORDER BY s, weight DESC", "*, '', 1, ? FROM new_facts ORDER BY s"):
        added += db.execute(f"INSERT OR IGNORE INTO facts SELECT {rows}", (origin,)).rowcount
    _add_notes(db, f"SELECT *, {origin} FROM new_notes ORDER BY term")
    _name_the_rest(db, "terms" if is_first else "new_terms")
    if is_first:
        run(db, INDEXES)
    _count(db, added)
    for table in ("new_terms", "new_notes", "new_facts", "new_qualified"):
        db.execute(f"DROP TABLE {table}")
    return added


def _name_the_rest(db: sqlite3.Connection, terms: str) -> None:
    """Text is its own name, and an IRI without a label goes by its last part."""
    _add_notes(
        db,
        f"""SELECT id, kind, name, name_key(name), {DERIVED} FROM (
            SELECT id, iif(text LIKE '<%', {LOCAL_NAME}, {LABEL}) AS kind,
                iif(text LIKE '<%', local_name(substr(text, 2, length(text) - 2)), substr(text, 2)) AS name
            FROM {terms} AS named
            WHERE text NOT GLOB '_:*' AND (text LIKE '<%' OR length(text) <= {_LONGEST_NAME})
                AND NOT EXISTS (SELECT 1 FROM notes WHERE term = named.id AND kind < {DESCRIPTION}))""",
    )


def _add_notes(db: sqlite3.Connection, rows: str) -> None:
    (last,) = db.execute("SELECT coalesce(max(id), 0) FROM notes").fetchone()
    db.execute(f"INSERT OR IGNORE INTO notes(term, kind, text, key, origin) {rows}")
    db.execute("INSERT INTO words(rowid, key) SELECT rowid, key FROM notes WHERE rowid > ? AND key NOTNULL", [last])


def _count(db: sqlite3.Connection, change: int) -> None:
    if change:
        db.execute("UPDATE about SET facts = facts + ?, revision = ?", (change, uuid.uuid4().hex))
