import bz2
import gzip
import json
import time
from datetime import timedelta

import pytest

from cok_agent import check
from cok_agent.errors import InputError
from cok_agent.knowledge import Knowledge, Sparql, Wikidata
from cok_agent.knowledge.vocabulary import written_date
from cok_agent.report import Triple
from cok_agent.verification.fact_fields import find_fields
from tests.knowledge.items import BY_ID, ITEMS, claim, entity, moment
from tests.knowledge.loop import correct, verdict
from tests.knowledge.servers import oxigraph, wikidata_api
from tests.loopback import serve

pytestmark = pytest.mark.usefixtures("cache")

CONTACT = "me@example.org"
BIRTH = Triple("Mira Tovald", "place of birth", "Orlen")
DUMP = "[\n" + ",\n".join(map(json.dumps, ITEMS)) + "\n]\n"
TURTLE = """
@prefix wikibase: <http://wikiba.se/ontology#> . @prefix wd: <http://www.wikidata.org/entity/> .
@prefix s: <http://www.wikidata.org/entity/statement/> . @prefix v: <http://www.wikidata.org/value/> .
@prefix p: <http://www.wikidata.org/prop/> . @prefix wdt: <http://www.wikidata.org/prop/direct/> .
@prefix ps: <http://www.wikidata.org/prop/statement/> . @prefix psv: <http://www.wikidata.org/prop/statement/value/> .
@prefix pq: <http://www.wikidata.org/prop/qualifier/> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
wd:Q1 rdfs:label "Mira Tovald"@mul ; skos:altLabel "Tovald"@mul ; wdt:P19 wd:Q2 ; wdt:P214 "113230702" ;
    p:P19 s:a, s:b ; p:P569 s:c ; p:P2048 s:d .
s:a ps:P19 wd:Q2 ; wikibase:rank wikibase:NormalRank . s:b ps:P19 wd:Q3 ; wikibase:rank wikibase:DeprecatedRank .
s:c ps:P569 "1952-01-01T00:00:00Z"^^xsd:dateTime ; psv:P569 v:c . s:d ps:P2048 "+1.71"^^xsd:decimal ; psv:P2048 v:d .
wd:Q2 rdfs:label "Orlen"@en ; wdt:P17 wd:Q4 ; wdt:P6 wd:Q6 ; p:P6 s:e, s:f, s:g ; p:P1082 s:h, s:i .
s:e ps:P6 wd:Q5 ; pq:P580 "2009-01-01T00:00:00Z"^^xsd:dateTime ; pq:P582 "2017-01-01T00:00:00Z"^^xsd:dateTime .
s:f ps:P6 wd:Q6 ; wikibase:rank wikibase:PreferredRank ; pq:P580 "2017-01-01T00:00:00Z"^^xsd:dateTime .
s:g ps:P6 wd:Q1 .
s:h ps:P1082 "+41200"^^xsd:decimal ; pq:P585 "2000-01-01T00:00:00Z"^^xsd:dateTime .
s:i ps:P1082 "+52800"^^xsd:decimal ; pq:P585 "2020-01-01T00:00:00Z"^^xsd:dateTime .
v:c wikibase:timePrecision 9 . v:d wikibase:quantityUnit wd:Q9 . wd:Q3 wdt:P17 wd:Q8 .
""" + "".join(f'wd:{item["id"]} rdfs:label "{item["labels"]["en"]["value"]}"@en .\n' for item in ITEMS[2:])


@pytest.fixture
def api():
    with serve(wikidata_api(BY_ID)) as served:
        yield served


@pytest.fixture(params=["live", "json", "rdf"])
def wikidata(request, build):
    if request.param == "live":
        return Wikidata(CONTACT, url=request.getfixturevalue("api")[0])
    if request.param == "json":
        return build(gzip.compress(DUMP.encode()), "dump.json.gz")[0]
    return build(bz2.compress(TURTLE.encode()), "dump.ttl.bz2")[0]


VERDICTS = {
    "Tovald | born in | Orlen": "supported",
    "Mira Tovald | born in | Norland": "supported",
    "Mira Tovald | born in | Varde": "contradicted",
    "Mira Tovald | born in | 1952": "supported",
    "Mira Tovald | born on | 1 January 1952": "unknown",
    "Mira Tovald | height | 171 cm": "supported",
    "Mira Tovald | height | 1.71 feet": "contradicted",
    "Mira Tovald | VIAF ID | 113230702": "unknown",
    "Sanna Virta | is the head of government of | Orlen": "supported",
    "Sanna Virta | is the former head of government of | Orlen": "unknown",
    "Ilmar Rebane | is the head of government of | Orlen": "contradicted",
    "Orlen | head of government | Ilmar Rebane": "contradicted",
    "Orlen | head of government | Mira Tovald": "contradicted",
    "Ilmar Rebane | was the head of government of | Orlen": "supported",
    "Orlen | head of government until 2017 | Ilmar Rebane": "supported",
    "Orlen | head of government until 2015 | Ilmar Rebane": "unknown",
    "Orlen | head of government in 2012 | Ilmar Rebane": "supported",
    "Orlen | head of government in 2012 | Sanna Virta": "contradicted",
    "Orlen | has a population of | 52,800": "supported",
    "Orlen | has a population of | 41,200": "contradicted",
    "Orlen | population in 2000 | 41,200": "supported",
}


