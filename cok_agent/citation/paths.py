"""Keep this machine's folders out of what other people get to see."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path, PureWindowsPath

from cok_agent.report import Reference, Report

_ABSOLUTE = re.compile(r"file:/|/|\\\\|[A-Za-z]:[/\\]")
_PATH_KEY = re.compile("source|path|file|dir|folder")  # In the metadata of LangChain's loaders, and of ours.
_FOLDERS_IN_TEXT = re.compile(r"""(?<![^\s("'`])(?:file://|[A-Za-z]:)?(?:[/\\][^\s/\\]+)+[/\\](?=\w)""")


class PathHider:
    """A file under one of `roots` is named from there down, and any other by its own name."""

    def __init__(self, roots: Iterable[str | Path] = ()) -> None:
        folders = {path if path.is_dir() else path.parent for path in map(Path, roots) if path.exists()}
        spellings = {form for path in folders for form in (path.absolute(), path.resolve()) if form.name}
        self._prefixes = sorted((f"{path.as_posix()}/" for path in spellings), key=len, reverse=True)

    def in_report(self, report: Report, keep: Collection[object] = ()) -> Report:
        """`keep` holds the names that the reader gave, which are no secret."""
        references = [self._in_reference(reference, keep) for reference in report["references"]]
        return {**report, "references": references, "warnings": list(map(self.in_text, report["warnings"]))}

    def in_text(self, text: str) -> str:
        for prefix in self._prefixes:
            text = re.sub(rf"(?<![\w/.]){re.escape(prefix)}", "", text)
        return _FOLDERS_IN_TEXT.sub("", text)

    def name(self, path: str) -> str:
        if not _ABSOLUTE.match(path):
            return path
        below = (path.removeprefix(prefix) for prefix in self._prefixes if path.startswith(prefix))
        return next(below, PureWindowsPath(path).name)  # It reads both kinds of slash.

    def _in_reference(self, reference: Reference, keep: Collection[object]) -> Reference:
        metadata = reference["metadata"]
        paths = {key: one for key, one in metadata.items() if _PATH_KEY.search(key) and isinstance(one, str)}
        names = {key: self.name(path) for key, path in paths.items() if path not in keep}
        # A graph's relative IRIs begin with its file's address.
        identifier = reference["id"] and (reference["id"] if reference["id"] in keep else self.in_text(reference["id"]))
        url = None if (reference["url"] or "").startswith("file:") else reference["url"]
        return {**reference, "id": identifier, "url": url, "metadata": metadata | names}
