"""Words that a typist may have meant."""

from collections.abc import Iterator
from string import ascii_lowercase


def one_slip_from(word: str) -> Iterator[str]:
    """The word with a letter swapped, added, dropped or changed, likeliest first. Its first letter is seldom wrong."""
    cuts = [(word[:at], word[at:]) for at in range(1, len(word) + 1)]
    yield from (left + right[1] + right[0] + right[2:] for left, right in cuts if right[1:])
    yield from (left + letter + right for left, right in cuts for letter in ascii_lowercase)
    yield from (left + right[1:] for left, right in cuts if right)
    yield from (left + letter + right[1:] for left, right in cuts if right for letter in ascii_lowercase)
