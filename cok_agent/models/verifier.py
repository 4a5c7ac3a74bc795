"""The trained verifier: whether evidence bears a claim out, and which of the claim's words are at fault."""

import json
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
import xxhash

from cok_agent.models.cache import is_prepared, once, prepared
from cok_agent.models.encoder import Encoder, Matrix, TextTokenizer
from cok_agent.models.hints import Hint
from cok_agent.models.stages import FIRST, GRAPH, SECOND, WEIGHTS, Stage

if TYPE_CHECKING:
    from cok_agent.models.gpu import TorchEncoder

CALIBRATION = WEIGHTS / "calibration.json"
LABELS = ("supported", "unknown", "contradicted", "no_claim")
SURE = (0.01, 0.8)
"""The first stage settles a claim whose chance of being sound is below the first of these or above the second."""
_NEVER = -20  # As log-odds.
_LONGEST_QUESTION = 400  # Characters, taken from the end. The text needs most of the window.


class Pair(NamedTuple):
    """The hints have one byte for each character."""

    premise: str
    hypothesis: str
    premise_hints: bytes
    hypothesis_hints: bytes
    brief: "Pair | None" = None
    """The same claim with only its best evidence, for the first stage."""
    quick: bool = False
    """Whether the first stage is enough, because the pair can't make an answer `verified`."""
    of_facts: bool = False
    """Whether all its evidence is from a graph."""

    @classmethod
    def plain(cls, premise: str, hypothesis: str) -> "Pair":
        return cls(premise, hypothesis, bytes(len(premise)), bytes([Hint.CLAIM] * len(hypothesis)))

    @classmethod
    def asking(cls, text: str, question: str) -> "Pair":
        """Its hypothesis holds if the text answers the question."""
        asked = " ".join(question.split()).rstrip("?!.")[-_LONGEST_QUESTION:]
        return cls.plain(" ".join(text.split()), f"This answers the question: {asked}?")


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


class Logits(NamedTuple):
    """What one network says of a pair, before calibration."""

    labels: Matrix
    faults: Matrix
    """For each character of the hypothesis."""

    @property
    def odds(self) -> float:
        """The log-odds that the claim is sound."""
        supported, unknown, contradicted, no_claim = self.labels
        return float(np.logaddexp(supported, no_claim) - np.logaddexp(unknown, contradicted))


class Network:
    """A stage's entailment model with our adapter merged into it."""

    def __init__(self, tokenizer: TextTokenizer, encoder: Encoder) -> None:
        self.tokenizer, self._encoder = tokenizer, encoder

    def logits(self, pairs: Sequence[Pair]) -> list[Logits]:
        if not pairs:
            return []
        encodings = self.tokenizer.tokenize([(pair.premise, pair.hypothesis) for pair in pairs])
        tokens = [Tokens.of(pair, encoding) for pair, encoding in zip(pairs, encodings, strict=True)]
        found = []
        for pair, read, row in zip(pairs, tokens, self._encoder.run(tokens), strict=True):
            faults = np.full(len(pair.hypothesis), _NEVER, np.float32)
            for at, (start, end) in read.places.items():
                faults[start:end] = row[len(LABELS) + at]
            found.append(Logits(row[: len(LABELS)], faults))
        return found


