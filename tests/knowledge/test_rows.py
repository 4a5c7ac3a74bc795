"""Claims about a table's rows: unnamed ones, counted ones and compared ones. None was trained on."""

import pytest

from cok_agent import check
from cok_agent.knowledge import Knowledge

LOANS = """Item,Kind,Borrower,Branch,Fee (EUR/week),Pages,Due,Insured
Atlas Nine,map,Ada Voss,Orlen,12,1200,2019-03-04,yes
Brine Songs,score,Tom Reed,Varde,5,1850,2021-06-01,no
cal-gw,manual,Ada Voss,Varde,3,90,2099-01-15,yes
"""


def is_verified(text, store):
    return check(text, knowledge=[store])["status"] == "verified"


@pytest.fixture
def loans(build):
    return build(LOANS)[0]


@pytest.mark.parametrize(
    ("sound", "flawed"),
    [
        ("Tom Reed borrowed a score from the Varde branch.", "Tom Reed borrowed a map from the Varde branch."),
        ("Tom Reed pays €5 a week.", "Tom Reed pays €12 a week."),
        ("Brine Songs is cheaper than Atlas Nine.", "Atlas Nine is cheaper than Brine Songs."),
        ("Atlas Nine costs €7 a week more than Brine Songs.", "Atlas Nine costs €8 a week more than Brine Songs."),
        ("Atlas Nine is the most expensive of the three.", "Atlas Nine is the most expensive of the four."),
        ("Brine Songs is uninsured.", "Atlas Nine is uninsured."),
        ("cal-gw is due on 15 January 2099.", "cal-gw was due on 15 January 2099."),
        ("Atlas Nine was due in March 2019.", "Atlas Nine will be due in March 2019."),
        (
            "Tom Reed has borrowed Brine Songs. It has 1,850 pages.",
            "Tom Reed has borrowed Brine Songs. It has 90 pages.",
        ),
        (
            "Ada Voss has borrowed two items:\n- Atlas Nine\n- cal-gw",
            "Ada Voss has borrowed two items:\n- Atlas Nine\n- Brine Songs",
        ),
        ("Brine Songs at a glance:\n- Branch: Varde", "Brine Songs at a glance:\n- Branch: Orlen"),
        (
            "| Item | Branch |\n|---|---|\n| Atlas Nine | Orlen |\n| Brine Songs | Varde |",
            "| Item | Branch |\n|---|---|\n| Atlas Nine | Orlen |\n| Brine Songs | Orlen |",
        ),
    ],
)
def test_only_the_sound_twin_is_verified(loans, sound, flawed):
    assert [is_verified(text, loans) for text in (sound, flawed)] == [True, False]


@pytest.mark.parametrize(
    ("claim", "holds"),
    [
        ("Ada Voss works for a firm in Orlen.", True),
        ("The owner of Tarn is married to Ada Voss.", True),
        ("Ada works for Tarn.", True),
        ("Ada Voss lives in Orlen.", False),
        ("Ada Voss works for a firm in Varde.", False),
        ("Ada Voss is the owner of a house in Orlen.", False),
    ],
)
def test_a_claim_may_pass_through_a_thing_that_it_only_describes(build, claim, holds):
    store, _ = build(
        "subject,relation,object\nAda Voss,employer,Tarn\nTarn,location,Orlen\nTarn,owned by,Tom Reed\n"
        "Ada Voss,spouse,Tom Reed\nTom Reed,residence,Varde\n"
    )
    assert is_verified(claim, store) == holds


@pytest.mark.parametrize(
    ("question", "fact"),
    [
        ("Which items have more than 1500 pages?", "(Brine Songs, pages, 1850)"),
        ("Which items have over 900 pages?", "(Atlas Nine, pages, 1200)"),
        ("Which has more pages, Atlas Nine or cal-gw?", "has higher pages than, cal-gw (1200 against 90)"),
        ("What is the cheapest item?", "(cal-gw, has the lowest Fee per week in the graph, 3 EUR)"),
    ],
)
def test_a_number_that_looks_like_a_year_is_an_amount_and_a_code_is_a_name(loans, question, fact):
    assert any(fact in str(shown.triple) for shown in Knowledge([loans]).facts_for(question, 10))


