"""Which examples each pass of training takes."""

import random
from collections import defaultdict
from collections.abc import Sequence

from cok_agent.models.verifier import Outcome, Pair, TrainedVerifier
from tools.verifier.answering import QUESTIONS
from tools.verifier.labels import Example, draw

_FIRST_STAGE = 20_000
_SHARES = {
    "support/ragtruth_qa": (160, 80),
    "support/ragtruth_summary": (130, 60),
    "support/ragtruth_data2txt": (130, 50),
    "support/bump": (140, 60),
    "support/wice": (85, 40),
    "support/summedits": (70, 30),
    "faithfulness/refchecker": (25, 10),
    "attribution/quotesum": (40, 30),
    "training/infotabs": (110, 90),
    "training/factcg": (20, 0),
    "training/redocred": (30, 15),
    "twins": (400, 400),
    "overstated": (0, 450),
    "generated": (40, 20),
    "rewired": (50, 30),
    "turned round": (20, 10),
    "listed": (15, 10),
    "questions/everyday": (260, 170),
    "questions/premises": (80, 200),
    "questions/facts": (40, 110),
    "questions/squad2": (70, 50),
}
"""How many of a set's sound examples, and of its flawed ones, go to the second stage's first pass and to the review."""
_TRIED = 0.2  # The share of the twins among which hard ones are sought.
_EASY = 0.8  # From this chance of the right side, a twin has little left to teach.


def for_first_stage(examples: Sequence[Example]) -> list[Example]:
    claims = without_questions(examples)
    return random.Random(0).sample(claims, min(len(claims), _FIRST_STAGE))


def for_second_stage(examples: Sequence[Example]) -> list[Example]:
    """A small sample, mostly of real answers, since the large network learns fast and runs slowly."""
    return _sample(examples, 0)


def for_review(examples: Sequence[Example]) -> list[Example]:
    """Twins that the present first stage gets wrong or is unsure of, and enough of the rest that none is forgotten."""
    twins = [one for one in examples if one.name == "twins" and draw(one.pair.hypothesis) > 1 - _TRIED]
    outcomes = TrainedVerifier().verify([one.pair._replace(quick=True) for one in twins])
    hard = [one for one, outcome in zip(twins, outcomes, strict=True) if _chance_of_right(one, outcome) < _EASY]
    return _sample([*hard, *(one for one in examples if one.name != "twins")], 1)


def without_questions(examples: Sequence[Example]) -> list[Example]:
    return [example for example in examples if not example.name.startswith(QUESTIONS)]


def _chance_of_right(example: Example, outcome: Outcome) -> float:
    sound = outcome.supported + (outcome.no_claim or 0)
    return sound if example.is_sound else 1 - sound


def _sample(examples: Sequence[Example], column: int) -> list[Example]:
    sides: dict[tuple[str, bool], dict[Pair, Example]] = defaultdict(dict)
    for example in examples:
        if example.name in _SHARES:
            sides[example.name, example.is_sound][example.pair] = example
    chance, sample = random.Random(column), []
    for (name, _), side in sorted(sides.items()):
        sample += chance.sample(list(side.values()), min(len(side), _SHARES[name][column]))
    return [example._replace(pair=example.pair.sufficient, weight=1.0) for example in sample]
