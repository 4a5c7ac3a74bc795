"""Source files, read as streams of rows."""

from collections.abc import Iterator
from pathlib import Path

from cok_agent.errors import InputError
from cok_agent.knowledge.readers.rows import COMPRESSIONS, Row, SourceFile

_RDF = {".ttl", ".turtle", ".nt", ".nq", ".trig", ".n3", ".jsonld", ".rdf", ".owl", ".xml"}
_TABLES = {".csv", ".tsv", ".tab", ".txt"}
_WORKBOOKS = {".xlsx", ".xlsm"}
_JSON = {".json", ".jsonl", ".ndjson"}


def read_rows(file: SourceFile) -> Iterator[Row]:
    """The rows of a file. Its name gives the syntax, and its first bytes tell a dump from a plain table."""
    suffix = _syntax(file.path)
    head = file.head()
    if suffix in _RDF or (suffix == ".json" and any(key in head for key in (b'"@context"', b'"@id"', b'"@graph"'))):
        from cok_agent.knowledge.readers.rdf import read_rdf

        return read_rdf(file, ".jsonld" if suffix == ".json" else suffix)
    if suffix in _TABLES and head.startswith(b"/a/["):
        from cok_agent.knowledge.readers.conceptnet import read_conceptnet

        return read_conceptnet(file)
    if suffix in _JSON and any(key in head for key in (b'"labels":', b'"claims":', b'"entities":')):
        from cok_agent.knowledge.readers.wikidata_json import read_wikidata_json

        return read_wikidata_json(file)
    if suffix in _WORKBOOKS:
        from cok_agent.knowledge.readers.workbooks import read_workbook

        return read_workbook(file)
    from cok_agent.knowledge.readers.tables import read_json, read_table

    return read_json(file) if suffix in _JSON else read_table(file)


def _syntax(path: Path) -> str:
    suffix = (path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path).suffix.lower()
    if suffix not in _RDF | _TABLES | _WORKBOOKS | _JSON:
        raise InputError(
            f"{path} is neither a store nor a known kind of source file: "
            "give RDF (.ttl, .nt, .jsonld, .rdf), a table (.csv, .tsv, .xlsx), JSON Lines or a dump."
        )
    return suffix
