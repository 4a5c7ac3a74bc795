"""Long and repetitive input."""

from itertools import product

import pytest

from cok_agent import Settings, check
from cok_agent.verification.candidates import READ_WHOLE

THINGS, PLACES = ["quay", "mill", "school", "tower", "chapel"], ["Lysne", "Orlen", "Tarvik", "Belmo", "Kusta"]
SIDES = [f"{side}{end}" for side in ("North", "South", "East", "West", "Mid") for end in ("gate", "by", "ham", "wick")]
REGISTER = [
    f"The {side} {thing} of {place} opened in {1400 + number}."
    for number, (side, thing, place) in enumerate(product(SIDES, THINGS, PLACES))
]


def cited(report):
    supported = (span for span in report["spans"] if span["verdict"] == "supported")
    return {span["evidence"][0]["quote"] for span in supported}


def test_each_claim_finds_its_own_sentence_among_many_like_it():
    assert len(REGISTER) > READ_WHOLE
    chosen = REGISTER[::19]
    report = check(" ".join(sentence.replace("opened", "was opened") for sentence in chosen), [" ".join(REGISTER)])
    assert (report["status"], cited(report)) == ("verified", set(chosen))


@pytest.mark.parametrize("claim", ["The Eastby mill of Orlen opened in 1411.", "The Eastby mill of Orlen burned down."])
def test_long_sources_lend_no_support_by_having_the_words_somewhere(claim):
    assert "[?]" in check(claim, [*REGISTER, "A barn near Kusta burned down."])["text"]


def test_a_changed_number_is_found_among_hundreds():
    stated = ", ".join(map(str, range(3001, 3900, 3)))
    report = check(f"The readings were {stated.replace('3451', '7452')}.", [f"The readings were {stated}."])
    assert "[?]" in report["text"].partition("7452")[2] and report["status"] != "verified"


@pytest.mark.parametrize("piece", ["and ", "1, ", "[1]", "| 2 ", "not ", "May 4 ", "(", "Lysne ", "- x\n", "3.5 km "])
def test_a_looping_model_gets_a_report_and_no_support(piece):
    report = check("Amara Osei " + piece * 200, ["The quay has " + piece * 200], question=piece * 200 + "?")
    assert report["status"] != "verified"


def test_the_entailment_model_is_asked_nothing_twice():
    asked = []

    class Counting:
        def entail(self, pairs):
            asked.extend(pairs)
            return [(0.5, 0.1)] * len(pairs)

    claim = "Amara Osei drew up the plans for the Lysne quay. "
    check(claim * 3, ["Amara Osei designed the Lysne quay."], settings=Settings(entailer=Counting()))
    assert asked and len(asked) == len(set(asked))
