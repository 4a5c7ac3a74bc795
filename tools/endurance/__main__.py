"""Run the trials. One that loses data or passes a cap ends in an error."""

import argparse
import tempfile
from pathlib import Path

from tools.endurance import edits, faults, fuzz, limits, memory

TRIALS = {
    "kills": lambda data, scratch: faults.kills(data, scratch, args.count),
    "edits": lambda data, scratch: edits.trial(data, scratch, args.count),
    "writers": faults.two_writers,
    "disk": lambda data, scratch: faults.full_disk(data, scratch, args.disk),
    "limits": limits.trial,
    "fuzz": lambda data, scratch: fuzz.trial(scratch, 3 * args.count),
    "memory": memory.trial,
}

parser = argparse.ArgumentParser(prog="python -m tools.endurance", description=__doc__)
parser.add_argument("data", type=Path, help="the folder with corpus/ and qa/")
parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(TRIALS)} (default: all)")
parser.add_argument("--disk", type=Path, metavar="FOLDER", help="on a file system of 64 to 200 MB, which may be filled")
parser.add_argument("--count", type=int, default=50, metavar="N", help="how many kills; fuzz tries 3N texts")
args = parser.parse_intermixed_args()
if unknown := set(args.names) - set(TRIALS):
    parser.error(f"unknown names: {', '.join(sorted(unknown))}")
for name in args.names or TRIALS:
    with tempfile.TemporaryDirectory() as scratch:
        for line in TRIALS[name](args.data.resolve(), Path(scratch)):
            print(f"{name}: {line}", flush=True)
