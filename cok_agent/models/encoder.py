"""Run a converted text encoder in ONNX Runtime, which starts in a fraction of PyTorch's time."""

import json
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from cok_agent.models.cache import prepared, reading
from cok_agent.models.cancelling import stop_if_cancelled
from cok_agent.models.runtime import CORES, open_session
from cok_agent.plain import plain_text

Matrix = NDArray[np.float32]
Kind = Literal["embedder", "classifier", "reader", "reranker"]

_BATCH_TOKENS = 1024  # Larger batches fall out of the processor's cache and run slower.
# One run fills the cores. Many at once would crowd out the threads that have requests to send.
_RUNNING = threading.BoundedSemaphore(CORES)


class Encoded(Protocol):
    @property
    def ids(self) -> list[int]: ...

    @property
    def type_ids(self) -> list[int]: ...

    def __len__(self) -> int: ...


def converted(name: str, kind: Kind) -> Path:
    """The folder of a model in the form that `Encoder` reads. The first call downloads and converts it."""

    def build(folder: Path) -> None:
        from cok_agent.models.export import EXPORTERS

        EXPORTERS[kind](name, folder)

    return prepared(name, f"{kind}3", build)


class Encoder:
    """A tokenizer and a network that gives one row of numbers for each text or pair of texts."""

    def __init__(self, folder: Path) -> None:
        with reading(folder):
            self._session = open_session(folder / "model.onnx")
            self.config: dict[str, Any] = json.loads((folder / "config.json").read_text())
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(self.config["max_tokens"])

    def tokenize(self, texts: Sequence[str] | Sequence[tuple[str, str]]) -> list[Encoding]:
        """Encodings that fit the network. The rest of a longer text is in each one's `overflowing`."""
        whole = [plain_text(text) if isinstance(text, str) else tuple(map(plain_text, text)) for text in texts]
        return list(self._tokenizer.encode_batch(whole))

    def run(self, encodings: Sequence[Encoded]) -> Matrix:
        """The network's output for one or more encodings, in their order."""
        rows: dict[int, Matrix] = {}
        for batch in _batches([len(encoding) for encoding in encodings]):
            shape = (len(batch), len(encodings[batch[-1]]))
            ids, mask, types = (np.full(shape, fill, np.int64) for fill in (self.config["pad_id"], 0, 0))
            for row, index in enumerate(batch):
                length = len(encodings[index])
                ids[row, :length], types[row, :length] = encodings[index].ids, encodings[index].type_ids
                mask[row, :length] = 1
            given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": types}
            feed = {node.name: given[node.name] for node in self._session.get_inputs()}
            with _RUNNING:
                stop_if_cancelled()
                rows.update(zip(batch, self._session.run(None, feed)[0], strict=True))
        return np.stack([rows[index] for index in range(len(encodings))])


def _batches(lengths: Sequence[int]) -> Iterator[list[int]]:
    """Group positions by like length, so that little time goes on padding."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (
            lengths[index] * (len(batch) + 1) > _BATCH_TOKENS or lengths[index] > 1.1 * lengths[batch[0]] + 2
        ):
            yield batch
            batch = []
        batch.append(index)
    yield batch
