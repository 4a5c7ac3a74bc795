"""Graphs and tables as people make them."""

from datetime import date

import pytest
from openpyxl import Workbook

from cok_agent.knowledge import Knowledge, KnowledgeBase
from tests.knowledge.loop import verdict

PREFIXES = """
@prefix : <http://example.org/> . @prefix s: <http://schema.org/> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""


def told(store, name):
    facts = Knowledge([store]).facts_about(name, 50)
    return {
        " | ".join(filter(None, (*fact.measure, fact.period, fact.remarks))) for fact in facts if fact.subject == name
    }


@pytest.mark.parametrize(
    ("turtle", "facts"),
    [
        (':Tarn s:weight [ s:value 180 ; s:unitCode "GRM" ] .', {"weight | 180 g"}),
        (':Tarn s:offers [ a s:Offer ; s:price 9 ; s:priceCurrency "USD" ] .', {"offers price | 9 USD"}),
        (
            ':Tarn s:address [ s:addressLocality "Orlen" ; s:postalCode "B1" ] .',
            {"address locality | Orlen | postal code: B1", "address postal code | B1 | address locality: Orlen"},
        ),
        (':Tarn :chair [ :chair :Voss ; s:startDate "2001" ; s:endDate "2009" ] .', {"chair | Voss | 2001/2009"}),
        (":sale7 a :Sale ; :seller :Tarn ; :buyer :Voss .", {"seller of sale buyer | Voss"}),
        (":Tarn :authors (:A :B :C :D :E) .", {f"authors | {name}" for name in "ABCDE"}),
        (':Tarn :listed "0"^^xsd:boolean ; :revenueEUR 5 .', {"listed | false", "revenue | 5 EUR"}),
        (":Tarn :warrantyInMonths 24 ; :birthYear 1990 .", {"warranty | 24 months", "birth year | 1990"}),
        (':x rdfs:label "Tarn" ; owl:sameAs :y . :z owl:sameAs :y ; :site :Orlen .', {"site | Orlen"}),
        (":Tarn s:ratingValue 4.7E0 ; s:availability s:InStock .", {"rating value | 4.7", "availability | in stock"}),
        (':Tarn s:itemCondition "https://schema.org/UsedCondition" .', {"item condition | used condition"}),
        (':Tarn s:address [ s:addressCountry "NO" ] ; :grade "NO" .', {"address country | Norway", "grade | NO"}),
        (
            ':Tarn s:additionalProperty [ a s:PropertyValue ; s:name "Top speed" ; s:value 9 ; s:unitText "km/h" ] .',
            {"Top speed | 9 km/h"},
        ),
        (':P7 rdfs:comment "Its maker." . :Tarn :P7 :Voss .', {"Its maker | Voss"}),
    ],
)
def test_rdf_gives_plain_facts_about_named_things(build, turtle, facts):
    assert told(build(PREFIXES + turtle, "facts.ttl")[0], "Tarn") == facts


def test_a_given_and_a_family_name_are_a_name(build):
    store, _ = build(PREFIXES + ':e1 s:givenName "Ada" ; s:familyName "Voss" ; :site :Orlen .', "facts.ttl")
    assert "site | Orlen" in told(store, "Ada Voss")


STAFF = {"team | Optics", "manager | Rui Seco"}
SKILLS = {"skills | Optics", "skills | Sales"}
WHOLE_CELLS = {"address | Quay Street, Orlen", "notes | Kind, but late."}
LEAVER = {"team | Optics | /2020-01-31", "town | Orlen", "End date | 2020-01-31"}


@pytest.mark.parametrize(
    ("content", "facts"),
    [
        ("Person,Team,Manager\nAda Voss,Optics,Rui Seco\n", STAFF),
        ("person,team,manager\nAda Voss,Optics,Rui Seco\nRui Seco,Sales,\n", STAFF),
        ("Staff list\n\nNo;Person;Team;Manager;Room\n7;Ada Voss;Optics;Rui Seco;n/a\n", STAFF | {"no | 7"}),
        ("Team,Name,Manager,\nOptics,Ada Voss,Rui Seco,\n", STAFF),
        ("Person\tTeam\nAda Voss\tOptics\nAda Voss\tSales\n", {"team | Optics", "team | Sales"}),
        ("Name;Pay (€);Town\nAda Voss;1250,50;Umeå\n".encode("cp1252"), {"Pay | €1250.50", "town | Umeå"}),
        ('Name,Site,Skills\nAda Voss,Orlen; Tarn,"Optics, Sales"\n', {"site | Orlen", "site | Tarn", *SKILLS}),
        ('Name,Address,Notes\nAda Voss,"Quay Street, Orlen","Kind, but late."\n', WHOLE_CELLS),
        ("Employee,Team,Town,End date\nAda Voss,Optics,Orlen,2020-01-31\n", LEAVER),
        ("Name,Team,End date\nAda Voss,Optics,2020-01-31\n", {"team | Optics", "End date | 2020-01-31"}),
        ("First name,Last name,Age\nAda,Voss,41\n", {"First name | Ada", "Last name | Voss", "age | 41"}),
        ("head,relation,tail,valid_to,source\nAda Voss,leads,Tarn,2009-05-01,web\n", {"leads | Tarn | /2009-05-01"}),
        ("head,relation,tail,share\nAda Voss,owns,Tarn,40%\n", {"owns | Tarn | share: 40%"}),
        ("Ada Voss,Born In,Orlen\nRui Seco,Works At,Tarn\n", {"Born In | Orlen"}),
    ],
)
def test_a_table_is_read_by_its_shape(build, content, facts):
    store, added = build(content)
    assert (told(store, "Ada Voss"), added.warnings, len(added.readings)) == (facts, [], 1)


def test_a_row_that_is_marked_false_or_past_bears_nothing_out(build):
    store, _ = build(
        "subject,relation,object,holds,retracted,valid_to\n"
        "Tarn,owner,Ada,false,,\nTarn,owner,Rui,,true,\nTarn,owner,Mei,,,2009\nTarn,owner,Jon,true,false,\n"
    )
    names = ("Ada", "Rui", "Mei", "Jon")
    assert [name for name in names if verdict(store, f"{name} | owns | Tarn") == "supported"] == ["Jon"]


def test_a_workbook_gives_its_visible_sheets_as_they_are_shown(tmp_path):
    book = Workbook()
    for row in (["Product", "Price", "Margin", "Launch", "Sold"], ["Heron", 700.0, 0.07, date(2020, 3, 1), True]):
        book.active.append(row)
    book.active["B2"].number_format, book.active["C2"].number_format = "#,##0 [$€-407]", "0%"
    book.active["D2"].number_format = "mmm yyyy"
    hidden = book.create_sheet("Drafts")
    hidden.sheet_state = "hidden"
    for row in (["Product", "Colour"], ["Heron", "red"]):
        hidden.append(row)
    book.save(tmp_path / "products.xlsx")
    added = KnowledgeBase.add(tmp_path / "kb", tmp_path / "products.xlsx")
    facts = {"price | 700 €", "margin | 7%", "launch | March 2020", "sold | True"}
    assert told(KnowledgeBase(tmp_path / "kb"), "Heron") == facts
    assert added.readings == (
        "products.xlsx: sheet Sheet: one thing a row, named by Product, with Price, Margin, Launch, Sold",
    )
