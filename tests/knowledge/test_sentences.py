import pytest
from hypothesis import given
from hypothesis import strategies as st

from cok_agent import check
from cok_agent.knowledge import Knowledge
from cok_agent.language.words import word_set
from cok_agent.report import Triple
from cok_agent.verification.fact_fields import find_fields
from tests.knowledge.world import FACTS


def cases(text):
    return pytest.mark.parametrize("claim", [line.strip() for line in text.strip().splitlines()])


def status(source, claim):
    return check(claim, knowledge=[source])["status"]


@cases("""
    Euler was born in Basel.
    euler was born in basel
    Basel is where Euler was born.
    Euler's birthplace is Basel.
    The birthplace of Leonhard Euler was Basel, Switzerland.
    Euler was born in Basel and died in Saint Petersburg.
    Euler was born on 15 April 1707 in Basel.
    Euler was born in Basel in 1707, and he died in 1783.
    In 1707, Euler was born in Basel.
    Born in Basel, Euler died in Saint Petersburg.
    Euler, who was born in Basel, married Katharina Gsell.
    Euler was a mathematician and physicist.
    Euler, a mathematician, studied at the University of Basel.
    Euler and Johann Bernoulli were born in Basel.
    Émilie du Châtelet was born in Paris.
    Switzerland borders France, Italy and Austria.
    Switzerland and Italy share a border.
    The capital of Switzerland is Bern.
    Bern is Switzerland's capital.
    Switzerland has a population of about 8.8 million.
    German is an official language of Switzerland.
    The developer of Persona 5 is headquartered in Tokyo.
    Atlus, the developer of Persona 5, is based in Tokyo.
    The developer of Persona 5, Atlus, is based in Tokyo.
    Persona 5 developer Atlus is based in Tokyo.
    Persona 5 was developed by Atlus, which is owned by Sega.
    Persona 5 was developed by Atlus, whose headquarters are in Tokyo.
    Atlus (owned by Sega) developed Persona 5.
    The company that developed Persona 5 is owned by Sega.
    Sega owns the studio that developed Persona 5.
    The owner of the developer of Persona 5 is headquartered in Shinagawa.
    The headquarters of Atlus are located in Tokyo.
    Atlus's headquarters is in Tokyo.
    Atlus has its headquarters in Tokyo.
    Atlus is Tokyo-based.
    Persona 5 take place in Tokyo
    Persona 5 is a role-playing game developed by Atlus.
    It was Atlus that developed Persona 5.
    Kestrel Robotics was founded by Liis Kask in 2015.
    Kestrel was founded in 2015 by Liis Kask and has 120 employees.
    The Heron X2 weighs 1.2 kg and costs 1,900 euros.
    The Heron X2 has a flight time of 42 minutes.
    Kestrel Robotics ships goods to Finland.
    Bjarne Stroustrup designed C++.
    "The Hitchhiker's Guide to the Galaxy" was written by Douglas Adams.
    Washington, D.C. is the capital of the United States.
    Euler was Swiss.
    that Euler was born in Basel
    Euler was a Swiss citizen.
    Euler (1707–1783) was a Swiss mathematician who was born in Basel.
    Atlus is a subsidiary of Sega.
    Switzerland's neighbors include France as well as Italy.
    Countries that border Switzerland include France and Italy.
    France, Italy and Austria border Switzerland.
    Switzerland borders: France, Italy.
    The Heron X2 flies for 42 minutes.
    New York is in the USA.
    Dogs are animals.
    A dog can bark.
    Penguins cannot fly.
    A knife is used for cutting bread.
""")
def test_a_stated_sentence_is_verified(world, claim):
    assert status(world, claim) == "verified"


def test_a_symmetric_fact_bears_out_a_joint_subject(world):
    assert status(world, "Euler and Katharina Gsell were married.") == "verified"


@cases("""
    Euler died in Basel.
    Euler was not born in Basel.
    Euler wasn't born in Basel.
    Euler was born near Basel.
    Euler was born outside Basel.
    Euler's father was born in Basel.
    The father of Euler was born in Basel.
    A friend of Euler was born in Basel.
    Paul Euler was born in Basel.
    Euler was born in Basel Street.
    Euler was born in Basel's twin town.
    Euler was born in a suburb of Basel.
    It is false that Euler was born in Basel.
    Some deny that Euler was born in Basel.
    Nobody thinks Euler was born in Basel.
    Was Euler born in Basel?
    Euler may have been born in Basel.
    Atlus will be owned by Sega.
    Euler was born in Basel or in Bern.
    Unlike Euler, Gauss was born in Basel.
    Euler met Gauss, who was born in Basel.
    Euler met a baker who was born in Basel.
    Euler had a cousin, who was born in Basel.
    Euler had a cousin, and she was born in Basel.
    Euler was a friend of the mathematician.
    Basel was born in Euler.
    Persona 5 developed Atlus.
    Persona 5 Royal was developed by Atlus.
    Persona 6 was developed by Atlus.
    The sequel to Persona 5 was developed by Atlus.
    The developer of Persona 5 owns Sega.
    The publisher of Persona 5 is headquartered in Tokyo.
    The owner of Atlus is headquartered in Tokyo.
    Persona 5 is headquartered in Tokyo.
    Atlus and Sega own each other.
    Atlus is a rival of a company based in Tokyo.
    Atlus is no longer owned by Sega.
    Switzerland is the capital of Bern.
    The capital of Switzerland is not Bern.
    The former capital of Switzerland is Bern.
    The Heron X2 costs 1,900 dollars.
    Kestrel Robotics has 120 customers.
    Bjarne Stroustrup designed C.
    Euler was German.
    The country where Euler was born is Basel.
    The critic praised Euler and was born in Basel.
    Euler married a Swiss painter.
    The Heron X2 recharges in 42 minutes.
    Animals are dogs.
    Penguins can fly.
    No dog can bark.
""")
def test_a_sentence_that_is_not_stated_is_not_verified(world, claim):
    assert status(world, claim) != "verified"


