"""The data set's instances, and the folder that holds them."""

import json
import random
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, convert_to_openai_messages
from pydantic import TypeAdapter, ValidationError

from cok_agent.errors import InputError
from cok_agent.evaluation.cases import read_records
from cok_agent.models.citing import FORMAT, citing_prompt

SPLITS = {"train": 8, "validation": 1, "test": 1}
MANIFEST = "manifest.json"


@dataclass(frozen=True)
class Instance:
    id: str
    document: str
    domain: str
    chunks: list[str]
    question: str
    answerable: bool
    known_entities: list[str]
    unknown_entities: list[str]
    answer: str
    """The gold answer, with its markers."""
    rejected: str | None = None
    """A model's reply with citations of its own, to which the gold reply is preferred."""
    labels: str = "model-labelled"

    @property
    def prompt(self) -> list[BaseMessage]:
        return citing_prompt(self.chunks, self.question)

    @property
    def reply(self) -> str:
        return lay_out(self.known_entities, self.unknown_entities, self.answer)


def lay_out(known: Sequence[str], unknown: Sequence[str], answer: str) -> str:
    return f"{entity_lists(known, unknown)}\nAnswer: {answer}"


def entity_lists(known: Sequence[str], unknown: Sequence[str]) -> str:
    return f"Known Entities: {'; '.join(known) or 'none'}\nUnknown Entities: {'; '.join(unknown) or 'none'}"


def trl_row(prompt: Sequence[BaseMessage], **replies: str) -> dict[str, Any]:
    """A row in TRL's conversational format: `completion` for supervised training, or `chosen` and `rejected`."""
    turns = {"prompt": prompt, **{key: [AIMessage(text)] for key, text in replies.items()}}
    return {key: convert_to_openai_messages(messages) for key, messages in turns.items()}


def split(instances: Sequence[Instance], seed: int) -> dict[str, list[Instance]]:
    """Come as near to 8:1:1 as whole documents allow. Three documents are enough to fill each side."""
    by_document = defaultdict(list)
    for instance in instances:
        by_document[instance.document].append(instance)
    groups = random.Random(seed).sample(list(by_document.values()), len(by_document))
    sides: dict[str, list[Instance]] = {name: [] for name in SPLITS}
    for group in sorted(groups, key=len, reverse=True):
        empty = [name for name in ("train", "test", "validation") if not sides[name]]
        emptiest = min(SPLITS, key=lambda name: (len(sides[name]) + len(group)) / SPLITS[name])
        unplaced = len(instances) - sum(map(len, sides.values()))
        is_last_chance = empty and unplaced <= len(group) * len(empty)
        sides[empty[0] if is_last_chance else emptiest] += group
    return sides


def claim_folder(folder: Path) -> None:
    """Make sure, before any call is paid for, that the data set can be written without overwriting other files."""
    if not (folder / MANIFEST).exists():
        if folder.exists() and any(folder.iterdir()):
            raise InputError(f"{folder} holds other files: name a new or empty folder.")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / MANIFEST).write_text(json.dumps({"format": FORMAT}), encoding="utf-8")


def save_dataset(folder: Path, sides: Mapping[str, Sequence[Instance]], about: Mapping[str, Any]) -> None:
    for name, instances in sides.items():
        pairs = [trl_row(one.prompt, chosen=one.reply, rejected=one.rejected) for one in instances if one.rejected]
        write_lines(folder / f"{name}.jsonl", map(asdict, instances))
        write_lines(folder / "sft" / f"{name}.jsonl", (trl_row(one.prompt, completion=one.reply) for one in instances))
        write_lines(folder / "preference" / f"{name}.jsonl", pairs)
    manifest = {"format": FORMAT, **about}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")


def write_lines(path: Path, records: Iterable[Mapping[str, Any]]) -> None:
    """Write JSON Lines, whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(".partial")
    with unfinished.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    unfinished.replace(path)


def load_instances(path: Path, side: str, domains: Sequence[str] = ()) -> list[Instance]:
    """One side of a data set's folder, or a file of instances. With `domains`, only those."""
    path = path / f"{side}.jsonl" if path.is_dir() else path
    if not path.stat().st_size:
        raise InputError(f"{path} is empty: build the data set from more documents.")
    try:
        instances = TypeAdapter(list[Instance]).validate_python(read_records(path))
    except ValidationError as error:
        fault = error.errors()[0]
        number, *place = fault["loc"]
        raise InputError(f"Correct {place[0]!r} in instance {int(number) + 1} of {path}: {fault['msg']}.") from None
    present = sorted({instance.domain for instance in instances})
    if missing := [domain for domain in domains if domain not in present]:
        raise InputError(f"{path} has no domain {missing[0]!r}. It has {', '.join(present)}.")
    return [instance for instance in instances if not domains or instance.domain in domains]
