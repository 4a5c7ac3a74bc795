"""An item says that it belongs under its lead-in or question, whatever details it adds."""

import pytest

from cok_agent import check

BOATS = """Name,Harbour,Builder,Skipper,Status,Insured
Petrel,Saltwick,Harland,Ada Voss,Active,Yes
Skua,Orlen,Kessel,Tom Pell,Laid up,Yes
Fulmar,Saltwick,Kessel,Una Marsh,Active,No
"""


@pytest.fixture
def doubted(build):
    store, _ = build(BOATS, "boats.csv")

    def lines_with_a_doubt(answer, question=None):
        lines = check(answer, question=question, knowledge=[store])["text"].splitlines()
        return [number for number, line in enumerate(lines) if "[?]" in line]

    return lines_with_a_doubt


@pytest.mark.parametrize("item", ["- {} ({})", "- **{}** – built by {}", "- {}, built by {}"])
def test_an_item_with_a_true_detail_must_still_belong(doubted, item):
    items = [item.format(*boat) for boat in (("Petrel", "Harland"), ("Skua", "Kessel"), ("Fulmar", "Kessel"))]
    assert doubted("\n".join(["The boats at Saltwick:", *items])) == [2]


def test_a_row_must_answer_a_question_that_asks_for_a_list(doubted):
    table = "| Boat | Skipper |\n|---|---|\n| Petrel | Ada Voss |\n| Skua | Tom Pell |"
    assert doubted(table, "Which boats are at Saltwick?") == [3]
    assert doubted(table, "Who are the skippers?") == []


@pytest.mark.parametrize(
    ("question", "strays"),
    [
        ("What is active?", [1]),
        ("Which Kessel boats are at Saltwick?", [0, 1]),
        ("Which boats are at Saltwick or Orlen?", []),
    ],
)
def test_an_item_must_meet_each_condition_of_its_question(doubted, question, strays):
    items = "- Petrel (skipper Ada Voss)\n- Skua (skipper Tom Pell)\n- Fulmar (skipper Una Marsh)"
    assert doubted(items, question) == strays


def test_a_row_with_a_no_is_no_answer_to_its_column(doubted):
    table = "| Boat | Skipper |\n|---|---|\n| Petrel | Ada Voss |\n| Fulmar | Una Marsh |"
    assert doubted(table, "Which boats are insured?") == [3]


def test_a_lead_in_holds_if_each_item_completes_it(doubted):
    assert doubted("Kessel built the following:\n- Skua (Orlen)\n- Fulmar (Saltwick)") == []
    assert 0 in doubted("Kessel sank the following:\n- Skua (Orlen)\n- Fulmar (Saltwick)")


def test_a_list_of_other_things_is_not_held_to_its_lead_in(doubted):
    assert 1 not in doubted("Boats outside Saltwick:\n- Skua, built by Kessel")


def test_a_list_ends_with_its_items(doubted):
    assert doubted("The boats at Saltwick:\n- Petrel (Harland)\n\nSkua is at Orlen.\n\n- Skua (Kessel)") == []


@pytest.mark.parametrize("question", ["Which boats are under 12 m?", "Which boats are 11 m or less?"])
def test_an_item_must_lie_within_its_questions_bound(build, question):
    store, _ = build("Name,Length (m),Builder,Skipper\nPetrel,9,Harland,Ada\nSkua,14,Kessel,Tom\n")
    lines = check("- Petrel: 9 m\n- Skua: 14 m", question=question, knowledge=[store])["text"].splitlines()
    assert ["[?]" in line for line in lines] == [False, True]


def test_a_true_figure_does_not_make_its_thing_the_longest(build):
    store, _ = build(
        "Name,Length (m),Builder,Skipper\nPetrel,9,Harland,Ada\nSkua,14,Kessel,Tom\nFulmar,11,Kessel,Una\n"
    )
    answers = ("Skua, at 14 m.", "Fulmar, at 11 m.")
    reports = [check(answer, question="Which boat is the longest?", knowledge=[store]) for answer in answers]
    assert [report["status"] == "verified" for report in reports] == [True, False]
