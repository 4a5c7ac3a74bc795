"""Which examples each pass of training takes."""

import random
from collections import defaultdict
from collections.abc import Sequence

from cok_agent.models.verifier import Outcome, Pair, TrainedVerifier
from tools.verifier.answering import QUESTIONS
from tools.verifier.labels import Example, draw, even_weight

_FIRST_STAGE = 20_000
_SHARES = {
    "support/ragtruth_qa": (420, 130),
    "support/ragtruth_summary": (320, 100),
    "support/ragtruth_data2txt": (420, 100),
    "support/bump": (250, 100),
    "support/wice": (170, 80),
    "support/summedits": (130, 40),
    "support/infotabs": (100, 0),
    "faithfulness/refchecker": (80, 20),
    "attribution/quotesum": (145, 80),
    "training/infotabs": (500, 120),
    "training/factcg": (200, 20),
    "training/fool_me_twice": (150, 0),
    "training/begin": (50, 0),
    "training/redocred": (130, 20),
    "tasks/boolq": (60, 0),
    "borrowed": (280, 60),
    "cut short": (100, 30),
    "twins": (1000, 100),
    "hard twins": (900, 550),
    "sourced": (400, 150),
    "overstated": (450, 450),
    "generated": (80, 30),
    "rewired": (330, 100),
    "turned round": (120, 30),
    "listed": (50, 15),
    "questions/everyday": (750, 0),
    "questions/premises": (250, 0),
    "questions/facts": (150, 0),
    "questions/squad2": (70, 0),
}
"""The most sound examples of a set, and flawed ones, that go to the second stage and to the first one's review."""
_TRIED = 0.35  # The share of the twins among which hard ones are sought.
_EASY = 0.8  # From this chance of the right side, a twin has little left to teach.


def for_first_stage(examples: Sequence[Example]) -> list[Example]:
    claims = [example for example in examples if not example.name.startswith(QUESTIONS)]
    return random.Random(0).sample(claims, min(len(claims), _FIRST_STAGE))


def for_second_stage(examples: Sequence[Example]) -> list[Example]:
    """A sample with a greater share of real answers, since the large network learns fast and runs slowly."""
    return _sample(examples, 0)


def for_review(examples: Sequence[Example]) -> list[Example]:
    """Hard twins for the first stage, and enough of the rest that none is forgotten."""
    return _sample(examples, 1)


def with_hard_twins(examples: Sequence[Example]) -> list[Example]:
    """The same examples. Twins that the present first stage gets wrong or is unsure of become a set of their own."""
    tried = [one for one in examples if one.name == "twins" and draw(one.pair.hypothesis) > 1 - _TRIED]
    outcomes = TrainedVerifier().verify([one.pair._replace(quick=True, of_facts=False) for one in tried])
    hard = {one.pair for one, outcome in zip(tried, outcomes, strict=True) if _chance_of_right(one, outcome) < _EASY}
    return [one._replace(name="hard twins") if one.pair in hard else one for one in examples]


def _chance_of_right(example: Example, outcome: Outcome) -> float:
    sound = outcome.supported + (outcome.no_claim or 0)
    return sound if example.is_sound else 1 - sound


def _sample(examples: Sequence[Example], column: int) -> list[Example]:
    sides: dict[tuple[str, bool], dict[Pair, Example]] = defaultdict(dict)
    for example in examples:
        if example.name in _SHARES:
            sides[example.name, example.is_sound][example.pair] = example
    chance = random.Random(column)
    taken = {
        (name, is_sound): chance.sample(list(side.values()), min(len(side), _SHARES[name][column]))
        for (name, is_sound), side in sorted(sides.items())
    }
    return [
        example._replace(weight=even_weight(side, taken.get((name, not is_sound), [])))
        for (name, is_sound), side in taken.items()
        for example in side
    ]
