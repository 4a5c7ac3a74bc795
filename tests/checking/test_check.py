import asyncio
import json

import numpy as np
import pytest
from langchain_core.documents import Document

from cok_agent import CokError, KnowledgeBase, Settings, acheck, check
from cok_agent.evaluation.checks import evaluate_checks
from cok_agent.limits import MAX_ANSWER

QUAY = "The Lysne quay opened in 1911. Amara Osei designed it."
TRIPLES = [("Lysne quay", "opened in", "1911"), ("Lysne quay", "designed by", "Amara Osei")]


def verdicts(report):
    return {report["answer"][span["start"] : span["end"]]: span["verdict"] for span in report["spans"]}


def test_a_contradiction_shows_what_the_source_says_and_an_unknown_shows_nothing():
    report = check("The Lysne quay opened in 1921. It has 14 cranes.", [QUAY])
    contradicted, unknown = report["spans"]
    assert (contradicted["verdict"], unknown["verdict"]) == ("contradicted", "unknown")
    assert contradicted["evidence"][0]["quote"] == "The Lysne quay opened in 1911."
    assert unknown["evidence"] == []


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ("The Lysne quay opened in 1911.", "verified"),
        ("The Lysne quay opened in 1911 and has 14 cranes.", "partial"),
        ("It has 14 cranes.", "unverified"),
        ("Thanks! The documents don't mention cranes.", "no_claims"),
        ("", "no_claims"),
    ],
)
def test_status(answer, status):
    assert check(answer, [QUAY])["status"] == status


def test_entities_are_listed_as_known_or_unknown():
    report = check("Amara Osei designed the Lysne quay. It has 14 cranes.", [QUAY])
    assert (report["known_entities"], report["unknown_entities"]) == (["Amara Osei", "Lysne quay"], ["14 cranes"])


def test_a_documents_metadata_reaches_its_reference_as_plain_json():
    document = Document(QUAY, id="q", metadata={"title": "Port", "page": 3, "score": np.float32(0.5)})
    [reference] = json.loads(json.dumps(check("The quay opened in 1911.", ["Gulls.", document])))["references"]
    assert (reference["source"], reference["id"], reference["title"], reference["page"]) == (1, "q", "Port", 3)


def test_a_title_gives_a_chunk_its_subject():
    chunks = [
        Document(f"It opened in {year}.", metadata={"title": name}) for name, year in [("Lysne", 1911), ("Vell", 1950)]
    ]
    assert check("Vell opened in 1950.", chunks)["status"] == "verified"
    assert list(verdicts(check("Vell opened in 1911.", chunks)).values()) == ["contradicted"]


@pytest.mark.parametrize(
    "written",
    [
        "{}[3].",
        "{} [1][2], [4].",
        "{} [1-3].",
        "{} [^a].\n\n[^a]: Port Monthly",
        "{} (Source 2).",
        "{} [doc1].",
        "{} [Source: port.pdf].",
        "{}【4:0†source】.",
        "{} [[1]](https://example.org/port).",
        "{} [?].",
        "{}.\n\n**References**\n1. Port Monthly, 1999\n2. https://example.org",
        "{}.\n\nSources: Port Monthly",
        "{} [2].\n\n[2] Port Monthly",
    ],
)
def test_the_models_own_markers_are_replaced(written):
    report = check(written.format("The quay opened in 1911"), [QUAY])
    assert report["text"] == "The quay opened in 1911 [1]."


@pytest.mark.parametrize("content", ["the interval [0, 1]", "`a[1]`", "[a map](https://example.org/a_(b)[1])", "5 m²"])
def test_brackets_that_are_content_stay(content):
    assert content in check(f"The quay opened in 1911, see {content} for more.", [QUAY])["text"]


def test_a_marker_follows_a_possessive_whole():
    assert check("Amara Osei's quay opened in 1911.", ["In 1911 Amara Osei's quay opened."])["text"].startswith(
        "Amara Osei's [1] quay"
    )


