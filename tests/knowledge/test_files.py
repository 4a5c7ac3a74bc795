import csv
import gc
import gzip
import io
import json
import lzma

import pytest
import rdflib
from hypothesis import given
from hypothesis import strategies as st

from cok_agent.errors import InputError
from cok_agent.knowledge import Knowledge, KnowledgeBase
from cok_agent.knowledge.readers import read_rows
from cok_agent.knowledge.readers.rows import SourceFile
from cok_agent.limits import MAX_LINE
from tests.loopback import serve

ROWS = [("Liis Kask", "born in", "Pärnu"), ("Kestrel, Inc.", "founded by", "Liis Kask"), ("Heron", "mass", "1,2 kg")]
HEADER = ("subject", "relation", "object")


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def everything(store):
    knowledge = Knowledge([store])
    return {tuple(fact.triple) for name in ("Liis Kask", "Heron") for fact in knowledge.facts_about(name, 20)}


TABLES = {
    "plain.csv": table([HEADER, *ROWS]),
    "headless.csv": table(ROWS),
    "semicolons.csv": table([HEADER, *ROWS], delimiter=";"),
    "headless-semicolons.csv": table(ROWS, delimiter=";"),
    "tabs.csv": table([HEADER, *ROWS], delimiter="\t"),
    "quoted.tsv": table([HEADER, *ROWS], delimiter="\t", quoting=csv.QUOTE_ALL),
    "excel.csv": "\ufeff" + table([HEADER, *ROWS], lineterminator="\r\n"),
    "old-mac.csv": table([HEADER, *ROWS], lineterminator="\r"),
    "windows.csv": table([HEADER, *ROWS]).encode("cp1252"),
    "unicode.txt": table([HEADER, *ROWS], delimiter="\t").encode("utf-16"),
    "titled.csv": table([["Our facts", "", ""], ["Exported today"], [], HEADER, *ROWS]),
    "hinted.csv": "sep=;\n" + table([HEADER, *ROWS], delimiter=";"),
    "gaps.csv": table([HEADER, [], ROWS[0], ["", "", ""], *ROWS[1:], []]),
    "LOUD.CSV": table([[" Subject", "PREDICATE ", "Object"], *ROWS]),
    "reordered.csv": table([(at, o, s, r, "") for at, (s, r, o) in enumerate([("head", "relation", "tail"), *ROWS])]),
    "decorated.csv": table([("Tail Entity", "head_entity", "relation-type"), *((o, s, r) for s, r, o in ROWS)]),
    "half-named.csv": table([["Our facts"], ("Relation", "Who", "Object"), *((r, s, o) for s, r, o in ROWS)]),
    "credited.csv": table(
        [("source", "head", "head_type", "rel", "tail"), *(("web", s, "x", r, o) for s, r, o in ROWS)]
    ),
    "query.csv": table([("item", "itemLabel", "propertyLabel", "valueLabel"), *(("Q1", *row) for row in ROWS)]),
    "edges.csv": table([("Source", "Target", "Type", "Label"), *((s, o, "Directed", r) for s, r, o in ROWS)]),
    "joined.csv": table([HEADER, ROWS[0], HEADER, *ROWS[1:]]),
    "packed.csv.gz": gzip.compress(table(ROWS).encode()),
    "packed.tsv.xz": lzma.compress(table(ROWS, delimiter="\t").encode()),
    "lists.jsonl": "\n\n".join(map(json.dumps, ROWS)),
    "objects.jsonl": "\ufeff" + "\r\n".join(json.dumps(dict(zip(HEADER, row, strict=True))) for row in ROWS),
    "cases.jsonl": "\n".join(json.dumps({"id": 1, "triple": row}) for row in ROWS),
    "array.json": json.dumps([dict(zip(HEADER, row, strict=True)) for row in ROWS], indent=2),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_table_reads_the_same_however_it_was_saved(build, name):
    store, added = build(TABLES[name], name)
    assert (everything(store), len(store), added.warnings) == (set(ROWS), 3, [])


def test_a_first_row_that_only_resembles_a_header_is_data(build):
    store, _ = build(table([("Sword", "type", "item"), *ROWS]), "facts.csv")
    assert (everything(store), len(store)) == (set(ROWS), 4)


LABEL = "http://www.w3.org/2000/01/rdf-schema#label"
GRAPHS = {
    "facts.ttl": f'\ufeff@prefix : <urn:x:> . :kask <{LABEL}> "Liis Kask"@en, "Лийс"@ru ; :bornIn :P%C3%A4rnu .',
    "facts.nt": f'<urn:x:k> <{LABEL}> "Liis Kask"@mul .\r\n<urn:x:k> <urn:x:born_in> "P\\u00E4rnu" .\r\n',
    "facts.nq": '<urn:x:Liis_Kask> <urn:x:bornIn> "Pärnu" <urn:x:graph> .\n',
    "facts.jsonld": json.dumps(
        {"@context": {"@vocab": "http://schema.org/"}, "name": "Liis Kask", "bornIn": {"name": "Pärnu"}}
    ),
    "page.jsonld": json.dumps({"@context": "https://schema.org", "name": "Liis Kask", "bornIn": {"name": "Pärnu"}}),
    "facts.rdf": """<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://example.org/">
        <r:Description r:about="#Liis_Kask"><bornIn>Pärnu</bornIn></r:Description></r:RDF>""",
}


@pytest.mark.parametrize("name", GRAPHS)
def test_rdf_gives_labels_in_any_syntax_and_a_second_import_adds_nothing(build, name):
    for new in (1, 0):
        store, added = build(GRAPHS[name], name)
        assert (everything(store), added.facts, len(store)) == ({ROWS[0]}, new, 1)


@pytest.mark.parametrize("name", ["facts.nt", "facts.jsonld"])
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_graph_that_a_program_holds_is_a_source(tmp_path, name):
    graph = rdflib.Graph().parse(data=GRAPHS[name], format="nt" if name.endswith("nt") else "json-ld")
    assert [KnowledgeBase.add(tmp_path / "kb", graph).facts for _ in range(2)] == [1, 0]
    store = KnowledgeBase(graph)
    path = store.path
    assert everything(store) == {ROWS[0]}
    del store
    gc.collect()
    assert not path.exists()
    with pytest.raises(InputError, match="list is not a source"):
        KnowledgeBase(ROWS)


def test_a_quote_in_a_tab_separated_name_swallows_nothing(build):
    store, _ = build('"Weird Al\tplays\taccordion\nHeron\tmass\t12"\n', "facts.tsv")
    assert (len(store), everything(store)) == (2, {("Heron", "mass", '12"')})


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("facts.csv", "subject,relation,object\na,b,c\n\na,b\nd,e,f\ng,h,1,900\n", 4),
        ("facts.jsonl", '["a", "b", "c"]\n{"a": 1\n["d", "e", 2]\n["d", "e", null]\n', 2),
        ("facts.nt", "<a:a> <a:b> <a:c> .\n<a:a> b <a:c> .\n<a:d> <a:e> <a:f> .\n<a:a> <a:b> 7 .\n", 2),
    ],
)
def test_malformed_rows_are_counted_and_the_first_is_named(build, name, content, line):
    _, added = build(content, name)
    assert added.facts == 2
    assert added.warnings[0].startswith(f"2 malformed rows were skipped in {name}. The first is line {line}: ")


