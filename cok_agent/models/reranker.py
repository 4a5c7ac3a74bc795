"""How well a passage suits a query, by a cross-encoder that reads the two together."""

from collections.abc import Sequence
from functools import lru_cache

from cok_agent.models.cache import once
from cok_agent.models.encoder import Encoder, TextTokenizer, converted


class Reranker:
    def __init__(self, name: str) -> None:
        folder = converted(name, "reranker")
        self._tokenizer, self._encoder = TextTokenizer.load(folder), Encoder(folder)
        self._score = lru_cache(maxsize=1024)(self._run)  # The search and the prompt weigh the same chunks.

    def score(self, query: str, passages: Sequence[str]) -> list[float]:
        """The log-odds that each passage is relevant."""
        return [self._score(query, passage) for passage in passages]

    def _run(self, query: str, passage: str) -> float:
        return float(self._encoder.run(self._tokenizer.tokenize([(query, passage)]))[0, 0])


load_reranker = once(Reranker)
