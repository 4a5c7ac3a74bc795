"""Claims and questions against a sheet of staff and a shop's pages, with the real verifier."""

import json

import pytest

from cok_agent import KnowledgeBase, check
from cok_agent.knowledge import Fact, Knowledge
from cok_agent.knowledge.facts import literal

STAFF = """Staff ID,Name,Team,Manager,Pay (GBP),Insured,Languages,End date
7,Ada Voss,Optics,Rui Seco,"52,000",No,Polish; Greek,
8,Mei Tarn,Optics,Rui Seco,"61,000",Yes,Greek,
9,Jon Hale,Optics,Rui Seco,"48,000",Yes,Dutch,
4,Ola Brandt,Sales,Mei Tarn,"40,000",Yes,Dutch,2021-05-31
"""
SHOP = """@prefix s: <https://schema.org/> . @prefix : <http://example.org/> .
:Kettle s:name "Orlo Kettle" ; s:aggregateRating [ s:ratingValue 4.6 ] ;
    s:review [ s:author "Ida Renn" ; s:reviewRating [ s:ratingValue 1 ] ] .
:Quay s:name "Grey Quay" ; :boughtBy :Lund ; :dateCreated 1902 ; :createdBy :Brava .
:Lund s:name "Nils Lund" ; :birthYear 1871 .
:Brava s:name "Ines Brava" ; :birthYear 1850 ; s:description "sculptor" ; s:birthPlace :Sella .
"""
HALL = {"@type": "Place", "name": "Sella Hall"}
EVENTS = [
    {"name": "Winter Ball", "startDate": "2031-01-09T20:00", "offers": {"price": "12", "priceCurrency": "EUR"}},
    {"name": "Grey Tide Night", "startDate": "2031-02-20T18:30", "eventStatus": "https://schema.org/EventCancelled"},
]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("firm")
    (folder / "staff.csv").write_text(STAFF)
    (folder / "shop.ttl").write_text(SHOP)
    events = [{"@type": "Event", "location": HALL, **event} for event in EVENTS]
    (folder / "events.jsonld").write_text(json.dumps({"@context": "https://schema.org", "@graph": events}))
    KnowledgeBase.add(folder / "kb", folder / "staff.csv", folder / "shop.ttl", folder / "events.jsonld")
    return KnowledgeBase(folder / "kb")


@pytest.mark.parametrize(
    ("sound", "flawed"),
    [
        ("Ada Voss is paid £52,000.", "Ada Voss is paid €52,000."),
        ("Mei Tarn is insured.", "Ada Voss is insured."),
        ("Ada Voss speaks Polish.", "Ada Voss is Polish."),
        ("Ola Brandt worked in Sales.", "Ola Brandt works in Sales."),
        ("Three people work in Optics.", "Four people work in Optics."),
        ("Mei Tarn is insured. She is managed by Rui Seco.", "Mei Tarn is insured. She manages Rui Seco."),
        ("The Orlo Kettle is rated 4.6.", "The Orlo Kettle is rated 1."),
        ("Ida Renn gave the Orlo Kettle a rating of 1.", "Ida Renn gave the Orlo Kettle a rating of 3."),
        ("Mei Tarn has the highest pay.", "Ada Voss has the highest pay."),
        ("Ines Brava is older than Nils Lund.", "Nils Lund is older than Ines Brava."),
        ("The Winter Ball is on 9 January 2031.", "The Winter Ball is on 10 January 2031."),
        ("Grey Tide Night has been cancelled.", "Grey Tide Night is going ahead on 20 February 2031."),
        ("The Winter Ball is at Sella Hall. Entry costs €12.", "The Winter Ball is at Sella Hall. Entry costs €20."),
        (
            "Events at Sella Hall:\n- Winter Ball\n- Grey Tide Night",
            "Events at Sella Hall:\n- Winter Ball\n- Grey Quay",
        ),
        ("Grey Quay was created in 1902.", "Nils Lund bought Grey Quay in 1902."),
    ],
)
def test_a_claim_is_cited_and_its_flawed_twin_is_not(store, sound, flawed):
    assert check(sound, knowledge=store)["status"] == "verified"
    assert check(flawed, knowledge=store)["status"] != "verified"


