"""What every reader yields, and the state of one file as it is read."""

import bz2
import gzip
import hashlib
import io
import json
import lzma
import math
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from cok_agent.charsets import match_charset
from cok_agent.errors import InputError
from cok_agent.limits import MAX_LINE

Row = tuple[str, str, str, str, float]
"""Subject, relation, object, scope and weight. A term is `<an IRI>`, `_:a blank node` or `"text`.

These are plain tuples of strings because an import makes millions.
"""

# In place of a relation, these give the subject a name, a description, a trait or a twin. Stores keep their numbers.
LABEL, OTHER_LABEL, ALIAS, LOCAL_NAME, DESCRIPTION, TRAIT, INVERSE, SAME_AS = tuple("01234567")
NOTES = frozenset("01234567")

_SAMPLE = 8 << 20
_PARTS_OF_CHARACTERS = bytes(range(128, 256))
COMPRESSIONS: dict[str, Callable[[IO[bytes]], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def note(subject: str, kind: str, text: str) -> Row:
    return subject, kind, text, "", 1.0


def scope(period: str, qualifiers: Iterable[tuple[str, str]]) -> str:
    """When and how far a fact holds: its period, then each qualifier's relation and value, with tabs between."""
    return "\t".join([period, *(term.replace("\t", " ") for pair in qualifiers for term in pair)])


@dataclass
class SourceFile:
    path: Path
    language: str = "en"
    properties: frozenset[str] = frozenset()
    """The only relations to keep, by the last part of their IRI or by name. Empty keeps all."""
    is_temporary: bool = False
    """Whether it only carries a graph that a program holds."""
    credit: str = ""
    has_nodes: bool = False
    """Whether it may have nodes without a name."""
    readings: list[str] = field(default_factory=list)
    """How its tables were read."""
    malformed: int = 0
    first_malformed: str = ""
    _raw: IO[bytes] | None = None

    def reject(self, line: int | None, cause: str) -> None:
        self.malformed += 1
        self.first_malformed = self.first_malformed or f"line {line}: {cause[:200]}"

    @property
    def warning(self) -> str:
        if not self.malformed:
            return ""
        rows = "1 malformed row was" if self.malformed == 1 else f"{self.malformed:,} malformed rows were"
        return f"{rows} skipped in {self.path.name}. The first is {self.first_malformed.rstrip('.')}."

    @property
    def share(self) -> float:
        """How much of the file has been read, from 0 to 1."""
        return self._raw.tell() / self.path.stat().st_size if self._raw and not self._raw.closed else 1.0

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        decompress = COMPRESSIONS.get(self.path.suffix.lower())
        with self.path.open("rb") as self._raw:
            try:
                yield decompress(self._raw) if decompress else self._raw
            except (EOFError, zlib.error, lzma.LZMAError, OSError) as error:
                raise InputError(f"{self.path} is damaged or cut short ({error}): fetch it again.") from error
            except UnicodeError as error:
                raise InputError(f"{self.path} is not UTF-8 text: save it as UTF-8.") from error

    def digest(self) -> str:
        """What keeps this file's blank nodes apart from another's."""
        with self.path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha1").hexdigest()[:12]

    def head(self) -> bytes:
        with self.open() as stream:
            return stream.read(4096)

    def table_lines(self) -> Iterator[str]:
        """The lines of a table, in whichever encoding a spreadsheet program saved it."""
        with self.open() as stream:
            sample = stream.read(_SAMPLE)
            sample = sample.rstrip(_PARTS_OF_CHARACTERS) if stream.read(1) else sample
        found = match_charset(sample)
        return self.lines(encoding=found.encoding if found else None)

    def lines(self, most: float = math.inf, encoding: str | None = None) -> Iterator[str]:
        """`most` limits the characters in all, for a reader that must hold the whole file."""
        left = most
        with self.open() as stream, io.TextIOWrapper(stream, encoding or json.detect_encoding(self.head())) as text:
            while line := text.readline(MAX_LINE):
                if len(line) == MAX_LINE:
                    raise InputError(f"{self.path} has a line of over {MAX_LINE:,} characters, which is the limit.")
                if (left := left - len(line)) < 0:
                    raise InputError(f"{self.path} is over {most:,} characters, the limit for its format: split it.")
                yield line.removeprefix("\ufeff")
