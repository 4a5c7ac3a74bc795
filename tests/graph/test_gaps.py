"""Knowing the unknown, with the real verifier."""

import pytest

from cok_agent import KnowledgeBase, Settings, create_cok_graph
from cok_agent.reasoning.outcome import NOT_FOUND
from tests.scripted import DOCUMENTS, FACTS, ROOT, asking, reply, scripted

SAMPLE = [path.read_text(encoding="utf-8") for path in sorted((ROOT / "kb" / "docs").iterdir())]
FLIES = "The Heron X2 flies for 42 minutes."
TWO_PARTS = "How long does the Heron X2 fly, and how much does it cost?"
MISJUDGED = pytest.mark.xfail(reason="The verifier misjudges whether these words fit the question.")


def from_documents(question, *replies, documents=SAMPLE):
    return create_cok_graph(scripted(*map(reply, replies))).invoke(asking(question, documents))["report"]


def from_facts(question, *replies):
    graph = create_cok_graph(scripted(*map(reply, replies)), knowledge=[KnowledgeBase(FACTS)])
    return graph.invoke(asking(question, []))["report"]


def doubted(report):
    return [report["answer"][span["start"] : span["end"]] for span in report["spans"] if span["verdict"] != "supported"]


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Who started Kestrel Robotics?", "Liis Kask founded Kestrel Robotics."),
        ("who founded kestrel robotics", "Liis Kask."),
        ("Where is Kestrel Robotics based?", "Its head office is in Tartu, Estonia."),
        ("What's the flight time of the Heron X2?", FLIES),
        ("How heavy is the Heron X2?", "It weighs 1.3 kilograms."),
        ("How big is the staff at Kestrel Robotics?", "The company employs 84 people."),
        ("Who runs the company that makes the Heron X2?", "Oskar Lepik has been its chief executive since 2022."),
        ("Who bought the maker of the Heron X2?", "Norrvik Group bought Kestrel Robotics."),
        ("When was Kestrel Robotics founded, and by whom?", "Liis Kask founded Kestrel Robotics in 2016."),
        ("Who designed the Orlen Bridge and when did it open?", "Mira Tovald designed it. The bridge opened in 1931."),
        ("What are the weight and flight time of the Heron X2?", f"{FLIES} It weighs 1.3 kilograms."),
        ("Can the Heron X2 be flown in rain?", "It must not be flown in rain."),
        ("Did Liis Kask found Kestrel Robotics?", "Yes, Liis Kask founded Kestrel Robotics."),
        ("Tell me about the Heron X2.", f"The Heron X2 is a folding survey drone. {FLIES}"),
        ("What is this document about?", "Kestrel Robotics builds survey drones."),
        ("What are the main specs of the Heron X2?", f"{FLIES} It weighs 1.3 kilograms."),
        ("Give me 2 facts about the Heron X2 in English.", f"{FLIES} It weighs 1.3 kilograms."),
        ("Summarise this in a line.", "Kestrel Robotics builds survey drones."),
        ("How do I look after the drone?", "Replace the propellers after 200 hours of flight."),
        ("Could you please tell me who designed the Orlen Brige?", "Mira Tovald designed the Orlen Bridge."),
    ],
)
def test_an_answer_in_other_words_than_its_question_is_verified(question, answer):
    report = from_documents(question, answer)
    assert (report["status"], report["answer"], report["rounds"]) == ("verified", answer, 1)


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Where is the owner of Kestrel Robotics headquartered?", "Norrvik Group is headquartered in Umeå."),
        ("Where is the owner of Kestrel Robotics headquartered?", "Umeå."),
        ("Which firm makes the Heron X2?", "The Heron X2 is made by Kestrel Robotics."),
        ("Who founded Kestrel and where was she born?", "Liis Kask founded Kestrel. Liis Kask was born in Pärnu."),
        ("What do you know about Liis Kask?", "Liis Kask was born in Pärnu."),
    ],
)
def test_an_answer_from_facts_is_verified(question, answer):
    assert from_facts(question, answer)["status"] == "verified"


@pytest.mark.parametrize(
    ("question", "unknown"),
    [
        (TWO_PARTS, "cost"),
        ("What are the flight time and colour of the Heron X2?", "colour"),
        ("How long do the Heron X2 and the Osprey Mini fly?", "Osprey Mini"),
    ],
)
def test_a_part_that_the_model_passes_over_is_named_and_marked(question, unknown):
    report = from_documents(question, FLIES)
    assert (report["status"], report["unknown_entities"], doubted(report)) == ("partial", [unknown], [unknown])
    assert "42 minutes [1]" in report["text"]
    assert report["rounds"] == 1


