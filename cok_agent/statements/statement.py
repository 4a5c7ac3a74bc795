"""The one kind of thing that every source becomes."""

import re
from dataclasses import dataclass
from typing import Literal

from cok_agent.language.polarity import is_setback

MAX_WORDS = 80
"""A longer sentence is cut."""
CONTEXT_WORDS = 15
_CHARACTERS_PER_WORD = 12  # At most, on average, so that text without spaces is shortened too.
_BETWEEN_PARTS = re.compile(r" [-–—|·] ")


@dataclass(frozen=True)
class Statement:
    start: int
    end: int
    """`source[start:end]` is the quote. A cell quotes its row, unless the row is long."""
    text: str
    """What it says, as plain text."""
    context: str = ""
    """What it is about: the title and the nearest heading or lead-in, or its row's or record's key."""
    kind: Literal["sentence", "field", "code"] = "sentence"

    @property
    def label(self) -> str:
        """A field's text is its label, a colon and its value."""
        return self.text.rpartition(": ")[0]

    @property
    def value(self) -> str:
        return self.text.rpartition(": ")[2]

    @property
    def is_setback(self) -> bool:
        """Whether it is a field that puts the rest of its record in another light."""
        return self.kind == "field" and is_setback(self.label, self.value)


def join_context(*parts: str) -> str:
    """A short context from parts that go from the widest to the nearest. The middle ones give way first."""
    kept = list(dict.fromkeys(shorten(part, 2 * CONTEXT_WORDS) for part in parts if part))
    # A chunk's title ends with its headings, which its text may repeat.
    kept[1:] = [part for part in kept[1:] if not is_part_of(part, kept[0])]
    while len(kept) > 2 and sum(part.count(" ") + 1 for part in kept) > CONTEXT_WORDS:
        del kept[1]
    if len(kept) == 2:
        kept[0] = shorten(kept[0], max(CONTEXT_WORDS // 2, CONTEXT_WORDS - len(kept[1].split())))
    return ", ".join(kept)


def is_part_of(heading: str, title: str) -> bool:
    """Whether a title repeats a heading, as "Kettle | HomeShop" does "Kettle"."""
    return f", {_BETWEEN_PARTS.sub(', ', heading)}, " in f", {_BETWEEN_PARTS.sub(', ', title)}, "


def shorten(text: str, words: int) -> str:
    return " ".join(text[: _CHARACTERS_PER_WORD * words].split()[:words])
