"""The fields of a JSON source, with their places in its text."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

_TOKEN = re.compile(r'(?P<key>"(?:[^"\\]|\\.)*+")\s*:|"(?:[^"\\]|\\.)*+"|[{}\[\]]|[^\s,:{}\[\]"]+')
_NAMING_KEYS = ("name", "title", "label")


class Field(NamedTuple):
    start: int
    """Where the field's key starts, or its value if it is in a list."""
    value_start: int
    end: int
    path: tuple[str, ...]
    """The keys that lead to the field, as words."""
    value: str | float | bool | None
    owner: str
    """The name of the nearest record around the field."""


@dataclass
class _Level:
    path: tuple[str, ...]
    owner: str
    is_named: bool = False


def is_json(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict | list)
    except (ValueError, RecursionError):
        return False


def read_fields(text: str) -> Iterator[Field]:
    """Each plain value of a valid JSON text. The `json` module would give the values without their offsets."""
    levels, key = [_Level((), "")], None
    for token in _TOKEN.finditer(text):
        if token["key"]:
            key = token
            continue
        level = levels[-1]
        path = (*level.path[-1:], _as_words(json.loads(key["key"]))) if key else level.path
        if token[0] in "{[":
            levels.append(_Level(path, level.owner))
        elif token[0] in "}]":
            levels.pop()
        else:
            value = json.loads(token[0])
            if key and isinstance(value, str) and not level.is_named and path[-1].endswith(_NAMING_KEYS):
                level.owner, level.is_named = value[:80], True
            yield Field((key or token).start(), *token.span(), path, value, level.owner)
        key = None


def _as_words(key: str) -> str:
    return re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z]{2})|_", " ", key).lower()