@pytest.mark.parametrize(
    ("answer", "source"),
    [
        ("Shipping is free.", "Shipping is free for orders over $50."),
        ("The tour is half price.", "The tour is half price for visitors under 18."),
    ],
)
def test_a_claim_that_drops_a_limit_is_doubted(answer, source):
    assert check(answer, [source])["status"] == "unverified"


def test_a_lead_in_that_denies_holds_for_each_item():
    rules = "Guests must not:\n\n- light fires\n- feed the deer"
    statuses = [check(f"Guests {verb} feed the deer.", [rules])["status"] for verb in ("may", "must not")]
    assert statuses == ["unverified", "verified"]


def test_the_question_is_no_source():
    assert check("The quay has 14 cranes.", [QUAY], question="Why has the quay 14 cranes?")["status"] == "unverified"


@pytest.mark.parametrize(
    "answer", ["Le quai de Lysne a été fermé en 1911.", "Le quai de Lysne n'a pas été ouvert en 1911."]
)
def test_another_language_is_never_passed_on_trust(answer):
    report = check(answer, ["Le quai de Lysne a été ouvert en 1911."])
    assert report["status"] == "unverified"
    assert "not in English" in report["warnings"][0]


def test_evidence_is_found_at_the_end_of_a_source_without_punctuation():
    assert check("The Lysne quay opened in 1911.", ["gulls and more gulls " * 2000 + QUAY])["status"] == "verified"


def test_triples_are_checked_against_documents():
    triples = [*TRIPLES, ("Lysne quay", "opening year", "1921"), ("Lysne quay", "owner", "Vell Council")]
    report = check("", [QUAY], triples=triples)
    assert [t["verdict"] for t in report["triples"]] == ["supported", "supported", "contradicted", "unknown"]
    assert report["factuality"] == 0.5


def test_an_answer_is_cited_from_a_graph(tmp_path):
    table = tmp_path / "facts.csv"
    table.write_text("subject,relation,object\nAmara Osei,place of birth,Vell\nVell,country,Norland\n")
    knowledge = [KnowledgeBase(table)]
    report = check("Amara Osei was born in Vell.", knowledge=knowledge)
    assert report["status"] == "verified"
    assert report["references"][0]["text"] == "(Amara Osei, place of birth, Vell)"
    assert check("Vell", question="Where was Amara Osei born?", knowledge=knowledge)["status"] == "verified"
    assert check("She was born in Vell.", question="Who is Amara Osei?", knowledge=knowledge)["status"] == "verified"
    assert check("Amara Osei died in Vell.", knowledge=knowledge)["status"] == "unverified"


@pytest.mark.parametrize(
    ("explanation", "answer", "is_faithful"),
    [
        ("Amara Osei designed the Lysne quay, which opened in 1911.", "Amara Osei", True),
        ("The Lysne quay opened in 1921.", "Amara Osei", False),
        ("Amara Osei did not design the Lysne quay.", "Amara Osei", False),
        ("Amara Osei designed the Lysne quay.", "Jonas Berg", False),
        ("Bread rises faster in a warm kitchen.", "Amara Osei", False),
    ],
)
def test_faithfulness_notices_a_departure_from_the_triples(explanation, answer, is_faithful):
    report = check(answer, question="Who designed the Lysne quay?", triples=TRIPLES, explanation=explanation)
    assert (report["faithfulness"] >= 0.5) == is_faithful


def test_a_users_own_entailment_model_is_asked():
    class Sceptic:
        def entail(self, pairs):
            return [(0.0, 0.0)] * len(pairs)

    answer = "Amara Osei planned the Lysne quay."
    assert check(answer, [QUAY])["status"] == "verified"
    assert check(answer, [QUAY], settings=Settings(entailer=Sceptic()))["status"] == "unverified"


