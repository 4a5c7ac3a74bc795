"""Values in JSON's own types, and text that can be encoded: what reports, checkpoints and indexes can hold."""

import math
import re
from collections.abc import Mapping
from typing import Any

from cok_agent.errors import InputError
from cok_agent.limits import MAX_NESTING

TOO_DEEP = f"The data is nested past the limit of {MAX_NESTING} levels: flatten it."


def plain_text(text: str) -> str:
    """The text with U+FFFD for each half character, so that offsets hold.

    JSON's escapes and undecodable arguments leave such halves, and no tokenizer or database takes them.
    """
    return text if text.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", text)


def plain(value: Any, depth: int = 0) -> Any:
    """NumPy values, which retrievers leave in metadata, become numbers and lists. Any other object becomes text."""
    if depth > MAX_NESTING:
        raise InputError(TOO_DEEP)
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {plain_text(str(key)): plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [plain(item, depth + 1) for item in value]
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    return value if value is None or type(value) in (int, bool) else plain_text(str(value))
