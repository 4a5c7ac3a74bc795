"""Turning nodes that have no name into facts about those that do.

People model an address, a weight or a membership as a node of its own. Text never names such a node, so its fields
become facts of its owner: (Brightwell, address locality, Leeds), with the other fields as qualifiers.
"""

import re
import sqlite3
from collections.abc import Iterator
from functools import lru_cache
from itertools import product

from cok_agent.knowledge.facts import MOST_QUALIFIERS
from cok_agent.knowledge.names import NAME_PARTS, local_name, name_key, spaced
from cok_agent.knowledge.readers.fields import period_of, unit_name
from cok_agent.knowledge.readers.rows import LOCAL_NAME, OTHER_LABEL, scope
from cok_agent.knowledge.schema import run, term_id
from cok_agent.knowledge.vocabulary import RDF_TYPE, UNNAMED, described

_DEPTH = 3
_MOST_OWNERS = 100
_AMOUNT = re.compile(r"(?:has )?(?:numeric(?:al)? )?(?P<mere>value)|(?:m(?:in|ax) )?(?:value|price|amount)")
_UNIT = re.compile(r"(?:has )?unit(?: code| text)?|(?:\w+ )?currency")
_NUMBERED = re.compile(r"(?:[a-z]+[ -]?)?\d[\da-f-]*|[\da-f-]{16,}")
_TYPE, _FIRST, _REST = (f"<{RDF_TYPE.removesuffix('type')}{name}>" for name in ("type", "first", "rest"))
_NAMED_VALUES = ("<http://schema.org/PropertyValue>", "<https://schema.org/PropertyValue>")

Field = tuple[str, str]
"""A relation in words, and a term."""


def fold_nodes(db: sqlite3.Connection) -> None:
    """Work on the staged rows of one file."""
    run(db, "CREATE INDEX temp.terms_by_id ON new_terms(id); CREATE INDEX temp.notes_by_term ON new_notes(term)")
    graph = _Staged(db)
    graph.name_people()
    if not graph.find_nodes():
        return
    rows = [(node, *row) for (node,) in db.execute("SELECT id FROM nodes") for row in graph.folded(node)]
    for _, *terms, within in rows:
        db.executemany("INSERT INTO new_terms VALUES (?, ?)", [(term_id(term), term) for term in terms])
        db.execute("INSERT INTO new_qualified VALUES (?, ?, ?, ?, 1)", (*map(term_id, terms), within))
    db.execute("DELETE FROM new_facts WHERE s IN (SELECT id FROM nodes WHERE is_blank)")
    db.execute("DELETE FROM new_facts WHERE o IN (SELECT id FROM nodes WHERE is_blank)")
    run(db, "DROP TABLE nodes; DROP TABLE edges")


def is_numbered(term: str) -> bool:
    """Whether an IRI ends in a serial number, and not in a name."""
    return bool(_NUMBERED.fullmatch(local_name(term[1:-1])))


