"""A store's trained model, which turns a triple into a probability."""

import io
from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np

from cok_agent.knowledge.names import spaced
from cok_agent.knowledge.plausibility.signals import Array, End, Signals
from cok_agent.knowledge.retrieval.linking import link_entity
from cok_agent.knowledge.retrieval.relations import readings
from cok_agent.knowledge.retrieval.roles import rooted, runs_forward
from cok_agent.knowledge.schema import term_id
from cok_agent.knowledge.store import Store
from cok_agent.language.words import NEGATIONS, tokenize
from cok_agent.report import Triple

_NAMESAKES = 4
_MOST_DEVIATIONS = 6
_CEILING = 0.99
"""Only a fact that is stated scores 1."""


class Scorer:
    def __init__(self, store: Store, arrays: Mapping[str, Array], edges: Array) -> None:
        self._store, self._arrays = store, arrays
        self.signals = Signals(arrays, edges)
        loaded = store.load(map(int, arrays["relations"]), as_relations=True)
        self._relations = [loaded[int(relation)] for relation in arrays["relations"]]

    def score(self, triple: Triple) -> float | None:
        """From 0 to 1, decided at 0.5. None where the graph has nothing like the relation or one of the names."""
        signals = self.measure(triple)
        return None if signals is None else min(float(predict(self._arrays, np.array([signals]))[0]), _CEILING)

    def measure(self, triple: Triple) -> list[float] | None:
        if not (found := self._relation(triple[1])):
            return None
        relation, is_forward = found
        firsts, lasts = self._ends(triple[0]), self._ends(triple[2])
        if not (pairs := list(product(firsts, lasts) if is_forward else product(lasts, firsts))):
            return None
        energies = self.signals.energies(np.array([one.vector - other.vector for one, other in pairs]), relation)
        subject, object = pairs[int(energies.argmin())]
        return self.signals.measure(subject, relation, object)

    def _relation(self, wording: str) -> tuple[int, bool] | None:
        """The relation that has this name, or else the only one with these words, and whether it runs the same way."""
        named = [
            (relation.label != wording, not is_forward, at)
            for at, relation in enumerate(self._relations)
            for is_forward in readings(wording, relation)
        ]
        if named:
            _, is_backward, at = min(named)
            return at, not is_backward
        words = [word for word in tokenize(spaced(wording)) if word.is_content or word.folded in NEGATIONS]
        alike = [at for at, relation in enumerate(self._relations) if all(rooted([word], relation) for word in words)]
        return (alike[0], runs_forward(wording, self._relations[alike[0]]) is not False) if len(alike) == 1 else None

    def _ends(self, name: str) -> Sequence[End]:
        entities = self._arrays["entities"]
        found = link_entity(name, self._store)
        ids = [term_id(entity.id) for entity in [entity for entity in found if entity.label == name] or found]
        rows = [row for id in ids if entities[row := int(entities.searchsorted(id)) % len(entities)] == id]
        # What a common noun means shows in its words. What is true of an unknown name does not.
        if rows or not name.islower() or not self._arrays["text"].shape[1]:
            return [self.signals.end(row) for row in rows[:_NAMESAKES]]
        from cok_agent.models.embedder import load_embedder

        vector = load_embedder(str(self._arrays["embedder"])).embed([name])
        return [self.signals.unseen(reduced(vector, self._arrays)[0])]


def reduced(vectors: Array, arrays: Mapping[str, Array]) -> Array:
    """Label embeddings on their principal axes, with length 1."""
    projected = (vectors - arrays["text_mean"]) @ arrays["text_axes"]
    unit: Array = projected / (np.linalg.norm(projected, axis=1, keepdims=True) + 1e-9)
    return unit


def standardised(signals: Array, mean: Array, scale: Array) -> Array:
    scaled: Array = ((signals - mean) / scale).clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)
    return scaled


def predict(arrays: Mapping[str, Array], signals: Array) -> Array:
    """The calibration: a linear part, and one layer of hidden units for the ways in which signals combine."""
    scaled = standardised(signals, arrays["mean"], arrays["scale"])
    hidden = np.maximum(scaled @ arrays["hidden"] + arrays["hidden_bias"], 0)
    logits = np.c_[scaled, hidden] @ arrays["weights"] + arrays["bias"]
    probabilities: Array = 1 / (1 + np.exp(-logits.clip(-30, 30)))
    return probabilities


def load_scorer(store: Store) -> Scorer | None:
    parts = store.query("SELECT data FROM trained JOIN about USING (revision) WHERE name = 'model' ORDER BY part")
    if not parts:
        return None
    arrays = dict(np.load(io.BytesIO(b"".join(data for (data,) in parts)), allow_pickle=False))
    return Scorer(store, arrays, arrays["edges"])
