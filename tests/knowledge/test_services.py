"""A SPARQL server, ConceptNet's dump, and sources that fail."""

import base64
import gzip
import json
import shutil
import time

import httpx
import pytest

from cok_agent import check
from cok_agent.cli import main
from cok_agent.knowledge import Knowledge, KnowledgeBase, Sparql, Wikidata
from cok_agent.report import Triple
from tests.knowledge.loop import correct, verdict
from tests.knowledge.servers import free_port, oxigraph, virtuoso
from tests.loopback import serve

pytestmark = pytest.mark.usefixtures("cache")

TURTLE = r"""
@prefix : <http://example.org/> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
:mira rdfs:label "Mira Tovald"@en, "Мира"@ru ; skos:altLabel "The Engineer" ; :birthPlace :orlen ; :p1 :odd ;
    :birthDate "1952-03-11"^^xsd:date ; :motto "Weiter"@de, "Onward"@en ; :address [ :street "Quay" ] .
:orlen rdfs:label "Orlen" ; :country :norland . :norland rdfs:label "Norland" .
:varde rdfs:label "Varde" ; :country :norland .
:bridge rdfs:label "Orlen Bridge" ; :designedBy :mira .
:odd rdfs:label "Joe \"Quote\" O'Brace }" . :p1 rdfs:label "spars with" ; a owl:SymmetricProperty .
"""
BIRTH = Triple("Euler", "place of birth", "Basel")


@pytest.fixture(scope="module", params=[oxigraph, virtuoso])
def endpoint(request, tmp_path_factory):
    if request.param is virtuoso and not shutil.which("virtuoso-t"):
        pytest.skip("Virtuoso is not installed")
    folder = tmp_path_factory.mktemp("endpoint")
    (folder / "facts.ttl").write_text(TURTLE, encoding="utf-8")
    with request.param(folder / "facts.ttl", folder / "data") as url:
        yield url


VERDICTS = {
    "mira tovald | was born in | Orlen": "supported",
    "Tovald | was born in | Norland": "supported",
    "The Engineer | born in | March 1952": "supported",
    "Mira Tovald | born in | Varde": "contradicted",
    "Mira Tovald | designed | Orlen Bridge": "supported",
    "Orlen Bridge | designed | Mira Tovald": "unknown",
    "Mira Tovald | motto | Onward": "supported",
    "Mira Tovald | motto | Weiter": "unknown",
    'Joe "Quote" O\'Brace } | spars with | Mira Tovald': "supported",
}


def test_an_endpoint_gives_the_verdicts_that_a_store_gives(endpoint, build):
    for source in (Sparql(endpoint), build(TURTLE, "facts.ttl")[0]):
        knowledge = Knowledge([source])
        assert {claim: verdict(source, claim) for claim in VERDICTS} == VERDICTS
        facts = knowledge.facts_for("Where was the designer of the Orlen Bridge born?", 6)
        assert [fact.object for fact in facts] == ["Mira Tovald", "Orlen"]
        assert knowledge.warnings == []


def test_a_false_triple_is_corrected_from_an_endpoint(endpoint):
    cited = correct(
        Sparql(endpoint),
        "Where was Mira Tovald born?",
        "Mira Tovald was born in {}.",
        "Mira Tovald, born in, {}",
        "Varde",
        "Orlen",
    )
    assert (cited["url"], cited["title"]) == ("http://example.org/mira", endpoint.partition("?")[0])


@pytest.mark.parametrize("text", ['x" } ?e ?p ?name } #', "x\\", "x\\u0022 }", "x'''\n}", "<x> {", "x\x00\ud800"])
def test_text_never_becomes_query_syntax(endpoint, text):
    source = Sparql(endpoint)
    assert source.entities([text]) == {}
    assert source.search(text, 5) == []
    assert source.search("tovald", 5)[0].label == "Mira Tovald"


def test_a_password_is_sent_but_never_shown():
    with serve(lambda request: request.reply(b"No such key: hunter3", 401)) as (url, requests):
        source = Sparql(url.replace("//", "//me:hunter2@") + "?key=hunter3")
        report = check("Euler was born in Basel.", knowledge=[source])
    assert requests[0].headers["Authorization"] == "Basic " + base64.b64encode(b"me:hunter2").decode()
    assert "HTTP 401" in report["warnings"][0]
    assert "hunter" not in json.dumps(report) + repr(source)


def test_a_redirect_keeps_the_query_and_takes_no_key_to_another_server(endpoint):
    def forward(request):
        request.reply(httpx.post(endpoint, data=request.fields, headers={"Accept": request.headers["Accept"]}).content)

    with serve(forward) as (there, arrived), serve(lambda request: request.reply(b"", 301, Location=there)) as (url, _):
        source = Sparql(url.replace("//", "//me:hunter2@"), headers={"X-Key": "hunter3"}, contact="me@example.org")
        assert list(source.entities(["Orlen"])) == ["orlen"]
    assert "hunter" not in str(arrived[0].headers)
    assert "Authorization" not in arrived[0].headers
    assert "(me@example.org)" in arrived[0].headers["User-Agent"]


def test_a_hub_does_not_crowd_the_others_out_of_a_query(endpoint, monkeypatch):
    source = Sparql(endpoint)
    found = source.entities(["Norland", "Orlen"])
    monkeypatch.setattr("cok_agent.knowledge.sparql._ROWS", 2)
    links = [link for link in source.links([*found["norland"], *found["orlen"]]) if not link.outgoing]
    assert {fact.subject for fact in source.facts(links, 2)} == {"Orlen", "Varde", "Mira Tovald"}