class _Staged:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._words = lru_cache(10_000)(self._read_words)

    def name_people(self) -> None:
        """Label those who have only a given and a family name."""
        parts: tuple[list[int], list[int]] = ([], [])
        for (relation,) in self._db.execute("SELECT DISTINCT p FROM new_facts").fetchall():
            if (place := NAME_PARTS.get(self._words(self._term(relation)))) is not None:
                parts[place].append(relation)
        if not all(parts):
            return
        given, family = (",".join(map(str, relations)) for relations in parts)
        people = f"""SELECT s, max(iif(p IN ({given}), o, NULL)) AS given, max(iif(p IN ({family}), o, NULL)) AS family
            FROM new_facts WHERE p IN ({given}) OR p IN ({family}) GROUP BY s HAVING given NOTNULL AND family NOTNULL"""
        for person, *names in self._db.execute(people).fetchall():
            terms = [self._term(name) for name in names]
            if all(term[0] == '"' for term in terms):
                name = " ".join(term[1:] for term in terms)
                row = (person, int(OTHER_LABEL), name, name_key(name))
                self._db.execute("INSERT INTO new_notes VALUES (?, ?, ?, ?)", row)

    def find_nodes(self) -> bool:
        """Blank nodes without a label, typed ones whose IRI ends in a serial number, and schema.org's named values."""
        self._db.execute("CREATE TEMP TABLE nodes(id INTEGER PRIMARY KEY, is_blank)")
        count = self._db.execute(
            f"""INSERT OR IGNORE INTO nodes SELECT id, text GLOB '_:*' FROM new_terms
            WHERE (text GLOB '_:*' OR id IN (SELECT s FROM new_facts WHERE p = {term_id(_TYPE)}))
                AND NOT EXISTS (SELECT 1 FROM new_notes WHERE term = +new_terms.id AND kind < {LOCAL_NAME})
                AND (text GLOB '_:*' OR is_numbered(text))"""
        ).rowcount
        count += self._db.execute(
            f"""INSERT OR IGNORE INTO nodes SELECT s, 1 FROM new_facts
            WHERE p = {term_id(_TYPE)} AND o IN ({",".join(str(term_id(kind)) for kind in _NAMED_VALUES)})"""
        ).rowcount
        if not count:
            self._db.execute("DROP TABLE nodes")
            return False
        run(
            self._db,
            """CREATE TEMP TABLE edges AS SELECT * FROM new_facts WHERE s IN (SELECT id FROM nodes)
                OR o IN (SELECT id FROM nodes);
            CREATE INDEX temp.edges_out ON edges(s); CREATE INDEX temp.edges_in ON edges(o)""",
        )
        return True

    def folded(self, node: int) -> Iterator[tuple[str, str, str, str]]:
        """The rows that a node gives its owners. One with no owner belongs to the first thing that it links."""
        incoming = self._db.execute("SELECT s, p FROM edges WHERE o = ? LIMIT ?", (node, _MOST_OWNERS)).fetchall()
        owners = [(self._term(owner), self._term(relation)) for owner, relation in incoming if not self._is_node(owner)]
        kind, fields = self._fields(node, _DEPTH)
        if kind == "property value" and (label := self._label(self._term(node))) != UNNAMED:
            owners = [(owner, '"' + label) for owner, _ in owners]  # Its name says what it is the value of.
        if not incoming and len(fields) > 1:
            role, owner = next((field for field in fields if field[1][0] != '"'), fields[0])
            fields.remove((role, owner))
            owners = [(owner, f'"{role} of {kind}'.strip())]
        period, fields = period_of(fields)
        for (owner, relation), (name, value) in product(owners, fields):
            words = _joined(self._words(relation), name)
            qualifiers = [('"' + other, term) for other, term in fields if other not in ("", name)]
            within = scope(period, qualifiers[:MOST_QUALIFIERS])
            yield owner, relation if words == self._words(relation) else '"' + words, value, within

    def _fields(self, node: int, depth: int) -> tuple[str, list[Field]]:
        """A node's type, and its fields with those of the nodes inside it."""
        kind, fields, parts = "", [], [node]
        for part in parts:
            edges = self._db.execute("SELECT p, o FROM edges WHERE s = ? ORDER BY rowid", (part,)).fetchall()
            for relation, value in edges:
                term = self._term(relation)
                name = "" if term == _FIRST else self._words(term)
                if term == _TYPE:
                    kind = self._words(self._term(value))
                elif term == _REST:  # A list's items are fields without a name.
                    if value not in parts:
                        parts.append(value)
                elif not self._is_node(value):
                    fields.append((name, self._term(value)))
                elif depth:
                    fields += [(_joined(name, inner), term) for inner, term in self._fields(value, depth - 1)[1]]
        return kind, self._with_units(fields)

    def _with_units(self, fields: list[Field]) -> list[Field]:
        """The fields with the unit moved to the end of each amount. A mere "value" needs no name."""
        amounts = {name: found for name, value in fields if value[0] == '"' and (found := _AMOUNT.fullmatch(name))}
        if not amounts:
            return fields
        unit = next((field for field in fields if _UNIT.fullmatch(field[0])), None)
        ending = f" {unit_name(self._label(unit[1]))}" if unit else ""
        renamed = {name: "" if found["mere"] else name for name, found in amounts.items()}
        kept = [field for field in fields if field != unit]
        return [(renamed[name], value + ending) if name in amounts else (name, value) for name, value in kept]

    def _is_node(self, id: int) -> bool:
        return bool(self._db.execute("SELECT 1 FROM nodes WHERE id = ?", (id,)).fetchone())

    def _term(self, id: int) -> str:
        return str(self._db.execute("SELECT text FROM new_terms WHERE id = ?", (id,)).fetchone()[0])

    def _label(self, term: str) -> str:
        notes = self._db.execute("SELECT kind, text FROM new_notes WHERE term = ?", (term_id(term),))
        return described(term, ((str(kind), text) for kind, text in notes)).label

    def _read_words(self, term: str) -> str:
        return spaced(self._label(term))


def _joined(outer: str, inner: str) -> str:
    """One name of two, with no word twice: "address" and "street address" give the latter."""
    return " ".join([*(word for word in outer.split() if word not in inner.split()), *inner.split()])
