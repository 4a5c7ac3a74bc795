"""Print the speed table. Each row's function takes the data folder and returns a `Timing`."""

import argparse
import os
import platform
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple


class Row(NamedTuple):
    function: str
    work: str
    baseline: str
    floor: float  # The least that baseline / ours may be.


ROWS = {
    "check": Row("checking:warm_check", "Checking an answer, warm", "entailment on every pair, PyTorch", 8),
    "cold": Row("commands:cold_check", "`cok check`, cold", "a sentence-transformers script", 2),
    "ask": Row("asking:warm_ask", "`cok ask`, embedded model, warm", "transformers in float32", 2),
    "index": Row("commands:first_index", "`cok index`", "LangChain, sentence-transformers, FAISS", 1.5),
    "reindex": Row("commands:second_index", "`cok index` after one file changed", "the first run", 20),
    "help": Row("commands:start_up", "`cok --help`", "`python -c pass`", 1 / 15),
    "async": Row("concurrency:through_ainvoke", "16 questions at once, `ainvoke`", "one question", 1 / 2),
    "batch": Row("concurrency:through_batch", "16 questions at once, `--batch`", "one question", 1 / 2),
    "server": Row("concurrency:through_server", "16 questions at once, `cok serve`", "one question", 1 / 2),
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.speed", description="Measure the speed ratios.")
    parser.add_argument("data", type=Path, help="the folder with corpus/, kb/, qa/ and support/")
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)} (default: all)")
    args = parser.parse_args()
    if unknown := set(args.rows) - ROWS.keys():
        parser.error(f"unknown rows: {', '.join(sorted(unknown))}")
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print("| Work | Seconds | Against | Seconds | Ratio | Target |\n|---|---|---|---|---|---|")
    missed = False
    for row in (ROWS[name] for name in args.rows or ROWS):
        ours, baseline = resolve_name(f"tools.speed.{row.function}")(args.data.resolve())
        met = baseline / ours >= row.floor
        missed |= not met
        if row.floor > 1:
            ratio, target = f"{baseline / ours:.1f}× faster", f"{row.floor:g}×"
        else:
            ratio, target = f"{ours / baseline:.2f}× the time", f"under {1 / row.floor:g}×"
        cells = [row.work, f"{ours:.3g}", row.baseline, f"{baseline:.3g}", ratio, target + ("" if met else ", missed")]
        print(f"| {' | '.join(cells)} |", flush=True)
    return int(missed)


raise SystemExit(main())
