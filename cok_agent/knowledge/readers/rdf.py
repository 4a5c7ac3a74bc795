"""RDF in any common syntax. Oxigraph's parsers stream, and have no way to fetch anything."""

import codecs
import io
import re
from collections.abc import Iterator
from functools import cached_property
from typing import IO, Any, cast
from xml.parsers import expat

import orjson
from pyoxigraph import BlankNode, Literal, NamedNode, RdfFormat, parse
from xxhash import xxh3_64_hexdigest

from cok_agent.errors import InputError
from cok_agent.knowledge.names import NAME_PARTS, local_name, name_key, spaced
from cok_agent.knowledge.readers.rows import INVERSE, SAME_AS, TRAIT, Row, SourceFile, note
from cok_agent.knowledge.vocabulary import (
    INVERSE_OF,
    NAMING,
    RDF_TYPE,
    SAME,
    TRAITS,
    WIKIDATA_DIRECT,
    WIKIDATA_ENTITY,
    literal_text,
    naming,
    speaks,
)
from cok_agent.limits import MAX_JSON, MAX_NESTING

_FORMATS = {
    ".ttl": RdfFormat.TURTLE,
    ".turtle": RdfFormat.TURTLE,
    ".nt": RdfFormat.N_TRIPLES,
    ".nq": RdfFormat.N_QUADS,
    ".trig": RdfFormat.TRIG,
    ".n3": RdfFormat.N3,
    ".jsonld": RdfFormat.JSON_LD,
}
_LINE_BASED = (".nt", ".nq")
_SCHEMA_ORG = re.compile(r"https?://(?:www\.)?schema\.org(?:/|/docs/jsonldcontext\.json(?:ld)?)?")
_SCHEMA_CONTEXT = {"@vocab": "http://schema.org/", "schema": "http://schema.org/", "id": "@id", "type": "@type"}
_LONGEST_BLANK_LABEL = 24  # The parser gives each `[]` a random label of up to 32 digits.
_FACT, _TYPE, _SKIPPED = "fact", "type", "skipped"


def read_rdf(file: SourceFile, suffix: str) -> Iterator[Row]:
    if suffix not in _FORMATS:
        _check_entities(file)
    quads = _quads(file, suffix)
    if b"wikiba.se/ontology" in file.head():
        from cok_agent.knowledge.readers.wikidata_rdf import read_wikidata_rdf

        return read_wikidata_rdf(quads, file)
    return _rows(quads, file)


def _self_contained(file: SourceFile) -> bytes:
    """JSON-LD with schema.org's context written in. Its depth is checked, since the parser recurses without a limit."""
    try:
        document = orjson.loads("".join(file.lines(MAX_JSON)))
    except orjson.JSONDecodeError as error:
        cause = "it is nested past the limit" if "depth" in error.msg or "recursion" in error.msg else error.msg
        raise InputError(f"{file.path}, line {error.lineno}, is not usable JSON: {cause}.") from error
    level = [document]
    for _ in range(MAX_NESTING):
        for node in level:
            # A page repeats a venue in full under each of its events. Nothing tells such copies apart.
            if isinstance(node, dict) and {"@type", "name"} <= node.keys() and not {"@id", "id"} & node.keys():
                node["@id"] = f"_:{xxh3_64_hexdigest(orjson.dumps(node))}"
            if isinstance(node, dict) and (contexts := node.get("@context")):
                node["@context"] = [
                    _SCHEMA_CONTEXT if isinstance(context, str) and _SCHEMA_ORG.fullmatch(context) else context
                    for context in (contexts if isinstance(contexts, list) else [contexts])
                ]
        nested = (node.values() if isinstance(node, dict) else node for node in level if isinstance(node, dict | list))
        level = [child for children in nested for child in children]
    if level:
        raise InputError(f"{file.path} is nested over {MAX_NESTING} levels deep, which is the limit.")
    return orjson.dumps(document)


def _check_entities(file: SourceFile) -> None:
    """Expat stops entities that expand without bound, and the RDF/XML parser does not."""
    with file.open() as stream:
        try:
            expat.ParserCreate().ParseFile(stream)
        except expat.ExpatError as error:
            cause = "its entities expand past the limit" if "amplification" in str(error) else error
            raise InputError(f"{file.path} is not valid XML: {cause}.") from error


