"""Options that several subcommands share, and the objects that they stand for."""

from __future__ import annotations

import argparse
import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from cok_agent.cli.console import progress
from cok_agent.errors import InputError
from cok_agent.settings import Markers, Settings

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

    from cok_agent.documents import DocumentIndex
    from cok_agent.documents.corpus import Corpus
    from cok_agent.graph.wiring import Graph
    from cok_agent.knowledge import KnowledgeSource

NO_SOURCE = "No source is named: add --docs with a document or a folder, or --kb with a file of triples or 'wikidata'."


def add_source_options(parser: argparse.ArgumentParser) -> None:
    """Add `--docs` and `--kb`, for `retriever_from` and `knowledge_from`."""
    group = parser.add_argument_group("sources (each can be repeated)")
    group.add_argument(
        "--docs", action="append", default=[], metavar="PATH", help="a document, a folder of them, or an index"
    )
    group.add_argument(
        "--kb",
        action="append",
        default=[],
        metavar="SOURCE",
        help="a file of triples, a spreadsheet, a store, a SPARQL address or 'wikidata'",
    )


def add_model_options(parser: argparse.ArgumentParser) -> None:
    """Add `--model` and `--base-url`, for `model_from`."""
    group = parser.add_argument_group("chat model")
    group.add_argument(
        "--model",
        metavar="NAME",
        help="provider:name, or a Hugging Face model to run here (default: a small local one)",
    )
    group.add_argument("--base-url", metavar="URL", help="the address of an OpenAI-compatible server")


def add_settings_options(parser: argparse.ArgumentParser, *, loop: bool = True) -> None:
    """Add the options for `settings_from`. Without `loop`, only those that bear on checking."""
    group = parser.add_argument_group("settings")
    group.add_argument("--embedder", metavar="NAME", help=f"the embedding model (default: {Settings.embedder})")
    group.add_argument("--entailer", metavar="NAME", help=f"the entailment model (default: {Settings.entailer})")
    group.add_argument("--gamma", type=float, help=f"faithfulness's weight in reliability (default: {Settings.gamma})")
    group.add_argument(
        "--markers",
        choices=get_args(Markers),
        help=f"a marker after each name and value, or each sentence (default: {Settings.markers})",
    )
    group.add_argument(
        "--second-opinion",
        metavar="MODEL",
        help="a chat model, named as for --model, that judges the claims that the verifier is unsure of",
    )
    if not loop:
        return
    group.add_argument("--theta", type=float, help=f"the reliability that ends the loop (default: {Settings.theta})")
    group.add_argument("--rounds", type=int, metavar="N", help=f"the most drafts to write (default: {Settings.rounds})")
    group.add_argument(
        "--votes", type=int, metavar="N", help=f"chains that vote in a round (default: {Settings.votes})"
    )
    group.add_argument("--chunks", type=int, metavar="N", help=f"chunks to retrieve (default: {Settings.chunks})")
    group.add_argument("--facts", type=int, metavar="N", help=f"facts to show at first (default: {Settings.facts})")
    group.add_argument("--exemplars", metavar="FILE", help="worked examples in place of the built-in ones")
    doubted = group.add_mutually_exclusive_group()
    effects = {"refuse": "withhold an answer that has a [?]", "drop": "leave out each sentence that has a [?]"}
    for action, effect in effects.items():
        doubted.add_argument(f"--{action}", dest="on_unsupported", action="store_const", const=action, help=effect)


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def add_cache_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--cache", type=Path, metavar="FILE", help="where replies are kept (default: the user's cache)")


def add_run_options(parser: argparse.ArgumentParser) -> None:
    """Add the options of any command that makes many model calls."""
    parser.add_argument("--limit", type=positive, metavar="N", help="use a random sample of this size")
    parser.add_argument("--seed", type=int, default=0, help="which sample (default: %(default)s)")
    parser.add_argument("--concurrency", type=positive, default=8, metavar="N", help="cases at once (default: 8)")
    add_cache_option(parser)


def settings_from(args: argparse.Namespace) -> Settings:
    """The defaults, changed by each option that is named after a setting."""
    given = {field.name: getattr(args, field.name, None) for field in fields(Settings)}
    return Settings(**{name: value for name, value in given.items() if value is not None})


def model_from(args: argparse.Namespace) -> BaseChatModel:
    from cok_agent.models.chat import resolve_model

    return resolve_model(args.model, base_url=args.base_url)


def knowledge_from(args: argparse.Namespace) -> list[KnowledgeSource]:
    if not args.kb:
        return []
    from cok_agent.knowledge import open_knowledge

    return [open_knowledge(spec) for spec in args.kb]


def corpus_from(args: argparse.Namespace) -> Corpus | None:
    if not args.docs:
        return None
    from cok_agent.documents.corpus import Corpus

    with progress() as show:
        return Corpus.open(args.docs, args.embedder, show)


def retriever_from(args: argparse.Namespace) -> DocumentIndex | None:
    if (corpus := corpus_from(args)) is None:
        return None
    from cok_agent.documents import DocumentIndex

    settings = settings_from(args)
    return DocumentIndex(corpus=corpus, k=max(1, settings.chunks), reranker=settings.reranker)


def require_sources(args: argparse.Namespace) -> None:
    if not (args.docs or args.kb or getattr(args, "source", None)):
        raise InputError(NO_SOURCE)


def graph_from(args: argparse.Namespace) -> Graph:
    """The graph that the source, model and settings options describe."""
    with _without_garbage_collection():
        settings, model = settings_from(args), model_from(args)
        from cok_agent.graph import create_cok_graph
    return create_cok_graph(model, retriever=retriever_from(args), knowledge=knowledge_from(args), settings=settings)


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """For imports. Their objects never die, and sweeping them as they load and at exit takes a fifth of a run."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
