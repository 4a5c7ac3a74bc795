"""The worked examples that teach a model the layout, and the file that holds them."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from os import PathLike
from pathlib import Path

from pydantic import ConfigDict, TypeAdapter, ValidationError

from cok_agent.errors import InputError
from cok_agent.limits import MAX_TEXT_FILE, refuse_large
from cok_agent.report import Triple
from cok_agent.settings import Settings


@dataclass(frozen=True)
class Exemplar:
    __pydantic_config__ = ConfigDict(extra="forbid")  # A misspelt key would otherwise vanish.

    question: str
    answer: str
    triples: list[Triple] = field(default_factory=list)
    explanation: str = ""
    sources: list[str] = field(default_factory=list)
    hints: list[str] = field(default_factory=list)
    known_entities: list[str] = field(default_factory=list)
    unknown_entities: list[str] = field(default_factory=list)


def load_exemplars(path: str | PathLike[str]) -> list[Exemplar]:
    """Read a JSON array of exemplars."""
    if Path(path).is_file():
        refuse_large(MAX_TEXT_FILE, Path(path).stat().st_size, path)
    try:
        return TypeAdapter(list[Exemplar]).validate_python(json.loads(Path(path).read_bytes()))
    except ValidationError as error:
        fault = error.errors()[0]
        place = "".join(f"[{step!r}]" for step in fault["loc"]) or "the top level"
        raise InputError(f"Correct {place} of the exemplars in {path}: {fault['msg']}.") from None
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"Cannot read exemplars from {path}: {error}. Name a JSON file.") from None


def save_exemplars(exemplars: Iterable[Exemplar], path: str | PathLike[str]) -> None:
    """Write exemplars for a person to edit."""
    records = [{key: value for key, value in asdict(exemplar).items() if value} for exemplar in exemplars]
    Path(path).write_text(json.dumps(records, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def builtin_exemplars(settings: Settings, *, documents: bool, is_small: bool) -> list[Exemplar]:
    """Examples that resemble the coming prompt: a small model imitates them more than it obeys instructions."""
    if not documents:
        exemplars = _packaged("facts")
    elif is_small or not settings.sources_only:
        exemplars = _packaged("documents")
    else:
        exemplars = _packaged("guides")
    if not settings.sources_only:
        exemplars = [exemplar for exemplar in exemplars if not exemplar.unknown_entities]
    if not documents and not settings.facts:
        exemplars = [replace(exemplar, sources=[]) for exemplar in exemplars]
    return exemplars


@cache
def _packaged(name: str) -> list[Exemplar]:
    return load_exemplars(Path(__file__).with_name("examples") / f"{name}.json")
