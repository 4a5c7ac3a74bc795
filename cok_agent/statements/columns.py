"""Tables that data holds as lists: rows under a list of names, or one list for each column."""

import re
from dataclasses import replace
from typing import NamedTuple

from cok_agent.statements.measures import is_number, split_header
from cok_agent.statements.trees import Node

_AXIS = re.compile(r"(?i)(?:.*[_ ])?(?:categories|index|(?:label|date|time|timestamp|year|month|day|name)s?)")
_LONGEST_QUOTE = 400
_SHORT_VALUE = 30
_NO_COINCIDENCE = 5
"""Lists of this one length are taken to belong together, whatever they are called."""


class Tabulated(NamedTuple):
    lists: list[Node]
    """The children that hold the table."""
    records: Node
    """The same values as a list of records."""


def find_table(node: Node) -> Tabulated | None:
    """The table that a node's children make up, if there is one."""
    children = node.children
    if len(children) < 2:
        return None
    if not children[0].key:
        has_figures = any(is_number(cell.value or "") for cell in children[1].children)
        records = _named(children[1:], children[0]) if has_figures else []
        return Tabulated(children, replace(node, key="", children=records)) if records else None
    if names := next((child for child in children if child.key.lower() in ("columns", "headers")), None):
        for child in children:
            if records := _named(child.children, names):
                return Tabulated([child], replace(child, children=records))
    return _from_parallel_lists(children)


def _from_parallel_lists(children: list[Node]) -> Tabulated | None:
    lists = [child for child in children if child.children and _is_flat(child)]
    held = list(lists)
    if len(lists) == 1:  # It may be the axis of a chart.
        for child in children:
            if series := _series(child):
                held.append(child)
                lists += series
    if not _are_parallel(lists):
        return None
    records = [
        Node(
            "",
            row[0].start,
            row[0].end,
            children=[_cell(cell, one.key, one) for cell, one in zip(row, lists, strict=True)],
        )
        for row in zip(*(one.children for one in lists), strict=True)
    ]
    return Tabulated(held, Node("", lists[0].start, lists[-1].end, children=records))


def with_records(node: Node) -> list[Node]:
    """A record's children, with their units, and with a list of records in place of those that hold a table."""
    node = with_units(node)
    if not (table := find_table(node)):
        return node.children
    held = set(map(id, table.lists))
    return sorted([table.records, *(one for one in node.children if id(one) not in held)], key=lambda one: one.start)


def with_units(node: Node) -> Node:
    """The node with the units that a record such as "daily_units" gives for the fields of "daily" in their keys."""
    given = {child.key[:-5].rstrip("_"): child for child in node.children if child.key.lower().endswith("units")}
    if not given:
        return node

    def measured(record: Node, units: Node) -> Node:
        names = {
            one.key: f"{one.key} ({one.value})" for one in units.children if any(split_header(f"({one.value})")[1])
        }
        return replace(record, children=[replace(one, key=names.get(one.key, one.key)) for one in record.children])

    children = [measured(one, given[one.key]) if one.key and one.key in given else one for one in node.children]
    node = replace(node, children=children)
    return measured(node, given[""]) if "" in given else node


def _named(rows: list[Node], header: Node) -> list[Node]:
    """Lists as records, if the header has a name for each of their places."""
    names = [name.value for name in header.children if name.value and not name.key and not is_number(name.value)]
    if not names or len(names) < len(header.children):
        return []
    if any(len(row.children) != len(names) or row.key or row.children[0].key for row in rows):
        return []
    return [
        replace(row, children=[_cell(cell, name, row) for cell, name in zip(row.children, names, strict=True)])
        for row in rows
    ]


def _cell(cell: Node, key: str, holder: Node) -> Node:
    """A value alone tells a reader nothing, so it quotes the list that holds it."""
    is_short = holder.end - holder.start <= _LONGEST_QUOTE and len(cell.value or "") < _SHORT_VALUE
    return replace(cell, key=key, start=holder.start, end=holder.end) if is_short else replace(cell, key=key)


def _series(node: Node) -> list[Node]:
    """A chart's series as columns, if each has a name and a list."""
    columns = []
    for record in node.children:
        names = [one.value for one in record.children if one.key in ("name", "label") and one.value]
        lists = [one for one in record.children if one.key in ("data", "values") and _is_flat(one)]
        if not names or not lists:
            return []
        columns.append(replace(lists[0], key=names[0], start=record.start, end=record.end))
    return columns


def _is_flat(node: Node) -> bool:
    return all(item.value is not None and not item.key for item in node.children)


def _are_parallel(lists: list[Node]) -> bool:
    """A product's colours and sizes may be as many by chance, so short lists need an axis or the names of columns."""
    if len(lists) < 2 or len({len(one.children) for one in lists}) > 1 or len(lists[0].children) < 2:
        return False
    has_figures = any(is_number(item.value or "") for one in lists for item in one.children[:5])
    axis, count = lists[0], len(lists[0].children)
    names_rows = count > 2 and not axis.key.endswith("s") and not is_number(axis.children[0].value or "")
    return has_figures and (bool(_AXIS.fullmatch(axis.key)) or names_rows or count >= _NO_COINCIDENCE)
