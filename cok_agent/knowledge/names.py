"""How names are compared. Stores keep these keys, so a change to `name_key` needs a new format version."""

import re
from functools import lru_cache
from urllib.parse import unquote

from cok_agent.language.values import Value, find_values
from cok_agent.language.words import CAMEL_HUMP, fold, word_set

_UNACCENTED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "&": " and "})
# Punctuation goes, except where it makes another name or number: C++, C#, -5, 1.5.
_PART = re.compile(r"(?:(?<!\S)-(?=\d))?(?:[^\W_]|(?<=\d)\.(?=\d)|[\u0900-\u0dff\u0e31-\u0e4e\u3099\u309a])+[+#]*")
_SILENT = re.compile(r"['ʻʼ]|(?<=\b[a-z])\.(?=[a-z]\b)")
_TIME_OF_DAY = re.compile(r"(?<=\d{4}-\d\d-\d\d)T[\d:.+Z-]+")
_LONGEST_VALUE = 80  # Characters.
_AROUND_A_VALUE = word_set(
    "about around approximately roughly nearly almost circa over under above below before after more less fewer than "
    "at least most up to the in on year people persons inhabitants residents employees staff"
)

NAME_PARTS = {"given name": 0, "first name": 0, "forename": 0, "family name": 1, "last name": 1, "surname": 1}
"""The fields that a person's name is given in, each with its place in the name."""


def name_key(name: str) -> str:
    """A name without case, accents, punctuation or a leading "the"."""
    folded = fold(name)
    if not (folded.isascii() and folded.replace(" ", "").isalnum()):
        folded = " ".join(_PART.findall(_SILENT.sub("", folded.translate(_UNACCENTED)))) or folded
    return " ".join(folded.split()).removeprefix("the ")


def spaced(identifier: str) -> str:
    """A relation's name as words: "birthPlace" and "birth_place" give "birth place"."""
    if " " in identifier or not (CAMEL_HUMP.search(identifier) or (identifier.isalpha() and identifier.istitle())):
        return identifier
    return " ".join(CAMEL_HUMP.sub(" ", identifier).lower().split())


def local_name(iri: str) -> str:
    """The label of something that has none: the last part of its IRI."""
    return unquote(re.split(r"[/#]|^\w+:(?:\w+:)*(?!/)", iri.rstrip("/#"))[-1]).replace("_", " ").strip() or iri


def without_amount(name: str) -> str:
    """What a name counts or measures, if it does: "coconut milk" in "400 ml coconut milk"."""
    values = find_values(name) if name[:1].isdigit() else []
    rest = name[values[0].end :].strip().removeprefix("x ") if values else ""
    return rest if rest[:1].islower() or " x " in name else ""


@lru_cache(maxsize=4096)
def sole_value(text: str) -> Value | None:
    """The date or quantity that the text consists of. "Persona 5" is a name."""
    text = _TIME_OF_DAY.sub("", text)
    values = find_values(text) if len(text) < _LONGEST_VALUE and any(map(str.isdigit, text)) else []
    if len(values) != 1:
        return None
    [value] = values
    rest = text[: value.start] + " " + text[value.end :]
    return value if {word.lower() for word in re.findall(r"\w+", rest)} <= _AROUND_A_VALUE else None
