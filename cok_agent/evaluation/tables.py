"""Results as Markdown tables, which read as well in a terminal as in a document."""

from collections.abc import Mapping, Sequence
from typing import Any

from cok_agent.citation.terminal import printable_line


def table(rows: Sequence[Mapping[str, Any]], decimals: int = 2) -> str:
    """One column for each key that has a value in some row."""
    all_keys = dict.fromkeys(key for row in rows for key in row)
    keys = [key for key in all_keys if any(row.get(key) is not None for row in rows)]
    lines = [
        [key.replace("_", " ") for key in keys],
        *([_cell(row.get(key), decimals) for key in keys] for row in rows),
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def _cell(value: Any, decimals: int) -> str:
    match value:
        case None:
            return ""
        case {"value": middle, "low": low, "high": high, "total": total}:
            return f"{middle:.0%} ({100 * low:.0f}–{100 * high:.0f}) of {total}"
        case float():
            return f"{value:.{decimals}f}"
    return printable_line(str(value)).replace("|", r"\|")
