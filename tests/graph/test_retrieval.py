"""What the graph fetches for a question."""

import pytest
from langchain_core.documents import Document

from cok_agent import DocumentIndex, Settings, create_cok_graph
from tests.scripted import scripted

RULES = [f"Rule {number}: keep shelf {number} tidy." for number in range(6)]
PAGES = {
    "workshop.md": "# Workshop\n\n" + "".join(f"## Shelf {n}\n\n{rule}\n\n" for n, rule in enumerate(RULES)),
    "travel.md": "# Travel\n\n## Trains\n\nBook trains a week ahead.\n\n## Hotels\n\nHotels may cost 90 euros a night.",
}


def shown(question, index, config=None, **settings):
    model = scripted("Answer: Fine.")
    graph = create_cok_graph(model, retriever=index, settings=Settings(verification="off", **settings))
    graph.invoke({"messages": [("user", question)]}, config)
    return model.prompts[0][-1].text


@pytest.fixture(scope="module")
def index():
    pages = [Document(text, metadata={"source": name}) for name, text in PAGES.items()]
    return DocumentIndex.from_documents(pages)


def test_each_part_of_a_question_gets_its_share(index):
    prompt = shown("Which rule says to keep a workshop shelf tidy, and what about hotels?", index, chunks=3)
    assert "90 euros" in prompt and "Rule" in prompt
    assert prompt.count("<document>") == 3


def test_a_summary_gets_the_whole_page_in_order(index):
    prompt = shown("Summarise the workshop page.", index, chunks=2)
    places = [prompt.index(rule) for rule in RULES]
    assert places == sorted(places) and "Hotels" not in prompt


def test_a_summary_of_a_section_gets_only_that(index):
    prompt = shown("Give me a summary of the part on hotels.", index)
    assert "90 euros" in prompt and "trains" not in prompt


def test_a_whole_page_keeps_to_the_filter():
    notes = [Document(f"The code of {user} is secret.", metadata={"source": "codes", "user": user}) for user in "AB"]
    prompt = shown(
        "Summarise the codes.", DocumentIndex.from_documents(notes), {"configurable": {"filter": {"user": "A"}}}
    )
    assert "code of A" in prompt and "code of B" not in prompt


def test_the_reranker_puts_an_answer_before_chunks_that_only_share_words():
    answer = "The entire company gathers twice a year."
    lures = [f"Everyone in team {number} often gets a say in how work gets done together." for number in range(5)]
    question = "How often does the company get together?"
    assert DocumentIndex.from_documents([*lures, answer], k=1).invoke(question)[0].page_content == answer
