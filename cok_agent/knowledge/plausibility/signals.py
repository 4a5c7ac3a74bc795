"""The evidence for an unstated triple: its TransR energy, and how much it looks like the facts around it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Array = NDArray[Any]

_RIVALS, _NEIGHBOURS = 300, 200  # About how many of each are sampled.
_TOP = 5
_NO_RIVALS = (0.5, 0, 0)  # Even odds, and no margin either way.


class End(NamedTuple):
    """A subject or an object. One that the graph lacks has the row -1, and only its label to go by."""

    row: int
    vector: Array
    text: Array


class Signals:
    def __init__(self, arrays: Mapping[str, Array], edges: Array) -> None:
        self._arrays = arrays
        self._vectors, self._text = arrays["vectors"].astype(np.float32), arrays["text"].astype(np.float32)
        size, relations = len(self._vectors), len(arrays["offsets"])
        self._edges = edges[np.argsort(edges[:, 1], kind="stable")].astype(np.int64)
        self._heads, relation, self._tails = self._edges.T.copy()
        self._starts = np.searchsorted(relation, np.arange(relations + 1))
        rows, others = np.r_[self._heads, self._tails], np.r_[self._tails, self._heads]
        roles = np.r_[relation, relation + relations]
        # An entity's traits are its edges, each a role and a partner, and its roles alone.
        traits = np.r_[np.unique(roles * size + others, return_inverse=True)[1] + 2 * relations, roles]
        self._traits = _ones(np.r_[rows, rows], traits, (size + 1, traits.max() + 1))
        self._holders = self._traits.T.tocsr()
        self._counts = np.diff(self._holders.indptr)
        self._rarity = np.log((size + 1) / (self._counts + 1)) ** 2
        self._norms = np.sqrt(self._traits @ self._rarity) + 1e-6
        self._neighbours = _ones(rows, others, (size + 1, size + 1))
        self._degrees = np.diff(self._neighbours.indptr)
        self._reverse_shares: dict[int, float] = {}

    def end(self, row: int) -> End:
        return End(row, self._vectors[row], self._text[row])

    def unseen(self, text: Array) -> End:
        vector = text @ self._arrays["from_text"]
        return End(-1, vector / np.linalg.norm(vector), text)

    def energies(self, differences: Array, relation: int) -> Array:
        """Clustered TransR's energy for rows of subject minus object."""
        projected = np.atleast_2d(differences) @ self._arrays["projections"][relation].astype(np.float32)
        distances = np.square(projected[:, None] + self._arrays["offsets"][relation]).sum(2)
        energies: Array = (distances + self._arrays["penalties"][relation]).min(1)
        return energies

    def measure(self, subject: End, relation: int, object: End) -> list[float]:
        span = slice(*self._starts[relation : relation + 2])
        heads, tails = self._heads[span], self._tails[span]
        energy = float(self.energies(subject.vector - object.vector, relation)[0])
        signals = [energy, np.log1p(len(heads)), subject.vector @ object.vector, subject.text @ object.text]
        likeness = [self._likeness(end) for end in (subject, object)]
        for end, other, ours, theirs, alike, sign in (
            (subject, object, heads, tails, likeness[0], 1),
            (object, subject, tails, heads, likeness[1], -1),
        ):
            peers = ours[(theirs == other.row) & (ours != end.row)]  # Those that already have what is claimed of it.
            rivals = self._vectors[ours[:: max(1, len(ours) // _RIVALS)]]
            margins = energy - self.energies(sign * (rivals - other.vector), relation)
            had = int((ours == end.row).sum())
            signals += [np.log1p(self._degrees[end.row]), end.row < 0, np.log1p(had), had > 0]
            signals += [
                np.log((len(peers) + 0.5) / (len(ours) + 1)),
                np.log((len(np.unique(ours)) + 1) / (len(ours) + 1)),
            ]
            signals += [(margins > 0).mean(), margins.mean(), margins.max()] if len(margins) else _NO_RIVALS
            signals += self._rules(end.row, peers)
            for scores in alike:
                signals += [*_top(scores[peers]), _top(scores[ours[ours != end.row]])[1]]
        for of_subject, of_object in zip(*likeness, strict=True):
            signals += _top(of_subject[heads].clip(0) * of_object[tails].clip(0))
        # A fact between look-alikes of the two, in any relation, shows that they have to do with each other.
        for one, other in ((self._heads, self._tails), (self._tails, self._heads)):
            signals += _top(likeness[0][-1][one].clip(0) * likeness[1][-1][other].clip(0))
        return [float(signal) for signal in (*signals, *self._ties(subject.row, relation, object.row, heads, tails))]

    def _likeness(self, end: End) -> list[Array]:
        """How like this one every entity is: by shared traits, by TransR vector and, if there are any, by label."""
        traits = _row(self._traits, end.row)
        shared = self._holders[traits].T @ self._rarity[traits] / (self._norms * self._norms[end.row])
        return [shared, self._vectors @ end.vector, *([self._text @ end.text] if end.text.size else [])]

    def _rules(self, row: int, peers: Array) -> list[float]:
        """Of the entities that share a trait with this one, the largest shares that are peers."""
        traits = _row(self._traits, row)
        if not (len(traits) and len(peers)):
            return [0, 0]
        among_peers = np.bincount(self._traits[peers].indices, minlength=len(self._counts))[traits]
        return _top(among_peers / (self._counts[traits] + 1))

    def _ties(self, subject: int, relation: int, object: int, heads: Array, tails: Array) -> list[float]:
        """How the graph already joins the two: the other way round, directly, and in two or three steps."""
        if relation not in self._reverse_shares:
            size = len(self._degrees)
            mutual = np.isin(heads * size + tails, tails * size + heads)
            self._reverse_shares[relation] = mutual.sum() / (len(heads) + 1)
        is_reversed = ((heads == object) & (tails == subject)).any()
        ours, theirs = _row(self._neighbours, subject), _row(self._neighbours, object)
        common = np.intersect1d(ours, theirs, assume_unique=True)
        share = self._reverse_shares[relation]
        closeness = (1 / np.log1p(self._degrees[common])).sum()
        three_steps = np.isin(self._neighbours[ours[:_NEIGHBOURS]].indices, theirs).sum() / (len(ours) + 1)
        return [
            share,
            is_reversed,
            is_reversed * share,
            object in ours,
            len(common) > 0,
            np.log1p(closeness),
            len(common) / (min(len(ours), len(theirs)) + 1),
            np.log1p(three_steps),
        ]


def _ones(rows: Array, columns: Array, shape: tuple[int, int]) -> Any:
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=shape).minimum(1)


def _row(matrix: Any, row: int) -> Array:
    columns: Array = matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]] if row >= 0 else matrix.indices[:0]
    return columns


def _top(scores: Array) -> list[float]:
    """The highest score, and the mean of the few highest."""
    best = np.partition(scores, -_TOP)[-_TOP:] if len(scores) > _TOP else scores
    return [best.max(), best.sum() / _TOP] if len(best) else [0, 0]
