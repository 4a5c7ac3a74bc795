"""What a user can tune."""

from dataclasses import dataclass
from typing import Literal

from cok_agent.errors import InputError
from cok_agent.models import EMBEDDER, ENTAILER, Entailer


@dataclass(frozen=True, kw_only=True)
class Settings:
    gamma: float = 0.5
    """The weight of faithfulness in reliability; factuality has the rest."""
    theta: float = 0.75
    """The reliability at which a round is accepted. At or below gamma, a self-consistent invention passes."""
    rounds: int = 3
    """The most drafts that one question gets."""
    embedder: str = EMBEDDER
    """A sentence-transformers model: its name on the Hugging Face hub, or a folder."""
    entailer: str | Entailer = ENTAILER
    """An entailment classifier: its name on the Hugging Face hub, a folder, or an object."""
    on_unsupported: Literal["mark", "refuse"] = "mark"
    """Whether the graph shows an answer that has a `[?]`, or withholds it."""

    def __post_init__(self) -> None:
        for name in ("gamma", "theta"):
            if not 0 <= getattr(self, name) <= 1:
                raise InputError(f"{name} must lie between 0 and 1, not {getattr(self, name)!r}.")
        if self.rounds < 1:
            raise InputError(f"rounds must be at least 1, not {self.rounds!r}.")
        if self.on_unsupported not in ("mark", "refuse"):
            raise InputError(f'on_unsupported must be "mark" or "refuse", not {self.on_unsupported!r}.')
