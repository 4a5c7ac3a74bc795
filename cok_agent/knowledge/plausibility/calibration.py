"""Fitting the map from a triple's signals to its probability."""

import numpy as np
import torch
from torch.nn import functional

from cok_agent.knowledge.plausibility.scorer import predict, standardised
from cok_agent.knowledge.plausibility.signals import Array

_HIDDEN = 64
_STEPS = 300
_FOLDS = 5
_RATE, _DROPOUT, _DECAY = 0.01, 0.3, 2.0


def calibrate(signals: Array, holds: Array) -> dict[str, Array]:
    """The arrays that `predict` reads."""
    torch.manual_seed(0)
    mean, scale = signals.mean(0), signals.std(0) + 1e-3
    scaled = torch.from_numpy(standardised(signals, mean, scale)).float()
    targets = torch.from_numpy(holds).float()
    hidden, output = torch.nn.Linear(len(mean), _HIDDEN), torch.nn.Linear(len(mean) + _HIDDEN, 1)
    optimizer = torch.optim.Adam([*hidden.parameters(), *output.parameters()], lr=_RATE)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, _STEPS)
    for _ in range(_STEPS):
        logits = output(torch.cat([scaled, functional.dropout(hidden(scaled).relu(), _DROPOUT)], 1))[:, 0]
        size = hidden.weight.square().sum() + output.weight.square().sum()
        optimizer.zero_grad()
        (functional.binary_cross_entropy_with_logits(logits, targets) + _DECAY * size / len(holds)).backward()  # type: ignore[no-untyped-call]
        optimizer.step()
        schedule.step()
    fitted = {"hidden": hidden.weight.T, "hidden_bias": hidden.bias, "weights": output.weight[0], "bias": output.bias}
    return {"mean": mean, "scale": scale} | {name: values.detach().numpy() for name, values in fitted.items()}


def cross_validate(signals: Array, holds: Array) -> Array:
    """Whether each case is judged right by a calibration that did not see it."""
    folds = np.random.default_rng(0).permutation(len(holds)) % _FOLDS
    right = np.zeros(len(holds), bool)
    for fold in (folds == fold for fold in range(_FOLDS)):
        right[fold] = (predict(calibrate(signals[~fold], holds[~fold]), signals[fold]) >= 0.5) == holds[fold]
    return right
