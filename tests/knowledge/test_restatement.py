"""Prose that joins several things, or says more than the graph does. None of these sentences was trained on."""

import pytest

from cok_agent import KnowledgeBase, check

FACTS = """subject,relation,object
Ilse Marrow,place of birth,Dunholt
Ilse Marrow,occupation,botanist
Ilse Marrow,educated at,Carwick University
Ilse Marrow,employer,Selby Gardens
Ilse Marrow,residence,Vellport
Ilse Marrow,award received,Thorne Medal
Ilse Marrow,award received,Garden Society Award for Best Essay
Ilse Marrow,spouse,Piet Okafor
Piet Okafor,place of birth,Lindau
Vellport,country,Norland
Vellport,twinned administrative body,Askel
Vellport,twinned administrative body,Brisca
Selby Gardens,location,Vellport
Selby Gardens,owned by,Hartog Trust
Selby Gardens,inception,1904
Hartog Trust,headquarters location,Askel
Today,publisher,Hartog Trust
"""


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    file = tmp_path_factory.mktemp("restated") / "facts.csv"
    file.write_text(FACTS)
    KnowledgeBase.add(file.with_suffix(".db"), file)
    return KnowledgeBase(file.with_suffix(".db"))


def is_cited(report, phrase):
    start = report["answer"].rindex(phrase)
    spans = [span for span in report["spans"] if span["start"] < start + len(phrase) and start < span["end"]]
    return {span["verdict"] for span in spans} == {"supported"}


@pytest.mark.parametrize(
    ("sound", "misattached"),
    [
        (
            "Ilse Marrow is married to Piet Okafor, who was born in Lindau.",
            "Ilse Marrow, who was born in Lindau, is married to Piet Okafor.",
        ),
        (
            "Selby Gardens, which is in Vellport, is owned by the Hartog Trust.",
            "Selby Gardens is owned by the Hartog Trust, which is in Vellport.",
        ),
        (
            "Selby Gardens, which was founded in 1904, is owned by the Hartog Trust.",
            "Selby Gardens is owned by the Hartog Trust, which was founded in 1904.",
        ),
    ],
)
def test_a_fact_counts_only_for_the_thing_that_it_is_said_of(store, sound, misattached):
    assert [check(text, knowledge=[store])["status"] for text in (sound, misattached)] == ["verified", "partial"]


@pytest.mark.parametrize(
    ("text", "cited", "doubted"),
    [
        (
            "After a childhood of long walks, Ilse Marrow studied at Carwick and later won the Thorne Medal for her "
            "work on mosses, as well as the Orrin Prize.",
            ["Carwick", "Thorne Medal"],
            ["long walks", "mosses", "Orrin Prize"],
        ),
        (
            "Ilse Marrow is a botanist. Famous for her temper, she took Best Essay in 1999 and was born in Vellport.",
            ["botanist", "Best Essay"],
            ["1999", "Vellport"],
        ),
        (
            "Vellport is in Norland. Ilse Marrow lives there. Its twin towns include Askel, Brisca and Lindau.",
            ["Askel", "Brisca"],
            ["Lindau"],
        ),
        (
            "Selby Gardens is in Vellport. Starring Tom Reed as its guide, it belongs to the Hartog Trust. "
            "Today it is owned by the Hartog Trust.",
            ["Hartog Trust"],
            ["Tom Reed"],
        ),
    ],
)
def test_each_restated_fact_is_cited_among_words_that_the_graph_lacks(store, text, cited, doubted):
    report = check(text, knowledge=[store])
    assert [phrase for phrase in cited + doubted if is_cited(report, phrase)] == cited, report["text"]


def test_a_pronoun_goes_back_to_the_first_subject_only_if_it_cannot_mean_the_last(store):
    text = "Ilse Marrow is a botanist. Piet Okafor was born in Lindau. He lives in Vellport."
    assert not is_cited(check(text, knowledge=[store]), "Vellport")


def test_a_restated_name_does_not_vouch_for_its_sentence(store):
    report = check("Ilse Marrow was dismissed for theft while she worked at Selby Gardens.", knowledge=[store])
    assert report["status"] == "partial"
    assert not is_cited(report, "theft")


@pytest.mark.parametrize(
    ("claim", "holds"),
    [
        ("Ilse Marrow is married to Piet Okafor, who was born in Lindau.", True),
        ("Ilse Marrow works for a garden that dates from 1904.", True),
        ("Ilse Marrow keeps bees.", True),
        ("Ilse Marrow, who keeps bees, was born in Dunholt.", True),
        ("Ilse Marrow, who was born in Lindau, is married to Piet Okafor.", False),
        ("Ilse Marrow was born in Lindau.", False),
    ],
)
def test_a_graph_is_read_as_well_beside_a_document(store, claim, holds):
    report = check(claim, ["Ilse Marrow keeps bees. The shop shuts at noon."], knowledge=[store])
    assert (report["status"] == "verified") == holds
