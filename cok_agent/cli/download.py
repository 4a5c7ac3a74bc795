"""`cok download`: fetch and prepare the models, so that later runs need no network. It repairs damaged ones too."""

import argparse
import sys

from cok_agent.cli.options import add_settings_options, settings_from


def configure(parser: argparse.ArgumentParser) -> None:
    chat = parser.add_mutually_exclusive_group()
    chat.add_argument("--model", metavar="NAME", help="the Hugging Face chat model (default: a small local one)")
    chat.add_argument("--no-chat", action="store_true", help="prepare only the checking models")
    add_settings_options(parser, loop=False)


def run(args: argparse.Namespace) -> int:
    from cok_agent.models.cache import cache_folder, discard_damaged
    from cok_agent.models.chat import resolve_model
    from cok_agent.models.embedded import EmbeddedChatModel, prepare_chat_model
    from cok_agent.models.embedder import load_embedder
    from cok_agent.models.entailment import load_entailer, load_verifier
    from cok_agent.models.reranker import load_reranker

    settings = settings_from(args)
    discard_damaged()
    if not args.no_chat and isinstance(model := resolve_model(args.model), EmbeddedChatModel):
        prepare_chat_model(model.model)
    load_embedder(settings.embedder)
    load_entailer(settings.entailer)
    # Whatever the entailer, our verifier tells whether a question is answered and whether a fact is restated.
    _ = load_verifier().graph
    load_reranker(settings.reranker)
    print(f"The models are ready in {cache_folder()}.", file=sys.stderr)
    return 0
