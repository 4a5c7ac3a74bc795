"""The commands that store data. Each gives a command for a numbered piece of work, and reads back what is stored."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from cok_agent import KnowledgeBase
from cok_agent.documents.store import open_store
from tests.loopback import COK, model_server
from tools.endurance.documents import SUFFIXES, write_document
from tools.knowledge.scale import generate
from tools.speed import texts


class Writer(NamedTuple):
    name: str
    path: Path
    command: Callable[[int], list[str | Path]]
    stored: Callable[[], dict[str, object]]
    """The parts that must each be whole or absent."""


@contextmanager
def writers(data: Path, inputs: Path, outputs: Path) -> Iterator[list[Writer]]:
    with model_server(lambda prompt: f"The answer is {len(prompt)}. " * 100) as model:
        yield [_kb(inputs, outputs / "kb"), _index(data, inputs, outputs / "index"), _eval(inputs, outputs, model.url)]


def indexed(path: Path) -> dict[str, object]:
    """The chunks that an index holds for each file."""
    chunks = defaultdict(list)
    with open_store(path, None) as store:
        for entry in store.entries():
            chunks[str(entry.source)].append(entry.document)
    return dict(chunks)


def _kb(inputs: Path, path: Path) -> Writer:
    def stored() -> dict[str, object]:
        store = KnowledgeBase(path)
        assert store.query("PRAGMA integrity_check") == [("ok",)]
        sizes = dict(store.query("SELECT name, count(*) FROM facts JOIN origins ON origins.id = origin GROUP BY name"))
        assert sum(sizes.values()) == len(store)
        return sizes

    def command(number: int) -> list[str | Path]:
        return [*COK, "kb", "add", path, generate(inputs / f"{number}.nt", 30_000, number)]

    return Writer("cok kb add", path, command, stored)


def _index(data: Path, inputs: Path, path: Path) -> Writer:
    def command(number: int) -> list[str | Path]:
        folder = inputs / f"documents{number}"
        if not folder.exists():
            folder.mkdir()
            for suffix, text in zip(SUFFIXES, texts.sources(data, 40_000, 40_000 * number), strict=False):
                write_document(folder / f"notes{suffix}", text)
        return [*COK, "index", folder, "--out", path]

    return Writer("cok index", path, command, partial(indexed, path))


def _eval(inputs: Path, outputs: Path, model: str) -> Writer:
    path = outputs / "replies"

    def stored() -> dict[str, object]:
        with closing(sqlite3.connect(path)) as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            return {key: json.loads(reply) for key, reply in database.execute("SELECT * FROM replies")}

    def command(number: int) -> list[str | Path]:
        cases = inputs / f"{number}.jsonl"
        lines = (json.dumps({"question": f"What is {number} times {at}?", "answer": number * at}) for at in range(100))
        cases.write_text("\n".join(lines))
        return [*COK, "eval", cases, "--method=standard", "--model", model, "--cache", path]

    return Writer("cok eval", path, command, stored)
