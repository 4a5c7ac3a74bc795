"""Questions against Wiki27K: the facts that are chosen, the check of an answer, and the whole loop."""

import sys
from collections import Counter
from pathlib import Path

from langchain_core.runnables import Runnable

from cok_agent import Settings, check, create_cok_graph
from cok_agent.evaluation.replies import CachedModel, ReplyStore
from cok_agent.knowledge import Knowledge, KnowledgeBase
from cok_agent.models.chat import resolve_model
from tools.grading import has_phrase, is_right, needs
from tools.knowledge.accuracy import CASES, small_graph, unread_half
from tools.verifier.cases import read_cases

_STEPS = {"natural": 1, "shapes": 1, "wiki27k": 2}  # Every case, or every second.


def questions(data: Path, scratch: Path) -> str:
    """With no chat model. Where the graph lacks the answer, the objects of the first two facts shown stand in."""
    store, lines = KnowledgeBase(data / "kb/wiki27k.ttl"), []
    for name in _STEPS:
        counts = Counter()
        for case in unread_half(data, f"qa/{name}"):
            facts = Knowledge([store]).facts_for(case["question"], Settings().facts)
            shown = " ".join(str(fact.triple) for fact in facts)
            if case["answerable"]:
                given = [next((one for one in group if has_phrase(shown, one)), None) for group in needs(case)]
                answers = [", ".join(one or group[0] for one, group in zip(given, needs(case), strict=True))]
                counts["shown"] += all(given)
                counts["open"] += answers[0].lower() not in ("yes", "no")
            else:
                answers = [fact.object for fact in facts if fact.relation != "description"][:2]
            for answer in answers:
                status = check(answer, question=case["question"], knowledge=[store])["status"]
                counts[case["answerable"]] += 1
                counts[case["answerable"], "verified"] += status == "verified"
        lines.append(
            f"{name}: answer shown {counts['shown']} of {counts['open']}, "
            f"right ones verified {counts[True, 'verified']} of {counts[True]}, "
            f"wrong ones {counts[False, 'verified']} of {counts[False]}"
        )
    return "\n  ".join(lines)


def answers(data: Path, scratch: Path) -> str:
    """With the embedded model, on evenly spaced cases. Its replies are cached, so a second run is quick."""
    graph = create_cok_graph(
        CachedModel.around(resolve_model(None), ReplyStore()), knowledge=[KnowledgeBase(data / "kb/wiki27k.ttl")]
    )
    counts = {
        name: Counter(_outcome(graph, case) for case in unread_half(data, f"qa/{name}")[::step])
        for name, step in _STEPS.items()
    }
    return "\n  ".join(f"{name}: {dict(outcomes)}" for name, outcomes in counts.items())


def small_questions(data: Path, scratch: Path) -> str:
    """With no chat model: whether the facts shown hold the answer."""
    cases, found = [case for case in read_cases(CASES, "questions") if case["answerable"]], 0
    for case in cases:
        facts = Knowledge([small_graph(case["file"])]).facts_for(case["question"], Settings().facts)
        shown = " ".join(str(fact.triple) for fact in facts)
        found += all(any(has_phrase(shown, phrase) for phrase in group) for group in needs(case))
    return f"answer shown {found} of {len(cases)}"


def small_answers(data: Path, scratch: Path) -> str:
    """With the embedded model, on every third question."""
    model, counts = CachedModel.around(resolve_model(None), ReplyStore()), Counter()
    for case in read_cases(CASES, "questions")[::3]:
        counts[_outcome(create_cok_graph(model, knowledge=[small_graph(case["file"])]), case)] += 1
    return str(dict(counts))


def _outcome(graph: Runnable, case: dict) -> str:
    report = graph.invoke({"messages": [("user", case["question"])]})["report"]
    outcome = "absent"
    if case["answerable"]:
        outcome = "right" if is_right(report["answer"], case) else "wrong"
    print(outcome, report["status"], report["rounds"], case["question"], report["text"], file=sys.stderr)
    return f"{outcome} and {report['status']}"
