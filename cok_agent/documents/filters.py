"""Filters on documents' metadata."""

from collections.abc import Callable, Mapping
from typing import Any

from cok_agent.errors import InputError
from cok_agent.plain import plain

Filter = Mapping[str, Any]


def compile_filter(where: Filter) -> Callable[[Mapping[str, Any]], bool]:
    """A test of metadata: each of the filter's keys must be there, with one of the filter's values.

    A list in the metadata passes if any of its items does. A filter with operators, such as `$ne`, is refused.
    """
    # As an index stores metadata: a UUID or a date is a string there.
    wanted = {key: _listed(value) for key, value in plain(where).items()} if isinstance(where, Mapping) else None
    if wanted is None or any(_is_operator(key, values) for key, values in wanted.items()):
        raise InputError(f"A filter maps metadata keys to a value or a list of values, unlike {where!r}.")
    return lambda metadata: all(
        key in metadata and any(value in values for value in _listed(plain(metadata[key])))
        for key, values in wanted.items()
    )


def _is_operator(key: str, values: list[Any]) -> bool:
    return key.startswith("$") or any(isinstance(value, dict | list) for value in values)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
