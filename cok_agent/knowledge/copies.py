"""The stores that source files are imported into: private to the user, and gone when their file is."""

import hashlib
import os
import shutil
from contextlib import suppress
from pathlib import Path

from cok_agent.knowledge.importing import import_files, writing
from cok_agent.knowledge.readers.rows import SourceFile
from cok_agent.knowledge.schema import FORMAT
from cok_agent.models.cache import cache_folder

_READING = 5  # Raised when files are read differently, so that they are imported again.


def copy_of(file: Path, language: str) -> Path:
    """The cached store for the file as it is now. `file` is absolute."""
    status = file.stat()
    folder = _copies() / _digest(file, language)
    version = _digest(FORMAT, _READING, file.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    store = folder / f"{version}.db"
    if not store.exists():
        folder.parent.mkdir(0o700, parents=True, exist_ok=True)
        folder.mkdir(0o700, exist_ok=True)
        (folder / "source").write_bytes(os.fsencode(file))
        with writing(store, mode=0o600) as db:
            if not db.execute("SELECT 1 FROM origins").fetchone():  # Another process may have just done it.
                import_files(db, [SourceFile(file, language)], store)
        for outdated in folder.glob("*.db*"):
            if not outdated.name.startswith(store.name):
                outdated.unlink(missing_ok=True)
    return store


def forget_deleted() -> None:
    """Delete the copies of files that no longer exist, and those from before copies named their file."""
    for note in _copies().glob("*/source"):
        with suppress(OSError):  # The cache may be read-only, or another process may be at the same job.
            if (file := os.fsdecode(note.read_bytes())) and not Path(file).exists():
                shutil.rmtree(note.parent)
    for unnamed in _copies().parent.glob(f"{'?' * 16}-{'?' * 16}.db*"):
        with suppress(OSError):
            unnamed.unlink()


def _copies() -> Path:
    return cache_folder() / "knowledge" / "copies"


def _digest(*identity: object) -> str:
    return hashlib.sha256(" ".join(map(ascii, map(str, identity))).encode()).hexdigest()[:16]
