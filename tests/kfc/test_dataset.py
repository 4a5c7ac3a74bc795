import json
import re
from dataclasses import replace

import pytest

from cok_agent import check
from cok_agent.cli import main
from cok_agent.kfc.annotation import annotate
from cok_agent.kfc.instances import Instance, load_instances, save_dataset, split
from cok_agent.kfc.seeds import from_documents, from_pairs
from tests.loopback import model_server

TOWERS = {"Arden": "Ida Lund", "Brill": "Jon Weil", "Corvin": "Kai Roth", "Dalby": "Lia Kask"}


def labelling(prompt, **faults):
    """Plays a labelling model. `faults` replaces the reply of a step."""
    tower, builder = re.search(r"(\w+ Tower) was built by (\w+ \w+)", prompt).groups()
    steps = {
        "extract": (
            "List up to",
            f"Known Entities: {tower}; {builder}; Atlantis\nTriples:\n1. ({tower}, built by, {builder})",
        ),
        "answerable": ("needs facts", f"Question: Who built {tower}?\nKnown Entities: {tower}\nUnknown Entities: none"),
        "unanswerable": (
            "never mention",
            f"**Question:** What is the height of {tower}?\nKnown Entities: {tower}\nUnknown Entities: height",
        ),
        "gold": ("short sentence", f"Answer: {tower} was built by {builder} [7]."),
        "refusal": ("do not mention", f"Answer: The sources do not mention the height of {tower}."),
        "second": (
            "",  # Its order is in the system message.
            f"Known Entities: {tower}\nUnknown Entities: none\nAnswer: {tower} [2] was built by {builder}.",
        ),
    }
    return next(faults.get(step, reply) for step, (words, reply) in steps.items() if words in prompt)


@pytest.fixture
def build(tmp_path):
    for number, (tower, builder) in enumerate(TOWERS.items()):
        (folder := tmp_path / "docs" / ("north" if number < 2 else "south")).mkdir(parents=True, exist_ok=True)
        (folder / f"{tower}.txt").write_text(f"{tower} Tower was built by {builder}.")

    def run(address, *options, source=tmp_path / "docs"):
        places = [source, "--out", tmp_path / "data", "--cache", tmp_path / "replies.sqlite", "--base-url", address]
        return main(["kfc", "build", *map(str, places), *options])

    return run


def lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def built(tmp_path):
    return sorted(
        (line for path in (tmp_path / "data").glob("*.jsonl") for line in lines(path)), key=lambda line: line["id"]
    )


def test_documents_become_a_balanced_data_set_and_no_call_is_repeated(build, tmp_path):
    with model_server(labelling) as (address, requests):
        assert build(address) == build(address) == 0
    assert len(requests) == 4 * len(TOWERS)
    instances = built(tmp_path)
    assert [(one["domain"], one["answerable"]) for one in instances] == [
        (domain, kind) for domain in ("north", "south") for kind in (True, False)
    ]
    assert instances[0]["answer"] == "Arden Tower [1] was built by Ida Lund [1]."
    assert instances[0]["known_entities"] == ["Arden Tower", "Ida Lund"]
    assert instances[1]["answer"] == "The sources do not mention the height [?] of Brill Tower [1]."
    assert {one["labels"] for one in instances} == {"model-labelled"}

    [instance] = load_instances(tmp_path / "data", "test")
    [supervised], [preference] = (lines(tmp_path / "data" / kind / "test.jsonl") for kind in ("sft", "preference"))
    assert supervised["completion"] == preference["chosen"] == [{"role": "assistant", "content": instance.reply}]
    assert preference["rejected"][0]["content"] == instance.rejected
    assert instance.question in supervised["prompt"][-1]["content"]


@pytest.mark.parametrize(
    ("faults", "reason"),
    [
        ({"gold": "Answer: It was built by Otto Berg in 1850."}, "the gold answer is not supported"),
        ({"unanswerable": "Question: What tower?\nUnknown Entities: tower"}, "an unknown entity is in the chunks"),
        ({"refusal": "Answer: The height is great."}, "an unanswerable question was answered"),
        ({"answerable": "```\n{{{"}, "a reply could not be read"),
    ],
)
def test_unsound_instances_are_dropped_and_counted(faults, reason, build, tmp_path, capsys):
    with model_server(lambda prompt: labelling(prompt, **faults)) as (address, _):
        assert build(address) == 0
    manifest = json.loads((tmp_path / "data" / "manifest.json").read_text())
    assert manifest["dropped"] == {reason: 4, "out of balance": 1}
    assert reason in capsys.readouterr().out
    assert len(built(tmp_path)) == 1


def test_a_folder_with_other_files_is_refused_before_any_call(build, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "train.jsonl").write_text("mine")
    with model_server(labelling) as (address, requests):
        assert build(address) == 1
    assert (requests, (tmp_path / "data" / "train.jsonl").read_text()) == ([], "mine")


