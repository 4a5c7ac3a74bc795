"""Where in its file a chunk or a quote stands."""

from collections.abc import Mapping
from typing import Any

NUMBERED = {"row_numbers": "row", "line_numbers": "line"}
"""Metadata with an entry for each line of a text: its number in the file, or None for a line such as a header."""


def place_in_file(metadata: Mapping[str, Any], text: str, start: int | None = None, end: int | None = None) -> str:
    """Such as "sheet Prices, row 7" or "slide 3", for `text[start:end]`. It is empty if the metadata doesn't say."""
    parts = [f"{name} {metadata[name]}" for name in ("sheet", "slide") if metadata.get(name) is not None]
    first = text.count("\n", 0, start or 0)
    last = text.count("\n", 0, end if end is not None else start)
    for key, name in NUMBERED.items():
        given = metadata.get(key)
        numbers = [one for one in given[first : last + 1] if isinstance(one, int)] if isinstance(given, list) else []
        if numbers:
            parts.append(f"{name} {numbers[0]}" if numbers[0] == numbers[-1] else f"{name}s {numbers[0]}–{numbers[-1]}")
    return ", ".join(parts)
