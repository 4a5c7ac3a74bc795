"""Measure the graph. Only `qa` runs a chat model, whose replies it caches. The others replay given answers.

python -m tools.answers qa QA.jsonl [--docs FOLDER] [--model NAME]  # question, answerable, answers or needs, sources
python -m tools.answers search QA.jsonl --docs FOLDER               # question, answerable, needs
python -m tools.answers parts QA.jsonl      # question, sources, answers, answerable
python -m tools.answers rounds CASES.jsonl  # question, sources, answer, supported
python -m tools.answers delay CASES.jsonl
"""

import argparse
import json
import time
from collections import Counter
from pathlib import Path
from statistics import mean, median

from cok_agent import DocumentIndex, Settings, check, create_cok_graph
from cok_agent.evaluation.replies import CachedModel, ReplyStore
from cok_agent.language.sentences import split_sentences
from cok_agent.models.chat import resolve_model
from cok_agent.verification.framing import is_refusal
from tests.scripted import Scripted, asking
from tools.grading import has_answer, is_right
from tools.verifier.answering import likeliest_sentence


def replay(case, answer, **settings):
    graph = create_cok_graph(Scripted(replies=[f"Answer: {answer}"]), settings=Settings(**settings))
    return graph.invoke(asking(case["question"], case["sources"]))["report"]


def show(name, outcomes):
    print(f"{name}: {sum(outcomes)} of {len(outcomes)}")


def qa(cases, docs, model):
    model = CachedModel.around(resolve_model(model), ReplyStore())
    graph = create_cok_graph(model, retriever=DocumentIndex(docs) if docs else None)
    answerable, unanswerable = [], []
    for case in cases:
        report = graph.invoke(asking(case["question"], case.get("sources", [])))["report"]
        if case["answerable"]:
            answerable.append((is_right(report["answer"], case), report["status"] == "verified"))
        else:
            unanswerable.append((is_refusal(report["answer"]), report["status"] == "verified"))
    show("right", [right for right, _ in answerable])
    show("right and verified", [right and verified for right, verified in answerable])
    show("unanswerable, admitted", [admitted for admitted, _ in unanswerable])
    show("unanswerable, verified", [verified for _, verified in unanswerable])


def search(cases, docs):
    """Whether the search finds the needed text, with the reranker and without."""
    cases, index = [case for case in cases if case["answerable"]], DocumentIndex(docs)
    for reranker in (index.reranker, None):
        found = [index.model_copy(update={"reranker": reranker}).invoke(case["question"]) for case in cases]
        for k in (1, 8):
            texts = [" ".join(chunk.page_content for chunk in chunks[:k]) for chunks in found]
            show(f"reranker {reranker}, in the first {k}", list(map(has_answer, texts, cases)))


def parts(cases):
    """The answer is the sources' sentence most like the question. If there is a gold answer, it must hold that."""
    counts = Counter()
    for case in cases:
        if sentence := likeliest_sentence(case):
            report = replay(case, sentence, rounds=1)
            is_denied = not report["spans"] or "I found no answer" in report["answer"]
            outcome = "denied" if is_denied else "verified" if report["status"] == "verified" else "not verified"
            counts["answerable" if case["answerable"] else "unanswerable", outcome] += 1
    for (kind, outcome), count in sorted(counts.items()):
        print(f"{kind}, {outcome}: {count}")


def rounds(cases):
    reports = [replay(case, case["answer"]) for case in cases if case["supported"]]
    print(f"{len(reports)} sound answers, mean rounds {mean(report['rounds'] for report in reports):.2f}")
    print(dict(Counter(report["status"] for report in reports)))
    print(
        "denied:", sum("answer to" in report["answer"] and "in the sources." in report["answer"] for report in reports)
    )


def delay(cases):
    """In processor time, so that other work on the machine does not count."""
    case = max((case for case in cases if case["supported"]), key=lambda case: len(case["answer"]))
    written, delays = [0.0], []

    class Timed(Scripted):
        def _stream(self, *args, **options):
            for chunk in super()._stream(*args, **options):
                written[0] = time.process_time()
                yield chunk

    check(case["answer"][:200], case["sources"])  # Loads the models.
    config = {"configurable": {"on_piece": lambda text, report: delays.append(time.process_time() - written[0])}}
    model = Timed(replies=[f"Answer: {case['answer']}"])
    create_cok_graph(model, settings=Settings(rounds=1)).invoke(asking(case["question"], case["sources"]), config)
    sentences, started = split_sentences(case["answer"]), time.process_time()
    for start, end in sentences:
        check(case["answer"][start:end], case["sources"])
    alone = (time.process_time() - started) / len(sentences)
    print(f"{len(case['answer'].split())} words in {len(delays)} pieces; one sentence's check {alone * 1000:.0f} ms")
    print(f"delay: first {delays[0] * 1000:.0f} ms, median {median(delays) * 1000:.0f} ms")


if __name__ == "__main__":
    measures = {
        "qa": lambda cases: qa(cases, args.docs, args.model),
        "search": lambda cases: search(cases, args.docs),
        "parts": parts,
        "rounds": rounds,
        "delay": delay,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("file", type=Path)
    parser.add_argument("--lines", nargs="+", type=int, default=[None], metavar="N", help="START STOP [STEP]")
    parser.add_argument("--docs", type=Path)
    parser.add_argument("--model")
    args = parser.parse_args()
    lines = args.file.read_text(encoding="utf-8").splitlines()[slice(*args.lines)]
    measures[args.measure]([json.loads(line) for line in lines])
