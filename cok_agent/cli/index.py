"""`cok index`: build or update an index of documents."""

import argparse
from pathlib import Path

from cok_agent.citation.terminal import printable
from cok_agent.cli.console import progress
from cok_agent.errors import InputError
from cok_agent.models import EMBEDDER


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="PATH", help="documents and folders, or an index to bring up to date"
    )
    parser.add_argument(
        "-o", "--out", type=Path, metavar="INDEX", help="the index to add them to (default: the cache that --docs uses)"
    )
    parser.add_argument("--embedder", metavar="NAME", help=f"the embedding model (default: {EMBEDDER})")


def run(args: argparse.Namespace) -> int:
    from cok_agent.documents.cache import forget_deleted, open_cached
    from cok_agent.documents.indexing import update
    from cok_agent.documents.loading import report_skipped, require_documents
    from cok_agent.documents.store import is_index, open_store

    forget_deleted(args.paths)
    indexes = {*filter(is_index, args.paths), *filter(None, [args.out])}
    if len(indexes) > 1:
        raise InputError(f"Name one index at a time, not {' and '.join(sorted(map(str, indexes)))}.")
    paths = [require_documents(path) for path in args.paths if path not in indexes]
    if indexes:
        [index] = indexes
        jobs = [(index, open_store(index, args.embedder), paths)]
    else:
        jobs = [(path, open_cached(path, args.embedder or EMBEDDER), [path]) for path in paths]
    results = []
    with progress() as show:
        for name, opening, sources in jobs:
            with opening as store:
                results.append((name, update(store, sources, show)))
    warnings = [warning for _, changes in results for warning in changes.warnings]
    report_skipped(warnings, args.paths, any_text=any(changes.chunks or changes.removed for _, changes in results))
    for name, changes in results:
        print(
            f"{printable(str(name))}: files {changes.files} (read {changes.read}, forgotten {changes.removed}), "
            f"chunks {changes.chunks} (embedded {changes.embedded})"
        )
    return 0
