"""A tree of records as one statement for each field."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from cok_agent.language.polarity import are_flags
from cok_agent.language.sentences import cut_long
from cok_agent.language.units import CURRENCY_CODES
from cok_agent.statements.columns import find_table, with_records
from cok_agent.statements.fields import LONG_VALUE, count_to_tell_apart, is_code, is_proper_name, say_field, say_value
from cok_agent.statements.markup import blank_unseen, clean
from cok_agent.statements.measures import NO_MEASURE, Measure, is_number, split_key
from cok_agent.statements.statement import MAX_WORDS, Statement, join_context, shorten
from cok_agent.statements.tags import break_at_blocks
from cok_agent.statements.trees import Node, find_origins

_NAME = re.compile(r"(?i)(?:.* )?(?:name|title|label|subject)")
_IDENTIFIER = re.compile(r"(?i)(?:.* )?(?:id|sku|symbol|ticker|key)")
_SECOND_SENTENCE = re.compile(r"[a-z]{3}[.!?] [A-Z]\w* [a-z]")
_LONGEST_NAME = 120
_KEY_WORDS, _NAME_WORDS, _UNIT_WORDS = 20, 10, 3  # Past these they are cut.
_NO_NAMES = ("null", "true", "false")
_MONEY = re.compile(
    r"(?i)(?!.*\b(?:rate|items?|count|number|quantity|percent|id|code)\b)"
    r".*(?:total|price|amount|cost|fee|balance|tax|salary|revenue|refund|paid|charge|budget)"
)
# A longer label with "total" mostly counts something else: "total tokens".
_PRICE = re.compile(r"(?i)(?:sub)?total|amount|.*\b(?:price|cost|fee|tax|salary|revenue|refund)(?:e?s)?\b.*")
_CURRENCY_KEY = re.compile(r"(?i)(?:price[ _]?)?currency(?:[ _]?code)?")
_SHARE = re.compile(
    r"(?i)(?!.*(?:exchange|fx|learning|interest|conversion rate to))(?:.* )?(?:rate|probability|share|fraction)"
)


@dataclass(frozen=True)
class RecordReader:
    text: str
    read_prose: Callable[[str, str], list[Statement]]
    """Reads a long string, given what it is about."""
    currency: Measure = NO_MEASURE
    """The only one that the tree names, which holds for all its amounts."""

    def read_all(self, values: Node, title: str) -> Iterator[Statement]:
        """`values` holds the outermost ones."""
        while len(values.children) == 1 and values.children[0].children and not values.children[0].key:
            values = values.children[0]
        named = set(_currencies(values))
        is_sole = len(named) == 1 and named.issubset(CURRENCY_CODES)
        reader = replace(self, currency=Measure(currency=named.pop())) if is_sole else self
        return reader.read(values, (title,))

    def read(
        self, node: Node, about: tuple[str, ...], path: tuple[str, ...] = (), key: str = ""
    ) -> Iterator[Statement]:
        """`about` names the records around the node, `path` the keys since the nearest, and `key` the node itself."""
        if not any(child.key for child in node.children):
            yield from self._list(node, about, path)
            return
        # A record that is one of several alike, or has a name, is a subject. Any other only groups its parent's fields.
        if key := key or ", ".join(_identity(node, anything=not path)):
            about, path = (*about, " ".join(path), key), ()
        context, shared = join_context(*about), _shared_measure(node)
        shapes = Counter(_shape(child) for child in node.children)
        for child in with_records(node):
            label, measure = _split_key(child.key)
            if _is_plain(child):
                applies = _MONEY.match(label) if shared.currency else label.lower() in ("value", "amount", "quantity")
                measure = measure.within(shared) if applies else measure
                is_price = _PRICE.fullmatch(" ".join([*path[-1:], label])) and _MONEY.match(label)
                yield from self._field(child, context, path, measure.within(self.currency) if is_price else measure)
            elif _shape(child) and shapes[_shape(child)] > 1:
                yield from self.read(child, about, path, name_record(child))
            else:
                yield from self.read(child, about, (*path[-2:], _words(child.key)) if child.key else path)

    def _list(self, node: Node, about: tuple[str, ...], path: tuple[str, ...]) -> Iterator[Statement]:
        if _is_plain(node):
            yield from self._field(node, join_context(*about), path, NO_MEASURE)
            return
        if table := find_table(node):
            node = table.records
        identities = [_identity(child, anything=True) + _first_fields(child) for child in node.children]
        count = count_to_tell_apart(identities)
        for number, (child, identity) in enumerate(zip(node.children, identities, strict=True), 1):
            key = ", ".join(identity[:count] if count else [*identity[:1], f"item {number}"])
            yield from self.read(child, about, path, key)

    def _field(self, node: Node, context: str, path: tuple[str, ...], measure: Measure) -> Iterator[Statement]:
        values = [item.value for item in node.children or [node] if item.value]
        label = _split_key(node.key)[0] if all(map(is_number, values)) else _words(node.key)
        if label == "value" and path:
            label = ""
        label = " ".join(dict.fromkeys(filter(None, [*path, label])))
        if node.value and (len(node.value) > LONG_VALUE or _SECOND_SENTENCE.search(node.value)):
            yield from self._long_string(node, node.value, join_context(context, label))
            return
        letters = len(values) == 1 and are_flags(label, values)
        cleaned = (clean(break_at_blocks(blank_unseen(value))) for value in values)
        said = ", ".join(say_value(value, measure, letters=letters) for value in cleaned)
        if node.value and not any(measure) and _SHARE.fullmatch(label) and re.fullmatch(r"0\.\d+", said):
            said += f" ({float(said) * 100:.10g}%)"
        if said or node.value is None:
            for start, end in cut_long(said, 0, len(said), MAX_WORDS):
                yield Statement(node.start, node.end, say_field(label, said[start:end] or "none"), context, "field")

    def _long_string(self, node: Node, value: str, about: str) -> Iterator[Statement]:
        origins = None
        if node.is_escaped:
            origins = find_origins(self.text, node)
        elif self.text.startswith(value[:20], node.value_start) and len(value) <= node.end - node.value_start:
            origins = list(range(node.value_start, node.value_start + len(value) + 1))
        for statement in self.read_prose(value, about):
            start, end = (origins[statement.start], origins[statement.end]) if origins else (node.start, node.end)
            yield replace(statement, start=start, end=end)


def name_record(node: Node) -> str:
    """A record's key, and the fields that tell it from others."""
    return ", ".join(filter(None, [_words(node.key), *_identity(node, anything=not node.key)]))


