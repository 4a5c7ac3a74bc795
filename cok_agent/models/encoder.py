"""Run a converted text encoder in ONNX Runtime, which starts in a fraction of PyTorch's time."""

import json
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from pathlib import Path
from typing import Any, Literal, Protocol, Self

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from cok_agent.models.cache import prepared, reading
from cok_agent.models.cancelling import stop_if_cancelled
from cok_agent.models.runtime import CORES, open_session
from cok_agent.plain import plain_text

Matrix = NDArray[np.float32]
Kind = Literal["embedder", "classifier", "reranker"]

# Many runs at once would crowd out the threads that have requests to send.
_RUNNING = threading.BoundedSemaphore(CORES)


class Encoded(Protocol):
    @property
    def ids(self) -> list[int]: ...

    @property
    def type_ids(self) -> list[int]: ...

    def __len__(self) -> int: ...


def converted(name: str, kind: Kind) -> Path:
    """The folder of a model in the form that `TextTokenizer` and `Encoder` read. The first call converts it."""

    def build(folder: Path) -> None:
        from cok_agent.models.export import EXPORTERS

        EXPORTERS[kind](name, folder)

    return prepared(name, f"{kind}5", build)


class TextTokenizer:
    def __init__(self, tokenizer: Tokenizer, max_tokens: int) -> None:
        self._tokenizer, self.max_tokens = tokenizer, max_tokens
        tokenizer.no_padding()
        tokenizer.enable_truncation(max_tokens)

    @classmethod
    def load(cls, folder: Path) -> Self:
        with reading(folder):
            return cls(Tokenizer.from_file(str(folder / "tokenizer.json")), _config(folder)["max_tokens"])

    def tokenize(self, texts: Sequence[str] | Sequence[tuple[str, str]]) -> list[Encoding]:
        """Encodings that fit the network. The rest of a longer text is in each one's `overflowing`."""
        whole = [plain_text(text) if isinstance(text, str) else tuple(map(plain_text, text)) for text in texts]
        return list(self._tokenizer.encode_batch(whole))


class Encoder:
    """A network that gives one row of numbers for each text or pair of texts."""

    batch_tokens = 200  # Larger batches run no faster, and leave a core idle at the end.
    most_padding = 1.1
    """The longest text of a batch over its shortest."""
    runs_at_once = 2  # One run leaves cores idle between its many small steps, and a second run fills them.

    def __init__(self, folder: Path, *, in_bulk: bool = False) -> None:
        """`in_bulk` gives each batch a core of its own, which is slower for one text and faster for many."""
        if in_bulk:
            self.runs_at_once = CORES
        with reading(folder):
            self._session = open_session(folder / "model.onnx", threads=1 if in_bulk else CORES)
            self.config = _config(folder)

    def run(self, encodings: Sequence[Encoded]) -> Matrix:
        """The network's output for one or more encodings, in their order."""
        batches = list(self._batches([len(encoding) for encoding in encodings]))[::-1]  # The longest first.
        pool = ThreadPoolExecutor(self.runs_at_once)
        try:
            runs = [pool.submit(copy_context().run, self._run_batch, [encodings[at] for at in one]) for one in batches]
            rows = np.concatenate([run.result() for run in runs])
        finally:
            pool.shutdown(cancel_futures=True)
        return rows[np.argsort(np.concatenate(batches))]

    def _run_batch(self, encodings: Sequence[Encoded]) -> Matrix:
        shape = (len(encodings), max(map(len, encodings)))
        ids, mask, types = (np.full(shape, fill, np.int64) for fill in (self.config["pad_id"], 0, 0))
        for row, encoding in enumerate(encodings):
            length = len(encoding)
            ids[row, :length], types[row, :length], mask[row, :length] = encoding.ids, encoding.type_ids, 1
        with _RUNNING:
            stop_if_cancelled()
            return self._infer({"input_ids": ids, "attention_mask": mask, "token_type_ids": types})

    def _infer(self, inputs: dict[str, Any]) -> Matrix:
        rows: Matrix = self._session.run(None, {node.name: inputs[node.name] for node in self._session.get_inputs()})[0]
        return rows

    def _batches(self, lengths: Sequence[int]) -> Iterator[list[int]]:
        """Group positions by like length, so that little time goes on padding."""
        batch: list[int] = []
        for index in sorted(range(len(lengths)), key=lengths.__getitem__):
            is_full = lengths[index] * (len(batch) + 1) > self.batch_tokens
            if batch and (is_full or lengths[index] > self.most_padding * lengths[batch[0]] + 2):
                yield batch
                batch = []
            batch.append(index)
        yield batch


def _config(folder: Path) -> dict[str, Any]:
    config: dict[str, Any] = json.loads((folder / "config.json").read_bytes())
    return config
