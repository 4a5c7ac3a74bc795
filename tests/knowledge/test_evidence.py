"""What the verifier is given for a claim."""

import pytest

from cok_agent import check
from cok_agent.knowledge import Knowledge
from cok_agent.verification.fact_fields import find_fields
from tests.knowledge.loop import verdict


def found(source, *claims, question=""):
    return Knowledge(source).evidence([(claim, "") for claim in claims], question, find_fields)[-1][0]


def fields(source, *claims, **options):
    return [f"{field.record} | {field.text}" for field in found(source, *claims, **options).fields]


@pytest.mark.parametrize(
    ("claim", "field"),
    [
        ("Euler first saw the light in Basel.", "Leonhard Euler | place of birth: Basel."),
        ("Euler was born in Switzerland.", "Leonhard Euler | place of birth: Basel, Switzerland."),
        ("Euler was Swiss.", "Leonhard Euler | country of citizenship: Switzerland (Swiss)."),
        ("New York lies in the USA.", "New York | country: United States (USA)."),
        ("The Heron X2 weighs 1200 g.", "Heron X2 | mass: 1.2 kg."),
        ("Italy borders on Switzerland.", "Italy | shares border with: Switzerland."),
        ("Switzerland borders three countries.", "Switzerland | number of shares border with in the graph: 3."),
        ("The owner of Atlus is headquartered in Shinagawa.", "Sega | headquarters location: Shinagawa."),
        ("The owner of the developer of Persona 5 is headquartered in Shinagawa.", "Atlus | owned by: Sega."),
    ],
)
def test_a_claim_gets_its_facts_as_fields(world, claim, field):
    assert field in fields(world, claim)


@pytest.mark.parametrize(
    ("claim", "withheld"),
    [
        ("Persona 5 developed Atlus.", "developer: Atlus"),
        ("Sega is owned by Atlus.", "owned by: Sega"),
        ("Switzerland is the capital of Bern.", "capital: Bern"),
        ("Animals are dogs.", "is a"),
    ],
)
def test_a_fact_that_plainly_runs_the_other_way_is_withheld(world, claim, withheld):
    assert not any(withheld in field for field in fields(world, claim))


@pytest.mark.parametrize(
    "claim",
    [
        "Sega's owner is Atlus.",
        "The capital of Bern is Switzerland.",
        "Euler's father was born in Basel.",
        "The owner of Atlus is headquartered in Tokyo.",
        "Euler was educated at Saint Petersburg.",
    ],
)
def test_a_fact_that_only_shares_the_claims_names_does_not_bear_it_out(world, claim):
    assert check(claim, knowledge=[world])["status"] != "verified"


def test_a_claim_in_the_graphs_own_words_needs_no_verifier(world):
    for claim in (
        "Atlus is owned by Sega.",
        "Bern is the capital of Switzerland.",
        "Euler's spouse was Katharina Gsell.",
    ):
        assert len(found(world, claim).exact) == 1
    assert not found(world, "Atlus is not owned by Sega.").exact


def test_a_name_that_no_fact_joins_to_the_claim_is_marked(world):
    claim = "Switzerland borders France, Japan and Zorblax."
    assert [claim[start:end] for start, end in found(world, claim).unjoined] == ["Japan", "Zorblax"]


@pytest.mark.parametrize(
    ("claims", "record"),
    [
        (["Euler was a mathematician.", "He loved music.", "He was born in Basel."], "Leonhard Euler"),
        (["Euler", "Born: Basel"], "Leonhard Euler"),
        (["Atlus makes games.", "The company is based in Tokyo."], "Atlus"),
        (["Persona 5 was developed by Atlus.", "The studio is headquartered in Tokyo."], "Atlus"),
        (["The developer of Persona 5 is Atlus.", "They are based in Tokyo."], "Atlus"),
        (["Johann Bernoulli taught.", "Bernoulli was born in Basel."], "Johann Bernoulli"),
        (["Euler was a mathematician.", "Zorblax was one too.", "He was born in Basel."], None),
    ],
)
def test_the_subject_is_followed_through_a_text(world, claims, record):
    records = [field.record for field in found(world, *claims).fields]
    assert record in records if record else "Leonhard Euler" not in records


def test_an_answer_starts_out_being_about_what_the_question_is(world):
    question = "Where is the owner of Atlus headquartered?"
    assert fields(world, "It is in Shinagawa.", question=question) == ["Sega | headquarters location: Shinagawa."]


NAMESAKES = "Name,Born,Employer\n" + "".join(f"John Smith,{1900 + n},Firm {chr(65 + n % 26)}{n}\n" for n in range(100))


