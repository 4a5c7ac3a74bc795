"""What the verifier learns from: pairs with their labels."""

import hashlib
import json
from collections.abc import Sized
from typing import Literal, NamedTuple

from cok_agent.language.prose import Range
from cok_agent.models.verifier import Pair

Part = Literal["train", "calibrate", "test"]

SOUND, FLAWED = ("supported", "no_claim"), ("unknown", "contradicted")
_MOST_WEIGHT = 2.0
_ASIDE = 0.06


class Example(NamedTuple):
    name: str
    """Of its data set."""
    part: Part
    pair: Pair
    labels: tuple[str, ...]
    """The right label is one of these."""
    faults: list[Range] | None
    """In the hypothesis."""
    weight: float

    @property
    def is_sound(self) -> bool:
        return self.labels[0] in SOUND


def draw(key: object) -> float:
    """A number from 0 to 1 that looks random, and is always the same for one key."""
    return int(hashlib.sha256(json.dumps(key).encode()).hexdigest()[:8], 16) / 16**8


def part_by(source: object) -> Part:
    """Of our own cases, a few are set aside."""
    return "calibrate" if draw(source) < _ASIDE else "train"


def even_weight(side: Sized, other: Sized) -> float:
    """For each of a set's sound examples, or of its flawed ones, so that the two sides weigh about the same."""
    return min((len(side) + len(other)) / (2 * len(side)), _MOST_WEIGHT) if len(side) and len(other) else 1.0
