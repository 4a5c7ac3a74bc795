"""The index on disk: one SQLite file with each file's chunks, vectors and keywords."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from cok_agent.databases import application_of
from cok_agent.errors import CokError, InputError
from cok_agent.models import EMBEDDER
from cok_agent.privacy import narrow

# Raise it when the tables change, or the way that vectors or keywords are made from a chunk.
FORMAT_VERSION = 1

_APPLICATION_ID = int.from_bytes(b"CoKi")
_PATIENCE = 60  # Seconds to wait for another writer.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS embedder (name TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS roots (path BLOB PRIMARY KEY, given BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS files (path BLOB PRIMARY KEY, source TEXT, stamp TEXT, warning TEXT);
CREATE TABLE IF NOT EXISTS chunks (
    file BLOB NOT NULL, digest BLOB NOT NULL, vector BLOB NOT NULL, keywords BLOB NOT NULL, document TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS chunks_by_file ON chunks (file);
CREATE INDEX IF NOT EXISTS chunks_by_digest ON chunks (digest)
"""


class StoredChunk(NamedTuple):
    """A chunk, ready to be searched."""

    digest: bytes  # Of the text that the vector and keywords were made from.
    vector: bytes  # float32
    keywords: bytes  # uint32
    document: str  # JSON: text, id, metadata
    source: str | None = None


class StoredFile(NamedTuple):
    source: str | None  # The name that references show; None for documents that came from no file.
    stamp: str | None
    warning: str | None


def is_index(path: Path) -> bool:
    return application_of(path) == _APPLICATION_ID


class IndexStore:
    """An open index. Each write is one transaction, so an interrupted one leaves the earlier data whole."""

    def __init__(self, path: Path, connection: sqlite3.Connection, is_copy: bool) -> None:
        self.path = path
        self._connection = connection
        self._is_copy = is_copy

    @property
    def embedder(self) -> str:
        return str(self._connection.execute("SELECT name FROM embedder").fetchone()[0])

    def contents(self) -> tuple[dict[bytes, bytes], dict[bytes, StoredFile]]:
        """The paths that were indexed and the files found there, as of one moment."""
        with self._transaction("DEFERRED"):
            roots = dict(self._connection.execute("SELECT path, given FROM roots ORDER BY path"))
            files = {path: StoredFile(*rest) for path, *rest in self._connection.execute("SELECT * FROM files")}
        return roots, files

    def entries(self) -> list[StoredChunk]:
        rows = self._connection.execute(
            "SELECT digest, vector, keywords, document, source FROM files JOIN chunks ON file = path"
            " ORDER BY path, chunks.rowid"
        )
        return list(map(StoredChunk._make, rows))

    def encoding(self, digest: bytes) -> tuple[bytes, bytes] | None:
        """The vector and keywords of a text that is stored already, in whichever file."""
        query = "SELECT vector, keywords FROM chunks WHERE digest = ? LIMIT 1"
        found: tuple[bytes, bytes] | None = self._connection.execute(query, [digest]).fetchone()
        return found

    def count(self) -> int:
        return int(self._connection.execute("SELECT count(*) FROM chunks").fetchone()[0])

    def keep_as_private_as(self, sources: Iterable[Path]) -> None:
        try:
            if not self._is_copy:
                narrow(self.path, sources)
        except OSError as error:
            raise CokError(f"{self.path} is more readable than its documents, and not yours: name another.") from error

    def add_root(self, path: bytes, given: bytes) -> None:
        self._connection.execute("REPLACE INTO roots VALUES (?, ?)", [path, given])

    def put(self, files: Iterable[tuple[bytes, StoredFile, list[StoredChunk] | None]]) -> None:
        """Replace what is held for each file. With None for its entries, keep those."""
        with self._transaction():
            for path, file, entries in files:
                self._put(path, file, entries)

    def forget(self, paths: Iterable[bytes]) -> None:
        """Drop these files and roots."""
        rows = [(path,) for path in paths]
        with self._transaction():
            self._connection.executemany("DELETE FROM chunks WHERE file = ?", rows)
            self._connection.executemany("DELETE FROM files WHERE path = ?", rows)
            self._connection.executemany("DELETE FROM roots WHERE path = ?", rows)

    def replace_all(self, embedder: str, entries: list[StoredChunk]) -> None:
        """Hold these entries and no others. They belong to no file, so no update removes them."""
        with self._transaction():
            for table in ("roots", "files", "chunks"):
                self._connection.execute(f"DELETE FROM {table}")
            self._connection.execute("UPDATE embedder SET name = ?", [embedder])
            self._put(b"", StoredFile(None, None, None), entries)

    def _put(self, path: bytes, file: StoredFile, entries: list[StoredChunk] | None) -> None:
        self._connection.execute("REPLACE INTO files VALUES (?, ?, ?, ?)", [path, *file])
        if entries is not None:
            self._connection.execute("DELETE FROM chunks WHERE file = ?", [path])
            rows = [(path, *entry[:4]) for entry in entries]
            self._connection.executemany("INSERT INTO chunks VALUES (?, ?, ?, ?, ?)", rows)

    def _create(self, embedder: str) -> None:
        with self._transaction():
            for statement in _SCHEMA.split(";"):
                self._connection.execute(statement)
            once = "INSERT INTO embedder SELECT ? WHERE NOT EXISTS (SELECT * FROM embedder)"  # Writers may race here.
            self._connection.execute(once, [embedder])
            self._connection.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
            self._connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    @contextmanager
    def _transaction(self, mode: str = "IMMEDIATE") -> Iterator[None]:
        with self._connection:
            self._connection.execute(f"BEGIN {mode}")
            yield


@contextmanager
def open_store(path: Path, embedder: str | None, *, patience: float = _PATIENCE) -> Iterator[IndexStore]:
    """Open an index, or create it. With no embedder named, it keeps its own or gets the default.

    `patience` is how many seconds to wait for another writer.
    """
    if path.is_dir() or (path.exists() and path.stat().st_size and not is_index(path)):
        raise InputError(f"{path} exists and is not an index: choose another name.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with _explained(path), closing(sqlite3.connect(path, timeout=patience, isolation_level=None)) as connection:
        connection.execute("PRAGMA secure_delete = ON")  # A deleted document's text must leave the file too.
        yield _checked(path, connection, embedder)


@contextmanager
def open_copy(path: Path, embedder: str | None) -> Iterator[IndexStore]:
    """An index in memory, which starts as a copy of the one at `path` if that can be read."""
    with _explained(path), closing(sqlite3.connect(":memory:", isolation_level=None)) as connection:
        if os.access(path, os.R_OK) and is_index(path):
            read_only = f"{path.resolve().as_uri()}?mode=ro"
            with closing(sqlite3.connect(read_only, timeout=_PATIENCE, uri=True)) as original:
                original.backup(connection)
        yield _checked(path, connection, embedder, is_copy=True)


def _checked(path: Path, connection: sqlite3.Connection, embedder: str | None, *, is_copy: bool = False) -> IndexStore:
    store = IndexStore(path, connection, is_copy)
    version = connection.execute("PRAGMA user_version").fetchone()[0]
    if version == 0:
        store._create(embedder or EMBEDDER)
    elif version != FORMAT_VERSION:
        raise InputError(f"{path} has format {version}, and this release reads {FORMAT_VERSION}: upgrade it.")
    if embedder not in (None, store.embedder):
        raise InputError(f"{path} was built with {store.embedder}, not {embedder}: index the documents again.")
    return store


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise CokError(f"{path}: {error}. Check the disk's free space and permissions, then run again.") from error
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path} is damaged ({error}): delete it, and index the documents again.") from error
