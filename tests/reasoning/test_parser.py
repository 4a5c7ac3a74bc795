import json
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.messages import AIMessage

from cok_agent.limits import MAX_TRIPLE
from cok_agent.reasoning.parser import MOST_TRIPLES, Reply, parse_reply
from cok_agent.report import Triple

TRIPLES = [Triple("Mira Tovald", "occupation", "engineer"), Triple("Orlen Bridge", "designed by", "Mira Tovald")]
LINES = "1. (Mira Tovald, occupation, engineer)\n2. (Orlen Bridge, designed by, Mira Tovald)"
WHY = "She designed it."
PAPER = f"Evidence triples:\n{LINES}\nExplanation hints: {WHY}\nA: Mira Tovald."
JSON = json.dumps({"evidence_triples": TRIPLES, "explanation": WHY, "answer": "Mira Tovald."})


@pytest.mark.parametrize(
    "reply",
    [
        PAPER,
        f"A: {PAPER}",
        f"Sure, here you go!\n\n{PAPER}",
        PAPER.replace("\n", "\r\n"),
        PAPER.replace("\n", " "),
        PAPER.replace("A: ", "So the answer is "),
        PAPER.replace("A: ", "Final Answer:\n"),
        f"{PAPER}\n\nQ: Who built the tower?\nEvidence triples:\n1. (a, b, c)\nA: Nobody.",
        PAPER.replace("A: ", "Answer: Perhaps Bob.\n\nAnswer: "),
        f"```text\n{PAPER}\n```",
        f"Explanation hints: {WHY}\nEvidence triples:\n{LINES}\nSo the answer is Mira Tovald.",
        f"Answer: Mira Tovald.\nEvidence triples:\n{LINES}\nExplanation: {WHY}",
        f"{LINES}\nExplanation: {WHY}\nAnswer: Mira Tovald.",
        f"**Evidence triples:**\n{LINES}\n\n**Explanation hints**: {WHY}\n\n**Answer: Mira Tovald.**",
        f"### Evidence Triples\n{LINES}\n\n### Explanation\n{WHY}\n\n---\n\n## **Answer**\nMira Tovald.",
        f"EVIDENCE TRIPLES:\n- `{TRIPLES[0]}`\n* **{TRIPLES[1]}**\nEXPLANATION: {WHY}\nANSWER: Mira Tovald.",
        f"Triples: {TRIPLES[0]}, {TRIPLES[1]}\nReasoning: {WHY}\nAnswer: Mira Tovald.",
        "Evidence triples:\n| Subject | Relation | Object |\n|---|---|---|\n| Mira Tovald | occupation | engineer |\n"
        f"| Orlen Bridge | designed by | Mira Tovald |\nExplanation: {WHY}\nAnswer: Mira Tovald.",
        f"<think>Answer: Bob.\n1. (a, b, c)</think>\n{PAPER}",
        f"Perhaps Bob?\nAnswer: Bob.\n</think>\n\n{PAPER}",
        [{"type": "reasoning", "reasoning": "A: Bob."}, {"type": "text", "text": PAPER[:30]}, PAPER[30:]],
        JSON,
        f"Here it is:\n```json\n{JSON}\n```\nAnything else?",
        json.dumps({"triples": [t._asdict() for t in TRIPLES], "Explanation hints": WHY, "Answer": "Mira Tovald."}),
        json.dumps({"triples": list(map(str, TRIPLES)), "explanation": WHY, "answer": "Mira Tovald."}),
    ],
)
def test_every_layout_reads_the_same(reply):
    assert parse_reply(reply) == Reply("Mira Tovald.", TRIPLES, WHY)


@pytest.mark.parametrize(
    ("line", "triple"),
    [
        ("(Heron X2, price, 1,900 euros)", ("Heron X2", "price", "1,900 euros")),
        ("(Acme, based in, Washington, D.C.)", ("Acme", "based in", "Washington, D.C.")),
        ("(Washington, D.C., capital of, United States)", ("Washington, D.C.", "capital of", "United States")),
        ("(Acme, Inc., founded on, May 3, 1990)", ("Acme, Inc.", "founded on", "May 3, 1990")),
        ("(Mercury (planet, inner), orbits, Sun (star))", ("Mercury (planet, inner)", "orbits", "Sun (star)")),
        ('("Eats, shoots", "written by", "Ann O\'Neil")', ("Eats, shoots", "written by", "Ann O'Neil")),
        ("(Acme, makes, bolts, nuts, and nails)", ("Acme", "makes", "bolts, nuts, and nails")),
        ("(Acme, motto, smile :)).", ("Acme", "motto", "smile :")),
        ("[Acme, owner, Bo] (from source 1)", ("Acme", "owner", "Bo")),
        ("Acme -> owner -> Bo", ("Acme", "owner", "Bo")),
        ("(coin,is,heads)", ("coin", "is", "heads")),
    ],
)
def test_commas_and_brackets_stay_inside_their_part(line, triple):
    assert parse_reply(f"Evidence triples:\n1. {line}\nA: Yes.").triples == [triple]


