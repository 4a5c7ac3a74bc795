"""python -m tools.verifier {train,measure} DATA"""

import argparse
import pickle
from pathlib import Path

from cok_agent.models.cache import cache_folder
from cok_agent.models.stages import FIRST, SECOND
from tools.verifier.benchmark import measure
from tools.verifier.calibration import calibrate
from tools.verifier.examples import for_first_stage, for_second_stage, make_examples


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.verifier")
    steps = parser.add_subparsers(dest="step", required=True)
    training = steps.add_parser("train", help="train and calibrate the verifier, and put it in the package")
    measuring = steps.add_parser("measure", help="measure the check on the cases that were set aside")
    for step in (training, measuring):
        step.add_argument("data", type=Path, help="the folder of data sets")
    training.add_argument("--work", type=Path, default=cache_folder() / "verifier", help="delete it to start afresh")
    training.add_argument("--stage", choices=(FIRST.name, SECOND.name), help="train only this one")
    measuring.add_argument("sets", nargs="*", help="such as support/wice")
    measuring.add_argument("--untrained", action="store_true", help="use the entailment model without our adapter")
    options = parser.parse_args()
    if options.step == "train":
        _train(options.data, options.work, options.stage)
    else:
        measure(options.data, options.sets, untrained=options.untrained)


def _train(data: Path, work: Path, only: str | None) -> None:
    from safetensors.torch import save_file

    from tools.verifier.training import train

    work.mkdir(parents=True, exist_ok=True)
    if not (kept := work / "examples.pickle").exists():
        kept.write_bytes(pickle.dumps(list(make_examples(data))))
    examples = pickle.loads(kept.read_bytes())
    training, aside = ([one for one in examples if one.part == part] for part in ("train", "calibrate"))
    for stage, choose in ((FIRST, for_first_stage), (SECOND, for_second_stage)):
        if only in (None, stage.name):
            save_file(train(stage, choose(training), work / f"{stage.name}.pt"), stage.adapter)
    calibrate(aside)


if __name__ == "__main__":
    main()
