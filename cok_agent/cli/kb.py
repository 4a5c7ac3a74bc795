"""`cok kb`: build, correct, search and train a store of facts."""

import argparse
import json
from collections.abc import Callable, Iterable
from pathlib import Path

from cok_agent.citation.terminal import printable
from cok_agent.cli.console import complain, progress
from cok_agent.errors import InputError, UnreachableError
from cok_agent.models import EMBEDDER

_LISTED_RELATIONS = 10


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")

    def action(run: Callable[[argparse.Namespace], None], help: str, store: str) -> argparse.ArgumentParser:
        added = actions.add_parser(run.__name__.lstrip("_"), help=help, description=f"{help[0].upper()}{help[1:]}.")
        added.add_argument("store", metavar="STORE", help=store)
        added.set_defaults(action=run)
        return added

    add = action(
        _add, "import files into a store, in place of their earlier versions", "the store, which is made if need be"
    )
    add.add_argument("sources", nargs="+", metavar="SOURCE", help="RDF, CSV, XLSX, JSON Lines, a dump, or 'conceptnet'")
    add.add_argument("--language", default="en", help="the language of the labels and concepts to keep (default: en)")
    add.add_argument(
        "--property",
        action="append",
        default=[],
        metavar="NAME",
        help="keep only these relations, such as P19,P20 or IsA",
    )

    remove = action(_remove, "drop the facts that some files gave", "the store")
    remove.add_argument("files", nargs="+", metavar="FILE", help="a path that was added, or just its name")

    search = action(
        _search, "show the facts for a name or a question", "a store, a source file, a SPARQL address or 'wikidata'"
    )
    search.add_argument("words", nargs="+", metavar="TEXT", help="a name, part of one, or a question")
    search.add_argument("--limit", type=int, default=20, metavar="N", help="the most facts to show (default: 20)")
    search.add_argument("--json", action="store_true", help="print one JSON object for each fact")

    info = action(_info, "count what a store holds", "a store or a source file")
    info.add_argument("--json", action="store_true", help="print JSON")

    train = action(_train, "learn how plausible an unstated triple is", "a store or a source file")
    train.add_argument(
        "--validation", type=Path, metavar="FILE", help="JSON Lines with `triple` and `holds`, to calibrate on"
    )
    train.add_argument("--device", help="a PyTorch device (default: a GPU if there is one, else cpu)")
    train.add_argument(
        "--embedder", default=EMBEDDER, metavar="NAME", help=f"the model that reads labels (default: {EMBEDDER})"
    )


def run(args: argparse.Namespace) -> int:
    args.action(args)
    return 0


def _add(args: argparse.Namespace) -> None:
    from cok_agent.knowledge import KnowledgeBase

    with progress() as show:

        def located(source: str) -> Path:
            if source.lower() != "conceptnet" or Path(source).is_file():
                return Path(source)
            from cok_agent.cli.conceptnet import download_conceptnet

            return download_conceptnet(
                lambda done, total: show(f"Downloading ConceptNet: {done >> 20} of {total >> 20} MB")
            )

        added = KnowledgeBase.add(
            args.store,
            *map(located, args.sources),
            language=args.language,
            properties=[name.strip() for names in args.property for name in names.split(",")],
            progress=lambda file: show(f"Importing {file.path.name}: {file.share:.0%}"),
        )
    store = KnowledgeBase(args.store)
    _warn([*added.warnings, *store.warnings])
    for reading in added.readings:
        print(printable(reading))
    removed = f", removed {added.removed:,}" if added.removed else ""
    print(f"{printable(args.store)}: facts {len(store):,} (new {added.facts:,}{removed})")


def _remove(args: argparse.Namespace) -> None:
    from cok_agent.knowledge import KnowledgeBase

    removed = KnowledgeBase.remove(args.store, *args.files)
    print(f"{printable(args.store)}: facts {len(KnowledgeBase(args.store)):,} (removed {removed:,})")


def _search(args: argparse.Namespace) -> None:
    from cok_agent.knowledge import Knowledge, KnowledgeBase, open_knowledge

    text = " ".join(args.words)
    if not text.strip() or args.limit < 1:
        raise InputError("Give a name or a question to search for, and a limit of at least 1.")
    source = open_knowledge(args.store)
    knowledge = Knowledge([source])
    facts = knowledge.facts_about(text, args.limit) or knowledge.facts_for(text, args.limit)
    if knowledge.warnings and not isinstance(source, KnowledgeBase):
        raise UnreachableError(knowledge.warnings[0])
    _warn(knowledge.warnings)
    if not facts:
        complain("No facts were found.")
    for fact in facts:
        print(json.dumps(fact.triple._asdict() | {"url": fact.head.url}) if args.json else printable(str(fact.triple)))


def _info(args: argparse.Namespace) -> None:
    from cok_agent.knowledge import KnowledgeBase

    store = KnowledgeBase(args.store)
    summary = store.summary()
    _warn(store.warnings)
    if args.json:
        print(json.dumps(summary))
        return
    relations = list(summary["relations"].items())[:_LISTED_RELATIONS]
    commonest = ", ".join(f"{label} ({count:,})" for label, count in relations)
    lines = {
        "facts": f"{summary['facts']:,}",
        "entities": f"{summary['entities']:,}",
        "relations": f"{len(summary['relations']):,}: {commonest}",
        "sources": "; ".join(summary["sources"]),
        "trained": summary["trained"],
    }
    print("\n".join(f"{name:<10} {printable(value)}" for name, value in lines.items()))


def _train(args: argparse.Namespace) -> None:
    from cok_agent.knowledge import KnowledgeBase

    store = KnowledgeBase(args.store)
    with progress() as show:
        trained = store.train(args.validation, device=args.device, embedder=args.embedder, progress=show)
    cases = "the validation triples" if args.validation else "held-out facts and corrupted copies"
    print(
        f"{printable(args.store)}: trained on {len(store):,} facts; accuracy {trained:.3f} on {cases}, cross-validated"
    )


def _warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        complain(f"warning: {warning}")
