import pytest
from hypothesis import given, settings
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


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PARTS) | st.text(max_size=5), max_size=60).map("".join), st.integers(1, 30))
def test_chunks_are_slices_that_lose_nothing_and_fit(text, max_words):
    chunks = chunk([text], max_words=max_words)
    slices = [text[one.metadata["start"] : one.metadata["end"]] for one in chunks]
    assert "".join("".join(slices).split()) == "".join(text.split())
    for one, part in zip(chunks, slices, strict=True):
        assert part in one.page_content
        assert 0 < len(part.split()) <= max_words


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
    assert [row for one in chunks for row in one.page_content.split("Prices:\n\n" + header)[1].splitlines()] == rows


def test_text_without_spaces_is_cut_too():
    assert max(len(one.page_content) for one in chunk(["x" * 100_000])) <= 2000


FILLER = "Some words come first. " * 6 + "\n\n"


@pytest.mark.parametrize(
    "block",
    [
        "```python\ndef f():\n    a = 1\n\n    # It ends. Or not.\n    return a + a + a + a\n```",
        "Pack these:\n\n- A tent. A big one.\n- A stove with gas\n\n- A map of the hills\n  and of the coast",
        "Do hats and scarves cure a common cold?\n\nNo, they do not, though they are warm.",
    ],
    ids=["code", "list", "question"],
)
def test_a_block_that_fits_a_chunk_is_not_cut(block):
    assert block in [one.page_content for one in chunk([FILLER + block], max_words=34)]


def test_long_code_is_cut_between_definitions_and_stays_fenced():
    functions = [f"def f{n}():\n    a = {n}\n\n    return a" for n in range(9)]
    chunks = [one.page_content for one in chunk(["```python\n" + "\n\n".join(functions) + "\n```"], max_words=20)]
    assert all(one.startswith("```python\ndef") and one.endswith("return a\n```") for one in chunks)
    assert all(function in "".join(chunks) for function in functions)


@pytest.mark.parametrize(
    ("opening", "rest"),
    [
        ("It does not cover:\n", "".join(f"- damage of kind {n}\n" for n in range(30))),
        ("Ann Ek: ", "I will bring the cake. " * 30),
        ("(in millions of euros)\n\n| Line | Sum |\n|---|---|\n", "| Sales | 12 |\n" * 30),
    ],
    ids=["list", "turn", "table"],
)
def test_what_is_cut_keeps_what_it_stands_under(opening, rest):
    chunks = chunk([opening + rest], max_words=30)
    assert len(chunks) > 2 and all(one.page_content.startswith(opening) for one in chunks)


def test_no_cut_brings_hidden_text_to_light():
    text = "Shown first.\n\n<!--\n" + "# Secret\n\nA secret plan.\n\n" * 20 + "-->\n\nShown last."
    assert [one.page_content for one in chunk([text], max_words=20)] == ["Shown first.", "Shown last."]
