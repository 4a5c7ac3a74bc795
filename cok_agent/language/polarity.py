"""Yes and no: as a tick, as the flag in a cell, and as the reply that opens an answer."""

import re
from collections.abc import Iterable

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


def names_letters(header: str) -> bool:
    """Whether a column's "Y" and "N" are plainly no flags: "symbol" or "shoe size", but not "has code"."""
    return bool(_OF_LETTERS.fullmatch(header))


def are_flags(header: str, cells: Iterable[str]) -> bool:
    """Whether a column has yeses, noes and nothing else, which shows what its "Y" and "N" mean."""
    return not names_letters(header) and {read_flag(cell, letters=True) for cell in cells} == {True, False}


def say_flag(flag: bool) -> str:
    return "yes" if flag else "no"


def read_reply(text: str) -> bool | None:
    """The yes or no that a text opens with, after any markup."""
    reply = REPLY.match(re.sub(r"^\W+", "", text))
    return bool(reply["yes"]) if reply else None
