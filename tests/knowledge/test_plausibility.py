import json
import random
import subprocess
import sys

import pytest

from cok_agent import check
from cok_agent.cli import main
from cok_agent.errors import InputError
from cok_agent.knowledge import Knowledge, KnowledgeBase
from cok_agent.report import Triple

PEOPLE = range(240)
WITHHELD = PEOPLE[:60]


def speaks(person, shift=0):
    return Triple(f"P{person}", "speaks", f"L{(person + shift) % 6}")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """People speak the language of their country, which the graph leaves unsaid for some."""
    folder, chance = tmp_path_factory.mktemp("plausibility"), random.Random(0)
    rows = [(f"P{person}", "country of citizenship", f"C{person % 6}") for person in PEOPLE]
    rows += [(f"P{person}", "occupation", f"J{chance.randrange(5)}") for person in PEOPLE]
    rows += [speaks(person) for person in PEOPLE if person not in WITHHELD]
    (folder / "facts.tsv").write_text("".join("\t".join(row) + "\n" for row in rows))
    assert main(["kb", "add", str(folder / "kb"), str(folder / "facts.tsv")]) == 0
    assert main(["kb", "train", str(folder / "kb")]) == 0
    return folder


def test_unstated_triples_are_told_apart_and_never_cited(folder):
    triples = [speaks(person, shift) for person in WITHHELD for shift in (0, 1)]
    report = check("P0 speaks L0.", triples=triples, knowledge=[KnowledgeBase(folder / "kb")])
    right = [(triple["plausibility"] >= 0.5) == (at % 2 == 0) for at, triple in enumerate(report["triples"])]
    assert sum(right) >= 0.9 * len(right)
    assert {triple["verdict"] for triple in report["triples"]} == {"unknown"}
    assert (report["status"], report["references"]) == ("unverified", [])
    assert 0 < report["factuality"] < 1


def test_another_wording_scores_the_same_and_an_unknown_part_scores_nothing(folder):
    def score(*triple):
        return Knowledge([KnowledgeBase(folder / "kb")]).match(Triple(*triple)).plausibility

    assert score("L0", "is spoken by", "P0") == score(*speaks(0))
    assert [score("Zed", "speaks", "L0"), score("P0", "hates", "L0"), score("P0", "does not speak", "L0")] == [None] * 3


def test_scoring_needs_no_pytorch(folder):
    script = f"""
import sys
from cok_agent.knowledge import KnowledgeBase
assert KnowledgeBase({str(folder / "kb")!r}).scorer().score(("P0", "speaks", "L0")) and "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_changed_store_stops_scoring_and_says_so(folder, tmp_path):
    (tmp_path / "kb").write_bytes((folder / "kb").read_bytes())
    store = KnowledgeBase(tmp_path / "kb")
    KnowledgeBase.add(store.path, folder / "facts.tsv")
    assert Knowledge([store]).match(speaks(0)).plausibility is not None
    (tmp_path / "more.tsv").write_text("P999\tspeaks\tL0\n")
    KnowledgeBase.add(store.path, tmp_path / "more.tsv")
    knowledge = Knowledge([store])
    assert knowledge.match(speaks(0)).plausibility is None
    assert "cok kb train" in knowledge.warnings[0]


def test_labels_let_an_unseen_common_noun_be_scored(build, tmp_path):
    kinds = {
        "animal": "dog cat horse cow sheep goat pig lion wolf bear deer fox rabbit mouse",
        "fruit": "apple pear plum cherry peach mango melon grape lemon lime banana fig apricot papaya",
    }
    store, _ = build("".join(f"{thing},IsA,{kind}\n" for kind, things in kinds.items() for thing in things.split()))
    unseen = {"animal": "donkey leopard camel zebra otter", "fruit": "nectarine pineapple raspberry tangerine guava"}
    cases = [
        {"triple": [thing, "IsA", kind], "holds": thing in unseen[kind]}
        for thing in " ".join(unseen.values()).split()
        for kind in kinds
    ]
    (tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, cases)))
    store.train(tmp_path / "cases.jsonl")
    animal, fruit = (Knowledge([store]).match(Triple("tiger", "is a", kind)).plausibility for kind in kinds)
    assert animal > 0.5 > fruit


def test_training_refuses_what_it_cannot_use(folder, build, tmp_path):
    (tmp_path / "cases.jsonl").write_text('{"triple": ["a", "b", "c"], "holds": true}\n{"triple": ["a"]}\n')
    with pytest.raises(InputError, match="line 2"):
        KnowledgeBase(folder / "kb").train(tmp_path / "cases.jsonl")
    with pytest.raises(InputError, match="device"):
        KnowledgeBase(folder / "kb").train(device="abacus")
    with pytest.raises(InputError, match="has 1"):
        build("a,b,c\n")[0].train()