def test_a_gap_that_the_model_admits_is_not_said_twice():
    answer = f"{FLIES} The sources do not say how much it costs."
    report = from_documents(TWO_PARTS, answer)
    assert (report["status"], report["answer"], doubted(report)) == ("partial", answer, ["costs"])


def test_the_models_own_list_of_unknown_entities_is_kept():
    said = f"Known Entities: Heron X2\nUnknown Entities: price\nAnswer: {FLIES} The sources do not give its price."
    report = create_cok_graph(scripted(said)).invoke(asking(TWO_PARTS))["report"]
    assert (report["status"], report["unknown_entities"][0], doubted(report)) == ("partial", "price", ["price"])


def test_a_dropped_part_that_the_sources_answer_is_asked_again():
    report = from_documents(
        "How long does the Heron X2 fly, and how much does it weigh?", FLIES, f"{FLIES} It weighs 1.3 kilograms."
    )
    assert (report["status"], report["rounds"]) == ("verified", 2)
    assert "1.3 kilograms" in report["history"][1]["injected"][0]


def test_a_needless_refusal_is_asked_again():
    report = from_facts("Who founded Kestrel Robotics?", "I don't know.", "Liis Kask founded Kestrel Robotics.")
    assert (report["status"], report["rounds"]) == ("verified", 2)


@pytest.mark.parametrize(
    ("ask", "question", "true"),
    [
        (from_documents, "What does the Heron X2 cost?", "The Heron X2 weighs 1.3 kilograms."),
        (from_documents, "Who founded Kestrel Robotics?", "Kestrel Robotics builds survey drones."),
        (from_documents, "How high is the Orlen Bridge?", "The arch of the Orlen Bridge spans 212 metres."),
        (from_documents, "Who founded Osprey Dynamics?", "Liis Kask founded Kestrel Robotics."),
        (from_documents, "When did the Orlen Bridge collapse?", "The Orlen Bridge opened in 1931."),
        (from_documents, "When did Oskar Lepik found Kestrel Robotics?", "Kestrel Robotics was founded in 2016."),
        (from_documents, "Why did Kestrel Robotics go bankrupt?", "Norrvik Group bought Kestrel Robotics in 2023."),
        (from_documents, "Does the Heron X2 have a thermal camera?", "The Heron X2 is a folding survey drone."),
        (from_facts, "Where is the owner of Kestrel Robotics headquartered?", "Kestrel Robotics is based in Tartu."),
        (from_facts, "Where was Kestrel Robotics formed?", "Kestrel Robotics is headquartered in Tartu."),
        (from_documents, "What is the price?", "The company employs 84 people."),
        (from_facts, "Where was the founder of Kestrel Robotics educated?", "Liis Kask founded Kestrel Robotics."),
        (from_facts, "Who owns the Orlen Bridge?", "The Orlen Bridge was designed by Mira Tovald."),
    ],
)
def test_a_true_statement_beside_the_question_is_not_a_verified_answer(ask, question, true):
    report = ask(question, true)
    assert report["status"] in ("partial", "unverified")


@pytest.mark.parametrize(
    ("ask", "question", "answer"),
    [
        (from_facts, "Which firm is behind the Heron X2?", "The Heron X2 is made by Kestrel Robotics."),
        (
            from_documents,
            "How often should I change the propellers?",
            "Replace the propellers after 200 hours of flight.",
        ),
        (from_documents, "Who desinged the Orlen Brdige?", "Mira Tovald designed the Orlen Bridge."),
        (from_documents, "What does the Heron X2 cost?", f"The sources do not give its price. {FLIES}"),
    ],
)
def test_a_given_answer_is_not_denied(ask, question, answer):
    assert ask(question, answer)["answer"] == answer


@pytest.mark.parametrize(
    ("question", "guess"),
    [
        ("What does the Heron X2 cost?", "The Heron X2 costs 1,900 euros."),
        ("What does the Heron X2 cost?", "The Heron X2 weighs 1.3 kilograms."),
        ("Who founded Osprey Dynamics?", "Liis Kask founded Kestrel Robotics."),
        pytest.param("How high is the Orlen Bridge?", "The Orlen Bridge is 300 metres high.", marks=MISJUDGED),
        ("What does the Heron X2 cost?", "The Heron X2 costs one battery."),
        ("How much does the Heron X2's battery weigh?", "The Heron X2's battery weighs 1.3 kilograms."),
        ("How do I update the firmware?", "Hold the power button for ten seconds."),
    ],
)
def test_an_answer_with_nothing_supported_and_to_the_point_becomes_one_admission(question, guess):
    report = from_documents(question, guess)
    assert (report["text"], report["answer"], report["status"]) == (NOT_FOUND, NOT_FOUND, "unverified")
    assert (report["spans"], report["history"][-1]["answer"]) == ([], guess)


