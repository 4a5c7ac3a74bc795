"""The keys and values of a prompt's fixed opening, kept on disk so that a new process need not read it again."""

import hashlib
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from langchain_core.messages import BaseMessage
from numpy.typing import NDArray

Caches = Sequence[NDArray[np.float32]]

_ENDS_PREFIX = "cok_ends_prefix"
_MOST_FILES = 4  # For one model. Each takes up to a few hundred megabytes.


def ending_prefix(message: BaseMessage) -> BaseMessage:
    """The message, marked as the last of an opening that never changes and holds nothing of a user's."""
    return message.model_copy(update={"response_metadata": {_ENDS_PREFIX: True}})


def fixed_opening(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    ends = [at + 1 for at, message in enumerate(messages) if message.response_metadata.get(_ENDS_PREFIX)]
    return list(messages[: max(ends, default=0)])


class PrefixFiles:
    """They lie in the converted model's folder, so that they go when it is built again."""

    def __init__(self, model_folder: Path) -> None:
        self._folder = model_folder / "prefixes"

    def load(self, tokens: Sequence[int], caches: Caches) -> bool:
        """Fill the start of `caches` with what was saved for these tokens. False if there is no sound file."""
        try:
            with np.load(self._path(tokens)) as saved:
                for index, cache in enumerate(caches):
                    cache[:, :, : len(tokens)] = saved[f"arr_{index}"]
        except (OSError, ValueError, KeyError, EOFError, BadZipFile):
            return False
        return True

    def save(self, tokens: Sequence[int], caches: Caches) -> None:
        """A full or read-only disk costs only time."""
        with suppress(OSError):
            self._folder.mkdir(exist_ok=True)
            for old in sorted(self._folder.glob("*.npz"), key=lambda file: -file.stat().st_mtime)[_MOST_FILES - 1 :]:
                old.unlink()
            with tempfile.TemporaryDirectory(dir=self._folder) as scratch:
                np.savez(unfinished := Path(scratch, "new.npz"), *(cache[:, :, : len(tokens)] for cache in caches))
                unfinished.replace(self._path(tokens))

    def _path(self, tokens: Sequence[int]) -> Path:
        return self._folder / f"{hashlib.sha256(np.array(tokens, np.int64).data).hexdigest()[:32]}.npz"