def _quads(file: SourceFile, suffix: str) -> Iterator[Any]:
    has_mark = suffix != ".jsonld" and file.head().startswith(codecs.BOM_UTF8)
    with io.BytesIO(_self_contained(file)) if suffix == ".jsonld" else file.open() as stream:
        if has_mark:
            stream.read(len(codecs.BOM_UTF8))
        base = None if suffix in _LINE_BASED else f"file:///{file.path.name.replace(' ', '_')}"
        parser = parse(
            cast("IO[bytes]", _Unnested(stream, file)),
            _FORMATS.get(suffix, RdfFormat.RDF_XML),
            base_iri=base,
            lenient=True,
        )
        while True:
            try:
                yield from parser
                return
            except SyntaxError as error:
                cause = error.msg.split(": ", 1)[-1]
                # Only a line-based syntax can be picked up again, and only if the fault kept to its line.
                if suffix not in _LINE_BASED or (error.end_lineno or 0) > (error.lineno or 0) + 1:
                    place = f", line {error.lineno}" if error.lineno else ""
                    if "LoadDocumentCallback" in error.msg:
                        cause = "its @context is at another address, which is never fetched: write it into the file"
                    raise InputError(f"{file.path}{place} is not valid RDF: {cause[:200]}.") from error
                file.reject(error.lineno, cause)
            except MemoryError as error:
                raise InputError(f"{file.path} has a term of over 16 MB, which is the limit.") from error


class _Unnested:
    """A stream that ends in an error before triple terms, `<<( ... )>>`, nest deep enough to crash the parser."""

    def __init__(self, stream: IO[bytes], file: SourceFile) -> None:
        self._stream, self._path, self._depth = stream, file.path, 0

    def read(self, size: int) -> bytes:
        if self._depth > MAX_NESTING:
            raise InputError(f"{self._path} is nested over {MAX_NESTING} levels deep, which is the limit.")
        data = self._stream.read(min(size, 1 << 14))
        self._depth = max(0, self._depth + data.count(b"<<(") - data.count(b")>>"))
        return data


class _BlankNodes:
    """Names that are the same each time a file is read, so that importing it twice adds nothing."""

    def __init__(self, file: SourceFile) -> None:
        self._file = file
        self._numbers: dict[str, int] = {}

    @cached_property
    def _scope(self) -> str:
        self._file.has_nodes = True
        return self._file.digest()

    def term(self, node: BlankNode) -> str:
        label = node.value
        if len(label) > _LONGEST_BLANK_LABEL:
            label = f"#{self._numbers.setdefault(label, len(self._numbers))}"
        return f"_:{self._scope}-{label}"


def _role(iri: str, file: SourceFile) -> tuple[str, str]:
    """A predicate's term, and what its triples are taken for."""
    term = f"<{iri.replace(WIKIDATA_DIRECT, WIKIDATA_ENTITY)}>"
    if iri in NAMING or iri in (INVERSE_OF, SAME):
        return term, NAMING.get(iri, SAME_AS if iri == SAME else INVERSE)
    if file.properties and not {iri, local_name(iri)} & file.properties:
        return term, _SKIPPED
    file.has_nodes |= iri == RDF_TYPE or name_key(spaced(local_name(iri))) in NAME_PARTS
    return term, _TYPE if iri == RDF_TYPE else _FACT


def _rows(quads: Iterator[Any], file: SourceFile) -> Iterator[Row]:
    roles: dict[NamedNode, tuple[str, str]] = {}
    blanks = _BlankNodes(file)
    for quad in quads:
        node, predicate, value = quad.subject, quad.predicate, quad.object
        relation, role = roles.get(predicate) or roles.setdefault(predicate, _role(predicate.value, file))
        subject = f"<{node.value}>" if type(node) is NamedNode else blanks.term(node)
        sort = type(value)
        if sort is NamedNode and role is _FACT:  # Most triples are, so they are tested for first.
            yield subject, relation, f"<{value.value}>", "", 1.0
        elif role is _FACT or role is _TYPE:
            if sort is BlankNode:
                yield subject, relation, blanks.term(value), "", 1.0
            elif sort is NamedNode and value.value in TRAITS:
                yield note(subject, TRAIT, TRAITS[value.value])
            elif sort is NamedNode:
                yield subject, relation, f"<{value.value}>", "", 1.0
            elif sort is Literal and speaks(value.language, file.language):
                text = literal_text(value.value, value.datatype.value, from_wikidata=WIKIDATA_ENTITY in relation)
                yield subject, relation, '"' + text, "", 1.0
        elif role in (INVERSE, SAME_AS):
            if sort is NamedNode:
                yield note(subject, role, f"<{value.value}>")
                yield note(f"<{value.value}>", role, subject)
        elif sort is Literal and role is not _SKIPPED and (kind := naming(role, value.language, file.language)):
            yield note(subject.replace(WIKIDATA_DIRECT, WIKIDATA_ENTITY), kind, value.value)
