"""Measure the whole check on the cases that were set aside."""

from pathlib import Path

from cok_agent import Settings
from cok_agent.evaluation.checks import evaluate_checks
from cok_agent.models import ENTAILER
from cok_agent.models.entailment import HubEntailer, load_verifier
from cok_agent.verification.restatement import RESTATED, UNSAID
from tools.verifier.cases import Case, part_of, read_cases
from tools.verifier.examples import PUBLIC
from tools.verifier.labels import Example, draw

SETS = [
    *(name for name in PUBLIC if not name.startswith(("training/", "tasks/"))),
    "support/lfqa",
    "support/assistant",
    "attribution/verigran",
]
MOST_CASES = 70


def set_aside(data: Path, name: str) -> list[Case]:
    """The test part of a set that the verifier learned from, or any cases of one that it never saw."""
    cases = [case for case in read_cases(data, name) if name not in PUBLIC or part_of(case) == "test"]
    return sorted(cases, key=lambda case: draw(case["id"]))[:MOST_CASES]


def measure(data: Path, names: list[str], *, untrained: bool) -> None:
    """`untrained` puts the plain entailment model in the verifier's place, with the same evidence and exact checks."""
    settings = Settings(entailer=HubEntailer(ENTAILER)) if untrained else Settings()
    for name in names or SETS:
        cases = set_aside(data, name)
        figures = evaluate_checks(cases, [], settings)
        print(f"{name} ({len(cases)}):", ", ".join(f"{key} {value:.2f}" for key, value in figures.items()), flush=True)


def measure_restating(examples: list[Example]) -> None:
    for is_said in (True, False):
        chances = load_verifier().restates([one.pair for one in examples if one.is_sound == is_said])
        restated, withheld = sum(one >= RESTATED for one in chances), sum(one < UNSAID for one in chances)
        print(f"{len(chances)} {'said' if is_said else 'unsaid'} facts: {restated} restated, {withheld} withheld")
