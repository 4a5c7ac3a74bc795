"""Plain text and Markdown."""

import re

from cok_agent.charsets import match_charset
from cok_agent.documents.formats.markdown import Reading, as_document
from cok_agent.errors import InputError
from cok_agent.statements.markup import FENCE


def decode(data: bytes, declared: str | None = None) -> str:
    """Text as editors save it, with line feeds. `declared` is the encoding that the file names for itself."""
    match = match_charset(data, declared)
    if match is None or "\0" in str(match)[:100]:
        raise InputError("is not text in a known encoding: save it as UTF-8.")
    return re.sub(r"\r\n?", "\n", str(match))


def decode_data(data: bytes) -> str:
    """Without the fence that is often copied along with it. Lines keep their numbers."""
    text = decode(data)
    fence = FENCE.fullmatch(text.rstrip()) if text.startswith("```") else None
    return f"\n{fence['code']}" if fence else text


def read_text(data: bytes) -> Reading:
    text = decode(data)
    title = re.match(r"""---\n(?:\w.*\n|  .*\n){0,50}?title: *["']?(.+?)["']? *\n""", text)  # In front matter.
    return Reading([as_document(text, title[1] if title else None)])
