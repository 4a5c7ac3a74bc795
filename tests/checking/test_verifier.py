"""The verifier's evidence and its two stages, with the real models."""

from contextvars import copy_context

import numpy as np
import pytest
from scipy.special import expit

from cok_agent import check
from cok_agent.errors import InputError, ModelError
from cok_agent.models import EMBEDDER, ENTAILER
from cok_agent.models.cancelling import Cancelled, cancellable
from cok_agent.models.embedder import load_embedder
from cok_agent.models.entailment import load_entailer, load_verifier
from cok_agent.models.hints import Hint
from cok_agent.models.verifier import Pair, TrainedVerifier
from cok_agent.verification.candidates import SourceIndex
from cok_agent.verification.claims import Claim
from cok_agent.verification.doubts import find_rest, shortened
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
    assert "terrace is on the roof" in pair.premise
    assert pair.brief is None
    assert len(pair.premise) < len(FILLER) / 8


def test_short_sources_are_read_whole_at_first():
    assert pair_for("The museum has a roof terrace.", "The museum's terrace is on the roof.").brief is None


def test_no_name_is_left_out_for_want_of_room():
    names = ["Adler", "Borg", "Castel", "Dunmore", "Ekholm", "Farrow"]
    source = " ".join(f"In the long winter after the flood, the town council turned to {name}." for name in names)
    pair = pair_for(f"They chose {', '.join(names)}.", f"{FILLER} {source}")
    assert all(name in (pair.brief or pair).premise for name in names)


def test_inline_code_finds_the_statement_that_has_it_whole():
    about = " ".join(f"You can turn off the timeout for step {number} by setting it." for number in range(40))
    pair = pair_for("Turn off the timeout by setting `timeout=None`.", f"{about}\n\n```\nrun(timeout=None)\n```")
    assert "run(timeout=None)" in (pair.brief or pair).premise


def misled():
    """A sound claim whose best evidence is about something else, and has none of its words."""
    sound, _, unstated = PAIRS
    absent = bytes([Hint.ELSEWHERE] * len(sound.hypothesis))
    return sound._replace(brief=Pair.plain(unstated.premise, sound.hypothesis)._replace(hypothesis_hints=absent))


def test_second_stage_settles_what_the_first_leaves_open(monkeypatch):
    verifier, pair = load_entailer(ENTAILER), misled()
    monkeypatch.setattr("cok_agent.models.verifier.SURE", (0, 1))
    assert verifier.verify([pair])[0].supported > 0.5 > verifier.verify([pair.brief])[0].supported


def test_quick_pair_never_reaches_the_second_stage(monkeypatch):
    monkeypatch.setattr("cok_agent.models.verifier.SURE", (0, 1))
    assert load_entailer(ENTAILER).verify([misled()._replace(quick=True)])[0].supported < 0.5


@pytest.mark.parametrize(("count", "is_scattered"), [(4, False), (5, True)])
def test_second_stage_reads_all_the_evidence_only_for_scattered_words(count, is_scattered):
    things = ["terrace", "library", "cinema", "garden", "bakery"][:count]
    offers = [f"After many years of planning and a long appeal for funds, it has opened a {one}." for one in things]
    pair = pair_for(f"It has a {', '.join(things)}.", " ".join([FILLER, *offers]))
    assert not all(thing in pair.brief.premise for thing in things)
    assert all(thing in pair.premise for thing in things)
    assert ("pottery" in pair.premise) == is_scattered


def test_batches_that_run_side_by_side_keep_their_order_and_stop_when_cancelled():
    embed = load_embedder(EMBEDDER).embed
    texts = [FILLER[:length] for length in (900, 70, 400, 150)]
    assert embed(texts) == pytest.approx(np.array([embed([text])[0] for text in texts]), abs=1e-3)
    with cancellable():
        abandoned = copy_context()
    with pytest.raises(Cancelled):
        abandoned.run(embed, texts)


