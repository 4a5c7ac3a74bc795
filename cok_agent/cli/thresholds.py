"""Options that fail a CI job when a figure is past a threshold."""

import argparse
import math
import operator
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from cok_agent.errors import InputError, ThresholdError
from cok_agent.report import Report


def share(text: str) -> float:
    if not 0 <= (value := _number(text)) <= 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a share between 0 and 1")
    return value


def bound(text: str) -> tuple[str, float]:
    name, _, value = text.rpartition("=")
    if not name or math.isnan(_number(value)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a figure's name and a number, such as right=0.8")
    return _key(name), float(value)


def cited_share(report: Report) -> float:
    """The share of an answer's markers, and of its triples, that a source bears out."""
    verdicts = [span["verdict"] for span in report["spans"]] + [triple["verdict"] for triple in report["triples"]]
    return verdicts.count("supported") / len(verdicts) if verdicts else 1


def require_cited(shares: Sequence[float], least: float) -> None:
    if short := [cited for cited in shares if cited < least]:
        raise ThresholdError(
            f"In {len(short)} of {len(shares)} answers, the share of claims cited is under {least:g}. "
            f"The lowest share is {min(short):.2f}."
        )


def require_within(rows: Sequence[Mapping[str, Any]], args: argparse.Namespace) -> None:
    """Hold each row of figures to `--fail-under` and `--fail-over`."""
    figures = [(row, name, value) for row in rows for name, value in _figures(row)]
    known, misses = dict.fromkeys(name for _, name, _ in figures), []
    for side, is_past, bounds in (("under", operator.lt, args.fail_under), ("over", operator.gt, args.fail_over)):
        for wanted, limit in bounds:
            if wanted not in known:
                raise InputError(f"This run has no figure {wanted!r}. It has {', '.join(known)}.")
            misses += [
                f"{name} is {value:.3f} for {row['file']} {row.get('method', '')}".rstrip() + f", {side} {limit:g}."
                for row, name, value in figures
                if name == wanted and is_past(value, limit)
            ]
    if misses:
        raise ThresholdError(" ".join(misses))


def _figures(row: Mapping[str, Any]) -> Iterator[tuple[str, float]]:
    for name, figure in row.items():
        value = figure.get("value") if isinstance(figure, dict) else figure  # A share comes with its interval.
        if isinstance(value, int | float):
            yield _key(name), value


def _key(name: str) -> str:
    return "_".join(name.lower().replace("-", " ").split())


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan
