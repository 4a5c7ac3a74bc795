import time

import pytest

from cok_agent.language.questions import split_question
from cok_agent.limits import MAX_QUESTION
from cok_agent.reasoning.conversation import read_turn
from cok_agent.reasoning.voting import vote


@pytest.mark.parametrize(
    ("question", "parts"),
    [
        ("Who built it, and what did it cost?", ["Who built it", "what did it cost"]),
        ("Who built it? When did it open? Why?", ["Who built it", "When did it open"]),
        ("Who built it and is it still open?", ["Who built it", "is it still open"]),
        ("Who built it, when did it open, and how long is it?", ["Who built it", "when did it open", "how long is it"]),
        ("When and where was Kask born?", ["When was Kask born", "where was Kask born"]),
        ("When was it built, and by whom?", ["When was it built", "by whom was it built"]),
        ("What are the price and weight of the X2?", ["What are the price of the X2", "What are the weight of the X2"]),
        ("What is the X2's range and top speed?", ["What is the X2's range", "What is the X2's top speed"]),
        ("I am writing a talk. Name the designer.", ["Name the designer"]),
        ("Could you tell me who founded it?", ["who founded it"]),
        ("Can you please list the fares?", ["list the fares"]),
        ("What is the fare, please?", ["What is the fare"]),
        ("Can you use it offline?", ["Can you use it offline"]),
        ("heron x2 weight", ["heron x2 weight"]),
    ],
)
def test_a_question_splits_into_what_it_asks(question, parts):
    assert split_question(question) == parts


@pytest.mark.parametrize(
    "question",
    [
        "Who led the revolt and was killed",
        "Who founded Marks and Spencer",
        "Where is the firm, which was sold in 2020, based",
        "What is the capital of Bosnia and Herzegovina",
    ],
)
def test_one_thing_asked_stays_whole(question):
    assert split_question(f"{question}?") == [question]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Who founded Kestrel Robotics?", "question"),
        ("Where was she born?", "follow_up"),
        ("And Norrvik Group?", "follow_up"),
        ("What is the price?", "follow_up"),
        ("Thank you very much!", "small_talk"),
        ("Thanks. Who owns Kestrel?", "question"),
    ],
)
def test_a_later_message_is_told_by_its_words(text, kind):
    assert read_turn([("user", "Who is Liis Kask?"), ("ai", "A surveyor [1]."), ("user", text)], 100)["kind"] == kind


@pytest.mark.parametrize(
    ("question", "answers", "winner"),
    [
        ("Where is Atlus based?", ["Osaka.", "Atlus is based in Tokyo.", "tokyo"], 1),
        ("Is ice hot?", ["Yes.", "No, it is cold.", "No."], 1),
        ("Is ice hot?", ["Yes.", "Nope, it is cold.", "No."], 1),
        ("Which? (A) a cave (B) a town", ["(A)", "B.", "a town"], 1),
        ("How many?", ["", "", "12"], 2),
        ("How many?", ["7", "12"], 0),
    ],
)
def test_answers_that_say_the_same_vote_together(question, answers, winner):
    assert vote(answers, question) == winner


@pytest.mark.parametrize("piece", ["A", "Aa ", ", ", "hi ", " or a", " and who", "the a, ", "? "])
@pytest.mark.parametrize("opening", ["", "What is ", "What are the "])
def test_no_question_runs_away(opening, piece):
    question = (opening + piece * MAX_QUESTION)[: MAX_QUESTION - 2] + "!x"
    started = time.process_time()
    turn = read_turn([("user", "Who?"), ("ai", "Bo."), ("user", question)], 100)
    assert all(split_question(turn["question"]))
    assert time.process_time() - started < 5