def test_a_tables_name_says_what_its_rows_are(build):
    store, _ = build("Name,Berth,Skipper,Built\nPetrel,A1,Ada Voss,1998\nSkua,B4,Tom Reed,2011\n", "trawlers.csv")
    claims = ("Petrel is a trawler skippered by Ada Voss.", "Petrel is a ferry skippered by Ada Voss.")
    assert [is_verified(claim, store) for claim in claims] == [True, False]


@pytest.mark.parametrize(
    ("question", "items"),
    [("Which items are insured?", ["Atlas Nine", "cal-gw"]), ("Which items aren't insured yet?", ["Brine Songs"])],
)
def test_each_row_with_a_yes_or_a_no_is_needed_in_a_list_of_them(loans, question, items):
    found = Knowledge([loans]).answers(question)
    assert sorted(answer.entity.label for answer in found if answer.is_needed) == items


def test_a_row_is_named_by_its_code_where_the_next_column_repeats(build):
    store, _ = build("order_no,customer,total_eur\nA-1,Ada Voss,40\nA-2,Tom Reed,90\nA-3,Ada Voss,15\n")
    claims = ("A-2 cost more than A-3.", "A-3 cost more than A-2.")
    assert [is_verified(claim, store) for claim in claims] == [True, False]


def test_a_lead_in_with_a_possessive_gives_its_items_their_subject(loans):
    assert is_verified("Here are Atlas Nine's details:\n- Branch: Orlen", loans)


def test_a_question_lends_no_support_to_the_sentence_that_answers_it(loans):
    question, answer = "Which item has been borrowed the most?", "Brine Songs has been borrowed the most."
    assert check(answer, question=question, knowledge=[loans])["status"] != "verified"


@pytest.mark.parametrize(
    ("claim", "holds"),
    [
        ("T-2 is ready, but it hasn't been paid yet.", True),
        ("T-3 is the most expensive job, at €210.", True),
        ("T-2 is the most expensive job, at €185.", False),
        ("Rui finished the rewiring for Ada Voss.", False),
    ],
)
def test_a_row_is_read_with_its_status_and_by_the_measure_that_is_given(build, claim, holds):
    store, _ = build(
        "job_no,customer,work,fitter,status,labour_hours,total_eur,paid\n"
        "T-1,Ada Voss,Rewiring,Rui,Cancelled,1,20,no\nT-2,Tom Reed,Plastering,Mia,Ready,9,185,no\n"
        "T-3,Ada Voss,Tiling,Mia,Ready,2,210,yes\n",
        "jobs.csv",
    )
    assert is_verified(claim, store) == holds


def test_a_bare_list_is_not_borne_out_by_some_thing_that_has_it_all(build):
    names = ["Northern Trade Bank", "Tarn Health Council", "Sella Postal Union", "Orlen Fisheries Board", "Varde Fund"]
    store, _ = build("Skyfall Nine,genre,puzzle\n" + "".join(f"Norland,member of,{name}\n" for name in names))
    assert check("; ".join(names), question="Who developed Skyfall Nine?", knowledge=[store])["status"] != "verified"


@pytest.mark.parametrize(
    ("header", "name"),
    [("order_no,customer", "A-1"), ("product id,product", "Tarn"), ("Doc ID,Title", "Tarn"), ("SKU,Item", "Tarn")],
)
def test_a_code_names_its_row_unless_the_next_column_does(build, header, name):
    store, _ = build(f"{header},city,total\nA-1,Tarn,Orlen,40\nA-2,Sella,Varde,90\n")
    assert (name, "city", "Orlen") in [fact.triple for fact in Knowledge([store]).facts_about(name, 10)]