def test_without_sources_only_a_guess_is_shown_with_its_doubt():
    graph = create_cok_graph(scripted(reply("The Heron X2 costs 1,900 euros.")), settings=Settings(sources_only=False))
    assert "[?]" in graph.invoke(asking("What does the Heron X2 cost?"))["report"]["text"]


def test_a_false_premise_is_not_confirmed_by_being_repeated():
    question, echo = "When did Peeter Oja found Kestrel Robotics?", "Peeter Oja founded Kestrel Robotics in 2016."
    report = from_documents(question, echo, documents=DOCUMENTS)
    assert report["status"] == "unverified" and "[1]" not in report["text"]


def test_one_part_may_come_from_documents_and_another_from_facts():
    model = scripted(reply("Liis Kask founded Kestrel Robotics in 2016. Liis Kask was born in Pärnu."))
    graph = create_cok_graph(model, knowledge=[KnowledgeBase(FACTS)])
    report = graph.invoke(asking("When did Liis Kask found Kestrel Robotics, and where was she born?"))["report"]
    assert report["status"] == "verified"
    assert {reference["kind"] for reference in report["references"]} == {"document", "triple"}


@pytest.mark.parametrize(
    ("answer", "status"),
    [("Radio Tartu is owned by Norrvik.", "partial"), ("Radio Tartu is based in Tartu.", "verified")],
)
def test_a_name_within_the_questions_own_is_not_taken_for_the_answer(tmp_path, answer, status):
    (tmp_path / "facts.tsv").write_text("Radio Tartu\theadquarters location\tTartu\nRadio Tartu\towned by\tNorrvik\n")
    graph = create_cok_graph(scripted(reply(answer)), knowledge=[KnowledgeBase(tmp_path / "facts.tsv")])
    assert graph.invoke(asking("Where is Radio Tartu headquartered?", []))["report"]["status"] == status


@pytest.mark.parametrize(
    "missing",
    ["what does it cost", "what is its price", pytest.param("how far does it fly", marks=MISJUDGED), "how wide is it"],
)
def test_a_quantity_of_another_kind_is_no_reason_to_ask_again(missing):
    report = from_documents(f"How long does the Heron X2 fly, and {missing}?", FLIES, documents=SAMPLE[1:2])
    assert (report["status"], report["rounds"]) == ("partial", 1)
    assert missing in report["answer"]


@pytest.mark.parametrize("answer", [f"{FLIES[:-1]} on one battery.", "It flies for 42 minutes on one battery."])
def test_the_words_given_for_one_part_do_not_answer_another(answer):
    report = from_documents("How long does the Heron X2 fly, and what does it cost?", answer)
    assert 'I found no answer to "what does it cost"' in report["answer"]


def test_a_later_refusal_does_not_replace_a_round_that_answered_a_part():
    question = "How long does the Heron X2 fly, and how much does it weigh?"
    report = from_documents(question, FLIES, "I don't know.")
    assert report["rounds"] > 1
    assert "42 minutes [1]" in report["text"]


def test_a_list_that_lacks_a_member_is_asked_for_again(tmp_path):
    (tmp_path / "facts.tsv").write_text("".join(f"Varnia\tborders\t{name}\n" for name in ("Kelvaar", "Sella")))
    some, every = "Varnia borders Kelvaar.", "Varnia borders Kelvaar. Varnia borders Sella."

    def ask(*answers):
        graph = create_cok_graph(scripted(*map(reply, answers)), knowledge=[KnowledgeBase(tmp_path / "facts.tsv")])
        return graph.invoke(asking("Which countries border Varnia?", []))["report"]

    short, mended = ask(some), ask(some, every)
    assert short["status"] != "verified" and short["answer"] == some
    assert (mended["answer"], mended["history"][1]["injected"]) == (every, ["(Varnia, borders, Sella)"])


