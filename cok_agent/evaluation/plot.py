"""Accuracy with its intervals: a bar for each method, or a line for each along a sweep."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from cok_agent.errors import InputError, MissingExtraError
from cok_agent.evaluation.runner import Summary

try:
    from matplotlib import rc_context
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
except ImportError as error:
    raise MissingExtraError("A plot", "plot") from error


def check_plot_path(path: Path) -> None:
    if path.suffix.lower() not in (".png", ".svg", ".pdf") or not path.parent.is_dir():
        raise InputError(f"Cannot draw {path}: name a .png, .svg or .pdf file in a folder that exists.")


def plot(summaries: Sequence[Summary], path: Path) -> None:
    """Draw one panel for each file."""
    files = list(dict.fromkeys(summary["file"] for summary in summaries))
    with rc_context({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}):
        figure = Figure(figsize=(7, 3.2 * len(files)), layout="constrained")
        for file, axes in zip(files, figure.subplots(len(files), squeeze=False).flat, strict=True):
            rows = [summary for summary in summaries if summary["file"] == file and summary["right"]]
            swept = [setting for row in rows for setting in row["swept"]]
            axes.set_title(file, loc="left")
            if swept:
                _lines(axes, rows, swept[0])
            else:
                _bars(axes, rows)
        figure.savefig(path, dpi=150)


def _percentages(rows: Sequence[Summary]) -> tuple[list[float], list[list[float]]]:
    """Each accuracy, and how far its interval reaches below and above."""
    shares = [row["right"] for row in rows if row["right"]]
    below = [100 * max(share["value"] - share["low"], 0) for share in shares]
    above = [100 * max(share["high"] - share["value"], 0) for share in shares]
    return [100 * share["value"] for share in shares], [below, above]


def _bars(axes: Axes, rows: Sequence[Summary]) -> None:
    values, reach = _percentages(rows)
    axes.barh([row["method"] for row in rows], values, xerr=reach, capsize=3, height=0.6)
    axes.set(xlim=(0, 100), xlabel="Right, % (95% interval)")
    axes.invert_yaxis()


def _lines(axes: Axes, rows: Sequence[Summary], setting: str) -> None:
    lines = defaultdict(list)
    for row in rows:
        others = (f"{name}={value}" for name, value in row["swept"].items() if name != setting)
        lines[" ".join([row["method"], *others])].append(row)
    for index, (label, line) in enumerate(lines.items()):
        values, reach = _percentages(line)
        if setting in line[0]["swept"]:
            steps = [row["swept"][setting] for row in line]
            axes.errorbar(steps, values, reach, label=label, color=f"C{index}", marker="o", capsize=3)
            axes.set_xticks(steps)
        else:
            axes.axhline(values[0], label=label, color=f"C{index}", linestyle="--")
    axes.set(xlabel=setting, ylabel="Right, % (95% interval)")
    axes.legend(frameon=False)
