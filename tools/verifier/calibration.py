"""Fit the verifier's scores to examples that it was not trained on."""

import json
import random
from collections import Counter, defaultdict

import numpy as np
from sklearn.linear_model import LogisticRegression

from cok_agent.models.verifier import CALIBRATION, SURE, TrainedVerifier
from tools.verifier.answering import QUESTIONS
from tools.verifier.labels import Example

_MOST = 60  # Of a set's sound examples, and of its flawed ones.
# Of the two stages in their verdict. So few examples can't settle them: a free fit may silence the first altogether.
_SHARES = np.array([[0.25, 0.75]])


def calibrate(examples: list[Example]) -> None:
    """Platt scaling: of the first stage, of both where the first is unsure, and of whether a question is answered."""
    verifier, examples = TrainedVerifier(), _sample(examples)
    questions = [one for one in examples if one.name.startswith(QUESTIONS)]
    claims = [one for one in examples if not one.name.startswith(QUESTIONS)]
    is_sound, weights = _labels(claims)
    firsts = np.array([[one.odds] for one in verifier.first.logits([one.pair.brief or one.pair for one in claims])])
    first = LogisticRegression().fit(firsts, is_sound, weights)
    chances = first.predict_proba(firsts)[:, 1]
    unsure = np.flatnonzero((SURE[0] < chances) & (chances < SURE[1]))
    seconds = [[one.odds] for one in verifier.second.logits([claims[at].pair for at in unsure])]
    both = LogisticRegression().fit(np.hstack([firsts[unsure], seconds]) @ _SHARES.T, is_sound[unsure], weights[unsure])
    both.coef_ = both.coef_ @ _SHARES
    asked = [[one.odds] for one in verifier.second.logits([one.pair for one in questions])]
    fits = {"first": first, "both": both, "answers": LogisticRegression().fit(asked, *_labels(questions))}
    _save(fits)


def calibrate_graph(examples: list[Example]) -> None:
    """Severed claims are a second flawed set, so flaws count twice. A wrong citation is worse than a needless doubt."""
    odds = [[one.odds] for one in TrainedVerifier().graph.logits([one.pair for one in examples])]
    _save({"graph": LogisticRegression().fit(odds, *_labels(examples))})


def _save(fits: dict[str, LogisticRegression]) -> None:
    lines = {name: np.append(fit.coef_, fit.intercept_).round(3).tolist() for name, fit in fits.items()}
    CALIBRATION.write_text(json.dumps(json.loads(CALIBRATION.read_bytes()) | lines) + "\n")
    print(lines)


def _sample(examples: list[Example]) -> list[Example]:
    """Only of the sets that have both sound and flawed examples."""
    sides, chance = defaultdict(list), random.Random(0)
    for example in examples:
        sides[example.name, example.is_sound].append(example)
    two_sided = (side for (name, is_sound), side in sorted(sides.items()) if (name, not is_sound) in sides)
    return [example for side in two_sided for example in chance.sample(side, min(len(side), _MOST))]


def _labels(examples: list[Example]) -> tuple[np.ndarray, np.ndarray]:
    """With weights by which each set counts the same, and in it the sound examples as much as the flawed ones."""
    sides = [(example.name, example.is_sound) for example in examples]
    sizes = Counter(sides)
    weights = [len(sides) / len(sizes) / sizes[side] for side in sides]
    return np.array([is_sound for _, is_sound in sides]), np.array(weights)
