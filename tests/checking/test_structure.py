"""What the layout of an answer or of a source says, beyond its sentences."""

import json
from pathlib import Path

import pytest

from cok_agent import Settings, check
from cok_agent.documents import load_documents
from cok_agent.errors import InputError
from cok_agent.statements import read_statements
from cok_agent.verification.claims import read_answer

FERRIES = json.dumps(
    {
        "search": {"from": "Orlen", "currency": "EUR"},
        "ferries": [
            {"id": "F-1", "line": "Sella", "price": {"total": 48.5}, "crossing": "PT2H10M", "refundable": False},
            {"id": "F-2", "line": "Tarn", "price": {"total": 61.0}, "crossing": "PT1H40M", "refundable": True},
        ],
    }
)


class Credulous:
    def entail(self, pairs):
        return [(0.99, 0.0) for _ in pairs]


def is_verified(answer, sources, question=None):
    return check(answer, sources, question=question)["status"] == "verified"


def test_items_in_lower_case_are_claims_of_their_own():
    claims = read_answer(
        "- Symbol names for all of the exported functions\n- vcpkg instructions\n- faster builds"
    ).claims
    assert [claim.text[:5] for claim in claims] == ["Symbo", "vcpkg", "faste"]


@pytest.mark.parametrize(
    ("below", "items"),
    [
        ("\n- a\n  - b\n- c\n", 2),
        ("\n\n1. a\n\n2. b\n\n3. c\n\nSo:\n- d", 3),
        ("\nJust prose.", 0),
        ("\n- a long\nline\n- b", 2),
        ("\n1. a\n- x\n- y\n2. b", 2),
        ("**\n- a\n- b", 2),
    ],
)
def test_a_lead_in_knows_the_length_of_its_list(below, items):
    opening = "**" if below.startswith("**") else ""
    assert read_answer(f"{opening}These are due:{below}").claims[0].items == items


@pytest.mark.parametrize(("count", "holds"), [("Two", True), ("Three", False), ("Five", False)])
def test_a_lead_ins_count_must_fit_its_list_or_a_source(count, holds):
    source = "The invoice from Sella is overdue. The invoice from Tarn is overdue. The one from Kessel is paid."
    assert is_verified(f"{count} invoices are overdue:\n- Sella\n- Tarn", [source]) is holds


def test_a_stated_count_may_lead_into_a_part_of_its_list():
    source = "Sella has five depots. They include Orlen and Kessel."
    assert is_verified("Sella has five depots, including:\n- Orlen\n- Kessel", [source])


@pytest.mark.parametrize(
    ("claim", "holds"),
    [
        ("The Sella ferry costs €48.50.", True),
        ("The Sella ferry costs $48.50.", False),
        ("The Sella crossing takes 130 minutes.", True),
        ("The Sella crossing takes 2 hours and 10 minutes.", True),
        ("The Sella crossing takes 2 hours and 40 minutes.", False),
    ],
)
def test_a_records_currency_and_durations_are_read(claim, holds):
    assert is_verified(claim, [FERRIES]) is holds


@pytest.mark.parametrize(
    ("claim", "is_outdone"),
    [
        ("The cheapest ferry is Tarn, at €61.", True),
        ("The cheapest ferry is Sella, at €48.50.", False),
        ("The dearest ferry is Sella, at €48.50.", True),
        ("The fastest ferry is Tarn, at 100 minutes.", False),
    ],
)
def test_a_superlative_is_held_to_the_rest_of_its_column(claim, is_outdone):
    report = check(claim, [FERRIES], settings=Settings(entailer=Credulous()))
    assert (report["status"] != "verified") is is_outdone


@pytest.mark.parametrize("claim", ["The cheapest in Hull is Tarn, at €61.", "The dearest in Hull is Ash, at €80."])
def test_a_superlative_is_not_outdone_by_another_table_or_a_total(claim):
    header = "| Hotel | Stars | Price |\n|---|---|---|\n"
    hull = "| Tarn | two | €61 |\n| Ash | three | €80 |\n| Total | | €141 |"
    source = f"## Hull\n\n{header}{hull}\n\n## York\n\n{header}| Elm | one | €40 |\n| Oak | four | €95 |"
    assert check(claim, [source], settings=Settings(entailer=Credulous()))["status"] == "verified"


@pytest.mark.parametrize(
    "record",
    [
        [{"name": "A", "price": 5, "currency": "EUR"}, {"name": "B", "currency": "yen", "price": 900}],
        {"account": {"currency": "EUR"}, "usage": {"total_tokens": 900}},
    ],
)
def test_a_files_currency_reaches_no_other_currency_and_no_count(record):
    assert read_statements(json.dumps(record))[-1].text.endswith(": 900.")


def test_a_contradiction_quotes_the_field_that_differs():
    [span] = check("**Sella**\n- Refundable: yes", [FERRIES])["spans"]
    assert (span["verdict"], [one["quote"] for one in span["evidence"]]) == ("contradicted", ['"refundable": false'])


def test_a_value_is_cited_from_its_own_row():
    table = "| Drug | Dose | Course |\n|---|---|---|\n| Ferrol | 1 g | 2 weeks |\n| Tanzil | 5 mg | 14 days |"
    spans = check("Take 1 g of Ferrol for 14 days.", [table])["spans"]
    assert {one["quote"][:6] for span in spans for one in span["evidence"]} == {"Ferrol"}


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("# Version 2\n\nAdds maps.\n\n# Version 1\n\nAdds tides.", None),
        ("# Handbook\n\n# Leave\n\nYou get 25 days.", "Handbook"),
        ("# Setup\n\n```sh\n# a comment\nmake\n```", "Setup"),
    ],
)
def test_the_first_of_several_sections_is_no_title(tmp_path, text, title):
    (tmp_path / "a.md").write_text(text, encoding="utf-8")
    headings = {document.metadata.get("title") for document in load_documents(tmp_path / "a.md")}
    assert headings - {"a", "a.md", None} == {title} - {None}


@pytest.mark.parametrize(
    "question", ["I live by the sea. How often should I oil it?", "How often should I oil it? I live by the sea."]
)
def test_an_answer_is_read_with_the_askers_situation(question):
    [claim] = read_answer("You should oil it once a year.", question).claims
    assert claim.context == "I live by the sea. How often should I oil it?"


@pytest.mark.parametrize(
    ("question", "statement"),
    [
        ("Who hasn't paid the rent?", "Ada Voss hasn't paid the rent"),
        ("Which member doesn't have a key?", "Ada Voss doesn't have a key"),
        ("Why don't cats swim?", "Why don't cats swim: Ada Voss"),
        ("Who didn't the club invite?", "Who didn't the club invite: Ada Voss"),
    ],
)
def test_a_short_answer_keeps_its_questions_denial(question, statement):
    [claim] = read_answer("Ada Voss", question).claims
    assert claim.statement == statement


@pytest.mark.parametrize("sources", [Path("a.md"), [Path("a.md")]])
def test_a_path_is_no_source(sources):
    with pytest.raises(InputError, match="load_documents"):
        check("It opened in 1932.", sources)
