"""The words that compare and rank: "more", "fewest" and "cheapest"."""

from collections.abc import Sequence

from cok_agent.language.words import Word, word_set

COMPARING = word_set("more most less least fewer fewest than same")
LESSER = word_set("less least fewer fewest lower lowest smaller smallest earlier earliest first")
_NO_SUPERLATIVES = word_set("interest request guest forest harvest contest protest invest suggest honest modest")
_SHORTEST = 6  # Letters, which rules out "west" and "test".


def has_superlative(words: Sequence[Word]) -> bool:
    return any(
        word.text in ("most", "least", "best", "worst")
        or (word.text.islower() and word.text.endswith("est") and len(word.text) >= _SHORTEST)
        for word in words
        if word.folded not in _NO_SUPERLATIVES
    )
