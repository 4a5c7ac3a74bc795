"""The trained verifier: whether evidence bears a claim out, and which of the claim's words are at fault."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
import xxhash

from cok_agent.models import ENTAILER
from cok_agent.models.cache import prepared
from cok_agent.models.encoder import Encoder, Matrix
from cok_agent.models.hints import Hint

WEIGHTS = Path(__file__).with_name("weights")
ADAPTER, CALIBRATION = WEIGHTS / "verifier.safetensors", WEIGHTS / "calibration.json"
LABELS = ("supported", "unknown", "contradicted", "no_claim")
SURE = (0.1, 0.7)
"""A first look settles a claim whose chance of being sound is below the first of these or above the second."""


class Pair(NamedTuple):
    """The hints have one byte for each character."""

    premise: str
    hypothesis: str
    premise_hints: bytes
    hypothesis_hints: bytes
    brief: "Pair | None" = None
    """The same claim with only its best evidence, for a first look."""

    @classmethod
    def plain(cls, premise: str, hypothesis: str) -> "Pair":
        return cls(premise, hypothesis, bytes(len(premise)), bytes([Hint.CLAIM] * len(hypothesis)))


class Outcome(NamedTuple):
    """Probabilities. What the first three leave of 1 is the chance that the evidence is silent."""

    supported: float
    contradicted: float
    no_claim: float | None = None
    """That the words assert nothing. A plain entailer can't tell."""
    faults: Matrix | None = None
    """For each character of the hypothesis, the chance that its word is at fault."""


@runtime_checkable
class Verifier(Protocol):
    def verify(self, pairs: Sequence[Pair]) -> Sequence[Outcome]: ...


@dataclass
class Tokens:
    """A pair as the network reads it, with a hint for each token's type."""

    ids: list[int]
    type_ids: list[int]
    places: dict[int, tuple[int, int]]
    """For each token of the hypothesis, its characters."""

    @classmethod
    def of(cls, pair: Pair, encoding: Any) -> "Tokens":
        hints = {0: pair.premise_hints, 1: pair.hypothesis_hints}
        placed = list(zip(encoding.sequence_ids, encoding.offsets, strict=True))
        types = [hints[side][end - 1] if side in hints and end else Hint.NONE for side, (_, end) in placed]
        return cls(encoding.ids, types, {at: offsets for at, (side, offsets) in enumerate(placed) if side == 1})

    def __len__(self) -> int:
        return len(self.ids)


class TrainedVerifier:
    """The entailment model with our adapter merged into it."""

    def __init__(self) -> None:
        self._encoder = _open()
        self._calibration: dict[str, float] = json.loads(CALIBRATION.read_bytes())

    def verify(self, pairs: Sequence[Pair]) -> list[Outcome]:
        """A first look at each claim's best evidence, and a second at all of it where the first is unsure."""
        outcomes = self._look([pair.brief or pair for pair in pairs])
        chances = [outcome.supported + (outcome.no_claim or 0) for outcome in outcomes]
        unsure = [at for at, chance in enumerate(chances) if pairs[at].brief and SURE[0] < chance < SURE[1]]
        for at, outcome in zip(unsure, self._look([pairs[at] for at in unsure]), strict=True):
            outcomes[at] = outcome
        return outcomes

    def entail(self, pairs: Sequence[tuple[str, str]]) -> list[tuple[float, float]]:
        return [outcome[:2] for outcome in self.verify([Pair.plain(*pair) for pair in pairs])]

    def _look(self, pairs: Sequence[Pair]) -> list[Outcome]:
        return [self._outcome(*logits) for logits in self.logits(pairs)] if pairs else []

    def logits(self, pairs: Sequence[Pair]) -> Iterator[tuple[Matrix, Matrix]]:
        """Before calibration: for each pair, a logit for each label and for each character of the hypothesis."""
        encodings = self._encoder.tokenize([(pair.premise, pair.hypothesis) for pair in pairs])
        tokens = [Tokens.of(pair, encoding) for pair, encoding in zip(pairs, encodings, strict=True)]
        for pair, read, row in zip(pairs, tokens, self._encoder.run(tokens), strict=True):
            faults = np.full(len(pair.hypothesis), -20, np.float32)
            for at, (start, end) in read.places.items():
                faults[start:end] = row[len(LABELS) + at]
            yield row[: len(LABELS)], faults

    def _outcome(self, labels: Matrix, faults: Matrix) -> Outcome:
        supported, unknown, contradicted, no_claim = np.exp(labels.astype(float) - labels.max())
        sound, flawed = supported + no_claim, unknown + contradicted
        chance = _sigmoid(self._calibration["slope"] * np.log(sound / flawed) + self._calibration["intercept"])
        return Outcome(
            float(chance * supported / sound),
            float((1 - chance) * contradicted / flawed),
            float(chance * no_claim / sound),
            _sigmoid(faults),
        )


def _open() -> Encoder:
    """The first call downloads the model and, for the CPU, converts it."""
    if device := os.environ.get("COK_DEVICE"):
        from cok_agent.models.gpu import load_on

        return load_on(device, ENTAILER, ADAPTER)

    def build(folder: Path) -> None:
        from cok_agent.models.export import export_verifier

        export_verifier(ENTAILER, ADAPTER, folder)

    return Encoder(prepared(ENTAILER, f"verifier{xxhash.xxh32_hexdigest(ADAPTER.read_bytes())}", build))


def _sigmoid(logits: Any) -> Any:
    return 1 / (1 + np.exp(-logits))
