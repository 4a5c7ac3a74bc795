"""What exact matching has found, in the form in which the verifier is told of it."""

from enum import IntEnum


class Hint(IntEnum):
    """What the network is told of a word. It sees only the evidence, but these speak of all the sources."""

    NONE = 0
    SHARED = 1  # A word of the evidence that the claim has too.
    CONTEXT = 2  # It stands before the claim, and is not judged.
    CLAIM = 3
    IN_BEST = 4  # The best statement has it.
    ELSEWHERE = 5  # Only a statement that was not chosen has it.
    ABSENT = 6
    ABSENT_KEY = 7  # A name or value that no source has.
    IN_EVIDENCE = 8