class TrainedVerifier:
    def __init__(self) -> None:
        self.first, self._second = _open_stages()
        self._open_graph = once(lambda _: _on_device(GRAPH) or Encoder(_converted(GRAPH)))
        self._calibration: dict[str, list[float]] = json.loads(CALIBRATION.read_bytes())

    def verify(self, pairs: Sequence[Pair]) -> list[Outcome]:
        of_facts, of_texts = [pair for pair in pairs if pair.of_facts], [pair for pair in pairs if not pair.of_facts]
        outcomes = dict(zip(of_texts, self._in_stages(of_texts), strict=True))
        for pair, look in zip(of_facts, self.graph.logits(of_facts) if of_facts else (), strict=True):
            outcomes[pair] = _outcome([look], self._chance("graph", [look]))
        return [outcomes[pair] for pair in pairs]

    def _in_stages(self, pairs: Sequence[Pair]) -> list[Outcome]:
        """The first stage reads each claim's best evidence. Where it is unsure, the second reads the claim again."""
        firsts = self.first.logits([pair.brief or pair for pair in pairs])
        chances = [self._chance("first", [first]) for first in firsts]
        outcomes = [_outcome([first], chance) for first, chance in zip(firsts, chances, strict=True)]
        unsure = [at for at, chance in enumerate(chances) if SURE[0] < chance < SURE[1] and not pairs[at].quick]
        for at, second in zip(unsure, self.second.logits([pairs[at] for at in unsure]) if unsure else (), strict=True):
            both = [firsts[at], second]
            outcomes[at] = _outcome(both, self._chance("both", both))
        return outcomes

    def entail(self, pairs: Sequence[tuple[str, str]]) -> list[tuple[float, float]]:
        return [outcome[:2] for outcome in self.verify([Pair.plain(*pair) for pair in pairs])]

    def answers(self, text: str, question: str) -> float:
        """The chance that the text gives what the question asks for. Only the second stage has learnt to tell."""
        return self._chance("answers", self.second.logits([Pair.asking(text, question)]))

    def restates(self, pairs: Sequence[Pair]) -> list[float]:
        """For each pair, the chance that its premise says what the fact in its hypothesis says."""
        return [float(_sigmoid(look.odds)) for look in self.graph.logits(pairs)]

    @property
    def second(self) -> Network:
        """It takes longest to open, and the first stage need not wait for that."""
        return Network(self.first.tokenizer, self._second())

    @property
    def graph(self) -> Network:
        """Only a check against a graph opens it."""
        return Network(self.first.tokenizer, self._open_graph(GRAPH.name))

    def _chance(self, line: str, looks: list[Logits]) -> float:
        *slopes, intercept = self._calibration[line]
        return float(_sigmoid(np.dot(slopes, [look.odds for look in looks]) + intercept))


def _outcome(looks: list[Logits], chance: float) -> Outcome:
    """The `chance` is shared out among the sound labels, and the rest among the flawed ones."""
    labels, faults = (np.mean(rows, 0) for rows in zip(*looks, strict=True))
    supported, unknown, contradicted, no_claim = labels
    stated = float(_sigmoid(supported - no_claim))
    denied = float(_sigmoid(contradicted - unknown))
    return Outcome(chance * stated, (1 - chance) * denied, chance * (1 - stated), _sigmoid(faults))


def _open_stages() -> tuple[Network, Callable[[], Encoder]]:
    """The first stage, and a way to wait for the second's encoder. The two have the same tokenizer."""
    if (first := _on_device(FIRST)) and (second := _on_device(SECOND)):
        return Network(first.tokenizer, first), lambda: second
    folders, pool = [_converted(FIRST), _converted(SECOND)], ThreadPoolExecutor()
    # The first stage gets many short pairs, and the second a few long ones.
    openings = [pool.submit(Encoder, folders[0], in_bulk=True), pool.submit(Encoder, folders[1])]
    pool.shutdown(wait=False)
    return Network(TextTokenizer.load(folders[0]), openings[0].result()), openings[1].result


def _on_device(stage: Stage) -> "TorchEncoder | None":
    if not (device := os.environ.get("COK_DEVICE")):
        return None
    from cok_agent.models.gpu import TorchEncoder, find_device

    return TorchEncoder(stage, find_device(device))


def _converted(stage: Stage) -> Path:
    """The stage's folder. The first call downloads and converts its model."""

    def build(folder: Path) -> None:
        from cok_agent.models.export import export_verifier

        export_verifier(stage, folder)

    return prepared(stage.model, _recipe(stage), build, " for graphs" if stage == GRAPH else "")


def are_stages_converted() -> bool:
    return all(is_prepared(stage.model, _recipe(stage)) for stage in (FIRST, SECOND))


def _recipe(stage: Stage) -> str:
    return f"verifier4.{xxhash.xxh32_hexdigest(stage.adapter.read_bytes())}"


def _sigmoid(logits: Any) -> Any:
    return 1 / (1 + np.exp(-logits))
