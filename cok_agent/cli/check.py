"""`cok check`: cite and check text that came from elsewhere."""

import argparse
from functools import partial

from cok_agent.cli import options, thresholds
from cok_agent.cli.console import complain
from cok_agent.cli.output import add_output_options, input_text, names_a_file, write_batch, write_report
from cok_agent.errors import InputError
from cok_agent.integrations.records import Record, check_record
from cok_agent.models import ENTAILER
from cok_agent.plain import plain_text
from cok_agent.report import Report


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("answer", nargs="?", type=plain_text, metavar="ANSWER", help="the text to check; - reads stdin")
    parser.add_argument(
        "--question",
        default="",
        type=plain_text,
        metavar="TEXT",
        help="what the text answers, which a short answer needs",
    )
    parser.add_argument(
        "--fail-under",
        default=0,
        type=thresholds.share,
        metavar="SHARE",
        help="exit with 3 if an answer has a smaller share of its claims cited; 1 allows no [?]",
    )
    add_output_options(parser)
    options.add_source_options(parser)
    options.add_settings_options(parser, loop=False)


def run(args: argparse.Namespace) -> int:
    from cok_agent.models.entailment import open_verifier_ahead

    answer, settings = input_text(args, args.answer, "answer"), options.settings_from(args)
    if not args.question and names_a_file(answer):  # Its name claims nothing, and so would pass any threshold.
        raise InputError(f"{answer} is a file, and ANSWER is the text itself: use cok check - < {answer}")
    if settings.entailer == ENTAILER and (args.batch or args.docs or args.source):
        open_verifier_ahead()  # The imports and the search take as long.
    if not (args.batch or args.docs or args.kb or args.source):
        complain(f"warning: {options.NO_SOURCE}")
    work = partial(
        check_record,
        settings=settings,
        knowledge=options.knowledge_from(args),
        corpus=options.corpus_from(args),
    )

    shares = []

    def checked(record: Record) -> Report:
        question = record.question or args.question
        report = work(record._replace(sources=[*record.sources, *args.source], question=question))
        shares.append(thresholds.cited_share(report))
        return report

    if args.batch:
        write_batch(args, checked, jobs=1)
    else:
        write_report(args, args.question, checked(Record(answer=answer)))
    thresholds.require_cited(shares, args.fail_under)
    return 0
