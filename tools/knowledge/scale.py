"""A store's speed and memory, on generated N-Triples."""

import json
import random
import subprocess
import sys
import time
from pathlib import Path

import rdflib

from cok_agent.knowledge import KnowledgeBase

_PROBE = """
import json, random, statistics, sys, time
from cok_agent.knowledge import Knowledge, KnowledgeBase
file, path, entities = sys.argv[1], sys.argv[2], int(sys.argv[3])
def timed(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began
def look_up(name):
    facts = Knowledge([store]).facts_about(name, 6)
    assert Knowledge([store]).match(facts[0].triple).verdict == "supported"
took = timed(lambda: KnowledgeBase.add(path, file))
opening = statistics.median(timed(lambda: KnowledgeBase(path)) for _ in range(20))
store = KnowledgeBase(path)
look_ups = [timed(lambda: look_up(f"Entity {random.randrange(entities)}")) for _ in range(500)]
question = "What is the capital of Entity 0?"
hub = statistics.median(timed(lambda: Knowledge([store]).facts_for(question, 10)) for _ in range(20))
memory = next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(json.dumps([took, opening, statistics.median(look_ups), hub, memory / 1024]))
"""


def generate(file: Path, triples: int, seed: int = 0) -> Path:
    """Ten triples a subject: a label, a number, and eight edges. One edge in 20 goes to a hub."""
    chance, entities, base = random.Random(seed), triples // 10, f"http://example.org/{seed}"
    with file.open("w") as out:
        out.write(f"<{base}/entity/0> <{base}/capital> <{base}/entity/1> .\n")
        for number in range(entities):
            subject = f"<{base}/entity/{number}>"
            out.write(f'{subject} <http://www.w3.org/2000/01/rdf-schema#label> "Entity {number}"@en .\n')
            out.write(
                f'{subject} <{base}/size> "{chance.randrange(10**4)}"^^<http://www.w3.org/2001/XMLSchema#integer> .\n'
            )
            for _ in range(8):
                other = 0 if chance.random() < 0.05 else chance.randrange(entities)
                out.write(f"{subject} <{base}/relation/r{chance.randrange(50)}> <{base}/entity/{other}> .\n")
    return file


def import_rate(data: Path, scratch: Path) -> str:
    file, times = generate(scratch / "facts.nt", 300_000), []
    for work in (lambda: KnowledgeBase.add(scratch / "kb", file), lambda: rdflib.Graph().parse(file)):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return f"300,000 triples in {times[0]:.2f} s, rdflib {times[1]:.2f} s: {times[1] / times[0]:.1f} times the rate"


def five_million(data: Path, scratch: Path) -> str:
    lines, look_ups = [], []
    for triples in (5_000_000, 100_000):
        file, store = generate(scratch / "facts.nt", triples), scratch / f"{triples}.db"
        output = subprocess.check_output([sys.executable, "-c", _PROBE, file, store, str(triples // 10)])
        took, opening, look_up, hub, memory = json.loads(output)
        look_ups.append(look_up)
        lines.append(
            f"{triples:,} triples: import {took:.1f} s, peak {memory:.0f} MB, {store.stat().st_size >> 20} MB on disk, "
            f"open {opening * 1000:.2f} ms, look-up {look_up * 1000:.2f} ms, question on the hub {hub * 1000:.1f} ms"
        )
    return "\n  ".join([f"a look-up takes {look_ups[0] / look_ups[1]:.2f} times as long", *lines])
