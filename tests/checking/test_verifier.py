"""The verifier's evidence and its two stages, with the real models."""

import pytest
from scipy.special import expit

from cok_agent import check
from cok_agent.errors import ModelError
from cok_agent.models import ENTAILER
from cok_agent.models.entailment import load_entailer, load_verifier
from cok_agent.models.stages import FIRST, SECOND
from cok_agent.models.verifier import Network, Pair, TrainedVerifier
from cok_agent.verification.candidates import SourceIndex
from cok_agent.verification.claims import Claim
from cok_agent.verification.doubts import shortened
from cok_agent.verification.evidence import find_evidence
from cok_agent.verification.pairs import make_pair
from cok_agent.verification.sources import as_sources

FILLER = " ".join(f"Room {number} of the museum shows pottery from the northern valleys." for number in range(40))
PAIRS = [
    Pair.plain("The ferry leaves Orlen at nine and takes two hours.", "The crossing from Orlen lasts two hours."),
    Pair.plain("The ferry leaves Orlen at nine and takes two hours.", "The ferry never calls at Orlen."),
    Pair.plain("Ada Voss chairs the board.", "Ada Voss founded the company after the war."),
]


def pair_for(text, source):
    claim = Claim(text)
    return make_pair(find_evidence(claim, SourceIndex(as_sources([source])).candidates(claim)))


def test_first_stage_has_the_best_of_the_evidence():
    pair = pair_for("The museum has a roof terrace.", f"{FILLER} Its terrace is on the roof.")
    assert "terrace is on the roof" in pair.brief.premise
    assert len(pair.brief.premise) < len(pair.premise) / 2 < len(FILLER) / 4


def test_short_sources_are_read_whole_at_first():
    assert pair_for("The museum has a roof terrace.", "The museum's terrace is on the roof.").brief is None


def test_no_name_is_left_out_for_want_of_room():
    names = ["Adler", "Borg", "Castel", "Dunmore", "Ekholm", "Farrow"]
    source = " ".join(f"In the long winter after the flood, the town council turned to {name}." for name in names)
    pair = pair_for(f"They chose {', '.join(names)}.", f"{FILLER} {source}")
    assert all(name in pair.brief.premise for name in names)


def test_second_stage_settles_what_the_first_leaves_open(monkeypatch):
    verifier, (sound, _, unstated) = load_entailer(ENTAILER), PAIRS
    misled = sound._replace(brief=Pair.plain(unstated.premise, sound.hypothesis))
    monkeypatch.setattr("cok_agent.models.verifier.SURE", (0, 1))
    assert verifier.verify([misled])[0].supported > 0.5 > verifier.verify([misled.brief])[0].supported


@pytest.mark.parametrize("stage", [FIRST, SECOND], ids=lambda stage: stage.name)
def test_eight_bits_agree_with_pytorch(stage, monkeypatch):
    converted = Network(stage).logits(PAIRS)
    monkeypatch.setenv("COK_DEVICE", "cpu")
    for ours, exact in zip(converted, Network(stage).logits(PAIRS), strict=True):
        assert expit(ours.odds) == pytest.approx(expit(exact.odds), abs=0.08)
        assert expit(ours.faults) == pytest.approx(expit(exact.faults), abs=0.15)


def test_a_pairs_neighbours_in_a_batch_change_nothing():
    second = load_verifier().second
    pair, other = (
        Pair.plain("The ferry is red and old.", "It is red."),
        Pair.plain("It is.", "The ferry is red and old."),
    )
    assert second.logits([pair, other])[0].labels == pytest.approx(second.logits([pair])[0].labels, abs=1e-3)


@pytest.mark.parametrize(
    ("question", "is_answered"),
    [("how much is the rent", True), ("What do I pay each month?", True), ("How much is the deposit?", False)],
)
def test_it_tells_whether_a_text_answers_a_question(question, is_answered):
    assert (load_verifier().answers("The rent is 900 euros a month.", question) > 0.5) == is_answered


def test_unusable_device_is_named(monkeypatch):
    monkeypatch.setenv("COK_DEVICE", "abacus")
    with pytest.raises(ModelError, match="COK_DEVICE is 'abacus'"):
        TrainedVerifier()


@pytest.mark.parametrize(
    ("text", "dropped", "rest"),
    [
        ("Tarn has hubs at Zorb and Sella.", "at Zorb", "Tarn has hubs at Sella."),
        ("Tarn has hubs at Zorb, Sella and Vik.", "at Zorb", "Tarn has hubs at Sella and Vik."),
        ("Tarn has hubs at Sella, Zorb and Vik.", "Zorb", "Tarn has hubs at Sella and Vik."),
        ("Tarn moved to Orlen in 1990, and Sella is a hub.", "in 1990", "Tarn moved to Orlen, and Sella is a hub."),
    ],
)
def test_rest_of_a_claim_stays_a_sentence(text, dropped, rest):
    claim = Claim(text)
    assert shortened(claim, [term for term in claim.terms if term.word.text not in dropped.split()]).text == rest


def test_only_the_unstated_member_of_a_list_is_doubted():
    report = check(
        "Its office is in Orlen, and Tarn has hubs at Zorb Airport and Sella Airport.",
        "Tarn has its office in Orlen. Tarn has hubs at Sella Airport and Vik Airport.",
    )
    assert report["text"].endswith("hubs at Zorb Airport [?] and Sella Airport [1].")


@pytest.mark.parametrize(("approver", "status"), [("The board", "verified"), ("The treasurer", "unverified")])
def test_other_side_of_a_limit_is_the_verifiers_call(approver, status):
    source = "The treasurer approves loans of up to 500 euros. Larger loans go to the board."
    assert check(f"{approver} approves loans above 500 euros.", source)["status"] == status


@pytest.mark.parametrize(("day", "status"), [(6, "verified"), (9, "unverified")])
def test_date_in_words_follows_from_a_timestamp(day, status):
    source = '{"id": "T-7", "opened_at": "2024-05-06T08:15:00Z", "closed_on": "2024-05-09"}'
    assert check(f"The ticket was opened on May {day}, 2024.", source)["status"] == status


def test_verb_after_a_number_is_no_unit():
    assert check("Order 4821 has shipped.", "Order 4821 has shipped.")["text"].startswith("Order 4821 [1] has")


@pytest.mark.parametrize(("reply", "status"), [("Yes", "verified"), ("No", "partial")])
def test_yes_or_no_follows_from_the_cited_sentence_after_it(reply, status):
    source = "The firm refunds up to 400 euros of the price of a new bicycle."
    report = check(f"{reply}. The firm pays towards a new bicycle.", source, question="do they pay towards a bicycle")
    assert report["status"] == status


def test_short_sentence_is_not_taken_for_a_bare_answer():
    sentence = "The treasurer approves all loans."
    assert check(sentence, sentence, question="Who signs off on a loan?")["status"] == "verified"