def test_namesakes_are_kept_apart(build):
    store, _ = build(NAMESAKES)
    assert fields(store, "John Smith was born in 1977.") == ["John Smith | born: 1977."]
    mixed = " ".join(fields(store, "John Smith was born in 1977 and works for Firm A0."))
    assert ("1977" in mixed) != ("Firm A0" in mixed)
    assert found(store, "John Smith was born in 1850.").swaps == []


def test_only_an_owner_of_all_of_it_owns_it_wholly(build):
    store, _ = build("Tarn,owned by,Voss\nTarn,owned by,Seco\nSella,owned by,Voss\n")
    assert found(store, "Tarn is wholly owned by Voss.").unjoined
    assert fields(store, "Sella is wholly owned by Voss.") == ["Sella | owned by: Voss."]


def test_what_has_ended_is_shown_only_for_a_claim_about_the_past(build):
    store, _ = build("head,relation,tail,from,until\nTarn,chair,Voss,2001,2009\nTarn,former owner,Seco,,\n")
    assert fields(store, "Voss is the chair of Tarn.") + fields(store, "Seco is the owner of Tarn.") == []
    assert fields(store, "Voss chaired Tarn in 2005.") == [
        "Tarn | chair: Voss (from 2001 until 2009, so also during 2005)."
    ]


@pytest.mark.parametrize(
    ("claim", "swapped"),
    [
        ("Euler died in Basel.", ["Euler died in Saint Petersburg."]),
        ("Sega does not own Atlus.", ["Sega does own Atlus."]),
        ("Switzerland borders Japan.", []),
        ("The capital of Switzerland was Basel.", []),
    ],
)
def test_only_a_denial_or_a_relation_with_one_value_can_rule_a_claim_out(world, claim, swapped):
    assert [text for text, _ in found(world, claim).swaps] == swapped


def test_a_symbol_makes_another_name(build):
    store, _ = build("Tarn,uses,C\n")
    assert found(store, "Tarn uses C.").exact
    assert verdict(store, "Tarn | uses | C++") == "unknown"
    assert not found(store, "Tarn uses C++.").exact


@pytest.mark.parametrize(
    "claim", ["Tarn was founded in Norland.", "Tarn makes pumps and is owned by Norland.", "Tarn belongs to Orlen."]
)
def test_a_near_relation_does_not_bear_a_claim_out(build, claim):
    store, _ = build(
        "Tarn,country of origin,Norland\nTarn,location,Orlen\n"
        "Sella,founded in,Varde\nSella,owned by,Voss\nSella,belongs to,Seco\nSella,located in,Varde\n"
    )
    assert check(claim, knowledge=[store])["status"] != "verified"
    assert check("Tarn is now located in Orlen.", knowledge=[store])["status"] == "verified"


def test_an_answer_may_name_things_as_its_question_does(world):
    for question, claim in (
        ("where was euler born", "euler was born in Basel"),
        ("Where was Leonhard Eulre born?", "Leonhard Eulre was born in Basel, a city."),
    ):
        evidence = found(world, claim, question=question)
        assert evidence.exact or (evidence.fields and not evidence.unjoined)


def test_an_answer_chooses_among_the_namesakes_that_its_question_leaves_open(build):
    store, _ = build("Name,Country,River\nOrlen,Norland,Ash\nOrlen,Sella,Elm\n")
    for country in ("Norland", "Sella"):
        shown = fields(store, f"Orlen lies in {country}.", question="What is the country of Orlen?")
        assert shown == [f"Orlen | country: {country}."]


def test_a_title_or_a_class_is_no_surname(build):
    store, _ = build("Ada Voss,place of birth,Orlen\nAda Voss,award,Tarn Medal\nA Ship Is Born,award,Sella Cup\n")
    claims = ["Ada Voss was a pilot.", "Born in Orlen, she flew.", "She won the Tarn Medal."]
    assert "Ada Voss | award: Tarn Medal." in fields(store, *claims)


def test_a_count_in_words_must_be_the_graphs(world):
    assert not found(world, "Switzerland borders three countries.").unjoined
    assert found(world, "Switzerland borders four countries.").unjoined


def test_a_claim_is_compared_with_the_others_that_the_question_names(build):
    store, _ = build("Tarn,hub,Orlen\nTarn,hub,Varde\nSella,hub,Orlen\n")
    shown = fields(store, "Sella has the most hubs.", question="Which of Tarn and Sella has the most hubs?")
    assert "Sella | has fewer hub in the graph than: Tarn (1 against 2)." in shown


def test_a_name_that_an_apter_fact_accounts_for_rules_nothing_out(build):
    store, _ = build("Norland,capital,Orlen\nNorland,largest city,Varde\nVarde,country,Norland\n")
    assert not found(store, "Varde, in Norland, is its largest city.").swaps
