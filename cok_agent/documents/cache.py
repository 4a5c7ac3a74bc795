"""The indexes of files and folders for which the user names no place."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from cok_agent.documents.store import FORMAT_VERSION, IndexStore, is_index, open_copy, open_store
from cok_agent.errors import CokError
from cok_agent.models.cache import cache_folder


@contextmanager
def open_cached(root: Path, embedder: str) -> Iterator[IndexStore]:
    """The index of a file or folder."""
    key = hashlib.sha256(b"\0".join([bytes(root.resolve()), embedder.encode()])).hexdigest()[:24]
    path = cache_folder() / "indexes" / f"{key}-{FORMAT_VERSION}.index"
    with suppress(OSError):  # An index holds the documents' text, so it is its owner's alone.
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        if not path.exists():
            path.touch(0o600, exist_ok=False)
        elif path.stat().st_mode & 0o077:
            path.chmod(path.stat().st_mode & 0o700)
    with open_or_copy(path, embedder) as store:
        yield store


def open_or_copy(index: Path, embedder: str | None) -> AbstractContextManager[IndexStore]:
    """The index itself or, if it is read-only, a copy in memory."""
    return open_store(index, embedder) if is_writable(index) else open_copy(index, embedder)


def is_writable(index: Path) -> bool:
    """SQLite writes a journal beside the file."""
    return os.access(index, os.W_OK) and os.access(index.parent, os.W_OK)


def forget_deleted(in_use: Sequence[Path]) -> None:
    """Take the text of deleted files out of the whole cache, and remove the indexes whose folders are gone.

    Those of `in_use` are left to their update, which finds a moved file's vectors under its old name.
    """
    spared = {bytes(path.resolve()) for path in in_use if path.exists()}
    for path in (cache_folder() / "indexes").glob("*.index"):
        if not (is_writable(path) and is_index(path)):
            continue
        with suppress(CokError, OSError):  # A busy index gets its turn next time.
            with open_store(path, None, patience=0) as store:
                roots, files = store.contents()
                if spared.isdisjoint(roots) and (gone := [file for file in files if not os.access(file, os.F_OK)]):
                    store.forget(gone)
            if roots and not any(os.access(root, os.F_OK) for root in roots):
                path.unlink()