def test_existing_pairs_keep_their_answers_and_need_no_call(build, tmp_path):
    sources = ["Cats purr.", "Dogs bark.", "Arden Tower was built by Ida Lund."]
    pairs = [
        ("Who built Arden Tower?", ["Ida Lund"]),
        ("Who built Arden Tower?", ["Bo"]),
        ("Did Jon Weil build Arden Tower?", []),
    ]
    (path := tmp_path / "pairs.json").write_text(
        json.dumps([{"question": q, "answers": a, "sources": sources} for q, a in pairs])
    )
    with model_server(labelling) as (address, requests):
        assert build(address, "--pairs", "--chunks", "2", "--no-preferences", source=path) == 0
    assert [(one["known_entities"], one["answer"]) for one in built(tmp_path)] == [
        (["Arden Tower", "Ida Lund"], "Ida Lund [2]"),
        (["Arden Tower"], "The sources do not mention Jon Weil [?]."),
    ]
    assert not requests


def test_seeds_that_share_a_chunk_share_a_document(tmp_path):
    cases = [{"question": "Why?", "answers": [], "sources": list(texts)} for texts in ("ab", "cd", "ef", "bc")]
    (path := tmp_path / "pairs.json").write_text(json.dumps(cases))
    first, second, third, fourth = (seed.document for seed in from_pairs(path, 2))
    assert first == second == fourth != third


def test_chunks_are_consecutive_and_at_most_256_words(tmp_path):
    text = " ".join(f"Sentence number {number} is here." for number in range(300))
    (tmp_path / "long.txt").write_text(text)
    seeds = from_documents(tmp_path, 3)
    chunks = [chunk for seed in seeds for chunk in seed.chunks]
    assert (" ".join(chunks), len(seeds[0].chunks)) == (text, 3)
    assert 200 < max(len(chunk.split()) for chunk in chunks) <= 256


INSTANCE = Instance(
    "1",
    "a",
    "north",
    ["Cats purr.", "Arden Tower was built by Ida Lund."],
    "Who built Arden Tower?",
    True,
    ["Arden Tower", "Ida Lund"],
    [],
    "Arden Tower [2] was built by Ida Lund [2].",
)


@pytest.mark.parametrize(("documents", "each", "sizes"), [(50, 2, [80, 10, 10]), (3, 5, [5, 5, 5]), (1, 4, [4, 0, 0])])
def test_the_split_keeps_a_document_on_one_side(documents, each, sizes):
    sides = split([replace(INSTANCE, document=str(n % documents)) for n in range(documents * each)], seed=0)
    assert [len(side) for side in sides.values()] == sizes
    assert sum(len({one.document for one in side}) for side in sides.values()) == documents


def test_an_entity_in_several_chunks_gets_the_one_that_states_the_claim():
    chunks = ["Ida Lund likes cats.", "Arden Tower was built by Ida Lund."]
    report = check("Arden Tower was built by **Ida Lund**.", chunks)
    assert annotate(report, chunks, ["Ida Lund", "Ida"], []) == "Arden Tower was built by **Ida Lund** [2]."


@pytest.fixture
def evaluate(tmp_path, capsys):
    save_dataset(tmp_path / "data", {"test": [INSTANCE, replace(INSTANCE, id="2", domain="south")]}, {})

    def run(*options):
        assert (
            main(["kfc", "eval", *map(str, [tmp_path / "data", "--cache", tmp_path / "cache", "--json", *options])])
            == 0
        )
        return {row["domain"]: row for row in map(json.loads, capsys.readouterr().out.splitlines())}

    return run


def test_a_file_of_replies_is_scored_by_domain(evaluate, tmp_path):
    (path := tmp_path / "replies.json").write_text(
        json.dumps([{"id": 1, "reply": INSTANCE.reply}, {"id": 2, "reply": "Bo."}])
    )

    def judging(prompt):
        return "Hard to say." if prompt.endswith("Bo.") else "Score: 65"

    with model_server(judging) as (address, _):
        rows = evaluate("--replies", path, "--judge-base-url", address)
    assert [rows[domain]["gold_known"] for domain in ("all", "north", "south")] == [50, 100, 0]
    assert (rows["north"]["overall"], rows["all"]["quality"], rows["all"]["unreadable_judgements"]) == (95, 65, 1)


def test_the_graph_cites_right_where_the_model_alone_does_not(evaluate):
    with model_server(lambda _: INSTANCE.reply.replace("[2]", "[1]")) as (address, _):
        assert evaluate("--base-url", address)["all"]["gold_known"] == 0
        assert evaluate("--base-url", address, "--graph")["all"]["gold_known"] == 100
