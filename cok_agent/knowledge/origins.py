"""Which file each fact and name came from, so that a file's can be replaced or removed."""

import os
import sqlite3
from pathlib import Path

from cok_agent.errors import InputError
from cok_agent.knowledge.readers.rows import SourceFile
from cok_agent.knowledge.schema import DERIVED, UNTRACED


def register(db: sqlite3.Connection, file: SourceFile, store: Path) -> tuple[int, list[int]]:
    """The origin for this import of a file, and the earlier ones that it replaces.

    An unchanged file may be imported again for other relations or another language, which replaces nothing.
    """
    status, options = file.path.stat(), " ".join([file.language, *sorted(file.properties)])
    state = f"{status.st_size} {status.st_mtime_ns}"
    earlier = db.execute(
        """SELECT id FROM origins WHERE (path IN (?, ?) OR place = ? OR (path ISNULL AND name = ?))
        AND (path ISNULL OR options = ? OR state != ?)""",
        (*_spellings(file.path, store), _text(file.path.name), options, state),
    ).fetchall()
    path, _, place = ("", "", "") if file.is_temporary else _spellings(file.path, store)
    about = (_text(file.path.name), file.credit, file.warning, path, place, options, state)
    origin = db.execute("INSERT INTO origins VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", about).lastrowid
    assert origin
    return origin, [] if file.is_temporary else [number for (number,) in earlier]


def named(db: sqlite3.Connection, file: Path, store: Path) -> list[int]:
    """The origins that a user means by a path or a bare name. The file may be gone."""
    sql = "SELECT id, path FROM origins WHERE "
    found = db.execute(sql + "path IN (?, ?) OR place = ?", _spellings(file, store)).fetchall()
    if not found:
        found = db.execute(sql + "name = ? AND (? OR path ISNULL)", (_text(file.name), len(file.parts) == 1)).fetchall()
        if len(paths := sorted({path for _, path in found if path})) > 1:
            raise InputError(f"{store} has several files called {file}: name {' or '.join(paths)}.")
    if not found:
        names = ", ".join(name for (name,) in db.execute("SELECT DISTINCT name FROM origins LIMIT 20"))
        raise InputError(f"{store} has no facts from {file}. Its files are: {names or 'none'}.")
    return [origin for origin, _ in found]


def drop(db: sqlite3.Connection, origins: list[int]) -> int:
    """Delete all that only these origins gave, leaving no text of it behind. Returns the number of facts lost."""
    among = f"({','.join(map(str, origins))})"
    db.execute("PRAGMA secure_delete = ON")
    lost: int = db.execute(
        f"""SELECT count(*) FROM (SELECT DISTINCT s, p, o, period FROM facts AS own WHERE origin IN {among}
        AND NOT EXISTS (SELECT 1 FROM facts WHERE (s, p, o, period) = (own.s, own.p, own.o, own.period)
            AND origin NOT IN {among}))"""
    ).fetchone()[0]
    db.execute(f"DELETE FROM facts WHERE origin IN {among}")
    db.execute(f"DELETE FROM origins WHERE id IN {among}")
    _drop_notes(db, f"origin IN {among}")
    # A name from before notes had an origin gives way to a newer one, and goes with the last file of that time.
    _drop_notes(
        db,
        f"""origin = {UNTRACED} AND (NOT EXISTS (SELECT 1 FROM origins WHERE path ISNULL) OR EXISTS (
            SELECT 1 FROM notes AS new WHERE (new.term, new.kind) = (notes.term, notes.kind) AND new.origin > 0))""",
    )
    db.execute(
        f"""DELETE FROM terms WHERE NOT EXISTS (SELECT 1 FROM facts WHERE s = terms.id)
        AND NOT EXISTS (SELECT 1 FROM facts WHERE o = terms.id) AND id NOT IN (SELECT DISTINCT p FROM facts)
        AND NOT EXISTS (SELECT 1 FROM notes WHERE term = terms.id AND origin != {DERIVED})"""
    )
    _drop_notes(db, "term NOT IN (SELECT id FROM terms)")
    db.execute("INSERT INTO words(words) VALUES ('optimize')")
    return lost


def _drop_notes(db: sqlite3.Connection, condition: str) -> None:
    db.execute(
        f"INSERT INTO words(words, rowid, key) SELECT 'delete', id, key FROM notes WHERE key NOTNULL AND ({condition})"
    )
    db.execute(f"DELETE FROM notes WHERE {condition}")


def _spellings(file: Path, store: Path) -> tuple[str, str, str]:
    """A file is known by its path, and by its place beside the store, since the two may move together."""
    path = file.parent.resolve() / file.name
    place = os.path.relpath(path, store.parent) if path.drive == store.drive else path
    return _text(path), _text(file.resolve()), _text(place)


def _text(path: Path | str) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")
