"""`cok eval`: accuracy and cost of answering methods, or accuracy of the checker."""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cok_agent.cli import thresholds
from cok_agent.cli.options import (
    add_model_options,
    add_run_options,
    add_settings_options,
    add_source_options,
    knowledge_from,
    model_from,
    retriever_from,
    settings_from,
)
from cok_agent.errors import CokError, InputError

if TYPE_CHECKING:
    from cok_agent.evaluation.cases import Case
    from cok_agent.evaluation.runner import CaseResult, Summary


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="a task, QA cases or check cases")
    parser.add_argument(
        "--method",
        action="append",
        metavar="NAME,...",
        help="standard, cot, rag, cok, paper or default (the graph as it ships), with modifiers as in cot+sc, "
        "cok+sc+verify or paper+no-triples",
    )
    parser.add_argument(
        "--sweep",
        action="append",
        default=[],
        metavar="SETTING=VALUE,...",
        help="such as theta=0.6,0.9 or rounds=1,2,3",
    )
    add_run_options(parser)
    parser.add_argument("--json", action="store_true", help="print a JSON line for each row, not a table")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw the accuracies in a .png, .svg or .pdf file")
    parser.add_argument(
        "--records", type=Path, metavar="FILE", help="write each case's answer and report as JSON Lines"
    )
    for side, example in (("under", "right=0.8"), ("over", "rounds=1.5")):
        parser.add_argument(
            f"--fail-{side}",
            action="append",
            default=[],
            type=thresholds.bound,
            metavar="FIGURE=VALUE",
            help=f"exit with 3 if a row's figure is {side} this, as in {example}",
        )
    add_source_options(parser)
    add_model_options(parser)
    add_settings_options(parser)


def run(args: argparse.Namespace) -> int:
    from cok_agent.evaluation.cases import read_records
    from cok_agent.evaluation.checks import is_check_case

    kinds = {is_check_case(read_records(path)[0]) for path in args.files}
    if len(kinds) > 1:
        raise InputError("Some files hold questions and some check cases: measure each kind in a run of its own.")
    return _measure_checks(args) if kinds.pop() else _measure_answers(args)


def _measure_checks(args: argparse.Namespace) -> int:
    from rich.console import Console
    from rich.progress import track

    from cok_agent.evaluation.cases import read_records, sample
    from cok_agent.evaluation.checks import evaluate_checks
    from cok_agent.evaluation.tables import table

    if unused := [name for name in ("method", "sweep", "plot", "records", "docs", "model") if getattr(args, name)]:
        raise InputError(f"Check cases bring their own answers and sources: leave out --{unused[0]}.")
    knowledge, rows = knowledge_from(args), []
    for path in args.files:
        cases = sample(read_records(path), args.limit, args.seed)
        try:
            scores = evaluate_checks(
                track(cases, "Checking", console=Console(stderr=True)), knowledge, settings_from(args)
            )
        except (LookupError, TypeError) as error:
            raise InputError(f"A case in {path} lacks a field, or has one of the wrong type ({error}).") from error
        rows.append({"file": path.stem, "cases": len(cases), **scores})
    print("\n".join(map(json.dumps, rows)) if args.json else table(rows, decimals=3))
    thresholds.require_within(rows, args)
    return 0


def _measure_answers(args: argparse.Namespace) -> int:
    from cok_agent.evaluation.tables import table

    if args.plot:
        from cok_agent.evaluation.plot import check_plot_path, plot

        check_plot_path(args.plot)
    if args.records and args.records.exists() and any(map(args.records.samefile, args.files)):
        raise InputError(f"--records would overwrite {args.records}, which holds the cases: name another file.")
    summaries: list[Summary] = []
    try:
        for summary in _compare({path: _cases(path, args) for path in args.files}, args):
            summaries.append(summary)
    finally:  # Rows that are complete are worth seeing even if a later one fails.
        if summaries:
            print("\n".join(map(json.dumps, summaries)) if args.json else table([_row(row) for row in summaries]))
    if args.plot:
        plot(summaries, args.plot)
    if any(summary["failed"] for summary in summaries):
        return 1
    thresholds.require_within(summaries, args)
    return 0


def _cases(path: Path, args: argparse.Namespace) -> list[Case]:
    from cok_agent.evaluation.cases import load_cases, sample
    from cok_agent.reasoning.exemplars import load_exemplars

    exemplars = settings_from(args).exemplars
    seen = {exemplar.question for exemplar in load_exemplars(exemplars)} if exemplars else set()
    if not (cases := [case for case in load_cases(path) if case.question not in seen]):
        raise InputError(f"Every question in {path} is among the exemplars: measure on others.")
    return sample(cases, args.limit, args.seed)


def _compare(files: dict[Path, list[Case]], args: argparse.Namespace) -> Iterator[Summary]:
    from cok_agent.citation.terminal import printable
    from cok_agent.cli.saving import create_as_private
    from cok_agent.evaluation.methods import Sources, parse_method, sweep
    from cok_agent.evaluation.replies import ReplyStore
    from cok_agent.evaluation.runner import evaluate, summarise

    names = ",".join(args.method or ["default"]).replace(" ", "").split(",")
    if (args.votes or 1) > 1 and not any("sc" in name.split("+") for name in names):
        names = [f"{name}+sc" for name in names]
    methods = [method for name in names for method in sweep(parse_method(name, settings_from(args)), args.sweep)]
    model, store = model_from(args), ReplyStore(args.cache)
    sources = Sources(knowledge_from(args), retriever_from(args))
    if args.records:
        create_as_private(args.records, [*files, *args.docs, *args.kb])
    with args.records.open("w", encoding="utf-8") if args.records else nullcontext() as records:
        for path, cases in files.items():
            for method in methods:
                results = evaluate(cases, method, model, sources, store, args.concurrency)
                for case, result in zip(cases, results, strict=True):
                    if isinstance(result, CokError):
                        print(printable(f"cok: case {case.id} of {path}: {result}"), file=sys.stderr)
                    if records:
                        record = {"file": path.stem, "method": str(method), **_record(case, result)}
                        print(json.dumps(record), file=records, flush=True)
                yield summarise(path.stem, method, results)


def _record(case: Case, result: CaseResult | CokError) -> dict[str, Any]:
    asked = {"id": case.id, "question": case.question, "answers": case.answers, "answerable": case.answerable}
    if isinstance(result, CokError):
        return {**asked, "error": str(result)}
    return {**asked, "answer": result.answer, "right": result.right, "replies": result.replies, "report": result.report}


def _row(summary: Summary) -> dict[str, Any]:
    row: dict[str, Any] = {key: value for key, value in summary.items() if key not in ("swept", "cases")}
    row["method"] += "".join(f" {setting}={value}" for setting, value in summary["swept"].items())
    # A column that holds only None is left out of the table.
    tokens = {key: round(row[key]) or None for key in ("input_tokens", "output_tokens")}
    return row | tokens | {"failed": summary["failed"] or None}
