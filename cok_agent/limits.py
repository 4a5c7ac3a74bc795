"""How much input is taken. Past a limit comes an `InputError`, before any work is done."""

from cok_agent.errors import InputError

# In characters.
MAX_QUESTION = 20_000
MAX_ANSWER = 200_000
"""Also of an explanation, of the question that `check` is given, and of all its triples together."""
MAX_TRIPLE = 2_000
MAX_SOURCES = 5_000_000
"""All the sources of one check or one turn."""
MAX_LINE = 32_000_000
"""A decompressed line of triples. Wikidata's largest items take about 5 million."""
MAX_JSON = 200_000_000
"""A JSON document, which cannot be streamed."""

# In bytes.
MAX_RECORD = 16 << 20
"""A request, or a line of a batch."""
MAX_TEXT_FILE = 50 << 20
"""A file of text, or the text inside a PDF or an Office file."""
MAX_FILE = 500 << 20
"""Any other file that is read whole."""

MAX_NESTING = 100
MAX_CELLS = 5_000_000
"""Of a table, with its merged and empty cells."""


def refuse_past(limit: int, size: int, what: str, remedy: str) -> None:
    """Raise if `what`, which has `size` characters, is too long."""
    if size > limit:
        raise InputError(f"The {what} has {size:,} characters, past the limit of {limit:,}: {remedy}.")


def refuse_large(limit: int, size: int, name: object = "") -> None:
    """Raise if a file of `size` bytes is too large. With no `name`, the message reads on from the file's."""
    if size > limit:
        raise InputError(f"{name} holds {size >> 20} MB, and the limit is {limit >> 20} MB: split it.".lstrip())