def test_a_copied_fact_keeps_its_own_parts():
    fact = Triple("Grey Tide, the musical", "composer", "Ann Ek")
    assert parse_reply(f"Evidence triples:\n1. {fact}\nA: Ann Ek.", [fact]).triples == [fact]


@pytest.mark.parametrize("separator", ["\n", " "])
def test_kfc_layout(separator):
    lines = ["Known Entities: Heron X2, 1,300 grams", "Unknown Entities: price", "Answer: It is light [1]."]
    assert parse_reply(separator.join(lines)) == Reply(
        "It is light [1].", [], None, ["Heron X2", "1,300 grams"], ["price"]
    )


@pytest.mark.parametrize("nothing", ["None", "none.", "N/A", "[]", "-", ""])
def test_an_empty_list_names_no_entity(nothing):
    assert parse_reply(f"Unknown Entities: {nothing}\nAnswer: Yes.").unknown_entities == []


@pytest.mark.parametrize(
    "answer",
    [
        "Liis Kask founded it.",
        "Two options:\nA: the bus\nB: the train",
        "Run this:\n```yaml\nquestion: why\nevidence: none\n```\nThen wait.",
        'Send {"name": "x"} to it.',
        "She chose plan A: the arch. Evidence shows that it held.",
    ],
)
def test_an_answer_keeps_its_own_labels_and_code(answer):
    assert parse_reply(f"Answer: {answer}").answer == answer


def test_prose_without_headings_is_the_answer():
    assert parse_reply("She chose plan A. It held.") == Reply("She chose plan A. It held.")


def test_the_explanation_stands_in_for_a_missing_answer():
    assert parse_reply(f"Evidence triples:\n{LINES}\nExplanation hints: {WHY}").answer == WHY


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "<think>Answer: Bob.",
        PAPER[:70],
        PAPER[: PAPER.index("designed it")],
        JSON[:-8],
        '{"error": "busy"}',
        "Answer:",
    ],
)
def test_a_reply_that_never_gets_there_has_no_answer(reply):
    assert parse_reply(reply).answer == ""


def test_half_a_triple_is_dropped():
    assert parse_reply(PAPER[: PAPER.index("Tovald)")]).triples == TRIPLES[:1]


@pytest.mark.parametrize(
    "metadata", [{"finish_reason": "length"}, {"stop_reason": "max_tokens"}, {"status": "incomplete"}]
)
def test_the_provider_tells_of_a_cut(metadata):
    assert parse_reply(AIMessage(PAPER, response_metadata=metadata)).cut_off


def test_a_looping_model_costs_a_bounded_number_of_checks():
    lines = "\n".join(f"{n}. (a, b, c{n // 2})" for n in range(1, 500))
    triples = parse_reply(f"Evidence triples:\n{lines}").triples
    assert len(set(triples)) == len(triples) == MOST_TRIPLES


PIECES = st.sampled_from(
    [*"(),[]{}\"'|*`#:\n ", "1. ", "A: ", "Q: ", "Answer", "Evidence triples:", "Known Entities:", "Explanation: ",
     "<think>", "</think>", "```", '"answer"', '"triples"', "null", "1e999", "the answer is", "\ud800", "é", "word"]
)  # fmt: skip
VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["answer", "triples", "subject", "unknown_entities", "explanation"]), inner)
    ),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.lists(PIECES, max_size=40).map("".join) | VALUES.map(json.dumps))
def test_any_text_parses_to_well_formed_parts(text):
    reply = parse_reply(text)
    assert reply.answer == reply.answer.strip()
    assert all(isinstance(part, str) and part for triple in reply.triples for part in triple)
    assert all(isinstance(name, str) and name for name in reply.known_entities + reply.unknown_entities)


@pytest.mark.parametrize(
    "piece", ["(", "(a, ", "'", ' "', "*", " ", "\n", "A: ", "[", '{"a":', "```\n", "<think", ", ", "x. "]
)
@pytest.mark.parametrize("heading", ["", "Evidence triples:\n", "Known entities: ", "Answer: x"])
def test_no_reply_runs_away(heading, piece):
    started = time.process_time()
    parse_reply(heading + piece * 30_000)
    assert time.process_time() - started < 5  # Quadratic time would take minutes.


def test_a_triple_past_the_limit_is_dropped_and_the_others_stay():
    text = f"Evidence triples:\n1. (Quay, has, {'crane ' * MAX_TRIPLE})\n2. (Quay, opened in, 1911)\nA: In 1911."
    assert parse_reply(text).triples == [("Quay", "opened in", "1911")]
