"""Training clustered TransR, whose energy is ‖s·M_r + r_c − o·M_r‖² + α‖r_c − r‖². Scoring needs no PyTorch."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

DIMENSIONS = 128
CLUSTERS = 4
ALPHA = 0.1

_BATCH = 512
_RANDOM_NEGATIVES = 256
_FEWEST_EPOCHS, _MOST_EPOCHS = 4, 40
_MOST_STEPS = 3000
_CLUSTERED_SHARE = 0.25
_SHARPNESS = 4.0
_OWN_RATE, _SHARED_RATE = 0.02, 0.004
_DROPOUT, _OWN_DROPOUT = 0.2, 0.3
_FEWEST_CLUSTERED, _MOST_CLUSTERED = 10 * CLUSTERS, 2000  # Pairs of one relation.
_TOWARDS_CENTRE = 0.3


class _TransR(torch.nn.Module):
    """An entity is a vector of its own plus a projection of its label's, so an unseen label has a place too."""

    def __init__(self, text: NDArray[Any], relations: int) -> None:
        super().__init__()
        self.text = torch.nn.Buffer(torch.from_numpy(text).float())
        self.own = torch.nn.Parameter(torch.randn(len(text), DIMENSIONS) * 0.01)
        self.from_text = torch.nn.Parameter(torch.eye(text.shape[1], DIMENSIONS))
        # One parameter for each relation, so that a step touches only the relation that it trains.
        self.projections = torch.nn.ParameterList(torch.eye(DIMENSIONS) for _ in range(relations))
        self.offsets = torch.nn.ParameterList(torch.zeros(DIMENSIONS) for _ in range(relations))
        self.clusters = torch.nn.ParameterList(torch.zeros(CLUSTERS, DIMENSIONS) for _ in range(relations))

    def project(self, entities: torch.Tensor, relation: int) -> torch.Tensor:
        own = functional.embedding(entities, self.own, sparse=True)
        if self.training:  # Without its own vector, an entity must get by on its label, as an unseen one does.
            dropped_share = _OWN_DROPOUT if self.text.shape[1] else 0.0
            own = own * (torch.rand(len(own), 1, device=own.device) > dropped_share)
        vectors = functional.normalize(own + self.text[entities] @ self.from_text)
        projected: torch.Tensor = functional.dropout(vectors, _DROPOUT, self.training) @ self.projections[relation]
        return projected

    def loss(self, pairs: torch.Tensor, relation: int, *, clustered: bool) -> torch.Tensor:
        """Each fact against the batch's other subjects and objects, and against random entities."""
        count = len(pairs)
        random = torch.randint(len(self.own), (_RANDOM_NEGATIVES,), device=pairs.device)
        projected = self.project(torch.cat([*pairs.T, random]), relation)
        heads, tails, others = torch.tensor_split(projected, [count, 2 * count])
        offsets = self.offsets[relation] + (self.clusters[relation] if clustered else 0 * self.clusters[relation][:1])
        penalty = ALPHA * self.clusters[relation][: len(offsets)].square().sum(1)
        loss = torch.zeros((), device=pairs.device)
        for known, answers, ids, sign in ((heads, tails, pairs[:, 1], 1), (tails, heads, pairs[:, 0], -1)):
            distinct, target = torch.unique(ids, return_inverse=True)
            first = torch.zeros_like(distinct).scatter_(0, target, torch.arange(count, device=ids.device))
            candidates = torch.cat([answers[first], others])
            # The square is expanded, so that all clusters share one product. A pair belongs to its nearest cluster.
            shift = 2 * sign * ((known @ offsets.T)[:, None] - (candidates @ offsets.T)[None])
            energy = candidates.square().sum(1) - 2 * known @ candidates.T
            energy = energy + (shift + offsets.square().sum(1) + penalty).min(2).values
            loss = loss + functional.cross_entropy(-_SHARPNESS * energy, target, reduction="sum")
        return loss / _BATCH


def fit_transr(
    edges: NDArray[Any], text: NDArray[Any], relations: int, device: str, progress: Callable[[str], None]
) -> dict[str, NDArray[Any]]:
    """Train on rows of (subject, relation, object). `text` has a row for each entity, and may have no columns."""
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    model = _TransR(text, relations).to(device)
    shared = [parameter for parameter in model.parameters() if parameter is not model.own]
    optimizers: list[torch.optim.Optimizer] = [
        torch.optim.SparseAdam([model.own], lr=_OWN_RATE),
        torch.optim.Adam(shared, lr=_SHARED_RATE),
    ]
    ordered = edges[np.argsort(edges[:, 1], kind="stable")]
    groups = np.split(ordered[:, ::2].astype(np.int64), np.searchsorted(ordered[:, 1], np.arange(1, relations)))
    steps = sum(math.ceil(len(pairs) / _BATCH) for pairs in groups)
    epochs = min(_MOST_EPOCHS, max(_FEWEST_EPOCHS, _MOST_STEPS // steps))
    first_clustered = round(epochs * (1 - _CLUSTERED_SHARE))
    for epoch in range(epochs):
        progress(f"Training TransR: epoch {epoch + 1} of {epochs}")
        if epoch == first_clustered:
            _start_clusters(model, groups, random)
        batches = [
            (relation, batch)
            for relation, pairs in enumerate(groups)
            if len(pairs)
            for batch in np.array_split(random.permutation(pairs), math.ceil(len(pairs) / _BATCH))
        ]
        for at in random.permutation(len(batches)):
            relation, batch = batches[at]
            model.loss(torch.from_numpy(batch).to(device), relation, clustered=epoch >= first_clustered).backward()  # type: ignore[no-untyped-call]
            for optimizer in optimizers:
                optimizer.step()
                optimizer.zero_grad()
    with torch.no_grad():
        clusters = torch.stack(list(model.clusters))
        trained = {
            "vectors": functional.normalize(model.own + model.text @ model.from_text).half(),
            "from_text": model.from_text,
            "projections": torch.stack(list(model.projections)).half(),
            "offsets": torch.stack(list(model.offsets))[:, None] + clusters,
            "penalties": ALPHA * clusters.square().sum(2),
        }
    return {name: values.detach().cpu().numpy() for name, values in trained.items()}


def _start_clusters(model: _TransR, groups: list[NDArray[Any]], random: np.random.Generator) -> None:
    """Group each relation's pairs by the offset between their ends, and start each r_c part of the way there."""
    from sklearn.cluster import KMeans

    model.eval()
    with torch.no_grad():
        for relation, pairs in enumerate(groups):
            if len(pairs) >= _FEWEST_CLUSTERED:
                sample = torch.from_numpy(random.permutation(pairs)[:_MOST_CLUSTERED]).to(model.own.device)
                offsets = (model.project(sample[:, 1], relation) - model.project(sample[:, 0], relation)).cpu().numpy()
                centres = KMeans(CLUSTERS, n_init=1, random_state=0).fit(offsets - offsets.mean(0)).cluster_centers_
                model.clusters[relation].copy_(torch.from_numpy(_TOWARDS_CENTRE * centres))
    model.train()
