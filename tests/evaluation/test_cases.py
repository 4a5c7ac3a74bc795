import json

import pytest

from cok_agent.errors import InputError
from cok_agent.evaluation.cases import Case, load_cases, sample
from cok_agent.evaluation.methods import exemplar_file
from cok_agent.evaluation.scoring import is_right, share
from cok_agent.reasoning.exemplars import load_exemplars

CHOICES = [{"label": "1", "text": "ice"}, {"label": "2", "text": "steam"}]
LISTED = "Which is hot?\nAnswer choices: (A) ice (B) steam"
COIN = "A coin is heads up. Ada flips the coin. Is the coin still heads up?"
LETTERS = 'Take the last letters of each words in "Ada Bo" and concatenate them.'


@pytest.mark.parametrize(
    ("record", "question", "answer", "form"),
    [
        ({"question": {"stem": "Which is hot?", "choices": CHOICES}, "answerKey": "2"}, LISTED, "B", "choice"),
        ({"question": "Which is hot?", "options": ["A)ice", "B)B)steam"], "correct": "B"}, LISTED, "B", "algebra"),
        (
            {"input": "Ada dunked", "target_scores": {"plausible": 0}},
            'Is this sentence plausible? "Ada dunked."',
            "no",
            "sports",
        ),
        ({"input": "Is ice cold?", "target_scores": {"Yes": 1, "No": 0}}, "Is ice cold?", "yes", "yes_no"),
        ({"question": "is ice hot", "passage": "Ice.", "answer": "false"}, "Is ice hot?", "no", "yes_no"),
        ({"question": "is ice cold", "passage": "Ice.", "answer": True}, "Is ice cold?", "yes", "yes_no"),
        ({"question": "How many?", "answer": "Add them.\n#### 1,200"}, "How many?", "1200", "number"),
        ({"sQuestion": " How many? ", "lSolutions": [39.0]}, "How many?", "39", "number"),
        (
            {"Body": "Bo has 3", "Question": "How many?", "Answer": 1234567.0},
            "Bo has 3. How many?",
            "1234567",
            "number",
        ),
        ({"question": COIN, "answer": "no"}, COIN, "no", "coin"),
        ({"question": LETTERS, "answer": "ao"}, LETTERS, "ao", "letters"),
        ({"question": "Where?", "answers": ["Lindau"], "sources": None}, "Where?", "Lindau", "text"),
    ],
)
def test_each_format_loads_and_has_exemplars(record, question, answer, form, tmp_path):
    (path := tmp_path / "task.json").write_text(json.dumps([record]))
    [case] = load_cases(path)
    assert (case.question, case.answers, case.form) == (question, [answer], form)
    assert len(load_exemplars(exemplar_file(form))) >= 4


RECORD = '{"question": "Où\u2028?", "answers": ["Lindau"]}'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("layout", ["{0}\r\n\r\n{0}\r\n", "[{0},\n{0}]", '{{"examples": [{0}, {0}]}}'])
def test_files_read_the_same_however_they_were_saved(layout, encoding, tmp_path):
    (path := tmp_path / "cases").write_bytes(layout.format(RECORD).encode(encoding))
    assert [case.question for case in load_cases(path)] == ["Où\u2028?"] * 2


@pytest.mark.parametrize(
    ("content", "words"),
    [("", "not JSON"), ("[]", "no cases"), (f"{RECORD}\n{{oops", "line 2"), (f'{RECORD}\n{{"q": 1}}', "Case 2")],
)
def test_a_bad_file_is_explained(content, words, tmp_path):
    (path := tmp_path / "cases").write_text(content, encoding="utf-8")
    with pytest.raises(InputError, match=words):
        load_cases(path)


def test_a_larger_sample_begins_with_the_smaller():
    assert sample(range(100), 20)[:5] == sample(range(100), 5) != [0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    ("form", "gold", "right", "wrong"),
    [
        ("text", "New York", ["It is in new york."], ["New Yorker", "York", "New York " + "word " * 41]),
        ("text", "no", ["No, it is not."], ["There is no way.", "Nobody"]),
        ("choice", "B", ["(B) steam", "B.", "(b)", "It is steam."], ["(A) ice", "ice or steam", "But", ""]),
        ("number", "1200", ["$1,200.", "2 * 600 = 1200.00", "1,200 rolls"], ["-1200", "12000", "1200.5", "many"]),
        ("number", "-0.5", ["-.5", "It is −0.5"], ["1-0.5"]),
        ("letters", "ao", ["ao.", 'It is "AO".', "a o"], ["aoa"]),
        ("sports", "no", ["No.", "It is not plausible.", "Implausible"], ["Yes, no doubt.", "Plausible", "Nothing"]),
    ],
)
def test_answers_are_read_by_their_form(form, gold, right, wrong):
    case = Case("1", LISTED, [gold], form)
    assert [answer for answer in right + wrong if is_right(answer, case)] == right


def test_intervals_are_wilsons():
    most, none = share([True] * 8 + [False] * 2), share([False] * 10)
    assert (most["low"], most["high"], none["low"], none["high"]) == pytest.approx((0.490, 0.943, 0, 0.278), abs=1e-3)
    assert share([]) is None
