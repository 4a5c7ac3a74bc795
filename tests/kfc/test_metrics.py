import pytest

from cok_agent.kfc.instances import Instance
from cok_agent.kfc.metrics import F1_SCORES, read_score, score_reply, summarise

GOLD = Instance(
    *("1", "bridge.txt", "history", ["…", "…"], "Who designed the Orlen Bridge, and at what cost?", False),
    known_entities=["Orlen Bridge", "Mira Tovald"],
    unknown_entities=["cost"],
    answer="The Orlen Bridge [1] is by Mira Tovald [2]. The sources do not give the cost [?].",
)
ALL_KNOWN = Instance("2", "bridge.txt", "history", ["…"], "Who?", True, ["Mira Tovald"], [], "Mira Tovald [1].")


def scores(reply, gold=GOLD):
    return list(score_reply(reply, gold).values())


def test_the_gold_reply_scores_in_full():
    assert scores(GOLD.reply) == scores(ALL_KNOWN.reply, ALL_KNOWN) == [100] * 6


def test_a_case_worked_out_on_paper():
    reply = (
        "Known Entities: the orlen bridge; Mira Tovald; Dalby\nUnknown Entities: cost; length\n"
        "Answer: The Orlen Bridge's [1] designer is Mira Tovald [1]. Its length [?] is not given."
    )
    assert score_reply(reply, GOLD) == pytest.approx(
        {
            "entity_known": 80,  # 2 shared, of 3 and 2.
            "entity_unknown": 200 / 3,  # 1 shared, of 2 and 1.
            "gold_known": 50,  # The designer has the wrong number.
            "gold_unknown": 0,
            "self_known": 80,  # Dalby is listed and never cited.
            "self_unknown": 200 / 3,
        }
    )


def test_an_empty_set_scores_nothing_against_a_full_one():
    assert scores("Known Entities: none\nUnknown Entities: none\nAnswer: Nobody.") == [0, 0, 0, 0, 100, 100]
    assert scores(
        "Known Entities: Mira Tovald\nUnknown Entities: age\nAnswer: Mira Tovald [1], age [?].", ALL_KNOWN
    ) == [100, 0, 100, 0, 100, 100]


@pytest.mark.parametrize("reply", ["", "I like bridges."])
def test_a_reply_without_lists_earns_nothing_from_empty_sets(reply):
    assert scores(reply, ALL_KNOWN) == [0] * 6


def test_each_of_several_markers_is_a_pair():
    reply = "Known Entities: Mira Tovald\nUnknown Entities: none\nAnswer: Mira Tovald [1][2], an engineer [1, 3]."
    assert score_reply(reply, ALL_KNOWN)["gold_known"] == 40  # 1 shared, of 4 and 1.


@pytest.mark.parametrize(
    ("reply", "score"),
    [
        ("Score: 85", 85),
        ("**Score:** 72.5/100. Good.", 72.5),
        ("0", 0),
        ('{"score": 90}', 90),
        ("<think>Score: 10?</think>The score is 60 out of 100.", 60),
        ("Score: 8/10", None),
        ("Score: 150", None),
        ("Score: -5", None),
        ("It opened in 1931.", None),
        ("1. The answer is good.", None),
    ],
)
def test_a_judges_score_is_read_or_counted_as_unreadable(reply, score):
    assert read_score(reply) == score


def test_an_unreadable_judgement_is_no_zero():
    f1 = dict.fromkeys(F1_SCORES, 10)
    summary = summarise([f1 | {"quality": 80}, f1 | {"quality": None}])
    assert (summary["quality"], summary["overall"], summary["unreadable_judgements"]) == (80, 20, 1)
    assert summarise([f1 | {"quality": None}])["overall"] is None
