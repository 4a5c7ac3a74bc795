"""The figures in docs/knowledge*.md: `python -m tools.knowledge DATA [NAME ...]`."""

import argparse
import tempfile
from pathlib import Path

from tools.knowledge import accuracy, questions, scale

BENCHMARKS = {
    "wordings": accuracy.wordings,
    "prose": accuracy.prose,
    "paragraphs": accuracy.paragraphs,
    "overviews": accuracy.overviews,
    "small_graphs": accuracy.small_graphs,
    "small_questions": questions.small_questions,
    "small_answers": questions.small_answers,
    "questions": questions.questions,
    "answers": questions.answers,
    "wikidata": accuracy.wikidata,
    "codex_s": lambda data, scratch: accuracy.plausibility(data, scratch, "codex_s.tsv"),
    "conceptnet_100k": lambda data, scratch: accuracy.plausibility(data, scratch, "conceptnet_100k.tsv"),
    "wiki27k": lambda data, scratch: accuracy.plausibility(data, scratch, "wiki27k.ttl"),
    "import": scale.import_rate,
    "scale": scale.five_million,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="the folder of benchmark cases")
parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARKS)} (default: all)")
args = parser.parse_args()
for name in args.names or BENCHMARKS:
    with tempfile.TemporaryDirectory() as scratch:
        print(f"{name}: {BENCHMARKS[name](args.data, Path(scratch))}", flush=True)
