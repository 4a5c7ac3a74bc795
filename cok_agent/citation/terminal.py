"""A report as a person reads it in a terminal."""

import re

# Control characters, and the overrides that reorder a line. Tabs and line feeds are harmless.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Text that cannot steer a terminal. Its length is unchanged, so offsets still hold."""
    return _CONTROLS.sub(lambda found: " " if found[0].isspace() else "\ufffd", text)
