import pytest

from cok_agent.knowledge import Knowledge


def told(knowledge, question, limit=6):
    return [str(fact.triple) for fact in knowledge.facts_for(question, limit)]


@pytest.mark.parametrize(
    ("question", "answers"),
    [
        ("Where was Euler born?", {"Basel"}),
        ("where was leonhard euler born", {"Basel"}),
        ("where was euler born", {"Basel"}),
        ("Hi! Could you tell me where Leonhard Eulre was born? Thanks", {"Basel"}),
        ("Where was Leo Euler born?", {"Basel"}),
        ("What is the captial of Switzerland?", {"Bern"}),
        ("When was Euler born?", {"1707-04-15"}),
        ("In which country was Euler born?", {"Switzerland"}),
        ("What year did Euler die?", {"1783"}),
        ("Who was Euler's wife?", {"Katharina Gsell"}),
        ("Who was born in Paris?", {"Émilie du Châtelet"}),
        ("what other countries border switzerland?", {"France", "Italy", "Austria"}),
        ("How many countries border Switzerland?", {"3"}),
        ("How many employees does Kestrel Robotics have?", {"120"}),
        ("Which country borders both France and Italy?", {"Switzerland"}),
        ("Who died in St. Petersburg?", {"Leonhard Euler"}),
        ("List all that Sega owns.", {"Atlus"}),
        ("Who owns Atlus?", {"Sega"}),
        ("What does Sega own?", {"Atlus"}),
        ("Who owns Sega?", set()),
        ("Bern is the capital of what?", {"Switzerland"}),
        ("Which ethnic group lives in Switzerland?", set()),
        ("Which company developed Persona 5?", {"Atlus"}),
        ("Where is the developer of Persona 5 headquartered?", {"Tokyo"}),
        ("Where are the headquarters of the company that owns Atlus?", {"Shinagawa"}),
        ("Who is the owner of the famous developer Atlus?", {"Sega"}),
        ("Who founded the manufacturer of the Heron X2?", {"Liis Kask"}),
        ("What is the capital of the country where Euler was born?", {"Bern"}),
        ("Where was Atlus founded?", set()),
        ("Where was Euler's father born?", set()),
        ("Who was the first owner of Atlus?", set()),
        ("Why was Euler born in Basel?", set()),
    ],
)
def test_a_question_is_answered_only_by_a_path_that_accounts_for_all_its_words(knowledge, question, answers):
    assert {answer.entity.label for answer in knowledge.answers(question)} == answers


@pytest.mark.parametrize(
    ("question", "objects"),
    [
        ("Where did Euler study?", ["University of Basel"]),
        ("Who makes the Heron X2?", ["Kestrel Robotics"]),
        ("What language is spoken in Switzerland?", ["German"]),
        ("Was Euler born in Switzerland?", ["Basel", "Switzerland"]),
        ("Is Atlus owned by Sega?", ["Sega"]),
        ("I am writing about Persona 5. In which city does its developer have its headquarters?", ["Atlus", "Tokyo"]),
        ("What would you use to cut bread? (A) knife (B) dog", ["cut bread"]),
        ("Who founded the company behind the Heron X2?", ["Kestrel Robotics", "Liis Kask"]),
        ("Who founded Capcom?", ["Osaka"]),
    ],
)
def test_the_nearest_facts_come_first(knowledge, question, objects):
    assert [fact.object for fact in knowledge.facts_for(question, 6)][: len(objects)] == objects


def test_an_unknown_name_gets_no_facts(knowledge):
    assert told(knowledge, "Who founded Zorblax?") == []


def test_an_everyday_word_is_not_taken_for_a_title_or_a_surname(build):
    store, _ = build("Tarn Voss,educated at,Orlen\nTwo Owls Go,genre,comedy\nCapital,owner,Seco\nSella,capital,Ash\n")
    assert told(Knowledge(store), "where did voss go to college?") == ["(Tarn Voss, educated at, Orlen)"]
    assert told(Knowledge(store), "Which city is the capital of Zorblax?") == []


def test_a_list_is_whole_or_says_that_it_is_cut(build):
    def borders(count, limit):
        store, _ = build("".join(f"Norland,borders,Land {n}\n" for n in range(count)), f"{count}.csv")
        return told(Knowledge(store), "Which lands does Norland border?", limit)

    assert len(borders(4, 6)) == 4
    [whole], [cut] = borders(7, 6), borders(40, 6)
    assert (whole.count("Land"), "only" in whole) == (7, False)
    assert cut.endswith("(only 25 of 40 in the graph))")


def test_only_a_question_for_a_list_needs_every_answer(knowledge):
    assert [answer.is_needed for answer in knowledge.answers("Which countries border Switzerland?")] == [True] * 3
    assert [answer.is_needed for answer in knowledge.answers("Which country borders Switzerland?")] == [False] * 3


def test_counts_and_comparisons_are_worked_out(build):
    store, _ = build("Tarn,hub,Orlen\nTarn,hub,Varde\nSella,hub,Orlen\nTarn,mass,900 g\nSella,mass,1.2 kg\n")
    knowledge = Knowledge(store)
    assert told(knowledge, "How many hubs does Tarn have?")[0] == "(Tarn, number of hub in the graph, 2)"
    assert (
        told(knowledge, "Who has more hubs, Sella or Tarn?")[0]
        == "(Tarn, has more hub in the graph than, Sella (2 against 1))"
    )
    assert "(Sella, has higher mass than, Tarn (1.2 kg against 900 g))" in told(
        knowledge, "Is Sella's mass more than Tarn's?"
    )


def test_one_value_each_is_not_the_same_value(knowledge):
    shown = told(knowledge, "Do Euler and Émilie du Châtelet have the same place of birth?")
    assert {"(Leonhard Euler, place of birth, Basel)", "(Émilie du Châtelet, place of birth, Paris)"} <= set(shown)
    assert not any("against" in fact for fact in shown)


STATES = """
@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:country rdfs:label "country" ; <http://www.w3.org/2004/02/skos/core#altLabel> "state" .
:Norland :capital :Orlen . :Sella :country :Norland ; :capital :Varde .
:a rdfs:label "Tarn" ; rdfs:comment "province of Norland" ; :capital :Ash ; :country :Norland .
:b rdfs:label "Tarn" ; rdfs:comment "island kingdom" ; :capital :Elm .
"""


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What is the capital of the state of Sella?", "Varde"),
        ("What is the capital of Sella state?", "Varde"),
        ("What is the capital of Sella's country?", "Orlen"),
        ("What is the capital of Tarn, Norland?", "Ash"),
        ("What is the capital of the kingdom of Tarn?", "Elm"),
    ],
)
def test_words_beside_a_name_may_only_say_what_it_is(build, question, answer):
    assert (
        Knowledge(build(STATES, "facts.ttl")[0]).facts_for(question, 2)[-1 if "country" in question else 0].object
        == answer
    )


def test_a_country_after_a_name_only_says_where_it_is(build):
    store, _ = build("Sella,capital,Varde\nVarde,country,United States\n")
    assert [answer.entity.label for answer in Knowledge(store).answers("what is the capital of sella usa")] == ["Varde"]
