"""The fitted part of the support check: three logistic models, shipped as plain data."""

import json
import math
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from cok_agent.models.encoder import Matrix


class Weights(NamedTuple):
    word: list[float]
    """The bias, and then a weight for each of `word_signals`."""
    quick: dict[str, float]
    """For a claim's signals before any entailment."""
    full: dict[str, float]
    """For the same signals together with entailment."""

    def risks(self, words: Matrix) -> list[float]:
        """For each row of word signals, the chance that the word is unsupported."""
        logits = self.word[0] + words @ np.array(self.word[1:])
        return [float(risk) for risk in 1 / (1 + np.exp(-logits))]

    def support(self, signals: Mapping[str, float]) -> float:
        """How surely a claim is supported, decided at 0.5."""
        weights = self.full if "entailed" in signals else self.quick
        return 1 / (
            1 + math.exp(-weights["bias"] - sum(weights.get(name, 0) * value for name, value in signals.items()))
        )


@cache
def load_weights() -> Weights:
    fitted = json.loads(files(__package__).joinpath("weights.json").read_text())
    return Weights(*(fitted[field] for field in Weights._fields))
