"""How often matching, choosing facts and plausibility are right."""

import gzip
import json
import random
import time
from collections import Counter
from pathlib import Path
from unittest.mock import patch

from cok_agent import check
from cok_agent.knowledge import Knowledge, KnowledgeBase, Wikidata
from cok_agent.knowledge.matching.senses import _meaning, senses_of
from cok_agent.knowledge.phrases import read_phrase
from cok_agent.report import Triple
from tests.knowledge.items import entity
from tests.knowledge.servers import wikidata_api
from tests.loopback import serve


def _cases(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def _rates(outcomes: Counter) -> str:
    true, false = (outcomes[holds, True] + outcomes[holds, False] for holds in (True, False))
    recall, accepted = outcomes[True, True] / true, outcomes[False, True] / false
    return f"recall {recall:.3f} of {true}, false accepts {accepted:.3f} of {false}"


def wordings(data: Path, scratch: Path) -> str:
    cases, store = _cases(data / "triples/wordings.jsonl"), KnowledgeBase(data / "kb/trex.tsv")

    def measure() -> str:
        reports = (check("", triples=[case["triple"]], knowledge=[store]) for case in cases)
        accepted = (report["triples"][0]["verdict"] == "supported" for report in reports)
        return _rates(Counter(zip((case["holds"] for case in cases), accepted, strict=True)))

    exact = Counter(
        (case["holds"], Knowledge([store]).match_exactly(Triple(*case["triple"])).score == 1) for case in cases
    )
    listed = measure()
    with patch("cok_agent.knowledge.matching.senses._by_roots", dict):
        _meaning.cache_clear()
        unlisted = measure()
    _meaning.cache_clear()
    return f"{listed}; without senses.toml, {unlisted}; exact match, {_rates(exact)}"


def aliases(data: Path, scratch: Path) -> str:
    """Relations that senses.toml lacks, known by label alone and claimed by one of Wikidata's aliases for them.

    False claims are the same turned around, and the alias of the property before it, which is often a near one.
    """
    chance = random.Random(0)
    properties = json.loads(gzip.decompress((data / "formats/wikidata/properties.json.gz").read_bytes()))
    unlisted = [
        (found["label"], chance.choice(found["aliases"]))
        for found in properties
        if found["dataType"] == "WikibaseItem" and found["count"] >= 1000 and found["aliases"]
        if not senses_of(read_phrase(found["label"]))
    ]
    (scratch / "facts.tsv").write_text("".join(f"S{at}\t{label}\tO{at}\n" for at, (label, _) in enumerate(unlisted)))
    KnowledgeBase.add(scratch / "kb", scratch / "facts.tsv")
    knowledge, outcomes = Knowledge([KnowledgeBase(scratch / "kb")]), Counter()
    for at, (_, alias) in enumerate(unlisted):
        claims = ((f"S{at}", alias, f"O{at}"), (f"O{at}", alias, f"S{at}"), (f"S{at}", unlisted[at - 1][1], f"O{at}"))
        outcomes.update(
            (claim is claims[0], knowledge.match(Triple(*claim)).verdict == "supported") for claim in claims
        )
    return _rates(outcomes)


def questions(data: Path, scratch: Path) -> str:
    cases, store = _cases(data / "qa/wiki27k.jsonl"), KnowledgeBase(data / "kb/wiki27k.ttl")
    began = time.perf_counter()
    told = [(case, Knowledge([store]).facts_for(case["question"], 6)) for case in cases if case["answerable"]]
    took = (time.perf_counter() - began) / len(told)
    held = sum(
        any(fact.object in case["answers"] or fact.subject in case["answers"] for fact in facts) for case, facts in told
    )
    absent = [bool(Knowledge([store]).answers(case["question"])) for case in cases if not case["answerable"]]
    mean = sum(len(facts) for _, facts in told) / len(told)
    return (
        f"the facts hold the answer in {held} of {len(told)}, with {mean:.1f} "
        f"facts and {took * 1000:.0f} ms each; {sum(absent)} of {len(absent)} absent questions get an answer"
    )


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
                    knowledge = Knowledge([Wikidata("benchmark@example.org", url=url)])
                    facts = knowledge.facts_for(question, 6)
                    verdicts = {match.verdict for match in knowledge.statements(answer)}
                    verdicts |= {knowledge.match(fact.triple).verdict for fact in facts}
                    counts.append(len(requests))
            results.append(f"{counts[0]} cold and {counts[1]} warm ({len(facts)} facts, {'/'.join(sorted(verdicts))})")
    return "; ".join(results)


def plausibility(data: Path, scratch: Path, file: str) -> str:
    """Calibrated on one half of the cases, and judged on the other through `check`."""
    cases = _cases(data / "plausibility" / f"{Path(file).stem}.jsonl")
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
