"""How the question bears on an answer's claims."""

import pytest

from cok_agent import check
from cok_agent.verification.claims import read_answer

FARES = """# Fares

| Ticket | Weekday | Weekend | Code |
|---|---|---|---|
| Adult | €12 | €15 | `FARE_A` |
| Child | €6 | €8 | `FARE_C` |
"""


@pytest.mark.parametrize(
    ("question", "opening", "form"),
    [
        ("How much leave is there?", "Seasonal crew of the line earn 12 days of leave.", "sentence"),
        ("Which file counts?", "Tarn loads `tarn.toml` from the root.", "sentence"),
        ("I lost my pass, what now?", "Cancel it within two hours.", "sentence"),
        ("What is the lock timeout?", "The lock timeout defaults to 9 seconds.", "sentence"),
        ("How much leave is there?", "About 12 days per year.", "answer"),
        ("When is it due?", "Two weeks before the trip.", "answer"),
        ("Who built it?", "The engineer Mira Tovald from Kelvaar.", "answer"),
        ("whats the hull made of", "Mostly oak.", "answer"),
        ("Describe the white hull", "Mostly oak.", "sentence"),
        ("Describe the hull while I wait", "Mostly oak.", "sentence"),
    ],
)
def test_only_a_fragment_is_read_as_the_end_of_its_question(question, opening, form):
    assert read_answer(opening, question).claims[0].form == form


@pytest.mark.parametrize(
    ("question", "answer", "instead"),
    [
        ("What are the weekend fares?", "An adult pays €15. A child pays €6.", "€8"),
        ("What are the weekend fares?", "An adult pays €15. A child pays €8.", None),
        ("What are the weekend fares?", "An adult pays €15. On a weekday, a child pays €6.", None),
        ("What are the fares?", "An adult pays €15 on a weekend. A child pays €6 on a weekday.", None),
    ],
)
def test_a_value_must_come_from_the_column_that_was_asked_about(question, answer, instead):
    report = check(answer, [FARES], question=question)
    assert report["status"] == ("partial" if instead else "verified")
    assert not instead or instead in report["spans"][-1]["evidence"][0]["quote"]


def test_an_acronym_leads_to_the_row_that_it_stands_for():
    plans = "| Feature | Basic | Plus |\n|---|---|---|\n| Seats | 2 | 9 |\n| Paid time off | No | Yes |"
    [span] = check("No.", [plans], question="Does Basic include PTO?")["spans"]
    assert "Paid time off" in span["evidence"][0]["quote"]


def test_a_name_is_not_cited_from_a_sentence_that_has_its_words_by_chance():
    sources = [
        "Tell us early, so that your team can plan for the month.",
        "| Plan | Price per month |\n|---|---|\n| Team | $49 |",
    ]
    report = check("The Team plan costs $49 per month.", sources)
    assert report["status"] == "verified" and [one["source"] for one in report["references"]] == [1]


@pytest.mark.parametrize("opening", ["No.", "Unfortunately not."])
def test_a_no_is_held_against_the_case_that_the_question_describes(opening):
    source = "A doctor's note is needed only after three days of illness."
    assert check(opening, [source], question="been ill for one day, do i need a doctor's note?")["status"] == "verified"


def test_sympathy_is_no_claim_and_no_marker_cuts_a_range_of_times():
    report = check("Sorry to hear that! The desk opens 9:00-17:00.", ["The desk opens 9:00-17:00."])
    assert report["text"] == "Sorry to hear that! The desk opens 9:00-17:00 [1]."
