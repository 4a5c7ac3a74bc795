import pytest

from cok_agent import check
from cok_agent.report import Triple
from tests.knowledge.loop import verdict


def triple(text):
    return Triple(*text.split(" | "))


def cases(text):
    return pytest.mark.parametrize("claim", [line.strip() for line in text.strip().splitlines()])


@cases("""
    Euler | was born in | Basel
    L. Euler | birthplace | basel
    leonhard euler | birthPlace | Basel
    Basel | is the birthplace of | Leonhard Euler
    Emilie du Chatelet | is a native of | Paris
    Euler | born in | Switzerland
    Euler | born in | Europe
    Euler | born in | Basel, Switzerland
    Euler | was born in the city of | Basel
    Euler | born in | 1707
    Euler | born on | April 15, 1707
    Euler | born | April 1707
    Euler | was a | mathematician
    Euler | nationality | Swiss
    Basel | has twinned administrative bodies with | Shanghai
    Euler | passed away in | Saint Petersburg
    Euler | studied under | Johann Bernoulli
    Katharina Gsell | was married to | Euler
    Italy | borders | Switzerland
    Bern | is the capital of | Switzerland
    Bern | continent | Europe
    Switzerland | has a population of | about 8.8 million
    Paris | is a | settlement
    Atlus | developed | Persona 5
    Atlus Inc. | is based in | Japan
    Sega | owns | Atlus
    Kestrel | founder | Kask
    Kestrel Robotics | employs | 120 people
    Heron X2 | weighs | 1200 g
    Heron X2 | costs | €1,900
    Heron X2 | is a product made by | Kestrel Robotics
    Varma and Oja | audits | Kestrel Robotics
    Kestrel Robotics | is audited by | Varma & Oja
    Kestrel Robotics | ships goods to | Finland
    Heron X2 | was authorized by | EASA
    EASA | approved | Heron X2
    C++ | designer | Stroustrup
    Douglas Adams | wrote | Hitchhiker’s Guide to the Galaxy
    dogs | are | animals
    a dog | can | bark
    penguins | cannot | fly
    knife | is used for | cutting bread
    cold | is the opposite of | hot
""")
def test_a_reworded_fact_is_supported(world, claim):
    assert verdict(world, claim) == "supported"


def test_a_year_without_its_preposition_is_supported(world):
    assert verdict(world, "Atlus | founded | 1986") == "supported"


@cases("""
    Euler | born in | Paris
    Euler | born in | France
    Euler | died in | Basel
    Euler | was not born in | Basel
    Euler | was not born in | Switzerland
    Euler | born in | 1708
    Euler | born on | 16 April 1707
    Switzerland | capital | Basel
    Basel | is the capital of | Switzerland
    Atlus | is headquartered in | Osaka
    Sega | does not own | Atlus
    Heron X2 | weighs | 1.2 g
    Heron X2 | flight time | 24 minutes
    penguin | can | fly
""")
def test_an_excluded_claim_is_contradicted_with_what_is_stated(world, claim):
    [checked] = check("", triples=[triple(claim)], knowledge=world)["triples"]
    assert (checked["verdict"], bool(checked["evidence"])) == ("contradicted", True)


@cases("""
    Basel | was born in | Euler
    Switzerland | holds a citizenship of | Euler
    mathematician | works as a | Euler
    Euler | lived in | Basel
    Euler | was born near | Basel
    Euler | may have been born in | Basel
    Euler | born in | the Alps
    Euler | born in | Basel, Texas
    Euler | died in | Asia
    Euler | died on | 18 September 1783
    Euler | place of birth | 1707
    Euler | occupation | astronomer
    Euler | speaks | Swiss
    FC Basel | won in | 1967
    Euler | educated at | Saint Petersburg
    Euler | was a friend of | Johann Bernoulli
    Johann Bernoulli | studied under | Euler
    York | country | United States
    Switzerland | borders | Germany
    France | borders | Italy
    city | is a type of | Paris
    settlement | is a kind of | city
    Persona 5 | developed | Atlus
    Persona 6 | developer | Atlus
    Persona 5 | director | Ingmar Bergman
    Persona 5 | was acquired by | Atlus
    Atlus | owns | Sega
    Atlus | was founded in | Tokyo
    Liis Kask | was founded by | Kestrel Robotics
    Kestrel Robotics | audits | Varma & Oja
    Kestrel Robotics | imports from | Finland
    Finland | ships goods to | Kestrel Robotics
    Heron X2 | was rejected by | EASA
    C# | designed by | Dennis Ritchie
    animal | is a | dog
""")
def test_what_the_graph_neither_states_nor_excludes_is_unknown(world, claim):
    assert verdict(world, claim) == "unknown"


