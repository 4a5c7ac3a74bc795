"""Fit the verifier's scores to claims that it was not trained on."""

import json
from collections import Counter

import numpy as np
from scipy.special import logsumexp
from sklearn.linear_model import LogisticRegression

from cok_agent.models.verifier import CALIBRATION, LABELS, TrainedVerifier
from tools.verifier.labels import SOUND, Example


def calibrate(examples: list[Example]) -> None:
    """Platt scaling. Each set counts the same, and in it the sound claims count as much as the flawed ones."""
    examples = [one for one in examples if not one.name.startswith("attribution")]  # It has no flawed claims.
    logits = np.array([labels for labels, _ in TrainedVerifier().logits([one.pair for one in examples])])
    is_sound_label = np.isin(LABELS, SOUND)
    odds = logsumexp(logits[:, is_sound_label], 1) - logsumexp(logits[:, ~is_sound_label], 1)
    groups = [(example.name, example.labels[0] in SOUND) for example in examples]
    sizes = Counter(groups)
    weights = [len(groups) / len(sizes) / sizes[group] for group in groups]
    fit = LogisticRegression().fit(odds[:, None], [is_sound for _, is_sound in groups], weights)
    line = {"slope": round(float(fit.coef_[0, 0]), 3), "intercept": round(float(fit.intercept_[0]), 3)}
    CALIBRATION.write_text(json.dumps(line) + "\n")
    print(line)
