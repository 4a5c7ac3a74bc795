"""`cok exemplars`: worked examples for the prompt, from labelled questions and a knowledge base."""

import argparse
import sys
from pathlib import Path

from cok_agent.cli.options import add_cache_option, add_model_options, knowledge_from, model_from, positive
from cok_agent.errors import InputError
from cok_agent.settings import Settings

_TRIES = 50  # Questions drawn for each exemplar, since the knowledge base may link few of them to their answers.


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="labelled questions, in any format that cok eval reads")
    parser.add_argument("--kb", action="append", required=True, metavar="SOURCE", help="where to find the triples")
    parser.add_argument("--out", type=Path, default=Path("exemplars.json"), metavar="FILE", help="default: %(default)s")
    parser.add_argument("--count", type=positive, default=6, metavar="K", help="how many (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0, help="which questions are drawn (default: %(default)s)")
    add_cache_option(parser)
    add_model_options(parser)


def run(args: argparse.Namespace) -> int:
    from itertools import islice

    from rich.console import Console
    from rich.progress import track

    from cok_agent.evaluation.cases import load_cases, sample
    from cok_agent.evaluation.exemplars import build_exemplar
    from cok_agent.evaluation.replies import CachedModel, ReplyStore
    from cok_agent.knowledge import Knowledge
    from cok_agent.reasoning.exemplars import save_exemplars

    if args.out.exists():
        raise InputError(f"{args.out} exists and may hold your edits: remove it, or name another file with --out.")
    cases = [case for case in load_cases(args.file) if case.answerable and case.answers]
    model = CachedModel.around(model_from(args), ReplyStore(args.cache))
    knowledge = Knowledge(knowledge_from(args), Settings.embedder)
    built = (build_exemplar(case, model, knowledge) for case in sample(cases, _TRIES * args.count, args.seed))
    exemplars = list(
        track(islice(filter(None, built), args.count), "Building", args.count, console=Console(stderr=True))
    )
    if not exemplars:
        cause = " ".join(knowledge.warnings) or "Name a knowledge base that links its questions to their answers."
        raise InputError(f"No exemplar could be built from {args.file}. {cause}")
    save_exemplars(exemplars, args.out)
    print(
        f"Wrote {len(exemplars)} exemplars to {args.out}. A model wrote their explanations: read them.", file=sys.stderr
    )
    return 0
