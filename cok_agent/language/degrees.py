"""The words that compare and rank: "more", "fewest" and "cheapest"."""

from collections.abc import Sequence
from typing import Literal

from cok_agent.language.words import Word, word_set

COMPARING = word_set("more most less least fewer fewest than same")
LESSER = word_set("less least fewer fewest lower lowest smaller smallest earlier earliest first")
_LOWEST = word_set("cheapest lowest smallest fewest shortest lightest")
_HIGHEST = word_set("dearest priciest highest largest biggest greatest longest heaviest")
_NO_SUPERLATIVES = word_set(
    "interest request guest forest harvest contest protest invest suggest honest modest unrest arrest digest manifest "
    "earnest conquest bequest inquest priest tempest"
)
_SHORTEST = 6  # Letters, which rules out "west" and "test".


def has_superlative(words: Sequence[Word]) -> bool:
    return any(
        word.text in ("most", "least", "best", "worst")
        or (word.text.islower() and word.text.endswith("est") and len(word.text) >= _SHORTEST)
        for word in words
        if word.folded not in _NO_SUPERLATIVES
    )


def side_of(superlative: Word) -> Literal["above", "below"] | None:
    """Where an amount would lie that outdid it. "Fastest" may be a speed or a time, and "most" goes with any word."""
    if superlative.folded in _LOWEST:
        return "below"
    return "above" if superlative.folded in _HIGHEST else None
