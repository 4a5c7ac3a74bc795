"""The verifier's networks: a quick one for every claim, a large one for the hard ones, and one for graphs."""

from pathlib import Path
from typing import NamedTuple

from cok_agent.models import ENTAILER, LARGE_ENTAILER

WEIGHTS = Path(__file__).with_name("weights")


class Stage(NamedTuple):
    name: str
    model: str
    first_trained_layer: int
    first_claim_layer: int
    """From this layer on, only the claim's tokens are worked on. The evidence has been read by then."""

    @property
    def adapter(self) -> Path:
        return WEIGHTS / f"{self.name}.safetensors"


FIRST = Stage("base", ENTAILER, first_trained_layer=4, first_claim_layer=11)
SECOND = Stage("large", LARGE_ENTAILER, first_trained_layer=12, first_claim_layer=16)
GRAPH = SECOND._replace(name="facts")
"""It tells whether facts bear a claim out, and whether a claim restates a fact."""
