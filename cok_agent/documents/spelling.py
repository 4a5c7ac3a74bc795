"""Words that a query may have meant."""

from collections.abc import Iterator
from string import ascii_lowercase


def one_slip_from(word: str) -> Iterator[str]:
    """The word with a letter dropped, added, changed or swapped. Its first letter is seldom the wrong one."""
    for place in range(1, len(word) + 1):
        head, tail = word[:place], word[place:]
        yield head + tail[1:]
        yield head + tail[1:2] + tail[:1] + tail[2:]
        for letter in ascii_lowercase:
            yield head + letter + tail
            yield head + letter + tail[1:]
