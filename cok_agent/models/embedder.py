"""Texts as vectors, for search by meaning."""

from collections.abc import Sequence

import numpy as np

from cok_agent.models.cache import once
from cok_agent.models.encoder import Encoder, Matrix, converted


class Embedder:
    def __init__(self, name: str) -> None:
        self._encoder = Encoder(converted(name, "embedder"))
        self.max_tokens: int = self._encoder.config["max_tokens"]

    def embed(self, texts: Sequence[str]) -> Matrix:
        """One row of length 1 for each text. As in sentence-transformers, only the first `max_tokens` count."""
        if not texts:
            return np.empty_like(self.embed([""])[:0])
        return self._encoder.run(self._encoder.tokenize(texts))


load_embedder = once(Embedder)
