"""Questions that describe things by their kind or their values, or that share no word with a relation."""

import pytest

from cok_agent.knowledge import Knowledge
from cok_agent.language.comparison import is_within
from cok_agent.language.values import find_values

BOATS = """Name,Type,Length (m),Daily price (EUR),Skipper,Insured,Launched
Petrel,Yacht,12,340,Ada Voss,Yes,2009
Skua,Yacht,9,210,Tom Reed,No,2018
Fulmar,Yacht,15,520,Ada Voss,Yes,1998
Tern,Dinghy,4,35,Mia Holt,No,2021
Auk,Trawler,18,150,Tom Reed,Yes,1987
Gannet,Canoe,5,20,Mia Holt,Yes,2020
"""


@pytest.fixture
def told(build):
    store, _ = build(BOATS)
    return lambda question: [str(fact.triple) for fact in Knowledge([store]).facts_for(question, 10)]


@pytest.mark.parametrize(
    ("question", "fact"),
    [
        ("How much is the Petrel?", "(Petrel, Daily price (EUR), 340)"),
        ("Who is in charge of the trawler?", "(Auk, skipper, Tom Reed)"),
        ("How many yachts do we have?", "(3 in the graph), type, Yacht)"),
        ("What do Ada Voss's boats cost?", "(Fulmar, Daily price (EUR), 520)"),
        ("Is the Petrel or the Skua cheaper?", "(Skua, Daily price (EUR), 210)"),
    ],
)
def test_the_fact_that_answers_is_shown(told, question, fact):
    assert any(fact in shown for shown in told(question))


def test_things_are_listed_by_their_value_where_none_is_named(told):
    [uninsured] = [shown for shown in told("Which boats aren't insured?") if shown.endswith("insured, No)")]
    assert set(uninsured[1:].partition(",")[0].split("; ")) == {"Skua", "Tern"}


@pytest.mark.parametrize(
    ("question", "relation", "boats"),
    [
        ("Which boats cost under 100 euros?", "price", {"Tern", "Gannet"}),
        ("Which yachts are longer than 10 m?", "Length", {"Petrel", "Fulmar"}),
        ("What was launched before 2000?", "launched", {"Fulmar", "Auk"}),
    ],
)
def test_a_bound_is_applied_by_code(told, question, relation, boats):
    assert {shown[1:].partition(",")[0] for shown in told(question) if relation in shown} == boats


def test_a_name_that_the_graph_lacks_gets_no_facts_of_others(told):
    assert told("Who is the skipper of the Albatross?") == []


def test_a_long_column_says_that_it_is_cut(build):
    store, _ = build("Name,Type,Price (EUR)\n" + "".join(f"Boat{n},Yacht,{100 + n}\n" for n in range(40)))
    facts = Knowledge([store]).facts_for("Which yachts cost over 109 euros?", 10)
    assert any(fact.object.endswith("(only 25 of 30 in the graph)") for fact in facts)


@pytest.mark.parametrize(
    ("bound", "stated", "expected"),
    [
        ("over 2 km", "90,000 m", True),
        ("over 2 km", "2,000 m", False),
        ("at least 2 km", "2,000 m", True),
        ("under 12", "9 years", True),
        ("after 1960", "3 May 1960", False),
        ("before March 2020", "2019-12-01", True),
        ("under 5 kg", "3 m", None),
        ("after 1960", "12", None),
    ],
)
def test_a_value_is_within_a_bound_however_far_from_it(bound, stated, expected):
    assert is_within(find_values(bound)[0], find_values(stated)[0]) is expected
