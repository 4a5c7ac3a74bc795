"""Print the tables of docs/speed.md, and fail if a ratio misses its target."""

import argparse
import platform
from pathlib import Path

from cok_agent.evaluation.tables import table
from cok_agent.models.runtime import CORES
from tools import speed
from tools.speed import growth, interfaces, ratios

TABLES = {"interfaces": interfaces.measure, "growth": growth.measure}
NAMES = [*ratios.ROWS, *TABLES]

parser = argparse.ArgumentParser(prog="python -m tools.speed", description=__doc__)
parser.add_argument("data", type=Path, help="the folder with corpus/, kb/, manuals/, qa/ and support/")
parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)} (default: all)")
parser.add_argument("--cpu", action="store_true", help="count CPU seconds, for a machine that has other work")
args = parser.parse_intermixed_args()
if unknown := set(args.names) - set(NAMES):
    parser.error(f"unknown names: {', '.join(sorted(unknown))}")
names, data = args.names or NAMES, args.data.resolve()
if args.cpu:
    speed.clock = speed.processor_time

print(f"{platform.machine()}, {CORES} cores, Python {platform.python_version()}")
rows = [ratios.measure(data, name) for name in names if name in ratios.ROWS]
if rows:
    print(f"\n{table(rows)}", flush=True)
for name in filter(TABLES.__contains__, names):
    print(f"\n{table(TABLES[name](data))}", flush=True)
raise SystemExit(any(row["missed"] for row in rows))
