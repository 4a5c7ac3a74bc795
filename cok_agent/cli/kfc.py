"""`cok kfc`: build a citation data set, train on it, and score a model's citations."""

import argparse
import json
import math
from pathlib import Path

from cok_agent.cli.options import (
    add_model_options,
    add_run_options,
    add_settings_options,
    model_from,
    positive,
    settings_from,
)
from cok_agent.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    for name, summary, add_options, action in (
        ("build", "Make a data set from documents, or from question-and-answer pairs.", _build_options, _build),
        ("train", "Train a LoRA adapter to cite.", _train_options, _train),
        ("eval", "Score the citations of a model, the graph or a file of replies.", _eval_options, _eval),
    ):
        subparser = actions.add_parser(name, help=summary, description=summary)
        subparser.set_defaults(action=action)
        add_options(subparser)


def run(args: argparse.Namespace) -> int:
    status: int = args.action(args)
    return status


def _build_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="PATH", help="a document or a folder of them")
    parser.add_argument("--out", type=Path, required=True, metavar="FOLDER", help="where the data set goes")
    parser.add_argument("--pairs", action="store_true", help="PATH is a file of questions, answers and sources")
    parser.add_argument(
        "--chunks", dest="size", type=positive, default=3, metavar="K", help="per instance (default: 3)"
    )
    parser.add_argument("--no-preferences", action="store_true", help="skip the second answers, one call in each")
    add_run_options(parser)
    add_model_options(parser)
    add_settings_options(parser, loop=False)


def _build(args: argparse.Namespace) -> int:
    from cok_agent.cli.saving import create_as_private
    from cok_agent.evaluation.cases import sample
    from cok_agent.evaluation.replies import CachedModel, ReplyStore
    from cok_agent.evaluation.tables import table
    from cok_agent.kfc import seeds
    from cok_agent.kfc.instances import claim_folder, save_dataset, split
    from cok_agent.kfc.pipeline import FAILED, Pipeline

    model = CachedModel.around(model_from(args), ReplyStore(args.cache))
    pipeline = Pipeline(model, settings_from(args), args.concurrency, not args.no_preferences)
    read_seeds = seeds.from_pairs if args.pairs else seeds.from_documents
    chosen = sample(read_seeds(args.source, args.size), args.limit, args.seed)
    claim_folder(args.out)
    create_as_private(args.out, [args.source])
    instances, dropped = pipeline.from_questions(chosen) if args.pairs else pipeline.from_chunks(chosen)
    if not instances:
        reasons = ", ".join(f"{reason}: {count}" for reason, count in dropped.most_common())
        raise InputError(f"Every instance was dropped ({reasons}). Use more documents or a stronger model.")
    sides, labels = split(instances, args.seed), instances[0].labels
    answerable = sum(instance.answerable for instance in instances)
    kept = {"answerable": answerable, "unanswerable": len(instances) - answerable}
    sizes = {name: len(side) for name, side in sides.items()}
    labeller = model.label if model.replies else None
    about = {"labels": labels, "model": labeller, "kept": kept, "splits": sizes, "dropped": dropped}
    save_dataset(args.out, sides, about)
    counts = {**kept, **sizes, **{f"dropped: {reason}": count for reason, count in dropped.most_common()}}
    print(table([{f"instances ({labels})": name, "count": count} for name, count in counts.items()]))
    return 1 if FAILED in dropped else 0


def _fraction(text: str) -> float:
    if not 0 < float(text) <= 1:
        raise argparse.ArgumentTypeError(f"{text} is not above 0 and at most 1")
    return float(text)