RDF_XML = '<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><r:Description r:value="{}"/></r:RDF>'
NESTED = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(9))
REFUSED = {
    "empty.csv": ("", "holds no triples"),
    "wide.csv": ("a,1,c,d\ne,2,g,h\n", "three columns"),
    "unclear.csv": ("Who,Link,What\nEuler,born in,Basel\n", "'Link' reads like relations"),
    "open-quote.csv": ('a,b,"c\nd,e,f\ng,h,i\n', "line 1: a quote opens"),
    "cut.csv.gz": (gzip.compress(b"a,b,c\n" * 5000)[:-20], "cut short"),
    "facts.xlsx": (b"PK\x03\x04", "not a readable workbook"),
    "facts.doc": (b"text", "known kind"),
    "broken.ttl": ("<a:a> <a:b> <a:c> .\n<a:a> <a:b> .\n", "line 2"),
    "open-quote.nt": ('<a:a> <a:b> "c .\n<a:d> <a:e> <a:f> .\n<a:d> <a:e> <a:g> .\n', "line 1"),
    "long.csv.gz": (gzip.compress(b"a" * (MAX_LINE + 1), 1), "the limit"),
    "long.nt.gz": (gzip.compress(b'<a:a> <a:b> "' + b"a" * MAX_LINE, 1), "the limit"),
    "deep.ttl": ("<a:a> <a:b> " + "<<( <a:a> <a:b> " * 200_000 + "1" + " )>>" * 200_000 + " .", "the limit"),
    "deep.jsonl": ("[" * 100_000, "holds no triples"),
    "deep.jsonld": ('{"a:b":' * 5000 + "1" + "}" * 5000, "the limit"),
    "expanding.rdf": (f'<!DOCTYPE r [<!ENTITY e0 "ha">{NESTED}]>' + RDF_XML.format("&e9;"), "the limit"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_an_unusable_file_is_refused_with_its_cause_and_leaves_no_store(build, tmp_path, name):
    content, cause = REFUSED[name]
    with pytest.raises(InputError, match=cause):
        build(content, name)
    assert not (tmp_path / f"{name}.db").exists()


def test_rdf_makes_the_parser_fetch_nothing(build):
    with serve(lambda request: request.reply({"@context": {}})) as (url, requests):
        with pytest.raises(InputError, match="never fetched"):
            build(json.dumps({"@context": url, "name": "x"}), "remote.jsonld")
        with pytest.raises(InputError):
            build(f'<!DOCTYPE r [<!ENTITY e SYSTEM "{url}">]>' + RDF_XML.format("&e;"), "remote.rdf")
        assert len(build(f"<{url}> <http://www.w3.org/2002/07/owl#imports> <{url}/2> .", "imports.ttl")[0]) == 1
    assert requests == []


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


PIECES = st.sampled_from([*',;\t|"\r\n\0 []{}', "subject", "relation", "object", "é", '"\\ud800"', "<a:a>", "/a/["])


@given(
    st.lists(PIECES, max_size=40).map("".join).map(str.encode) | st.binary(), st.sampled_from([".csv", ".jsonl", ".nt"])
)
def test_any_bytes_give_rows_or_a_clear_error(scratch, content, suffix):
    (file := scratch / f"any{suffix}").write_bytes(content)
    try:
        rows = list(read_rows(SourceFile(file)))
    except InputError as error:
        assert file.name in str(error)
    else:
        assert all(len(term.encode()) > 1 for row in rows for term in row[:3])


CELL = st.text('abc é,;"', min_size=1, max_size=8).map(lambda text: " ".join(text.split()) or "x")


@given(st.lists(st.tuples(CELL, CELL, CELL), max_size=5), st.sampled_from(",;\t"))
def test_what_a_spreadsheet_writes_is_read_back(scratch, rows, delimiter):
    (file := scratch / "written.csv").write_text(table([HEADER, *rows], delimiter=delimiter), encoding="utf-8")
    assert [tuple(term[1:] for term in row[:3]) for row in read_rows(SourceFile(file))] == rows
