"""What an instance grows from: consecutive chunks of a document, or a question that already exists."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from scipy.cluster.hierarchy import DisjointSet

from cok_agent.documents import chunk, load_documents
from cok_agent.errors import InputError
from cok_agent.evaluation.cases import load_cases, read_records
from cok_agent.language.words import stems

CHUNK_WORDS = 256


@dataclass(frozen=True)
class Seed:
    id: str
    document: str
    domain: str
    chunks: list[str]
    answerable: bool = True
    question: str | None = None
    answer: str | None = None


def from_documents(path: Path, size: int) -> list[Seed]:
    """Sets of `size` chunks. A document's domain is the top folder that it lies in."""
    root = path if path.is_dir() else path.parent
    texts = defaultdict(list)
    for piece in chunk(load_documents(path), max_words=CHUNK_WORDS):
        texts[Path(os.path.relpath(piece.metadata["source"], root))].append(piece.page_content)
    sharing = _Sharing()
    for file, chunks in texts.items():
        sharing.add(file.as_posix(), chunks)
    return [
        Seed(
            f"{file.as_posix()}#{start}",
            sharing.group(file.as_posix()),
            file.parts[0] if len(file.parts) > 1 else root.resolve().name,
            chunks[start : start + size],
        )
        for file, chunks in texts.items()
        for start in range(0, len(chunks), size)
    ]


def from_pairs(path: Path, size: int) -> list[Seed]:
    """QA cases with their `sources`, of which `size` are kept: those in `supporting`, then the nearest in words."""
    sharing, seeds = _Sharing(), []
    for number, (case, record) in enumerate(zip(load_cases(path), read_records(path), strict=True), 1):
        if not case.sources or not all(isinstance(source, str) for source in case.sources):
            raise InputError(f'Case {number} of {path} needs "sources": a list of the texts that it is about.')
        asked, supporting = set(stems(" ".join([case.question, *case.answers]))), record.get("supporting") or []
        nearness = [(n in supporting, len(asked & set(stems(text)))) for n, text in enumerate(case.sources)]
        best = sorted(range(len(nearness)), key=nearness.__getitem__, reverse=True)[: max(size, len(supporting))]
        chunks, name = [case.sources[n] for n in sorted(best)], str(record.get("document", case.id))
        sharing.add(name, chunks)
        domain, answer = str(record.get("domain", path.stem)), case.answers[0] if case.answers else None
        seeds.append(Seed(case.id, name, domain, chunks, case.answerable, case.question, answer))
    return [replace(seed, document=sharing.group(seed.document)) for seed in seeds]


class _Sharing:
    """Documents that share a chunk count as one, or a test chunk could have been trained on."""

    def __init__(self) -> None:
        self._groups = DisjointSet()
        self._first_in: dict[str, str] = {}

    def add(self, document: str, chunks: Sequence[str]) -> None:
        self._groups.add(document)
        for text in chunks:
            self._groups.merge(self._first_in.setdefault(text, document), document)

    def group(self, document: str) -> str:
        return str(self._groups[document])
