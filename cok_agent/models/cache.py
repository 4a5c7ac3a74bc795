"""Where converted models are kept, and how each is built and loaded just once."""

import hashlib
import json
import os
import re
import shutil
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, wraps
from pathlib import Path
from typing import TypeVar

import xxhash
from filelock import FileLock
from platformdirs import user_cache_path

from cok_agent.errors import CokError, ModelError
from cok_agent.models import revision_of

T = TypeVar("T")

_MANIFEST, _REVISION = "manifest.json", "revision"
_NO_ACCESS = "Check its name. If it is gated or private, accept its terms on the hub and put your token in HF_TOKEN."


def cache_folder() -> Path:
    """The folder for all that can be fetched or built again. `COK_CACHE` moves it."""
    return Path(os.environ.get("COK_CACHE") or user_cache_path("cok-agent"))


def prepared(name: str, recipe: str, build: Callable[[Path], None], purpose: str = "") -> Path:
    """The folder that holds the model `name` as converted by `recipe`. `build` fills it on first use.

    It is built again if a file has gone or been cut short, or if another revision is pinned.
    """
    folder, revision = _folder_of(name, recipe), revision_of(name)
    if _is_ready(folder, revision):
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not _is_ready(folder, revision):
            unfinished = Path(f"{folder}.partial")
            shutil.rmtree(unfinished, ignore_errors=True)
            unfinished.mkdir()
            print(f"Fetching and preparing {name}{purpose}. This happens once.", file=sys.stderr)
            try:
                with loading(name):
                    build(unfinished)
                (unfinished / _REVISION).write_text(revision or "")
                _write_manifest(unfinished)
                shutil.rmtree(folder, ignore_errors=True)
                unfinished.rename(folder)
            finally:  # What filled the disk must not stay on it.
                shutil.rmtree(unfinished, ignore_errors=True)
    return folder


def is_prepared(name: str, recipe: str) -> bool:
    return _is_ready(_folder_of(name, recipe), revision_of(name))


def _folder_of(name: str, recipe: str) -> Path:
    identity = name
    if (local := Path(name)).is_dir():  # A user's own model may be trained again in the same place.
        identity = repr([(str(file.resolve()), file.stat().st_mtime_ns) for file in sorted(local.rglob("*"))])
    readable = re.sub(r"[^\w.]+", "-", name).strip("-.")[-60:]
    return cache_folder() / "models" / f"{readable}-{recipe}-{hashlib.sha256(identity.encode()).hexdigest()[:8]}"


def discard_damaged() -> None:
    """Remove the converted models in which any byte has changed, so that their next use builds them again."""
    for manifest in list(cache_folder().glob(f"models/*/{_MANIFEST}")):
        folder = manifest.parent
        with FileLock(f"{folder}.lock"):
            if not folder.name.endswith(".partial") and not _intact(folder, thorough=True):
                shutil.rmtree(folder)


def _write_manifest(folder: Path) -> None:
    files = {file.name: [file.stat().st_size, _checksum(file)] for file in folder.iterdir() if file.is_file()}
    (folder / _MANIFEST).write_text(json.dumps(files))


def _is_ready(folder: Path, revision: str | None) -> bool:
    return _intact(folder) and (revision is None or (folder / _REVISION).read_text() == revision)


def _intact(folder: Path, *, thorough: bool = False) -> bool:
    try:
        return all(
            (folder / name).stat().st_size == size and (not thorough or _checksum(folder / name) == checksum)
            for name, (size, checksum) in json.loads((folder / _MANIFEST).read_bytes()).items()
        )
    except (OSError, ValueError):
        return False


def _checksum(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, xxhash.xxh3_64).hexdigest()


@contextmanager
def reading(folder: Path) -> Iterator[None]:
    """Raise a failure to open a converted model as one line."""
    try:
        yield
    except Exception as error:
        raise ModelError(f"The converted model {folder.name} is damaged: run cok download to repair it.") from error


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Raise any failure as one line. The hub, transformers, PyTorch and ONNX each have errors of their own."""
    try:
        yield
    except CokError:
        raise
    except Exception as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        remedy = _NO_ACCESS if _is_refused(error) else "Check its name, the network and the disk."
        raise ModelError(f"Cannot load {name} ({cause}). {remedy}") from error


def _is_refused(error: BaseException | None) -> bool:
    """Whether the hub's refusal lies behind an error."""
    status = getattr(getattr(error, "response", None), "status_code", None)
    return error is not None and (status in (401, 403) or _is_refused(error.__cause__))


def once(load: Callable[[str], T]) -> Callable[[str], T]:
    """Cache a loader by name. Unlike a bare `functools.cache`, threads that arrive together share one load."""
    cached, lock = cache(load), threading.Lock()

    @wraps(load)
    def locked(name: str) -> T:
        with lock:
            return cached(name)

    return locked
