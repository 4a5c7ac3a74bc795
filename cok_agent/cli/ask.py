"""`cok ask`: answer a question from documents and triples."""

import argparse

from rich.console import Console

from cok_agent.citation.terminal import ReportPrinter
from cok_agent.cli import options
from cok_agent.cli.output import add_output_options, input_text, live_answer, write_batch, write_report
from cok_agent.errors import InputError
from cok_agent.integrations.records import Record
from cok_agent.plain import plain_text
from cok_agent.report import Report


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("question", nargs="?", type=plain_text, metavar="QUESTION", help="what to ask; - reads stdin")
    add_output_options(parser)
    parser.add_argument(
        "--jobs",
        type=options.positive,
        metavar="N",
        help="lines of a batch at once (default: up to 16)",
    )
    options.add_source_options(parser)
    options.add_model_options(parser)
    options.add_settings_options(parser)


def run(args: argparse.Namespace) -> int:
    question = input_text(args, args.question, "question")
    if not args.batch:
        options.require_sources(args)
    graph = options.graph_from(args)
    from cok_agent.integrations.turns import answer

    def answered(record: Record) -> Report:
        if not record.question.strip():
            raise InputError('The question is empty: give one under "question".')
        return answer(graph, [("user", record.question)], [*record.sources, *args.source])

    if args.batch:
        write_batch(args, answered, args.jobs)
        return 0
    printer = ReportPrinter(Console())
    with live_answer(printer) as (show, write):
        report = answer(graph, [("user", question)], args.source, show, None if args.json else write)
    write_report(args, question, report, printer)
    return 0
