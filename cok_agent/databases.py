"""Telling a store or an index from any other file."""

import sqlite3
from contextlib import closing
from pathlib import Path


def application_of(path: Path) -> int | None:
    """The application id in an SQLite file's header, or None for any other path.

    Only SQLite may open a database: on POSIX, closing any other handle on it drops all of this process's locks.
    """
    if not path.is_file() or not path.stat().st_size:
        return None
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as connection:
            # The header of a file that is being written, or was cut short, disagrees with the file's size.
            connection.execute("PRAGMA writable_schema = ON")
            return int(connection.execute("PRAGMA application_id").fetchone()[0])
    except sqlite3.DatabaseError:
        return None
