"""python -m tools.verifier {train,review,graph,measure} DATA"""

import argparse
import pickle
from collections.abc import Callable, Iterable
from itertools import chain
from pathlib import Path

from cok_agent.models.cache import cache_folder
from cok_agent.models.stages import FIRST, GRAPH, SECOND
from tools.verifier import restating, samples, sourced
from tools.verifier.benchmark import measure, measure_restating
from tools.verifier.calibration import calibrate, calibrate_graph
from tools.verifier.examples import make_examples
from tools.verifier.graph_twins import graph_twins
from tools.verifier.labels import Example


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.verifier")
    steps = parser.add_subparsers(dest="step", required=True)
    training = steps.add_parser("train", help="train and calibrate the verifier, and put it in the package")
    reviewing = steps.add_parser("review", help="train it further from its present weights, and calibrate it")
    graphing = steps.add_parser("graph", help="train the network that reads the facts of graphs")
    measuring = steps.add_parser("measure", help="measure the check on the cases that were set aside")
    for step in (training, reviewing, graphing, measuring):
        step.add_argument("data", type=Path, help="the folder of data sets")
    for step in (training, reviewing, graphing):
        step.add_argument("--work", type=Path, default=cache_folder() / "verifier", help="delete it to start afresh")
    measuring.add_argument("sets", nargs="*", help="such as support/wice")
    measuring.add_argument("--untrained", action="store_true", help="use the entailment model without our adapter")
    options = parser.parse_args()
    if options.step == "measure":
        measure(options.data, options.sets, untrained=options.untrained)
    elif options.step == "graph":
        _train_graph(options.data, options.work)
    else:
        _train(options.data, options.work, afresh=options.step == "train")


def _train(data: Path, work: Path, *, afresh: bool) -> None:
    from tools.verifier.training import train

    work.mkdir(parents=True, exist_ok=True)
    examples = _kept(work / "examples.pickle", lambda: make_examples(data))
    training, aside = ([one for one in examples if one.part == part] for part in ("train", "calibrate"))
    if afresh:
        train(FIRST, samples.for_first_stage(training), work / "first.pt", start=None)
    training = _kept(work / "hard.pickle", lambda: samples.with_hard_twins(training))
    train(FIRST, samples.for_review(training), work / "review.pt", start=FIRST)
    train(SECOND, samples.for_second_stage(training), work / "second.pt", start=None if afresh else SECOND)
    calibrate(aside)


def _train_graph(data: Path, work: Path) -> None:
    from tools.verifier.training import train

    work.mkdir(parents=True, exist_ok=True)
    made = chain(graph_twins(), sourced.about_graphs(), restating.written(), restating.public(data))
    examples = _kept(work / "graphs.pickle", lambda: made)
    train(GRAPH, [one for one in examples if one.part == "train"], work / "graph.pt", start=SECOND)
    calibrate_graph([one for one in examples if one.part == "calibrate"])
    measure_restating([one for one in examples if one.part == "test"])


def _kept(file: Path, make: Callable[[], Iterable[Example]]) -> list[Example]:
    """So that a run carries on after a stop with the same examples."""
    if not file.exists():
        file.write_bytes(pickle.dumps(list(make())))
    return pickle.loads(file.read_bytes())


if __name__ == "__main__":
    main()