@pytest.mark.parametrize(
    ("failed", "correction"),
    [
        (("Euler", "was born in", "Bern"), ("Leonhard Euler", "place of birth", "Basel")),
        (("Capcom", "developed", "Persona 5"), ("Persona 5", "developer", "Atlus")),
        (("Atlus", "owns", "Sega"), ("Atlus", "owned by", "Sega")),
        (("Kestrel", "founded", "2012"), ("Kestrel Robotics", "inception", "2015")),
        (("Heron X2", "can fly for", "3 hours"), ("Heron X2", "flight time", "42 minutes")),
    ],
)
def test_a_failed_triple_gets_the_fact_that_corrects_it(knowledge, failed, correction):
    assert knowledge.corrections(Triple(*failed), 3)[0].triple == correction


@pytest.mark.parametrize("draft", ["Atlus has its head office in Osaka.", "Atlus is run out of Osaka."])
def test_a_failed_sentence_gets_it_too(knowledge, draft):
    assert knowledge.corrections(draft, 3)[0].object == "Tokyo"


def test_an_excluded_claim_shows_what_is_stated_instead(world):
    report = check("Persona 5 was developed by Atlus, which is headquartered in Osaka.", knowledge=[world])
    [span] = [span for span in report["spans"] if span["verdict"] != "supported"]
    assert (span["verdict"], span["evidence"][0]["quote"]) == ("contradicted", "(Atlus, headquarters location, Tokyo)")


WORDS = sorted(
    {*FACTS.split(), *word_set("the of 's is was not and , . ? ( ) who which where what how it in a that name")}
)


@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=14).map(" ".join))
def test_any_text_is_read_without_a_crash(world, text):
    knowledge = Knowledge([world])
    for found in knowledge.evidence([(text, ""), (text, text)], text, find_fields):
        assert all(field.facts for field in found[0].fields)
    assert len(knowledge.facts_for(text, 4)) <= 4
    assert knowledge.match(Triple(text, text, "Basel")).verdict in ("supported", "contradicted", "unknown")


def test_a_name_slipped_into_a_list_is_not_cited_from_another_fact(build):
    rows = ["Vell,borders,Tarn", "Vell,borders,Sella", "Vell,trades with,Orlen", "Tarn,borders,Orlen"]
    store, _ = build("\n".join(["subject,relation,object", *rows]))
    assert check("Vell borders Tarn, Sella and Orlen.", knowledge=[store])["text"].endswith("Orlen [?].")
    assert status(store, "Vell borders Tarn and Sella.") == "verified"


def test_each_member_of_a_long_list_is_cited_from_its_own_fact(build):
    names = ["West Tarn", "Tarn", *(f"{letter}orvik" for letter in "BCDFGHJKLMNPRS")]
    store, _ = build("\n".join(["subject,relation,object", *(f"{name},borders,Vell" for name in names)]))
    report = check(f"Vell borders {', '.join(names[:-1])} and {names[-1]}.", knowledge=[store])
    assert report["status"] == "verified"
    assert {reference["metadata"]["triple"][0] for reference in report["references"]} == set(names)


def test_words_that_repeat_a_description_are_no_unknown_name(build):
    turtle = """@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
        :t rdfs:label "Tarnia"; rdfs:comment "republic in the north"; :capital :v . :v rdfs:label "Vell" ."""
    store, _ = build(turtle, "facts.ttl")
    assert status(store, "The capital of the Republic of Tarnia is Vell.") == "verified"
    assert status(store, "The capital of the Kingdom of Tarnia is Vell.") != "verified"


def test_what_the_verifier_knows_of_a_name_is_not_cited_from_unrelated_facts(build):
    store, _ = build("subject,relation,object\nNissan,country,Japan\nNissan,owned by,Renault")
    assert status(store, "Nissan is a car maker.") == "unverified"


def test_a_lists_sound_member_is_cited_after_a_doubted_one(build):
    store, _ = build("subject,relation,object\nTarn Air,headquarters,Vell\nTarn Air,hub,Sella Airport")
    text = check("Tarn Air is based in Vell, and has hubs at Orlen Airport and Sella Airport.", knowledge=[store])[
        "text"
    ]
    assert "Vell [2]" in text
    assert text.endswith("Orlen Airport [?] and Sella Airport [1].")
