"""The local models. Importing this package loads none of them."""

from collections.abc import Sequence
from typing import Protocol

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
ENTAILER = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"


class Entailer(Protocol):
    """Anything that can tell whether one text follows from another."""

    def entail(self, pairs: Sequence[tuple[str, str]]) -> Sequence[tuple[float, float]]:
        """For each (premise, hypothesis), the probabilities of entailment and of contradiction."""
        ...
