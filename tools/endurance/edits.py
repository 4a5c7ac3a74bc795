"""Kills while files change: each is edited again before any run has finished with its last version."""

import random
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from cok_agent import KnowledgeBase
from cok_agent.documents import chunk, load_documents
from cok_agent.documents.indexing import serialise
from tests.loopback import COK
from tools.endurance.documents import SUFFIXES, write_document
from tools.endurance.faults import kill
from tools.endurance.writers import indexed
from tools.speed import seconds, texts

_FACTS = 20_000
_run = partial(subprocess.run, check=True, capture_output=True)


def trial(data: Path, scratch: Path, count: int) -> Iterator[str]:
    yield _index(data, scratch, count)
    yield _store(scratch, count)


def _index(data: Path, scratch: Path, count: int) -> str:
    (folder := scratch / "documents").mkdir()
    files, index = [folder / f"notes{suffix}" for suffix in SUFFIXES], scratch / "index"
    chance, versions = random.Random(0), defaultdict(list)
    command = [*COK, "index", folder, "--out", index]

    def edit(chosen: list[Path]) -> None:
        for file in chosen:
            write_document(file, chance.choice(texts.sources(data, 1_000_000)))
            versions[str(file)].append(_chunks_of(file))

    edit(files)
    usual, landed = seconds(_run, command), 0
    for number in range(1, count + 1):
        before = indexed(index)
        deleted, *changed = chance.sample(files, len(files) // 2)
        deleted.unlink(missing_ok=True)
        edit(changed)
        landed += kill(command, index, number, usual, chance)
        left = indexed(index)
        assert all(chunks in versions[name] for name, chunks in left.items())
        assert not any(Path(name).exists() for name in before.keys() - left.keys())
    _run(command)
    assert indexed(index) == {str(file): _chunks_of(file) for file in folder.iterdir()}
    return f"cok index: {count} kills, {landed} before it had ended. Each of {len(files)} formats stayed whole."


def _chunks_of(file: Path) -> list[str]:
    documents = load_documents(file)
    for document in documents:
        del document.metadata["source"]  # An index keeps it once for the file.
    return list(map(serialise, chunk(documents)))


def _store(scratch: Path, count: int) -> str:
    """Each version of the file has one fact more than the last, and none in common with it."""
    file, store, chance = scratch / "facts.tsv", scratch / "kb", random.Random(0)
    command = [*COK, "kb", "add", store, file]

    def edit(version: int) -> None:
        file.write_text("".join(f"Part {at}\tbin\tShelf {version}\n" for at in range(_FACTS + version)))

    edit(0)
    usual, landed = seconds(_run, command), 0
    for number in range(1, count + 1):
        before = len(KnowledgeBase(store))
        edit(number)
        landed += kill(command, store, number, usual, chance)
        assert len(KnowledgeBase(store)) in (before, _FACTS + number)
    _run(command)
    assert len(KnowledgeBase(store)) == _FACTS + count
    return f"cok kb add: {count} kills, {landed} before it had ended. The store always held one whole version."
