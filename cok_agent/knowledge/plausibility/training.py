"""`cok kb train`, from a store's facts to a model kept in it."""

import io
import json
import re
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch

from cok_agent.errors import InputError
from cok_agent.knowledge.importing import writing
from cok_agent.knowledge.plausibility.calibration import calibrate, cross_validate
from cok_agent.knowledge.plausibility.scorer import Scorer, reduced
from cok_agent.knowledge.plausibility.signals import Array, Signals
from cok_agent.knowledge.plausibility.transr import DIMENSIONS, fit_transr
from cok_agent.knowledge.readers.rows import SourceFile
from cok_agent.knowledge.store import Store
from cok_agent.models.embedder import load_embedder
from cok_agent.report import Triple

FEWEST_FACTS, MOST_FACTS = 10, 5_000_000

_ENOUGH_CASES = 200
_HELD_OUT = 1500
_SAMPLED_LABELS, _LONGEST_LABEL = 4000, 200
_MOSTLY_CODES = 0.8  # Past this share, the labels mean nothing and are left out.
_SAME_RELATION, _FALSE_OBJECT = 0.7, 0.7  # The chances that a false copy's end is from its relation, and is its object.
_TRIES = 20
_BLOB = 1 << 26
_CODE = re.compile(r"\S*\d\S*")

Progress = Callable[[str], None]


def train(store: Store, validation: Path | None, device: str | None, embedder: str, progress: Progress) -> float:
    cases = list(_read_cases(validation)) if validation else []
    device = _device(device)
    [(revision, count)] = store.query("SELECT revision, facts FROM about")
    if not FEWEST_FACTS <= count <= MOST_FACTS:
        raise InputError(f"Training takes {FEWEST_FACTS} to {MOST_FACTS:,} facts, and {store.name} has {count:,}.")
    arrays = _numbered(store)
    arrays |= _embedded_labels(store, arrays["entities"], embedder, progress)

    # The calibration must see facts that the embeddings did not: the user's, or else some that are held out.
    random = np.random.default_rng(0)
    held_out = 0 if len(cases) >= _ENOUGH_CASES else min(_HELD_OUT, max(count // 10, 3))
    unseen, seen = np.split(random.permutation(arrays["edges"]), [held_out])
    arrays |= fit_transr(seen, arrays["text"], len(arrays["relations"]), device, progress)

    progress("Calibrating")
    scorer = Scorer(store, arrays, seen)
    measured = [(found, holds) for triple, holds in cases if (found := scorer.measure(triple)) is not None]
    if cases and len({holds for _, holds in measured}) < 2:
        raise InputError(f"{validation} needs true and false triples with names and relations that {store.name} has.")
    judged = len(measured)
    measured += _corrupted(scorer.signals, unseen, arrays["edges"], random)
    signals, holds = (np.array(column) for column in zip(*measured, strict=True))
    arrays |= calibrate(signals, holds)
    _save(store, revision, arrays)
    right = cross_validate(signals, holds)
    # A validation triple that cannot be scored counts as a miss.
    return float(right[:judged].sum() / len(cases) if cases else right.mean())


def _device(name: str | None) -> str:
    name = name or ("cuda" if torch.cuda.is_available() else "cpu")
    try:
        torch.zeros(1, device=name)
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"PyTorch cannot use the device {name!r} here: name another, such as cpu.") from error
    return name


def _read_cases(path: Path) -> Iterator[tuple[Triple, bool]]:
    if not path.is_file():
        raise InputError(f"{path} is not a file: name a JSON Lines file with `triple` and `holds`.")
    for number, line in enumerate(SourceFile(path).lines(), 1):
        try:
            record = json.loads(line) if line.strip() else None
        except (ValueError, RecursionError):
            record = line
        match record:
            case {"triple": [str(subject), str(relation), str(object)], "holds": bool(holds)}:
                yield Triple(subject, relation, object), holds
            case None:
                pass
            case _:
                raise InputError(f"{path}, line {number}: give `triple` as three strings and `holds` as true or false.")


def _numbered(store: Store) -> dict[str, Array]:
    facts = np.fromiter(store.stream("SELECT DISTINCT s, p, o FROM facts"), np.dtype((np.int64, 3)))
    entities, ends = np.unique(facts[:, ::2].ravel(), return_inverse=True)
    relations, relation = np.unique(facts[:, 1], return_inverse=True)
    edges = np.c_[ends[::2], relation, ends[1::2]].astype(np.int32)
    return {"entities": entities, "relations": relations, "edges": edges}


def _embedded_labels(store: Store, entities: Array, embedder: str, progress: Progress) -> dict[str, Array]:
    def labels(ids: Array) -> list[str]:
        loaded = store.load(ids.tolist())
        return [f"{loaded[id].label} {loaded[id].description}".strip()[:_LONGEST_LABEL] for id in ids.tolist()]

    # Ids are hashes, so the first entities are a random sample.
    sample = labels(entities[:_SAMPLED_LABELS])
    if sum(bool(_CODE.fullmatch(label)) for label in sample) > _MOSTLY_CODES * len(sample):
        return {"text": np.zeros((len(entities), 0), np.float16)}
    embed = load_embedder(embedder).embed
    vectors = embed(sample)
    mean = vectors.mean(0)
    axes = np.linalg.eigh((vectors - mean).T @ (vectors - mean))[1][:, ::-1][:, :DIMENSIONS]
    arrays = {"embedder": np.array(embedder), "text_mean": mean, "text_axes": axes}
    parts = [reduced(vectors, arrays).astype(np.float16)]
    for start in range(len(sample), len(entities), len(sample)):
        progress(f"Reading labels: {start:,} of {len(entities):,}")
        parts.append(reduced(embed(labels(entities[start : start + len(sample)])), arrays).astype(np.float16))
    return arrays | {"text": np.concatenate(parts)}


def _corrupted(
    signals: Signals, facts: Array, edges: Array, random: np.random.Generator
) -> Iterator[tuple[list[float], bool]]:
    """Each fact, and a false copy with one end from another fact, which is mostly of the same relation."""
    for subject, relation, object in facts.tolist():
        yield signals.measure(signals.end(subject), relation, signals.end(object)), True
        alike = edges[edges[:, 1] == relation]
        for _ in range(_TRIES):
            donor = random.choice(alike if random.random() < _SAME_RELATION else edges)
            false = (subject, int(donor[2])) if random.random() < _FALSE_OBJECT else (int(donor[0]), object)
            if false[0] != false[1] and not (alike[:, ::2] == false).all(1).any():
                yield signals.measure(signals.end(false[0]), relation, signals.end(false[1])), False
                break


def _save(store: Store, revision: str, arrays: dict[str, Array]) -> None:
    """Keep the model under the revision that it was trained on, so that it never scores changed facts."""
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    data = buffer.getbuffer()
    with writing(store.path) as db:
        db.execute("DELETE FROM trained")
        db.execute("INSERT INTO trained VALUES (?, 'run', 0, ?)", (revision, uuid.uuid4().hex))
        for start in range(0, len(data), _BLOB):
            db.execute("INSERT INTO trained VALUES (?, 'model', ?, ?)", (revision, start, data[start : start + _BLOB]))
