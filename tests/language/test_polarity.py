import pytest

from cok_agent.language.polarity import are_flags, read_reply
from cok_agent.verification.claims import read_answer


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("insured", "Y N y", True),
        ("has code", "Y N", True),
        ("shoe size", "Y N", False),
        ("entrance", "N S", False),
        ("insured", "Y Y", True),
        ("insured", "Y No TBC", True),
        ("formula", "N Y Fe", False),
        ("result", "Y N A", False),
    ],
)
def test_a_letter_is_a_flag_only_in_a_column_of_flags(header, cells, expected):
    assert are_flags(header, cells.split()) is expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [("**Yes**, it is.", True), ("Correct.", True), ("Sadly not.", False), ("No dogs are allowed.", None), ("N", None)],
)
def test_a_reply_stands_apart_from_what_follows(text, expected):
    assert read_reply(text) is expected


@pytest.mark.parametrize(("tick", "word"), [("✓", "yes"), ("🗹", "yes"), ("☐", "no"), ("✕", "no")])
def test_a_tick_in_an_answers_table_is_read_as_in_a_source(tick, word):
    [claim] = read_answer(f"| Boat | Insured |\n|---|---|\n| Skua | {tick} |").claims
    assert claim.statement == f"Skua, Insured: {tick} {word}"
