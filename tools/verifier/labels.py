"""What the verifier learns from: pairs with their labels."""

import hashlib
import json
from typing import Literal, NamedTuple

from cok_agent.language.prose import Range
from cok_agent.models.verifier import Pair

Part = Literal["train", "calibrate", "test"]

SOUND, FLAWED = ("supported", "no_claim"), ("unknown", "contradicted")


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