@pytest.mark.parametrize(
    ("question", "first"),
    [
        ("Who earns more, Ada Voss or Mei Tarn?", "(Mei Tarn, has higher Pay than, Ada Voss"),
        ("Who has the highest pay?", "(Mei Tarn, has the highest Pay in the graph, 61,000 GBP)"),
        ("Where is the Winner Ball?", "(Winter Ball, location, Sella Hall)"),
        ("How many people are in Optics?", "(3 in the graph), team, Optics)"),
    ],
)
def test_a_question_gets_the_fact_that_is_worked_out_for_it(store, question, first):
    assert first in str(Knowledge([store]).facts_for(question, 6)[0].triple)


def test_a_noun_that_says_what_someone_is_leads_to_them(store):
    [answer] = Knowledge([store]).answers("Where was the sculptor of Grey Quay born?")
    assert answer.entity.label == "Sella"


STALLS = """Stall,Tenant,Goods,Rent (£),Rent paid,Notes
S1,Mara Quill,"honey, candles",28,Yes,Needs a power socket on Fridays
S2,Tom Pell,"honey, cheese",35,No,Market treasurer
S3,Una Marsh,bread,31,Yes,
Total,,,94,,
"""


@pytest.mark.parametrize(
    ("claim", "holds"),
    [
        ("Tom Pell hasn't paid his rent.", True),
        ("Tom Pell has paid his rent.", False),
        ("Tom Pell paid £35 in rent for stall S2.", False),
        ("Tom Pell rents stall S2.", True),
        ("Mara Quill and Tom Pell both sell honey.", True),
        ("Mara Quill and Una Marsh both sell honey.", False),
        ("Tom Pell is the market treasurer.", True),
        ("Una Marsh is the market treasurer.", False),
        ("Mara Quill needs a power socket.", True),
    ],
)
def test_a_claim_about_a_person_finds_the_row_that_a_code_names(build, claim, holds):
    store, _ = build(STALLS, "stalls.csv")
    assert (check(claim, knowledge=[store])["status"] == "verified") is holds


def test_a_row_of_totals_is_not_the_highest(build):
    store, _ = build(STALLS, "stalls.csv")
    assert check("S2 has the highest rent.", knowledge=[store])["status"] == "verified"
    assert check("The total rent is £94.", knowledge=[store])["status"] == "verified"


@pytest.mark.parametrize("heading", ["Revenue (€m)", "revenue_million_eur", "Revenue (EUR millions)"])
def test_a_headings_scale_holds_for_its_cells(build, heading):
    store, _ = build(f"Name,Town,Staff,{heading}\nSella,Orlen,40,820\nTarn,Kessel,55,310\n")
    claims = ("Sella has a revenue of €820 million.", "Sella has a revenue of €820.")
    assert [check(claim, knowledge=[store])["status"] == "verified" for claim in claims] == [True, False]


@pytest.mark.parametrize(
    ("claim", "holds"),
    [
        ("Harbour Stew cooks for 1 hour and 5 minutes.", True),
        ("Harbour Stew cooks for 65 minutes.", True),
        ("Harbour Stew cooks for 20 minutes.", False),
        ("Harbour Stew uses coconut milk.", True),
        ("Harbour Stew uses 300 ml of coconut milk.", False),
        ("Harbour Stew serves six.", True),
        ("Harbour Stew serves four.", False),
    ],
)
def test_durations_and_amounts_of_things_are_read(build, claim, holds):
    rows = "Harbour Stew,PT20M,PT1H5M,6 servings,400 ml coconut milk\nOat Bread,PT10M,PT40M,4 servings,300 ml water\n"
    store, _ = build("Name,prepTime,cookTime,Yield,Ingredient\n" + rows)
    assert (check(claim, knowledge=[store])["status"] == "verified") is holds


@pytest.mark.parametrize("heading", ["cases per million", "Cases (per thousand)"])
def test_a_rates_base_is_no_scale(heading):
    assert Fact(literal("Orlen"), literal(heading), literal("12")).value.amount == 12


@pytest.mark.parametrize(
    ("heading", "measure"),
    [
        ("price eur per kg", ("price per kg", "22.80 EUR")),
        ("price per kg", ("price per kg", "22.80")),
        ("unit cost per litre", ("unit cost per litre", "22.80")),
        ("Rent (EUR/month)", ("Rent per month", "22.80 EUR")),
    ],
)
def test_what_follows_per_is_not_the_values_unit(heading, measure):
    assert Fact(literal("Tarn"), literal(heading), literal("22.80")).measure == measure
