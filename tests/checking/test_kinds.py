"""Each kind of fault, with the real models."""

import json
from pathlib import Path

import pytest

from cok_agent import Settings
from cok_agent.evaluation.checks import check_case, marker_faults
from tests.checking.kinds import ANSWERS, KINDS, MANUAL, NEAR_COPIES, REWORDED, SOUND, as_case

# What the verifier is known to get wrong. They stay, to show whether the next training mends them.
MISJUDGED = ("{It houses a 61 cm", "{Ilse Vargas}", "Its founder was", "**Founder:**", "{8 am to 5 pm from Monday")
WRITTEN = [written for cases in KINDS.values() for written in cases]
MARKER_CASES = [json.loads(line) for line in Path(__file__).with_name("marker_cases.jsonl").read_bytes().splitlines()]


def faults(case):
    return marker_faults(case, check_case(case, [], Settings()))


def assert_right(written, question=None):
    found = faults(as_case(written, question))
    if found and any(words in f"{question} {written}" for words in MISJUDGED):
        pytest.xfail(found[0])
    assert found == []


@pytest.mark.parametrize("case", MARKER_CASES, ids=lambda case: case["id"])
def test_marker_case(case):
    assert faults(case) == []


@pytest.mark.parametrize("written", WRITTEN)
def test_claim_alone(written):
    assert_right(written)


@pytest.mark.parametrize("written", [written for written in WRITTEN if "{" in written])
def test_fault_does_not_hide_among_sound_claims(written):
    assert_right(f"{written}\n\n{SOUND}")


@pytest.mark.parametrize(("question", "written"), ANSWERS)
def test_short_answer_is_judged_against_its_question(question, written):
    assert_right(written, question)


@pytest.mark.parametrize("written", [written for written in NEAR_COPIES if "{" in written])
def test_fault_does_not_hide_among_reworded_claims(written):
    assert faults(as_case(f"{REWORDED} {written}", sources=[MANUAL])) == []


@pytest.mark.parametrize("written", [REWORDED, *NEAR_COPIES])
def test_near_copy_alone(written):
    assert faults(as_case(written, sources=[MANUAL])) == []
