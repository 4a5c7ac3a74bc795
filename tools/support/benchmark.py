"""Print the check's accuracy beside the simple methods: `python -m tools.support.benchmark DATA`."""

import argparse
import json
import random
from pathlib import Path
from typing import Any
from unittest.mock import patch

from cok_agent import Report, Settings
from cok_agent.evaluation.checks import check_case, measure
from cok_agent.models import ENTAILER
from cok_agent.verification.weights import Weights
from tools.support.baselines import METHODS, as_report
from tools.support.cases import FOLD_WEIGHTS, SUPPORT_SETS, StoredEntailer, fold_of, read_cases

SETS = (*SUPPORT_SETS, "attribution/quotesum", "attribution/verigran", "faithfulness/refchecker", "markers/cases")


def check_cases(name: str, cases: list[dict[str, Any]]) -> list[tuple[dict[str, Any], Report]]:
    """A case that the weights were fitted on is checked with the weights that were fitted without its fold."""
    settings = Settings(entailer=StoredEntailer(ENTAILER))
    if name not in SUPPORT_SETS:
        return [(case, check_case(case, [], settings)) for case in cases]
    folds = [Weights(*weights) for weights in json.loads(FOLD_WEIGHTS.read_text())]
    checked = []
    for case in cases:
        with patch("cok_agent.verification.support.load_weights", return_value=folds[fold_of(case)]):
            checked.append((case, check_case(case, [], settings)))
    return checked


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.support.benchmark", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with support/, attribution/, faithfulness/ and markers/")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--baselines", nargs="*", choices=METHODS, default=list(METHODS))
    parser.add_argument("--sample", type=int, help="run the two slow baselines on this many cases of each set")
    args = parser.parse_args()
    if not FOLD_WEIGHTS.exists():
        parser.error("run python -m tools.support.fit first: it leaves the weights for cross-validation")
    print("| Cases | Measure | cok-agent |", *(f"{method} |" for method in args.baselines))
    print("|---" * (3 + len(args.baselines)) + "|")
    for name in args.sets:
        cases = read_cases(args.data, name)
        sample = random.Random(0).sample(cases, min(args.sample or len(cases), len(cases)))
        columns = [measure(check_cases(name, cases))] + [
            measure(
                [(case, as_report(METHODS[method], case)) for case in (cases if method == "cite-right" else sample)]
            )
            for method in args.baselines
        ]
        for key in columns[0]:
            print(f"| {name} ({len(cases)}) | {key} |", *(f"{column[key]:.3f} |" for column in columns), flush=True)


if __name__ == "__main__":
    main()
