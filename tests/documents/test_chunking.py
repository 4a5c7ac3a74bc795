from hypothesis import given
from hypothesis import strategies as st
from langchain_core.documents import Document

from cok_agent.documents import chunk

PARTS = [
    "word",
    "It ran.",
    " ",
    "\n",
    "\n\n",
    "# Top\n",
    "## Sub\n",
    "```\n",
    "===\n",
    "- ",
    "東京" * 40,
    "\r",
    "\u2028",
]


@given(st.lists(st.sampled_from(PARTS) | st.text(max_size=5), max_size=60).map("".join), st.integers(1, 30))
def test_chunks_are_slices_that_lose_nothing_and_fit(text, max_words):
    chunks = chunk([text], max_words=max_words)
    assert "".join("".join(one.page_content for one in chunks).split()) == "".join(text.split())
    for one in chunks:
        assert one.page_content == text[one.metadata["start"] : one.metadata["end"]]
        assert 0 < len(one.page_content.split()) <= max_words


def test_chunks_keep_their_headings_and_their_documents_metadata():
    text = "Drones\n======\n\n## Heron\n\nIt flies.\n\n```sh\n# no heading\n```\n\n## Wren ##\nHi.\n\n# Staff\n9"
    chunks = chunk([Document(text, id="d", metadata={"user": "ann"})])
    assert [one.metadata["headings"] for one in chunks] == [["Drones", "Heron"], ["Drones", "Wren"], ["Staff"]]
    assert {one.metadata["user"] for one in chunks} == {"ann"}
    assert len({one.id for one in chunks}) == 3


def test_a_long_paragraph_is_cut_between_sentences():
    sentence = "Dr. Kask built drone no. 7 in Tartu."
    assert [one.page_content for one in chunk([f"{sentence} " * 4], max_words=20)] == [f"{sentence} {sentence}"] * 2


def test_each_part_of_a_long_table_has_the_header():
    header, rows = "| Model | Note |\n|---|---|\n", [f"| M{n} | It is red. It flies. |" for n in range(30)]
    chunks = chunk(["Prices:\n\n" + header + "\n".join(rows)], max_words=50)
    assert len(chunks) > 3
    assert [row for one in chunks for row in one.page_content.split(header)[1].splitlines()] == rows


def test_text_without_spaces_is_cut_too():
    assert max(len(one.page_content) for one in chunk(["x" * 100_000])) <= 2000