def drip(request):
    request.reply(b"{", length=1000)
    for _ in range(100):
        request.wfile.write(b" ")
        time.sleep(0.1)


FAULTS = {
    "no answer within": lambda request: time.sleep(10),
    "gave no answer": drip,
    "HTTP 500 (Oops)": lambda request: request.reply(b"<h1>Oops</h1>", 500),
    "only part": lambda request: request.reply({"results": {"bindings": []}}, X_SQL_State="S1TAT"),
    "sent only": lambda request: request.reply({"results": {"bindings": []}}, 206),
    "HTTP 429": lambda request: request.reply(b"Later", 429),
    "broke off": lambda request: request.reply(b'{"results"', length=1000),
    "not JSON": lambda request: request.reply(b"<html>"),
    "its reply is not": lambda request: request.reply([1]),
}


@pytest.mark.parametrize("cause", FAULTS)
@pytest.mark.parametrize("service", [Sparql, Wikidata])
def test_a_failing_source_is_named_once_while_the_others_answer(world, service, cause):
    with serve(FAULTS[cause]) as (url, requests):
        source = service(url=url, contact="me@example.org", timeout=0.4 if "answer" in cause else 5)
        knowledge = Knowledge([source, world])
        assert [knowledge.match(BIRTH).verdict for _ in range(3)] == ["supported"] * 3
    [warning] = knowledge.warnings
    assert source.name in warning
    assert cause in warning
    assert len(requests) <= 3


def test_a_source_that_is_down_is_not_taken_for_one_without_facts(capsys):
    assert main(["kb", "search", f"http://127.0.0.1:{free_port()}/query", "Euler"]) == 1
    assert "refused the connection" in capsys.readouterr().err


def test_a_turn_waits_only_so_long_for_any_source(world):
    class Slow(Sparql):
        def entities(self, names, guesses=()):
            time.sleep(20)

    knowledge = Knowledge([Slow("http://127.0.0.1/"), world], patience=0.2)
    assert knowledge.match(BIRTH).verdict == "supported"
    assert "took over 0.2 seconds" in knowledge.warnings[0]


def test_a_statement_in_one_source_outweighs_an_exclusion_in_another(world, build):
    other, _ = build("Leonhard Euler,date of birth,1706\n")
    for sources in ([other, world], [world, other]):
        assert verdict(sources, "Euler | born in | 1707") == "supported"


def edge(relation, start, end, weight=1.0):
    parts = [f"/r/{relation}", f"/c/{start}", f"/c/{end}"]
    return "\t".join([f"/a/[{'/,'.join(parts)}/]", *parts, json.dumps({"weight": weight})]) + "\n"


CONCEPTNET = "".join(
    [
        edge("UsedFor", "en/whisk/n/wikt/en_1", "en/beat_eggs", 4.5),
        edge("UsedFor", "en/whisk", "en/beat_eggs"),
        edge("UsedFor", "en/whisk", "en/dust", 0.2),
        edge("MadeOf", "en/whisk/n", "en/wire"),
        edge("NotCapableOf", "en/whisk", "en/think"),
        edge("Antonym", "en/hot/a", "en/cold"),
        edge("Synonym", "en/whisk", "en/whisk/v"),
        edge("Synonym", "fr/fouet", "en/whisk"),
        edge("IsA", "fr/fouet", "fr/ustensile"),
    ]
)


def test_conceptnet_joins_senses_and_keeps_weights_negation_and_symmetry(build):
    store, added = build(CONCEPTNET, "assertions.csv")
    knowledge = Knowledge([store])
    assert added.facts == 5
    assert [(fact.object, fact.weight) for fact in knowledge.facts_for("What is a whisk used for?", 5)] == [
        ("beat eggs", 4.5),
        ("dust", 0.2),
    ]
    assert verdict(store, "a whisk | can | think") == "contradicted"
    assert knowledge.match(Triple("whisk", "is not capable of", "thinking")).verdict == "supported"
    assert verdict(store, "cold | opposite of | hot") == "supported"
    assert len(build(CONCEPTNET, "french.csv", language="fr")[0]) == 1


def test_a_false_triple_is_corrected_from_conceptnet_with_its_credit(build):
    store, _ = build(CONCEPTNET, "assertions.csv")
    cited = correct(store, "What is a whisk made of?", "A whisk is made of {}.", "whisk, made of, {}", "cheese", "wire")
    assert "CC BY-SA 4.0" in cited["metadata"]["credit"]
    assert cited["url"] == "https://conceptnet.io/c/en/whisk"


def test_the_download_goes_on_where_it_stopped(tmp_path, monkeypatch, capsys):
    dump = gzip.compress(CONCEPTNET.encode())

    def respond(request):
        start = int(request.headers["Range"].removeprefix("bytes=").rstrip("-"))
        request.reply(dump[start:] if start else dump[:100], httpx.codes.PARTIAL_CONTENT, length=len(dump) - start)

    with serve(respond) as (url, requests):
        monkeypatch.setenv("COK_CONCEPTNET_URL", url)
        assert [main(["kb", "add", str(tmp_path / "kb"), "conceptnet"]) for _ in range(3)] == [1, 0, 0]
    assert [request.headers["Range"] for request in requests] == ["bytes=0-", "bytes=100-"]
    assert "run this again" in capsys.readouterr().err
    assert len(KnowledgeBase(tmp_path / "kb")) == 5
