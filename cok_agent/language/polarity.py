"""Yes and no: as a tick, as the flag in a cell, and as the reply that opens an answer."""

import re
from collections.abc import Iterable

from cok_agent.language.words import CAMEL_HUMP

TICKED = "☑☒✅✓✔🗹🗸"
UNTICKED = "☐□✗✘❌✕✖"
# The last two of each mean this only where they stand alone.
_TICKS = dict.fromkeys([*TICKED, "√", "[x]"], True) | dict.fromkeys([*UNTICKED, "×", "[ ]"], False)
FLAG_WORDS = {"yes": True, "true": True, "no": False, "false": False}
_LETTERS = {"y": True, "n": False}
_OF_LETTERS = re.compile(
    r"(?i)(?!(?:is|has) )(?:.* )?"
    r"(?:symbol|element|letter|initial|code|axis|direction|hemisphere|facing|aspect|size|width|grade|class)"
)
_OTHER_LETTERS = re.compile(r"[A-Z]?[a-z]|[A-Z]|[NS][EW]")
_SETBACK = re.compile(
    r"(?i)(?<!not )\b(?:cancel|postpon|suspend|discontinu|inactiv|closed|withdrawn|terminat|retired|void|refunded"
    r"|supersed|expired)"
)

REPLY = re.compile(
    r"(?:(?P<yes>yes|yeah|yep|true|correct)|no|nope|false|incorrect|(?:unfortunately|sadly|I['’]m afraid),? not?)"
    r"(?=$|[.,;:!*]| ?[-–—] |—)",
    re.I,
)
"""A reply stands apart from what follows, unlike the "no" of "No dogs are allowed"."""


def read_tick(cell: str) -> bool | None:
    """What a tick, a cross or a box says. None for any other text."""
    return _TICKS.get(cell.strip("\ufe0f").lower())


def read_flag(cell: str, *, letters: bool = False) -> bool | None:
    """The yes or no that is all of a cell. "N" may be nitrogen or north, so it counts only with `letters`."""
    words = FLAG_WORDS | _LETTERS if letters else FLAG_WORDS
    return words.get(cell.lower(), read_tick(cell))


def is_flag_letter(cell: str) -> bool:
    return cell.lower() in _LETTERS


def are_flags(header: str, cells: Iterable[str]) -> bool:
    """Whether a column's "Y" and "N" are a yes and a no.

    They are not under a header such as "symbol" or "shoe size", nor beside other letters such as "S" or "Fe".
    """
    others = (cell for cell in cells if _OTHER_LETTERS.fullmatch(cell) and read_flag(cell, letters=True) is None)
    return not (_OF_LETTERS.fullmatch(header) or any(others))


def is_setback(header: str, cell: str) -> bool:
    """Whether a status says that its thing is no longer in force. A cancelled concert has a date too."""
    return "status" in header.lower() and bool(_SETBACK.search(CAMEL_HUMP.sub(" ", cell)))


def say_flag(flag: bool) -> str:
    return "yes" if flag else "no"


def read_reply(text: str) -> bool | None:
    """The yes or no that a text opens with, after any markup."""
    reply = REPLY.match(re.sub(r"^\W+", "", text))
    return bool(reply["yes"]) if reply else None
