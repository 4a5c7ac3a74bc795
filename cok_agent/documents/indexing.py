"""Bring an index up to date with its files, embedding only the text that it hasn't seen."""

import hashlib
import json
import os
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np
from langchain_core.documents import Document
from numpy.typing import NDArray

from cok_agent.documents.chunking import chunk
from cok_agent.documents.formats import READING_VERSION
from cok_agent.documents.loading import count_passed_over, find_files, read_file, require_documents, source_name
from cok_agent.documents.store import IndexStore, StoredChunk, StoredFile
from cok_agent.errors import InputError
from cok_agent.language.words import NEGATIONS, STOP_WORDS, stems
from cok_agent.models.embedder import load_embedder
from cok_agent.plain import plain, plain_text
from cok_agent.report import headings_of

Progress = Callable[[str], None]

_FILLERS = STOP_WORDS - NEGATIONS
_READ_BY = f" v{READING_VERSION}"
_BATCH = 256  # Chunks to embed between two commits: the most work that an interruption wastes, large files aside.


@dataclass
class Changes:
    """What an update did."""

    files: int = 0
    read: int = 0
    removed: int = 0
    chunks: int = 0
    embedded: int = 0
    warnings: list[str] = field(default_factory=list)


def update(store: IndexStore, paths: Sequence[Path], progress: Progress = lambda message: None) -> Changes:
    """Add `paths` to those that the index follows, read the files that changed, and forget those that are gone."""
    given = {bytes(path.resolve()): bytes(path) for path in map(require_documents, paths)}
    for root, name in given.items() - store.contents()[0].items():
        store.add_root(root, name)
    roots, stored = store.contents()
    gone = {root for root in roots if not _path(root).exists()}
    if gone and gone == roots.keys():  # More likely a copied index or an unmounted disk than a wish to empty it.
        raise InputError(f"{_path(min(gone))} does not exist, so {store.path} was left as it is.")
    passed_over: list[Path] = []
    files = {
        bytes(file): source_name(_path(name) / file.relative_to(_path(root)))
        for root, name in roots.items()
        if root not in gone
        for file in find_files(_path(root), passed_over)
    }
    changes = _refresh(store, files, stored, progress)
    changes.warnings += count_passed_over(passed_over)
    # Last, so that a file that was moved finds its vectors under its old name.
    removed = {key for key, file in stored.items() if file.source is not None and key not in files}
    if removed or gone:
        store.forget(removed | gone)
    changes.removed, changes.chunks = len(removed), store.count()
    return changes


def find_outdated(store: IndexStore) -> dict[bytes, str]:
    """The files that an earlier release read and that are still there, with their names in references."""
    return {
        key: file.source
        for key, file in store.contents()[1].items()
        if file.source and not (file.stamp or "").endswith(_READ_BY) and os.access(key, os.R_OK)
    }


def read_again(store: IndexStore, progress: Progress) -> None:
    """Read the outdated files as this release does. Nothing is added or forgotten."""
    _refresh(store, find_outdated(store), store.contents()[1], progress)


def _refresh(
    store: IndexStore, files: dict[bytes, str], stored: dict[bytes, StoredFile], progress: Progress
) -> Changes:
    store.keep_as_private_as(map(_path, files))
    changes = Changes(files=len(files))
    waiting: list[tuple[bytes, StoredFile, list[Document]]] = []
    renamed, size = [], 0
    for number, (key, source) in enumerate(files.items(), 1):
        path, before = _path(key), stored.get(key)
        stamp = stamp_of(path)
        if before and before.stamp == stamp:
            file = before._replace(source=source)
            if file != before:
                renamed.append((key, file, None))
        else:
            progress(f"Indexing {source} ({number} of {len(files)})")
            chunks, warning = _read(path)
            file = StoredFile(source, stamp, warning)
            waiting.append((key, file, chunks))
            changes.read += 1
            size += len(chunks)
        if file.warning:
            changes.warnings.append(f"{source} {file.warning}")
        if size >= _BATCH:
            changes.embedded += _commit(store, waiting)
            waiting, size = [], 0
    changes.embedded += _commit(store, waiting)
    if renamed:
        store.put(renamed)
    return changes


def encode(chunks: Sequence[Document], embedder: str, store: IndexStore | None = None) -> tuple[list[StoredChunk], int]:
    """An entry for each chunk, and how many had to be embedded because `store` lacked their text."""
    texts = [_searchable(one) for one in chunks]
    digests = [hashlib.sha256(text.encode()).digest()[:16] for text in texts]
    known = {digest: found for digest in digests if store and (found := store.encoding(digest))}
    new = list({digest: text for digest, text in zip(digests, texts, strict=True) if digest not in known}.items())
    for start in range(0, len(new), _BATCH):
        batch = dict(new[start : start + _BATCH])
        vectors = load_embedder(embedder).embed([_condensed(text) for text in batch.values()])
        for (digest, text), vector in zip(batch.items(), vectors, strict=True):
            known[digest] = vector.tobytes(), keywords(text).tobytes()
    entries = [StoredChunk(digest, *known[digest], serialise(one)) for digest, one in zip(digests, chunks, strict=True)]
    return entries, len(new)


def serialise(one: Document) -> str:
    return json.dumps(plain([one.page_content, one.id, one.metadata]))


def keywords(text: str) -> NDArray[np.uint32]:
    """A number for each content word, the same for all its forms."""
    return np.array([zlib.crc32(stem.encode()) for stem in stems(text)], np.uint32)


def _searchable(one: Document) -> str:
    """The text under its title and headings, which often name what the text only calls "it"."""
    above = headings_of(one.metadata.get("title"), one.metadata)
    return plain_text("\n".join([*(line for line in above if line not in one.page_content), one.page_content]))


def _condensed(text: str) -> str:
    """Without stop words, embedding takes three fifths of the time and the joined search does as well."""
    return " ".join(word for word in text.split() if word.lower() not in _FILLERS or word.isupper())


def _commit(store: IndexStore, waiting: list[tuple[bytes, StoredFile, list[Document]]]) -> int:
    """Store the waiting files. Gives how many chunks had to be embedded."""
    if not waiting:
        return 0
    entries, embedded = encode([one for *_, chunks in waiting for one in chunks], store.embedder, store)
    remaining = iter(entries)
    store.put((key, file, list(islice(remaining, len(chunks)))) for key, file, chunks in waiting)
    return embedded


def _read(path: Path) -> tuple[list[Document], str | None]:
    try:
        documents, warning = read_file(path)
    except InputError as error:
        return [], str(error)
    for document in documents:
        del document.metadata["source"]  # It is stored once for the file, as the user last named it.
    return chunk(documents), warning


def stamp_of(path: Path) -> str | None:
    """Changes with the file or its reading. Tools can set the modification time back, but not the change time."""
    try:
        status = path.stat()
    except OSError:
        return None
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}{_READ_BY}"


def _path(name: bytes) -> Path:
    return Path(os.fsdecode(name))
