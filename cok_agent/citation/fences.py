"""A block of code that is left open takes in whatever is written after it."""

import re

from markdown_it import MarkdownIt

_PARSER = MarkdownIt("commonmark", {"html": False}).disable("inline")


def closing_fence(text: str) -> str:
    """What to add to a Markdown text that ends inside a fenced block, and otherwise nothing."""
    if "```" not in text and "~~~" not in text:
        return ""
    lines = re.split(r"\r\n?|\n", text)
    fences = [token for token in _PARSER.parse(text) if token.type == "fence"]
    if not (fences and (extent := fences[-1].map)):
        return ""
    fence, line_break = fences[-1].markup, "\n" if lines[-1] else ""
    # It stays in the list or quotation that holds the block.
    closing = line_break + re.sub(r"[^>\t]", " ", lines[extent[0]].partition(fence)[0]) + fence
    last = [token for token in _PARSER.parse(text + closing) if token.type == "fence"][-1]
    return closing if last.map == [extent[0], len(lines) + len(line_break)] else ""
