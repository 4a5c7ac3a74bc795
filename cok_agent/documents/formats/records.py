"""JSON, YAML and XML as they are written, in parts that each hold whole records and fit a chunk."""

import re
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from charset_normalizer.utils import any_specified_encoding
from langchain_core.documents import Document

from cok_agent.documents.chunking import MAX_WORDS, size_of
from cok_agent.documents.formats.html import EARLIER_ANSWER
from cok_agent.documents.formats.markdown import Reading, table_lines
from cok_agent.documents.formats.text import decode, decode_data
from cok_agent.errors import InputError
from cok_agent.limits import MAX_NESTING
from cok_agent.plain import plain_text
from cok_agent.statements.columns import find_table, with_units
from cok_agent.statements.grids import Cell, Grid
from cok_agent.statements.markup import clean, one_line
from cok_agent.statements.records import name_record
from cok_agent.statements.trees import Node, parse_json
from cok_agent.statements.xml_trees import parse_xml
from cok_agent.statements.yaml_trees import parse_yaml

_UNSOUND = f"or is nested past the limit of {MAX_NESTING} levels: mend it."
_LONGEST_PART = 50 * MAX_WORDS  # Characters. Past it, the words are not worth counting.


def read_json(data: bytes) -> Reading:
    text = decode_data(data).rstrip()
    root, position = Node("", 0, len(text)), 0
    while position < len(text):
        value, position = parse_json(text, position, len(text))
        if not value or value.end != position:
            raise InputError(_fault_in_json(text, position))
        if {"answer", "spans", "references"} <= {field.key for field in value.children}:
            raise InputError(EARLIER_ANSWER)
        root.children.append(value)
    return _TreeCutter(text, "json").read(root)


def _fault_in_json(text: str, position: int) -> str:
    """Why reading stopped at `position`."""
    read, whole = (re.sub(r'"(?:[^"\\]|\\.)*+(?:"|\Z)', "", part) for part in (text[:position], text))
    depth, unclosed = (sum(map(part.count, "{[")) - sum(map(part.count, "}]")) for part in (read, whole))
    if depth >= MAX_NESTING:
        return f"is nested past the limit of {MAX_NESTING} levels: flatten it."
    rest = text[position:].lstrip(", \t\n")
    line = text.count("\n", 0, len(text) - len(rest)) + 1
    if unclosed > 0 and "\n" not in rest and not re.search(r"[}\]]", rest):
        return f"is cut short at line {line}, before its brackets close: save or download it again."
    return f"is no sound JSON at line {line}, from {rest[:20]!r}: mend it."


def read_yaml(data: bytes) -> Reading:
    text = decode_data(data)
    if not (root := parse_yaml(text)):
        raise InputError(f"is no sound YAML, {_UNSOUND}")
    return _TreeCutter(text, "yaml").read(root)


def read_xml(data: bytes) -> Reading:
    text = decode(data, any_specified_encoding(data, 200))
    if not (root := parse_xml(text)):
        raise InputError(f"is no sound XML, {_UNSOUND}")
    return _TreeCutter(text, "xml").read(root)


@dataclass
class _TreeCutter:
    text: str
    syntax: Literal["json", "yaml", "xml"]

    def read(self, root: Node) -> Reading:
        if self.syntax == "yaml":  # Each of a file's documents is a part, or more.
            return Reading([part for one in root.children for part in self._cut(Node("", 0, 0, children=[one]), [])])
        return Reading(list(self._cut(root, [])))

    def _cut(self, node: Node, headings: list[str]) -> Iterator[Document]:
        """`headings` names the records around the node's children."""
        run: list[Node] = []
        node, held = with_units(node), set[int]()
        table = find_table(node)
        if table and all(one.value is not None for row in table.records.children for one in row.children):
            held = set(map(id, table.lists))
            yield self._table(table.records, headings)
        for child in node.children:
            if run and (id(child) in held or not self._fits(run[0].start, child.end)):
                yield self._part(run, headings)
                run = []
            if id(child) in held:
                continue
            if self._fits(child.start, child.end):
                run.append(child)
                continue
            inner = [*headings, *filter(None, [name_record(child)])]
            if child.value is None:
                yield from self._cut(child, inner)
            else:
                yield self._long_value(child.value, child.start, inner)
        if run:
            yield self._part(run, headings)

    def _long_value(self, value: str, start: int, headings: list[str]) -> Document:
        text = clean(value) if self.syntax == "xml" else plain_text(value)
        numbers = [self._line(start)] * (text.count("\n") + 1)
        return Document(text, metadata={"headings": headings, "line_numbers": numbers})

    def _table(self, records: Node, headings: list[str]) -> Document:
        """Cut as they are written, long lists would lose the names of their rows or columns."""
        rows = [[Cell(one_line(plain_text(one.value or ""))) for one in row.children] for row in records.children]
        header = [one_line(plain_text(one.key)) for one in records.children[0].children]
        lines = table_lines(Grid([], header, dict(enumerate(rows))))
        numbers = [None if place is None else self._line(records.children[place].start) for _, place in lines]
        return Document("\n".join(line for line, _ in lines), metadata={"headings": headings, "line_numbers": numbers})

    def _fits(self, start: int, end: int) -> bool:
        return end - start < _LONGEST_PART and size_of(self.text[start:end]) <= MAX_WORDS

    def _part(self, run: list[Node], headings: list[str]) -> Document:
        """Some neighbours, with what they need to be read by themselves."""
        start, end = min(node.start for node in run), max(node.end for node in run)
        text = self.text[start:end]
        if self.syntax == "json":
            if run[0].key:
                text = f"{{{text}}}"
            elif len(run) > 1 and "," in self.text[run[0].end : run[1].start]:  # JSON Lines have no commas.
                text = f"[{text}]"
        elif self.syntax == "yaml":
            margin = self.text[self._breaks[self._line(start) - 1] : start][-200:]
            text = (re.sub(r"\S", " ", margin) if run[0].key else margin) + text
        elif self.syntax == "xml" and (attributes := [node for node in run if self.text[node.start] != "<"]):
            cut = attributes[-1].end - start
            text = f"<record {text[:cut]}/>{text[cut:].lstrip().removeprefix('>')}"
        first = self._line(start)
        numbers = list(range(first, first + text.count("\n") + 1))
        return Document(text, metadata={"headings": headings, "line_numbers": numbers, "syntax": self.syntax})

    def _line(self, position: int) -> int:
        return bisect(self._breaks, position)

    @cached_property
    def _breaks(self) -> list[int]:
        """Where each line starts."""
        return [0, *(found.end() for found in re.finditer("\n", self.text))]
