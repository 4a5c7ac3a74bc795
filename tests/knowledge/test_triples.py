import pytest

from cok_agent.knowledge import Knowledge
from cok_agent.knowledge.facts import Entity
from cok_agent.knowledge.matching.senses import meaning, senses
from cok_agent.knowledge.phrases import read_phrase, verbalize
from cok_agent.report import Triple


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
    Atlus | founded | 1986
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
def test_a_reworded_fact_is_supported(knowledge, claim):
    assert knowledge.match(triple(claim)).verdict == "supported"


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
def test_an_excluded_claim_is_contradicted_with_what_is_stated(knowledge, claim):
    match = knowledge.match(triple(claim))
    assert (match.verdict, bool(match.facts)) == ("contradicted", True)


@cases("""
    Basel | was born in | Euler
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
    Johann Bernoulli | was taught at | University of Basel
    FC Basel | won in | 1967
    Euler | educated at | Basel
    Euler | was a friend of | Johann Bernoulli
    Johann Bernoulli | studied under | Euler
    Bernoulli | born in | Basel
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
    Atlus | is based on | Tokyo
    Liis Kask | was founded by | Kestrel Robotics
    Kestrel Robotics | audits | Varma & Oja
    Kestrel Robotics | imports from | Finland
    Finland | ships goods to | Kestrel Robotics
    Heron X2 | was rejected by | EASA
    Heron X2 | was reviewed by | EASA
    C# | designed by | Dennis Ritchie
    animal | is a | dog
""")
def test_what_the_graph_neither_states_nor_excludes_is_unknown(knowledge, claim):
    assert knowledge.match(triple(claim)).verdict == "unknown"


def test_a_path_cites_each_step(knowledge):
    facts = knowledge.match(triple("Euler | born in | Switzerland")).facts
    assert [str(fact.triple) for fact in facts] == [
        "(Leonhard Euler, place of birth, Basel)",
        "(Basel, country, Switzerland)",
    ]


def test_a_short_name_needs_a_sign_that_it_is_one(build):
    store, _ = build("Liis Kask,mentors,Ann\nNew Orlen,mentors,Ann\nHeron X2,mentors,Ann\n")

    def verdict(name, context=""):
        return Knowledge([store]).match(Triple(name, "mentors", "Ann"), context).verdict

    assert [verdict("Kask"), verdict("Heron", "Whom does the Heron X2 mentor?")] == ["supported"] * 2
    assert [verdict("Orlen"), verdict("Heron"), verdict("Mari Kask")] == ["unknown"] * 3


def test_a_larger_place_is_not_contradicted_where_the_graph_lacks_the_step(build):
    store, _ = build("Euler,place of birth,Basel\nPiccard,place of birth,Switzerland\nBern,country,Switzerland\n")
    assert Knowledge([store]).match(triple("Euler | born in | Switzerland")).verdict == "unknown"


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [("leonhard euler | Place of birth | Basel", "supported"), ("Leonhard Euler | born in | Basel", "unknown")],
)
def test_the_papers_match_is_exact(knowledge, claim, verdict):
    assert knowledge.match_exactly(triple(claim)).verdict == verdict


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
    ("claim", "context", "verdict"),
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
def test_a_sources_own_aliases_traits_and_descriptions_count(build, claim, context, verdict):
    store, _ = build(ONTOLOGY, "facts.ttl")
    assert Knowledge([store]).match(triple(claim), context).verdict == verdict


@pytest.mark.parametrize("name", senses())
def test_each_sense_is_found_by_its_name_and_keeps_its_direction(name):
    found = meaning(Entity(name, name))
    assert name in found.senses
    if "symmetric" not in found.traits:
        assert [phrase.text for phrase in senses()[name].same if found.score(phrase.reversed())] == []


@pytest.mark.parametrize(
    ("one", "other"),
    [("authority", "author"), ("occupant", "occupation"), ("employee", "employer"), ("founded", "founded in")],
)
def test_words_that_only_look_alike_are_not_one_relation(one, other):
    assert not read_phrase(one).agrees(read_phrase(other))


@pytest.mark.parametrize(
    ("relation", "sentence"),
    [
        ("place of birth", "The place of birth of A is B"),
        ("owned by", "A is owned by B"),
        ("shares border with", "A shares border with B"),
        ("member of", "A is a member of B"),
        ("capital of", "A is the capital of B"),
        ("is a", "A is a B"),
        ("not capable of", "It is not true that A is capable of B"),
    ],
)
def test_a_fact_reads_as_a_sentence(relation, sentence):
    assert verbalize("A", relation, "B") == sentence
