"""Where converted models are kept, and how each is built and loaded just once."""

import hashlib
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

from filelock import FileLock
from platformdirs import user_cache_path

from cok_agent.errors import CokError, ModelError

T = TypeVar("T")


def cache_folder() -> Path:
    """The folder for all that can be fetched or built again. `COK_CACHE` moves it."""
    return Path(os.environ.get("COK_CACHE") or user_cache_path("cok-agent"))


def prepared(name: str, recipe: str, build: Callable[[Path], None]) -> Path:
    """The folder that holds the model `name` as converted by `recipe`. `build` fills it on first use."""
    identity = name
    if (local := Path(name)).is_dir():  # A user's own model may be trained again in the same place.
        identity = repr([(str(file.resolve()), file.stat().st_mtime_ns) for file in sorted(local.rglob("*"))])
    readable = re.sub(r"[^\w.]+", "-", name).strip("-.")[-60:]
    folder = cache_folder() / "models" / f"{readable}-{recipe}-{hashlib.sha256(identity.encode()).hexdigest()[:8]}"
    if folder.exists():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            unfinished = Path(f"{folder}.partial")
            shutil.rmtree(unfinished, ignore_errors=True)
            unfinished.mkdir()
            print(f"Fetching and preparing {name}. This happens once.", file=sys.stderr)
            try:
                with loading(name):
                    build(unfinished)
                unfinished.rename(folder)
            finally:  # What filled the disk must not stay on it.
                shutil.rmtree(unfinished, ignore_errors=True)
    return folder


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Raise any failure as one line. The hub, transformers, PyTorch and ONNX each have errors of their own."""
    try:
        yield
    except CokError:
        raise
    except Exception as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise ModelError(f"Cannot load {name} ({cause}). Check its name, the network and the disk.") from error


def once(load: Callable[[str], T]) -> Callable[[str], T]:
    """Cache a loader by name. Unlike a bare `functools.cache`, threads that arrive together share one load."""
    cached, lock = cache(load), threading.Lock()

    @wraps(load)
    def locked(name: str) -> T:
        with lock:
            return cached(name)

    return locked
