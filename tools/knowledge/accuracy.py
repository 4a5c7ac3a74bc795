"""How often checking against a graph, choosing facts and plausibility are right."""

import gzip
import json
import random
import time
from collections import Counter
from functools import cache
from pathlib import Path
from unittest.mock import patch

from cok_agent import check
from cok_agent.knowledge import Knowledge, KnowledgeBase, Wikidata
from tests.knowledge.items import entity
from tests.knowledge.servers import wikidata_api
from tests.loopback import serve
from tools.verifier.cases import read_cases

CASES = Path(__file__).with_name("cases")
"""Model-written and model-labelled. They are only measured on: to keep them fresh, don't read them."""


def _rates(outcomes: Counter) -> str:
    true, false = (outcomes[holds, True] + outcomes[holds, False] for holds in (True, False))
    recall, accepted = outcomes[True, True] / true, outcomes[False, True] / false
    return f"recall {recall:.3f} of {true}, false accepts {accepted:.3f} of {false}"


def unread_half(data: Path, name: str) -> list[dict]:
    """Every other case. The rest were in view while the code was written."""
    return read_cases(data, name)[1::2]


def wordings(data: Path, scratch: Path) -> str:
    """On half of the cases, none of which was in view while the code was written."""
    store, outcomes = KnowledgeBase(data / "kb/trex.tsv"), Counter()
    cases = read_cases(data, "triples/wordings")
    for case in cases[2::4] + cases[3::4]:
        [triple] = check("", triples=[case["triple"]], knowledge=[store])["triples"]
        outcomes[case["holds"], triple["verdict"] == "supported"] += 1
    return _rates(outcomes)


def prose(data: Path, scratch: Path) -> str:
    """On every fourth case, none of which was in view while the code was written."""
    store, outcomes = KnowledgeBase(data / "kb/webnlg.tsv"), Counter()
    for case in read_cases(data, "prose/webnlg")[3::4]:
        outcomes[case["supported"], check(case["answer"], knowledge=[store])["status"] == "verified"] += 1
    return _rates(outcomes)


def paragraphs(data: Path, scratch: Path) -> str:
    return _phrases_cited(data, unread_half(data, "prose/paragraphs"))


def overviews(data: Path, scratch: Path) -> str:
    """Whole answers to "Tell me about…", which say much that the graph lacks."""
    return _phrases_cited(data, read_cases(CASES, "overviews"))


def small_graphs(data: Path, scratch: Path) -> str:
    outcomes = Counter()
    for case in read_cases(CASES, "claims"):
        status = check(case["answer"], knowledge=[small_graph(case["file"])])["status"]
        outcomes[case["supported"], status == "verified"] += 1
    return _rates(outcomes)


@cache
def small_graph(file: str) -> KnowledgeBase:
    return KnowledgeBase(CASES / "graphs" / file)


def _phrases_cited(data: Path, cases: list[dict]) -> str:
    store, outcomes = KnowledgeBase(data / "kb/wiki27k.ttl"), Counter()
    for case in cases:
        spans = check(case["answer"], knowledge=[store])["spans"]
        for phrase in case["cited"] + case["doubted"]:
            start = case["answer"].index(phrase)
            verdicts = {
                span["verdict"] for span in spans if span["start"] < start + len(phrase) and start < span["end"]
            }
            outcomes[phrase in case["cited"], verdicts == {"supported"}] += 1
    return _rates(outcomes)


def wikidata(data: Path, scratch: Path) -> str:
    """Requests for a question and the check of its answer, with real entities served on loopback."""
    folder = data / "formats/wikidata"
    lines = gzip.decompress((folder / "dump-first-lines.json.gz").read_bytes()).decode().splitlines()[1:]
    entities = {found["id"]: found for found in (json.loads(line.rstrip(",")) for line in lines)}
    entities |= json.loads((folder / "Q42.json").read_bytes())["entities"]
    properties = json.loads(gzip.decompress((folder / "properties.json.gz").read_bytes()))
    entities |= {found["id"]: entity(found["id"], found["label"], aliases=found["aliases"]) for found in properties}
    asked = [
        ("When was Douglas Adams born?", "Douglas Adams was born on 11 March 1952."),
        ("Which country was Douglas Adams a citizen of?", "Douglas Adams was a citizen of the United Kingdom."),
        (
            "What is the capital of the country of citizenship of Douglas Adams?",
            "The capital of the United Kingdom is London.",
        ),
        ("What is the capital of the United Kingdom?", "London is the capital of the United Kingdom."),
        ("What is the official language of France?", "French is the official language of France."),
    ]
    results = []
    with serve(wikidata_api(entities)) as (url, requests):
        for number, (question, answer) in enumerate(asked):
            counts = []
            with patch("cok_agent.knowledge.wikidata_api.cache_folder", lambda number=number: scratch / str(number)):
                for _ in ("cold", "warm"):
                    requests.clear()
                    source = Wikidata("benchmark@example.org", url=url)
                    facts = Knowledge([source]).facts_for(question, 10)
                    status = check(answer, question=question, knowledge=source)["status"]
                    counts.append(len(requests))
            results.append(f"{counts[0]} cold and {counts[1]} warm ({len(facts)} facts, {status})")
        with patch("cok_agent.knowledge.wikidata_api.cache_folder", lambda: scratch / "all"):
            requests.clear()
            status = check(" ".join(answer for _, answer in asked), knowledge=source)["status"]
    return "; ".join([*results, f"all five answers at once, {len(requests)} cold ({status})"])


def plausibility(data: Path, scratch: Path, file: str) -> str:
    """Calibrated on one half of the cases, and judged on the other through `check`."""
    cases = read_cases(data, f"plausibility/{Path(file).stem}")
    random.Random(0).shuffle(cases)
    (scratch / "validation.jsonl").write_text("\n".join(map(json.dumps, cases[::2])))
    KnowledgeBase.add(scratch / "kb", data / "kb" / file)
    store, began, cpu = KnowledgeBase(scratch / "kb"), time.perf_counter(), time.process_time()
    estimate = store.train(scratch / "validation.jsonl")
    took = f"{time.perf_counter() - began:.0f} s ({time.process_time() - cpu:.0f} s of CPU)"
    scores = [
        check("", triples=[case["triple"]], knowledge=[store])["triples"][0]["plausibility"] for case in cases[1::2]
    ]
    right = sum(
        score is not None and (score >= 0.5) == case["holds"] for score, case in zip(scores, cases[1::2], strict=True)
    )
    return f"accuracy {right / len(scores):.3f} of {len(scores)} (train printed {estimate:.3f}), trained in {took}"