def _train_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, metavar="DATA", help="a data set's folder, or a file of instances")
    parser.add_argument("--model", required=True, metavar="NAME", help="the Hugging Face model or folder to train")
    parser.add_argument("--out", type=Path, required=True, metavar="FOLDER", help="for the adapter and its checkpoints")
    parser.add_argument("--method", choices=["self-kfc", "sft", "dpo", "orpo", "simpo"], help="default: self-kfc")
    parser.add_argument("--epochs", "--turns", type=positive, metavar="N", help="Self-KFC's turns too (default: 3)")
    parser.add_argument("--batch-size", type=positive, metavar="N", help="over all processes (default: 8)")
    parser.add_argument("--learning-rate", type=_fraction, metavar="RATE", help="default: 3e-4")
    parser.add_argument("--rank", type=positive, metavar="N", help="LoRA's rank (default: 8)")
    parser.add_argument("--max-length", type=positive, metavar="TOKENS", help="default: 8192")
    parser.add_argument("--fraction", type=_fraction, default=1.0, help="train on this share of the instances")
    parser.add_argument("--domain", action="append", default=[], metavar="NAME", help="only these (can be repeated)")
    parser.add_argument("--seed", type=int, default=0, help="default: %(default)s")


def _train(args: argparse.Namespace) -> int:
    from dataclasses import fields

    from cok_agent.evaluation.cases import sample
    from cok_agent.kfc.instances import load_instances

    instances = load_instances(args.data, "train", args.domain)
    instances = sample(instances, math.ceil(args.fraction * len(instances)), args.seed)

    from cok_agent.kfc.training import Recipe, train

    given = {field.name: value for field in fields(Recipe) if (value := getattr(args, field.name)) is not None}
    losses = train(instances, Recipe(**given), args.out)
    print(
        f"The loss went from {losses[0]:.3f} to {losses[-1]:.3f} in {len(losses)} steps. Use it as --model {args.out}."
    )
    return 0


def _eval_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, metavar="DATA", help="a data set's folder (its test side), or a file")
    replier = parser.add_mutually_exclusive_group()
    replier.add_argument("--replies", type=Path, metavar="FILE", help='score JSON Lines with "id" and "reply"')
    replier.add_argument("--graph", action="store_true", help="score the whole graph, not the model alone")
    parser.add_argument("--judge", metavar="NAME", help="a strong model to score quality (default: none)")
    parser.add_argument("--judge-base-url", metavar="URL", help="the address of the judge's server")
    parser.add_argument("--domain", action="append", default=[], metavar="NAME", help="only these (can be repeated)")
    parser.add_argument("--json", action="store_true", help="print a JSON line for each row, not a table")
    parser.add_argument("--records", type=Path, metavar="FILE", help="write each reply and its scores as JSON Lines")
    add_run_options(parser)
    add_model_options(parser)
    add_settings_options(parser)


def _eval(args: argparse.Namespace) -> int:
    from cok_agent.evaluation.cases import sample
    from cok_agent.evaluation.replies import CachedModel, ReplyStore
    from cok_agent.evaluation.tables import table
    from cok_agent.kfc import evaluation
    from cok_agent.kfc.instances import load_instances, write_lines
    from cok_agent.models.chat import resolve_model

    if args.records and args.records.resolve().is_relative_to(args.data.resolve()):
        raise InputError(f"--records could overwrite the instances in {args.data}: name a file elsewhere.")
    instances = sample(load_instances(args.data, "test", args.domain), args.limit, args.seed)
    store = ReplyStore(args.cache)
    if args.replies:
        replier = evaluation.file_replier(args.replies, instances)
    elif args.graph:
        replier = evaluation.graph_replier(CachedModel.around(model_from(args), store), settings_from(args))
    else:
        replier = evaluation.model_replier(CachedModel.around(model_from(args), store))
    judge = None
    if args.judge or args.judge_base_url:  # There is no default: the embedded model gives nearly any answer 100.
        judge = CachedModel.around(resolve_model(args.judge, base_url=args.judge_base_url), store)
    scores = evaluation.evaluate(instances, replier, judge, args.concurrency)
    rows = evaluation.by_domain(scores)
    print("\n".join(map(json.dumps, rows)) if args.json else table(rows, decimals=1))
    if args.records:
        write_lines(args.records, scores)
    return 0
