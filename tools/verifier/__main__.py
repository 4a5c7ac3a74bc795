"""python -m tools.verifier {train,measure} DATA"""

import argparse
import shutil
from pathlib import Path

from cok_agent.models.cache import cache_folder
from cok_agent.models.verifier import ADAPTER
from tools.verifier.benchmark import measure
from tools.verifier.calibration import calibrate
from tools.verifier.examples import read_examples, write_examples


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.verifier")
    steps = parser.add_subparsers(dest="step", required=True)
    training = steps.add_parser("train", help="train and calibrate the verifier, and put it in the package")
    measuring = steps.add_parser("measure", help="measure the check on the cases that were set aside")
    for step in (training, measuring):
        step.add_argument("data", type=Path, help="the folder of data sets")
    training.add_argument("--work", type=Path, default=cache_folder() / "verifier", help="delete it to start afresh")
    measuring.add_argument("sets", nargs="*", help="such as support/wice")
    measuring.add_argument("--untrained", action="store_true", help="use the entailment model without our adapter")
    options = parser.parse_args()
    if options.step == "train":
        _train(options.data, options.work)
    else:
        measure(options.data, options.sets, untrained=options.untrained)


def _train(data: Path, work: Path) -> None:
    from tools.verifier.training import train

    examples, adapter = work / "examples.pickle", work / ADAPTER.name
    if not examples.exists():
        write_examples(data, examples)
    train(read_examples(examples, "train"), work / "checkpoint.pt", adapter)
    shutil.copy(adapter, ADAPTER)
    calibrate(read_examples(examples, "calibrate"))


if __name__ == "__main__":
    main()