def test_ranks_times_precisions_and_units_are_honoured(wikidata):
    found = {claim: verdict(wikidata, claim) for claim in VERDICTS}
    assert found == VERDICTS


def test_a_question_about_now_gets_the_present_holder(wikidata):
    def told(question):
        return {str(fact.triple) for fact in Knowledge([wikidata]).facts_for(question, 6)}

    assert told("Who is the head of government of Orlen?") == {"(Orlen, head of government, Sanna Virta)"}
    assert "(Orlen, head of government until 2017, Ilmar Rebane)" in told("Who was Orlen's head of government?")
    assert told("Who was the head of government of Orlen in 2012?") == {
        "(Orlen, head of government until 2017, Ilmar Rebane)"
    }


def test_a_false_triple_is_corrected_and_cited_with_a_link(wikidata):
    cited = correct(
        wikidata,
        "Where was Mira Tovald born?",
        "Mira Tovald was born in {}.",
        "Mira Tovald, born in, {}",
        "Varde",
        "Orlen",
    )
    assert (cited["url"], cited["metadata"]["credit"]) == ("https://www.wikidata.org/wiki/Q1", "Wikidata, CC0")


def test_a_question_takes_few_requests_cold_and_none_warm(api):
    url, requests = api
    for most in (8, 0):
        requests.clear()
        knowledge = Knowledge([Wikidata(CONTACT, url=url)])
        facts = knowledge.facts_for("Who is the head of government of the town where Mira Tovald was born?", 6)
        assert [fact.object for fact in facts] == ["Orlen", "Sanna Virta"]
        assert {knowledge.match(fact.triple).verdict for fact in facts} == {"supported"}
        assert knowledge.evidence([("Mira Tovald was born in Orlen.", "")], "", find_fields)[0][0].fields
        assert len(requests) <= most
        assert all(request.headers["User-Agent"].startswith("cok-agent/0.1 (me@example.org) ") for request in requests)


def test_five_sentences_take_few_requests(api):
    url, requests = api
    answer = (
        "Mira Tovald was born in Orlen. Orlen is in Norland. Varde is in Sudland. "
        "Sanna Virta is the head of government of Orlen. Mira Tovald studied at Orlen Polytechnic."
    )
    assert check(answer, knowledge=Wikidata(CONTACT, url=url))["status"] == "verified"
    assert len(requests) <= 8


def test_a_reverse_question_goes_to_the_query_service(api, tmp_path):
    (tmp_path / "facts.ttl").write_text(TURTLE, encoding="utf-8")
    with oxigraph(tmp_path / "facts.ttl", tmp_path / "data") as query_url:
        knowledge = Knowledge(Wikidata(CONTACT, url=api[0], query_url=query_url))
        assert [answer.entity.label for answer in knowledge.answers("Who was born in Orlen?")] == ["Mira Tovald"]


def test_a_plain_number_has_no_unit(build):
    store, _ = build(TURTLE + 'wd:Q11 rdfs:label "Tarn"@en ; wdt:P2048 1.96 .', "dump.ttl")
    assert check("The height of Tarn is 1.96 feet.", knowledge=store)["status"] != "verified"


@pytest.mark.parametrize(("day", "expected"), [("25 December 1642", "unknown"), ("1 March 1643", "contradicted")])
def test_a_plain_date_may_have_been_moved_from_the_julian_calendar(build, day, expected):
    born = "<http://www.wikidata.org/prop/direct/P569>"
    store, _ = build(
        f'<a:Voss> {born} "1643-01-04T00:00:00Z"^^<http://www.w3.org/2001/XMLSchema#dateTime> .\n'
        f'{born} <http://www.w3.org/2000/01/rdf-schema#label> "date of birth" .\n',
        "facts.nt",
    )
    assert verdict(store, f"Voss | date of birth | {day}") == expected


def test_an_expired_reply_is_fetched_again(api):
    url, requests = api
    Wikidata(CONTACT, url=url).search("Orlen", 5)
    assert [hit.description for hit in Wikidata(CONTACT, url=url, expiry=timedelta(0)).search("Orlen", 5)] == [
        "town on the Sella",
        "",
    ]
    assert len(requests) == 2


def test_a_redirect_gives_its_targets_name(api):
    fact, *_ = Knowledge([Wikidata(CONTACT, url=api[0])]).facts_for("Where was Mira Tovald educated?", 3)
    assert (fact.object, fact.tail.url) == ("Orlen Polytechnic", "https://www.wikidata.org/wiki/Q7")


@pytest.mark.parametrize("connect", [Wikidata, lambda: Sparql("https://query.wikidata.org/sparql")])
def test_a_contact_is_required(monkeypatch, connect):
    monkeypatch.delenv("COK_WIKIDATA_CONTACT", raising=False)
    with pytest.raises(InputError, match="COK_WIKIDATA_CONTACT"):
        connect()


