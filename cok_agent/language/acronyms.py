"""Acronyms: which words are one, and which a name may be shortened to."""

import re
from collections.abc import Sequence

from cok_agent.language.words import tokenize, word_set

_SHORT_ACRONYM = re.compile(r"[A-Z]{2,4}s?")
_LABEL = 6  # Words. In a longer text, some three initials would spell any acronym.
_NO_INITIAL = word_set("a an the and or of is are")


def is_acronym(word: str) -> bool:
    """Of any length, and perhaps in mixed case or in the plural: "UNESCO", "PhD" or "GPUs"."""
    return word.isalpha() and word[-2:].removesuffix("s").isupper()


def is_short_acronym(word: str) -> bool:
    """Such as "OK" or "PTO". A longer one is mostly a name in its own right."""
    return bool(_SHORT_ACRONYM.fullmatch(word))


def initials_of(name: str) -> str:
    """Of its content words: "BE" for "Bank of England"."""
    return "".join(word.text[0] for word in tokenize(name) if word.is_content).upper()


def acronyms_in(words: Sequence[str]) -> list[str]:
    """The initials of each three folded words of a short label: "SSO" for "single sign-on"."""
    if len(words) > _LABEL:
        return []
    initials = "".join(word[0] if word not in _NO_INITIAL else " " for word in words).upper()
    return [initials[at : at + 3] for at in range(len(initials) - 2)]