def test_eight_bits_agree_with_pytorch(monkeypatch):
    def logits(verifier):
        return verifier.first.logits(PAIRS) + verifier.second.logits(PAIRS)

    converted = logits(load_verifier())
    monkeypatch.setenv("COK_DEVICE", "cpu")
    for ours, exact in zip(converted, logits(TrainedVerifier()), strict=True):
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
    source = "The firm contributes up to 400 euros to the price of a new bicycle."
    report = check(f"{reply}. The firm pays towards a new bicycle.", source, question="do they pay towards a bicycle")
    assert report["status"] == status


def test_short_sentence_is_not_taken_for_a_bare_answer():
    sentence = "The treasurer approves all loans."
    assert check(sentence, sentence, question="Who signs off on a loan?")["status"] == "verified"


def test_time_follows_from_a_timestamp():
    source = '{"flight": "TA12", "departure": "2026-05-14T07:35"}'
    assert check("Flight TA12 leaves at 7:35 am.", source)["status"] == "verified"
    assert check("Flight TA12 leaves at 7:35 pm.", source)["status"] != "verified"


@pytest.mark.parametrize(
    ("text", "whole"),
    [
        ("The board passed it in a 7–2 vote.", "7–2 vote [1]"),
        ("Delivery takes 12 working days by sea.", "12 working days [1]"),
        ("Riders must be 14 or older to hire a bike.", "14 or older [1]"),
        ("It affects 1 in 20 people each winter.", "1 in 20 people [1]"),
        ("It comes with a three-year warranty for parts.", "three-year warranty [1]"),
        ("In the end, 14 cranes lift the cargo.", "14 cranes [1] lift"),
    ],
)
def test_marker_follows_the_whole_value(text, whole):
    assert whole in check(text, text)["text"]


@pytest.mark.parametrize(
    ("text", "doubted", "rest"),
    [
        ("Raise the delay, which sets how long a message stays hidden from other readers.", "delay", ""),
        ("Fainting is a common effect, affecting 1 in 10 people.", "Fainting", ""),
        (
            "The fare includes one checked bag weighing up to 23 lb.",
            "23 lb",
            "The fare includes one checked bag weighing",
        ),
    ],
)
def test_words_that_hang_on_a_doubt_are_not_cited(text, doubted, rest):
    claim = Claim(text)
    evidence = find_evidence(claim, SourceIndex(as_sources([text])).candidates(claim))
    found = find_rest(evidence, frozenset(term for term in claim.terms if term.word.text == doubted))
    assert " ".join(term.word.text for term in found) == rest


def test_contradiction_quotes_the_field_that_differs():
    legs = '[{"flight": "TA12", "to": "Orlen", "seat": "14F"}, {"flight": "TA77", "to": "Sella", "seat": "22D"}]'
    spans = check("You are in seat 14F on flight TA77 to Sella.", legs)["spans"]
    assert ["22D" in span["evidence"][0]["quote"] for span in spans if span["verdict"] == "contradicted"] == [True]


def test_settings_of_the_wrong_type_are_named():
    with pytest.raises(InputError, match="not a dict"):
        check("It is red.", "It is red.", settings={"markers": "sentence"})


@pytest.mark.parametrize(("page", "status"), [("bugs.example/new", "verified"), ("docs.example/guide", "unverified")])
def test_address_that_is_given_for_something_else_is_doubted(page, status):
    source = "Report bugs at https://bugs.example/new. The full manual is at https://docs.example/guide."
    assert check(f"You can report bugs at https://{page}.", source)["status"] == status


def test_repeated_sentence_is_cited_among_distracting_ones():
    source = "# Travel\n\nFirst class is never reimbursed.\n\n# Limits\n\nAlcohol and fines are not reimbursable."
    assert check("First class is never reimbursed.", source)["status"] == "verified"


def test_sentence_with_a_plural_subject_is_not_taken_for_a_bare_answer():
    source = "New members receive a welcome voucher of £45."
    report = check("New members get a welcome voucher of £45.", source, question="Is there money for a racket?")
    assert report["status"] == "verified"


def test_order_to_run_a_command_is_a_sentence():
    order = "Run `tarn backup --all` to save everything."
    assert check(order, order, question="How do I back up?")["text"].startswith("Run `tarn")
