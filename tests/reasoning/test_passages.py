from langchain_core.documents import Document

from cok_agent.models import EMBEDDER
from cok_agent.reasoning.passages import select_passages, sentences_about, sentences_of
from cok_agent.report import Triple

FILLER = [Document(f"Novel {number} is a novel. Its author was born abroad.") for number in range(20)]


def select(question, documents, words):
    return select_passages(question, list(sentences_of(documents)), words, EMBEDDER)


def test_documents_that_fit_are_shown_whole_with_their_titles_and_no_overlap():
    metadata = {"title": "Manual", "headings": ["Manual", "Care"]}
    chunks = [
        Document("Oil it\nweekly. Keep it dry.", metadata=metadata),
        Document("Keep it dry. Store it.", metadata=metadata),
    ]
    assert select("How?", chunks, 100) == ["Manual, Care: Oil it weekly. Keep it dry.", "Manual, Care: Store it."]


def test_a_name_in_the_best_sentence_leads_to_the_second_document():
    documents = [
        *FILLER,
        Document("Anton Weil (1919 to 1988) was a German writer."),
        Document("Grey Tide is a novel by Anton Weil."),
    ]
    passages = select("When was the author of the novel Grey Tide born?", documents, 20)
    assert passages == [documents[-1].page_content, documents[-2].page_content]


def test_a_question_in_other_words_is_matched_by_meaning():
    documents = [*FILLER, Document("The warranty lasts two years.")]
    assert select("How long is the guarantee?", documents, 6) == ["The warranty lasts two years."]


def test_text_without_sentences_still_keeps_to_the_budget():
    [passage] = select("What is row7000?", [Document(" ".join(f"row{n}" for n in range(9000)))], 100)
    assert "row7000" in passage
    assert len(passage.split()) <= 100


def test_a_correction_speaks_of_the_failed_triples_relation():
    sentences = list(sentences_of([Document("The Heron X2 is a drone. It weighs 1.3 kilograms.")]))
    assert sentences_about(Triple("Heron X2", "weighs", "2 kg"), sentences) == ["It weighs 1.3 kilograms."]
    assert sentences_about(Triple("Heron X2", "costs", "900 euros"), sentences) == []
