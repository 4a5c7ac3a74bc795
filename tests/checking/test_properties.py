import re

from hypothesis import given, settings
from hypothesis import strategies as st

from cok_agent import Settings, check
from cok_agent.citation.fences import closing_fence
from cok_agent.verification.written import find_written
from tests.checking.kinds import KINDS, SOURCES, as_case
from tests.scripted import Overlap

SENTENCES = [as_case(written)["answer"] for cases in KINDS.values() for written in cases]
SCRAPS = [
    *"*_`|[]()#>-:.,?'\"\n\r 1é奥🌉",
    "\n\n",
    "```",
    "**",
    "[1]",
    "](http://a.b)",
    "Yes",
    "|---|",
    "Sources:",
    " and ",
]
PIECES = (
    st.sampled_from(SCRAPS)
    | st.sampled_from(SENTENCES)
    | st.sampled_from(" ".join(SOURCES).split())
    | st.text(max_size=4)
)
TEXTS = st.lists(PIECES, max_size=10).map("".join)
QUESTIONS = st.none() | st.sampled_from(["Who founded it?", "Is it open?", "How many?", "what", "Did"]) | TEXTS


QUICK = Settings(entailer=Overlap())


@settings(max_examples=400)
@given(TEXTS, st.lists(st.sampled_from(SOURCES) | TEXTS, max_size=3), QUESTIONS)
def test_offsets_slice_to_their_text_and_markers_resolve(answer, sources, question):
    report = check(answer, sources, question=question, settings=QUICK)
    edges = [edge for span in report["spans"] for edge in (span["start"], span["end"])]
    assert edges == sorted(edges)
    assert all(0 <= span["start"] < span["end"] <= len(answer) for span in report["spans"])
    assert [reference["number"] for reference in report["references"]] == list(range(1, len(report["references"]) + 1))
    for span in report["spans"]:
        number = span["evidence"][0]["reference"] if span["verdict"] == "supported" else "?"
        assert report["text"][slice(*span["marker"])] == f"[{number}]"
        for evidence in span["evidence"]:
            reference = report["references"][evidence["reference"] - 1]
            assert evidence["quote"] == sources[reference["source"]][evidence["start"] : evidence["end"]] != ""


@settings(max_examples=200)
@given(TEXTS.filter(lambda text: not find_written(text)))
def test_removing_our_markers_gives_back_the_answer(answer):
    report = check(answer, SOURCES[:3], settings=QUICK)
    text = report["text"]
    for span in reversed(report["spans"]):
        text = re.sub(r"(?:\n[ \t>]*| )\Z", "", text[: span["marker"][0]]) + text[span["marker"][1] :]
    assert text == answer + closing_fence(answer)


@settings(max_examples=25)
@given(st.lists(st.sampled_from(SENTENCES), min_size=1, max_size=3).map("\n\n".join), st.permutations(SOURCES))
def test_the_order_of_the_sources_changes_no_verdict(answer, shuffled):
    first, second = (check(answer, sources) for sources in (SOURCES, shuffled))
    assert re.sub(r"\[\d+]", "", first["text"]) == re.sub(r"\[\d+]", "", second["text"])
    assert [span["verdict"] for span in first["spans"]] == [span["verdict"] for span in second["spans"]]