def test_acheck_gives_the_same_report():
    assert asyncio.run(acheck("The quay opened in 1911.", QUAY)) == check("The quay opened in 1911.", QUAY)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"answer": None}, "must be a string"),
        ({"answer": "a" * (MAX_ANSWER + 1)}, "past the limit"),
        ({"answer": "a", "sources": [3]}, "Source 0"),
        ({"answer": "a", "triples": [("a", "b")]}, "three strings"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(CokError, match=cause):
        check(**arguments)


def test_measures_on_cases_with_known_results():
    cases = [
        {"sources": [QUAY], "answer": "The quay opened in 1911.", "supported": True, "unsupported": []},
        {"sources": [QUAY], "answer": "The quay opened in 1921.", "supported": False, "unsupported": [[16, 23]]},
        {"sources": [QUAY], "answer": "The quay opened in 1911.", "supported": False, "unsupported": []},
    ]
    measures = evaluate_checks(cases, [], Settings())
    by_sentence = {"sentences caught": 1, "sentence false alarms": 0, "sentence balanced accuracy": 1}
    assert measures == pytest.approx({"balanced accuracy": 0.75, "answer F1": 2 / 3, "span F1": 8 / 11} | by_sentence)


def test_metadata_that_holds_itself_and_a_triple_past_the_limit_are_refused():
    metadata = {}
    metadata["parent"] = metadata
    with pytest.raises(CokError, match="nested past the limit"):
        check(QUAY, [Document(QUAY, metadata=metadata)])
    with pytest.raises(CokError, match=r"triple has .* past the limit"):
        check(QUAY, [QUAY], triples=[("Quay", "has", "crane " * 1000)])


def test_half_a_character_in_metadata_leaves_the_report_writable():
    report = check(QUAY, [Document(QUAY, metadata={"title": "Quay \ud83c"})])
    assert "Quay \ufffd".encode() in json.dumps(report, ensure_ascii=False).encode()


def test_a_marker_follows_a_name_in_code_type():
    assert (
        check("Errors end up in `dovo.log`.", ["Errors go to `dovo.log`."])["text"]
        == "Errors end up in `dovo.log` [1]."
    )


def test_a_people_stands_for_its_country():
    assert check("Hemma is a firm from Sweden.", ["Hemma is a Swedish firm."])["status"] == "verified"


@pytest.mark.parametrize("frame", ["Other resources say that {}.", "Sources clearly state {}.", "{} (Ref: Source 1)."])
def test_talk_of_the_sources_is_no_claim(frame):
    assert check(frame.format("Amara Osei designed the Lysne quay"), [QUAY])["status"] == "verified"


def test_doubts_with_no_citation_between_them_share_a_marker():
    report = check("The Lysne quay opened in 1921 or in 1922.", [QUAY])
    assert report["text"].endswith(" in 1921 or in 1922 [?].")


def test_a_value_gets_no_citation_beside_a_label_that_is_not_its_own():
    policy = "Full-time employees get 25 days of paid leave a year. Part-time employees get 15 days."
    assert "[1]" not in check("- **Part-time staff:** 25 days", [policy])["text"]


@pytest.mark.parametrize(("contradicted", "verdicts"), [(0.55, ["unknown"] * 2), (0.99, ["contradicted", "supported"])])
def test_only_a_sure_contradiction_bears_out_a_no(contradicted, verdicts):
    class Doubter:
        def entail(self, pairs):
            return [(0.01, contradicted)] * len(pairs)

    asked = {"question": "Did the Lysne quay burn in 1911?", "settings": Settings(entailer=Doubter())}
    assert [check(answer, [QUAY], **asked)["spans"][0]["verdict"] for answer in ("Yes.", "No.")] == verdicts


def test_a_yes_is_cited_with_the_sentence_that_gives_its_condition():
    source = "Visitors are responsible for obtaining a permit for stays of over 30 days."
    report = check("Yes. You need a permit for stays of over 30 days.", [source], question="do i need a permit")
    assert report["status"] == "verified"


def test_a_sentence_that_opens_with_we_is_no_short_answer():
    source = "All laptops reach our servers through the Wirebird VPN."
    report = check("We use the Wirebird VPN on laptops.", [source], question="what vpn do we use on laptops")
    assert report["status"] == "verified"
