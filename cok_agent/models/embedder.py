"""Texts as vectors, for search by meaning."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from cok_agent.models.cache import once
from cok_agent.models.encoder import Encoder, Matrix, TextTokenizer, converted

_REMEMBERED = 16_384  # Texts.


class Embedder:
    def __init__(self, name: str) -> None:
        folder = converted(name, "embedder")
        self._tokenizer, self._encoder = TextTokenizer.load(folder), Encoder(folder, in_bulk=True)
        self.max_tokens = self._tokenizer.max_tokens

    def embed(self, texts: Sequence[str]) -> Matrix:
        """One row of length 1 for each text. As in sentence-transformers, only the first `max_tokens` count."""
        if not texts:
            return np.empty_like(self.embed([""])[:0])
        return self._encoder.run(self._tokenizer.tokenize(texts))


load_embedder = once(Embedder)


def embed_remembered(name: str, texts: Sequence[str]) -> Matrix:
    """`embed`, for short texts that come up again and again. Only those not met lately are embedded."""
    slots = {text: _vector_slot(name, text) for text in texts}
    if new := [text for text, slot in slots.items() if not slot]:
        for text, vector in zip(new, load_embedder(name).embed(new), strict=True):
            slots[text].append(vector)
    return np.array([slots[text][0] for text in texts])


@lru_cache(maxsize=_REMEMBERED)
def _vector_slot(name: str, text: str) -> list[Matrix]:
    """Where a text's embedding is kept. The caller fills it, so that new texts are embedded in one batch."""
    return []