def test_a_path_cites_each_step(world):
    [checked] = check("", triples=[triple("Euler | place of birth | Switzerland")], knowledge=world)["triples"]
    assert [evidence["quote"] for evidence in checked["evidence"]] == [
        "(Leonhard Euler, place of birth, Basel)",
        "(Basel, country, Switzerland)",
    ]


def test_a_short_name_needs_a_sign_that_it_is_one(build):
    store, _ = build("Liis Kask,mentors,Ann\nNew Orlen,mentors,Ann\nHeron X2,mentors,Ann\n")

    verdicts = [verdict(store, f"{name} | mentors | Ann") for name in ("Kask", "Orlen", "Mari Kask")]
    assert verdicts == ["supported", "unknown", "unknown"]


def test_a_things_country_does_not_stand_in_for_another_relation(build):
    store, _ = build(
        "Tarn College,country,Norway\nOrlen Institute,parent organization,Sweden\nOrlen Institute,country,Sweden\n"
    )
    report = check("The parent organization of Tarn College is Norway.", knowledge=store)
    assert (report["status"], report["references"]) == ("unverified", [])
    assert check("The parent organization of Orlen Institute is Sweden.", knowledge=store)["status"] == "verified"
    assert check("The home country of Tarn College is Norway.", knowledge=store)["status"] == "verified"


def test_a_larger_place_is_not_contradicted_where_the_graph_lacks_the_step(build):
    store, _ = build("Euler,place of birth,Basel\nPiccard,place of birth,Switzerland\nBern,country,Switzerland\n")
    assert verdict(store, "Euler | born in | Switzerland") == "unknown"


@pytest.mark.parametrize(
    ("claim", "expected"),
    [("leonhard euler | Place of birth | Basel", "supported"), ("Leonhard Euler | born in | Basel", "unknown")],
)
def test_the_papers_match_is_exact(knowledge, claim, expected):
    assert knowledge.match_exactly(triple(claim)).verdict == expected


ONTOLOGY = """
@prefix : <http://example.org/> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
:p1 rdfs:label "zorbs" ; skos:altLabel "flanges with" . :p2 rdfs:label "quibs" ; a owl:SymmetricProperty .
:p3 rdfs:label "grommet" ; a owl:FunctionalProperty ; owl:inverseOf :p4 . :p4 rdfs:label "snoots" .
:p5 rdfs:label "outranks" ; a owl:TransitiveProperty .
:Ann :p1 :Bob ; :p2 :Cy ; :p3 :Di ; :p5 :Bob . :Bob :p5 :Cy .
:m1 rdfs:label "Mercury" ; rdfs:comment "planet nearest the Sun" ; :mass "330 kg" .
:m2 rdfs:label "Mercury" ; rdfs:comment "car brand" ; :ownedBy :Ford .
"""


@pytest.mark.parametrize(
    ("claim", "context", "expected"),
    [
        ("Ann | flanges with | Bob", "", "supported"),
        ("Bob | is zorbed by | Ann", "", "supported"),
        ("Bob | zorbs | Ann", "", "unknown"),
        ("Cy | quibs | Ann", "", "supported"),
        ("Di | snoots | Ann", "", "supported"),
        ("Ann | grommet | Bob", "", "contradicted"),
        ("Ann | outranks | Cy", "", "supported"),
        ("Mercury | owned by | Ford", "Who owns the car brand?", "supported"),
        ("Mercury | owned by | Ford", "Who owns the planet?", "unknown"),
        ("Mercury (planet) | owned by | Ford", "", "unknown"),
        ("Mercury (car brand) | owned by | Ford", "", "supported"),
    ],
)
def test_a_sources_own_aliases_traits_and_descriptions_count(build, claim, context, expected):
    store, _ = build(ONTOLOGY, "facts.ttl")
    assert verdict(store, claim, context) == expected
