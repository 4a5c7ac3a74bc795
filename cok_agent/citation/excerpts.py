"""A source as HTML with its quotes highlighted: whole, or cut down to what a reader needs around them."""

from collections.abc import Sequence

from cok_agent.citation.formatting import block_lines, highlight, highlighted_stretch, source_html, unsigned

Stretches = Sequence[tuple[int, int]]

_CONTEXT = 180  # Characters of prose on each side of a quote.
_CODE_CONTEXT = 2  # Lines.
_LONGEST_FORMATTED = 30_000  # Characters. Parsing more for each marker would take longer than checking it did.


def whole_html(text: str, quotes: Stretches) -> str:
    return source_html(_with_quotes(text, quotes), as_typed=len(text) > _LONGEST_FORMATTED)


def excerpt_html(text: str, quotes: Stretches) -> str:
    """The blocks that hold the quotes. A table keeps its header and the quoted rows."""
    if len(text) > _LONGEST_FORMATTED:
        return "".join(_window_html(text, start, end) for start, end in quotes)
    cutters = {"table": _rows, "code": _code}
    blocks = block_lines(_with_quotes(text, quotes))
    excerpts = ["\n".join(cutters.get(kind, _prose)(lines)) for kind, lines in blocks if _quoted(lines)]
    return source_html("\n\n".join(excerpts) or unsigned(text))


def _with_quotes(text: str, quotes: Stretches) -> str:
    text, parts, position = unsigned(text), [], 0
    for start, end in quotes:
        parts += [text[position:start], highlight(text[start:end], "quote")]
        position = end
    return "".join(parts) + text[position:]


def _window_html(text: str, start: int, end: int) -> str:
    left = max(0, start - 2 * _CONTEXT)
    window = _with_quotes(text[left : end + 2 * _CONTEXT], [(start - left, end - left)])
    return source_html("\n".join(_prose([window])), as_typed=True)


def _quoted(lines: Sequence[str]) -> list[int]:
    return [number for number, line in enumerate(lines) if highlighted_stretch(line)]


def _rows(lines: list[str]) -> list[str]:
    """The header, its rule and the quoted rows."""
    return lines[:2] + [lines[number] for number in _quoted(lines) if number >= 2]


def _code(lines: list[str]) -> list[str]:
    """The lines around the quotes, between the block's fences."""
    quoted = _quoted(lines)
    start, end = max(1, quoted[0] - _CODE_CONTEXT), quoted[-1] + _CODE_CONTEXT + 1
    skipped = ["    …"] if start > 1 else []
    closing = [lines[-1]] if end < len(lines) else []
    return [lines[0], *skipped, *lines[start:end], *closing]


def _prose(lines: list[str]) -> list[str]:
    text = "\n".join(lines)
    start, end = highlighted_stretch(text) or (0, 0)
    if end + _CONTEXT < len(text):
        text = text[: max(end, text.rfind(" ", end, end + _CONTEXT))] + " …"
    if start > _CONTEXT:
        space = text.find(" ", start - _CONTEXT, start)
        text = "… " + text[space + 1 if space >= 0 else start :]
    return [text]
