"""The labelled cases, their folds, and a store for entailment results."""

import hashlib
import json
import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cok_agent.models.cache import cache_folder
from cok_agent.models.entailment import load_entailer

FOLDS = 5
SUPPORT_SETS = ("support/ragtruth_qa", "support/ragtruth_summary", "support/ragtruth_data2txt", "support/wice")
FOLD_WEIGHTS = cache_folder() / "support" / "folds.json"
"""For each fold, the weights that were fitted without it."""


def read_cases(data: Path, name: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (data / f"{name}.jsonl").read_bytes().splitlines()]


def fold_of(case: dict[str, Any]) -> int:
    """Cases that share their sources share a fold."""
    return int(hashlib.sha256(json.dumps(case["sources"]).encode()).hexdigest(), 16) % FOLDS


class StoredEntailer:
    """An entailment model that keeps its results on disk, so that a run resumes and a second one is quick."""

    def __init__(self, name: str) -> None:
        FOLD_WEIGHTS.parent.mkdir(parents=True, exist_ok=True)
        self._name = name
        self._store = sqlite3.connect(FOLD_WEIGHTS.with_name("entailment.db"), timeout=60)
        self._store.execute(
            "CREATE TABLE IF NOT EXISTS results (model, premise, claim, entailed, contradicted,"
            " PRIMARY KEY (model, premise, claim))"
        )

    def entail(self, pairs: Sequence[tuple[str, str]]) -> list[tuple[float, float]]:
        new = [pair for pair in dict.fromkeys(pairs) if self._stored(pair) is None]
        for batch in (new[start : start + 64] for start in range(0, len(new), 64)):
            outcomes = load_entailer(self._name).entail(batch)
            rows = [(self._name, *pair, *outcome) for pair, outcome in zip(batch, outcomes, strict=True)]
            with self._store:
                self._store.executemany("INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?, ?)", rows)
        return [self._stored(pair) for pair in pairs]

    def _stored(self, pair: tuple[str, str]) -> Any:
        query = "SELECT entailed, contradicted FROM results WHERE model = ? AND premise = ? AND claim = ?"
        return self._store.execute(query, (self._name, *pair)).fetchone()
