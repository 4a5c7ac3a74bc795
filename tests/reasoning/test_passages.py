import pytest
from langchain_core.documents import Document

from cok_agent.models import RERANKER
from cok_agent.reasoning.passages import Passages

FILLER = [f"Novel {number} is a novel. Its author was born abroad." for number in range(12)]


def passages(texts, words=160):
    return Passages(list(map(Document, texts)), RERANKER, words)


def test_documents_that_fit_are_shown_whole_under_their_titles():
    chunk = Document("Oil it\nweekly.", metadata={"title": "Manual", "headings": ["Manual", "Care"]})
    assert Passages([chunk, chunk], RERANKER).within(["How?"], 100) == ["Title: Manual, Care\nOil it\nweekly."]


def test_a_name_in_the_best_chunk_leads_to_the_second_document():
    texts = ["Anton Weil (1919 to 1988) was a German writer.", "Grey Tide is a novel by Anton Weil."]
    assert passages([*FILLER, *texts]).best(["When was the author of the novel Grey Tide born?"], 20) == texts


def test_a_question_in_other_words_is_matched_by_meaning():
    warranty = "The warranty lasts two years."
    assert passages([*FILLER, warranty]).best(["How long is the guarantee?"], 6) == [warranty]


def test_each_part_of_a_question_gets_its_share():
    texts = [f"Ferry {number} has a fare of {number} euros." for number in range(9)] + ["The museum opens at nine."]
    assert texts[-1] in passages(texts).within(["What are the ferry fares", "when does the museum open"], 16)


def test_text_without_sentences_still_keeps_to_the_budget():
    [passage] = passages([" ".join(f"row{n}" for n in range(9000))], 100).within(["What is row7000?"], 100)
    assert "row7000" in passage
    assert len(passage.split()) <= 100


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Who desinged the Orlen Brdige?", "Who designed the Orlen Bridge?"),
        ("Is there a fridge or a bride?", "Is there a fridge or a bride?"),
        ("Who built the Zanvoort?", "Who built the Zanvoort?"),
    ],
)
def test_only_a_slip_is_mended(typed, meant):
    assert passages(["Mira Tovald designed the Orlen Bridge."]).respelled(typed) == meant