@pytest.mark.parametrize(
    ("question", "whole", "short"),
    [
        ("Which trophies has Night Ferry scooped?", "the Golden Reel and the Tarn Prize", "the Golden Reel"),
        (
            "Which awards did both Night Ferry and Salt Road receive?",
            "the Golden Reel and the Tarn Prize",
            "the Tarn Prize",
        ),
    ],
)
def test_part_of_a_list_is_not_verified_however_it_is_asked_for(tmp_path, question, whole, short):
    rows = [(film, award) for film in ("Night Ferry", "Salt Road") for award in ("Golden Reel", "Tarn Prize")]
    (tmp_path / "facts.tsv").write_text("".join(f"{film}\taward received\t{award}\n" for film, award in rows))

    def status(awards):
        answer = f"Night Ferry received {awards}. Salt Road received {awards}."
        graph = create_cok_graph(scripted(reply(answer)), knowledge=[KnowledgeBase(tmp_path / "facts.tsv")])
        return graph.invoke(asking(question, []))["report"]["status"]

    assert (status(whole), status(short)) == ("verified", "partial")


@pytest.mark.parametrize(
    ("added", "is_kept"),
    [("Ask your dealer about insurance for pilots.", False), ("It comes with a warranty of 5 years.", True)],
)
def test_a_small_models_padding_is_left_out_but_not_a_doubted_figure(added, is_kept):
    graph = create_cok_graph(scripted(f"{FLIES} {added}"), settings=Settings(small_model=True))
    report = graph.invoke(asking("How long does the Heron X2 fly?"))["report"]
    assert (added in report["answer"], report["status"]) == (is_kept, "partial" if is_kept else "verified")
    assert added in report["history"][0]["answer"]


def test_a_small_model_is_shown_only_the_chunk_that_answers():
    model = scripted("It weighs 1.3 kilograms.")
    create_cok_graph(model, settings=Settings(small_model=True)).invoke(asking("How heavy is the Heron X2?", SAMPLE))
    asked = model.prompts[0][-1].text
    assert asked.count("<document>") == 1 and "1.3 kilograms" in asked and "do not say" not in asked


def test_a_small_model_is_warned_when_no_chunk_answers():
    model = scripted("The sources do not say.")
    create_cok_graph(model, settings=Settings(small_model=True)).invoke(asking("What colour is the Heron X2?", SAMPLE))
    assert "do not say" in model.prompts[0][-1].text


def test_a_passage_beside_a_true_statement_does_not_make_it_an_answer():
    source = "Tarn Coaches employs 900 people.\n\nIts owner said that no drivers would lose their jobs."
    report = from_documents(
        "How many drivers does Tarn employ?", "Tarn employs 900 people.", documents=source.split("\n\n")
    )
    assert report["status"] != "verified"


def test_a_word_in_capitals_is_no_name_that_the_sources_lack():
    answer = "The treasurer approves all loans."
    assert from_documents("Who has to OK a loan?", answer, documents=[answer])["status"] == "verified"


def test_the_sort_that_is_asked_for_is_no_name_that_the_sources_lack():
    answer = "Night Ferry won the Antoinette Perry Award for Best Play."
    assert from_documents("Which Tonys did Night Ferry win?", answer, documents=[answer])["answer"] == answer


def test_supported_answer_in_the_sources_own_words_is_never_denied():
    roles = "| Role | View jobs | Replay jobs |\n|---|---|---|\n| Viewer | Yes | No |\n| Operator | Yes | Yes |"
    report = from_documents("Who is allowed to resend jobs?", "Operators can replay jobs.", documents=[roles])
    assert report["answer"].startswith("Operators can replay jobs.")


def test_long_supported_answer_is_shown_though_the_question_has_another_word():
    steps = "Each request has a signature header. Compare it with your own digest. Reject the request if they differ."
    report = from_documents("How do I verify a callback?", steps, documents=[steps])
    assert report["answer"].startswith(steps)


def test_answer_for_another_case_than_the_one_described_is_not_verified():
    jury = "Staff who are called for jury service can take ten days off."
    report = from_documents("I am moving house next month. How many days can I take off?", jury, documents=[jury])
    assert report["status"] != "verified"


def test_an_answer_that_names_the_graphs_own_is_shown_though_its_words_are_doubted():
    report = from_facts("Who founded Kestrel Robotics Baltic?", "Liis Kask founded Kestrel Robotics Baltic.")
    assert "Liis Kask" in report["answer"]
    assert report["status"] != "verified"


def test_an_answer_is_not_verified_for_parts_that_were_never_read():
    question = "How long does the Heron X2 fly? " * 8 + "Who designed the Orlen Bridge?"
    report = from_documents(question, FLIES)
    assert report["status"] == "partial" and "Who designed the Orlen Bridge" in report["warnings"][0]