def _split_key(key: str) -> tuple[str, Measure]:
    return split_key(shorten(key, _KEY_WORDS))


def _words(key: str) -> str:
    label, measure = _split_key(key)
    return clean(key.replace("_", " ") if any(measure) else label)


def _is_plain(node: Node) -> bool:
    """Whether a node is a plain value or a list of short ones."""
    return all(not item.key and item.value is not None and len(item.value) <= LONG_VALUE for item in node.children)


def _shape(node: Node) -> tuple[str, ...]:
    return tuple(child.key for child in node.children[:2] if child.key)


def _short_fields(record: Node) -> list[tuple[str, str]]:
    fields = ((child.key, child.value) for child in record.children[:30] if child.key and child.value)
    return [
        (_words(key), value) for key, value in fields if len(value) <= _LONGEST_NAME and value.lower() not in _NO_NAMES
    ]


def _identity(record: Node, *, anything: bool = False) -> list[str]:
    """A record's id and name as one text, if it has either. With `anything`, an early field of words will do."""
    fields = _short_fields(record)
    names = [field for field in fields if _NAME.fullmatch(field[0])]
    has_first_name = names and names[0][0].lower().startswith(("first", "given"))
    best = names[:2] if has_first_name else names[:1]
    best += [field for field in fields if _IDENTIFIER.fullmatch(field[0])][:1]
    if anything:
        # "customer_name" and "customer_id" may name something else, so an opening word stays beside them.
        early = fields[:1] if best else fields[:3]
        best += [field for field in early if re.match(r"\W*[^\W\d]", field[1])][:1]
        if len(set(best)) == 1 and is_code(best[0][1]):
            best += [field for field in fields[:3] if is_proper_name(field[1])][:1]
    return [", ".join(_named(*field) for field in fields if field in best)] if best else []


def _first_fields(record: Node) -> list[str]:
    """What else may tell it from the other records of a list."""
    identity = "".join(_identity(record, anything=True))
    return [named for field in _short_fields(record)[:4] if (named := _named(*field)) not in identity]


def _named(key: str, value: str) -> str:
    value = shorten(clean(blank_unseen(value)), _NAME_WORDS)
    return value if key.lower() in ("name", "title") else f"{key} {value}"


def _shared_measure(record: Node) -> Measure:
    """The currency or unit that one field gives for the others."""
    for child in record.children:
        if child.value and "currency" in child.key.lower() and child.value.upper() in CURRENCY_CODES:
            return Measure(currency=child.value.upper())
        if child.value and child.key.lower() in ("unit", "units") and not is_number(child.value):
            return Measure(unit=shorten(clean(child.value), _UNIT_WORDS))
    return NO_MEASURE


def _currencies(node: Node) -> Iterator[str]:
    if node.value and _CURRENCY_KEY.fullmatch(node.key):
        yield node.value.upper()
    for child in node.children:
        yield from _currencies(child)
