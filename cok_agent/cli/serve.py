"""`cok serve`: a chat page, an OpenAI-compatible endpoint, and an endpoint for checking."""

import argparse
import os
import socket
import sys

from cok_agent.cli import options
from cok_agent.cli.console import complain
from cok_agent.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on; any other needs COK_API_KEY")
    parser.add_argument("--port", type=int, default=8000, help="0 picks a free one (default: 8000)")
    parser.add_argument(
        "--allow-host", action="append", default=[], metavar="NAME", help="a name by which others reach the server"
    )
    parser.add_argument(
        "--max-requests", type=int, default=32, metavar="N", help="requests in progress at once (default: 32)"
    )
    parser.add_argument(
        "--example", action="append", default=[], metavar="QUESTION", help="a question for the page to offer"
    )
    options.add_source_options(parser)
    options.add_model_options(parser)
    options.add_settings_options(parser)


def run(args: argparse.Namespace) -> int:
    from cok_agent.integrations.server import Access, Assistant, serve

    access = Access(args.host, args.allow_host, os.environ.get("COK_API_KEY"), args.max_requests)
    settings, model = options.settings_from(args), options.model_from(args)
    corpus, knowledge = options.corpus_from(args), options.knowledge_from(args)
    if not (corpus or knowledge):
        complain(f'warning: {options.NO_SOURCE} Requests can also bring their own "sources".')
    assistant = Assistant(model, settings, corpus, args.docs, knowledge, args.example)
    with _listen(args.host, args.port) as listener:
        host = f"[{args.host}]" if ":" in args.host else args.host
        address = f"http://{host}:{listener.getsockname()[1]}"
        print(f"Chat at {address}/ or point an OpenAI client at {address}/v1", file=sys.stderr)
        serve(assistant, access, listener)
    return 0


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on {host}, port {port} ({error}): choose another --host or --port.") from error
    # Connections inherit this. Without it, each reply waits 40 ms between its headers and its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
