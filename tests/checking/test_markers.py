import pytest

from cok_agent import KnowledgeBase, Settings, check

SOURCES = [
    "A. J. K. Osei wrote about ports, e.g. quays. To leave, click Close account. Order Q-7731 is late.",
    "The Lysne quay opened in 1911.",
]


@pytest.mark.parametrize(
    ("answer", "whole"),
    [
        ("A. J. K. Osei wrote about ports.", "A. J. K. Osei"),
        ("Osei wrote about ports, e.g. quays.", "e.g. quays"),
        ("To leave, click **Close account**.", "**Close account**"),
        ("Order Q-7731 is late.", "Q-7731"),
    ],
)
def test_no_marker_splits_a_name(answer, whole):
    report = check(answer, SOURCES)
    assert report["status"] == "verified" and whole in report["text"]


def test_no_span_starts_inside_an_identifier():
    answer = "Order Q-7732 is late."
    [span] = check(answer, SOURCES)["spans"]
    assert "Q-7732" in answer[span["start"] : span["end"]]


def test_one_marker_a_sentence():
    answer = "The Lysne quay opened in 1911. Osei wrote about ports, and died in 1950."
    report = check(answer, SOURCES, settings=Settings(markers="sentence"))
    assert report["text"] == "The Lysne quay opened in 1911 [1]. Osei wrote about ports, and died in 1950 [?]."


def test_a_models_marker_with_a_wide_comma_is_replaced():
    assert check("The quay opened in 1911 [1，2].", SOURCES)["text"] == "The quay opened in 1911 [1]."


def test_a_reference_lists_only_what_the_verdict_rests_on():
    report = check("The quay opened in 1911.", SOURCES)
    assert [reference["source"] for reference in report["references"]] == [1]


@pytest.mark.parametrize(
    ("answer", "source", "marked"),
    [
        ("Orchard in Frost", "title,painter,year\nOrchard in Frost,Ada Voss,1921\n", "Orchard in Frost [1]"),
        ("Salt and Iron", '{"painter": "Ada Voss", "year": 1921, "title": "Salt and Iron"}', "Salt and Iron [1]"),
        ("“Boats at Dusk”", "In 1921 Ada Voss painted Boats at Dusk.", "“Boats at Dusk” [1]"),
    ],
)
def test_no_marker_splits_a_title(answer, source, marked):
    assert marked in check(f"Ada Voss painted {answer} in 1921.", [source])["text"]


def test_no_marker_splits_the_name_of_a_graphs_thing(tmp_path):
    (tmp_path / "works.csv").write_text("title,painter,year\nOrchard in Frost,Ada Voss,1921\n")
    graph = KnowledgeBase(tmp_path / "works.csv")
    text = check("Orchard in Frost was painted by Ada Voss.", knowledge=graph)["text"]
    assert text == "Orchard in Frost [1] was painted by Ada Voss [1]."