def test_the_limit_of_requests_a_minute_is_kept(api, monkeypatch):
    url, requests = api
    monkeypatch.setattr("cok_agent.knowledge.wikidata_api._PER_MINUTE", 3)
    for number in range(4):
        knowledge = Knowledge([Wikidata(CONTACT, url=url)])
        knowledge.facts_for(f"Who founded Nobody{number}?", 3)
    assert len(requests) == 3
    assert "used up" in knowledge.warnings[0]


@pytest.mark.parametrize(
    ("statement", "said", "expected"),
    [
        (claim("P1082", {"amount": "+4", "unit": "1"}, P518="Q3"), "population | 4", "unknown"),
        (claim("P17", "Q4", P1310="Q8"), "country | Norland", "unknown"),
        (claim("P17", "Q4", P5102="Q8"), "country | Norland", "unknown"),
        (claim("P6", "Q5", P580=2999), "head of government | Ilmar Rebane", "unknown"),
        (claim("P569", moment("1450-00-00", 9), P1480="Q5727902"), "date of birth | 1452", "unknown"),
        (claim("P69", "Q7", P512="Q9"), "educated at | Orlen Polytechnic", "supported"),
    ],
)
def test_a_qualifier_that_limits_a_statement_is_heeded(build, statement, said, expected):
    store, _ = build("\n".join(map(json.dumps, [entity("Q99", "Tarn", statement), *ITEMS])), "dump.json")
    assert verdict(store, f"Tarn | {said}") == expected


def test_a_value_node_is_remembered_as_long_as_the_dumper_remembers_it(build):
    about = "<http://www.wikidata.org/wiki/Special:EntityData/Q11> <http://schema.org/about> wd:Q11 ."
    later = f'{TURTLE} {about} wd:Q11 rdfs:label "Tarn"@en ; p:P2048 s:z . s:z ps:P2048 2.5 ; psv:P2048 v:d .'
    assert [fact.object for fact in Knowledge(build(later, "dump.ttl")[0]).facts_about("Tarn", 3)] == ["2.5 metre"]


@pytest.mark.parametrize(("body", "status"), [(b"Too many requests", 429), ({"error": {"code": "maxlag"}}, 200)])
def test_retry_after_is_obeyed(body, status):
    def respond(request):
        request.reply(body, status, Retry_After=1) if len(requests) == 1 else wikidata_api(BY_ID)(request)

    with serve(respond) as (url, requests):
        assert Knowledge([Wikidata(CONTACT, url=url)]).match(BIRTH).verdict == "supported"
    assert requests[1].time - requests[0].time >= 1


def test_a_long_retry_after_is_reported_and_no_request_goes_out_meanwhile():
    with serve(lambda request: request.reply(b"Later", 429, Retry_After=600)) as (url, requests):
        wikidata, began = Wikidata(CONTACT, url=url), time.monotonic()
        for knowledge in (Knowledge([wikidata]), Knowledge([wikidata])):
            assert knowledge.match(BIRTH).verdict == "unknown"
            assert "try again in" in knowledge.warnings[0]
    assert len(requests) == 1
    assert time.monotonic() - began < 30


def test_an_error_with_status_200_is_a_warning_and_is_not_cached():
    def respond(request):
        request.reply({"error": {"code": "readonly"}}) if len(requests) == 1 else wikidata_api(BY_ID)(request)

    with serve(respond) as (url, requests):
        first, second = (Knowledge([Wikidata(CONTACT, url=url)]) for _ in range(2))
        assert (first.match(BIRTH).verdict, second.match(BIRTH).verdict) == ("unknown", "supported")
    assert "readonly" in first.warnings[0]
    assert second.warnings == []


def test_a_dump_is_filtered_by_language_and_property(build):
    store, added = build(DUMP, "dump.json", language="de", properties=["P19", "P214"])
    facts = Knowledge([store]).facts_about("Mira Tovald (de)", 9)
    assert {fact.object for fact in facts} == {"Orlen (de)", "113230702"}
    assert added.facts == 2


def test_a_dump_that_stops_early_keeps_its_whole_lines(build):
    _, added = build(DUMP[: DUMP.index('{"type": "item", "id": "Q3"') + 20], "dump.json")
    assert added.facts == 10
    assert "line 4" in added.warnings[0]


@pytest.mark.parametrize(
    ("time", "precision", "text"),
    [
        ("+1952-03-11T00:00:00Z", 11, "11 March 1952"),
        ("+1952-03-11T00:00:00Z", 10, "March 1952"),
        ("+00000001952-00-00T00:00:00Z", 11, "1952"),
        ("+1952-00-00T00:00:00Z", 8, "1950s"),
        ("+2000-00-00T00:00:00Z", 7, "20th century"),
        ("-0044-03-15T00:00:00Z", 11, "15 March 44 BC"),
    ],
)
def test_a_date_has_no_more_than_its_precision(time, precision, text):
    assert written_date(time, precision) == text


def test_rdf_counts_years_before_the_era_from_zero():
    assert written_date("-0043-01-01T00:00:00Z", 9, has_year_zero=True) == "44 BC"
