"""Score the check itself on labelled cases. A case's fields tell which kind it is."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal

from cok_agent.checking import check
from cok_agent.citation.spans import cited_source
from cok_agent.errors import InputError
from cok_agent.knowledge import KnowledgeSource
from cok_agent.language.sentences import split_sentences
from cok_agent.report import Report, Span, doubted_spans
from cok_agent.settings import Settings

Case = Mapping[str, Any]
Kind = Literal["support", "attribution", "faithfulness", "triples", "markers"]

_SHORTEST_SENTENCE = 3  # Words.
_LIKELY = 0.5  # Where faithfulness and plausibility are decided.
_KINDS: dict[str, Kind] = {
    "supported": "support",
    "spans": "attribution",
    "faithful": "faithfulness",
    "holds": "triples",
    "cited": "markers",
    "doubted": "markers",
    "no_markers": "markers",
}


def is_check_case(case: Case) -> bool:
    return not _KINDS.keys().isdisjoint(case)


def evaluate_checks(
    cases: Iterable[Case], knowledge: Sequence[KnowledgeSource], settings: Settings
) -> dict[str, float]:
    """Check each case, and measure the reports against the labels."""
    return measure([(case, check_case(case, knowledge, settings)) for case in cases])


def check_case(case: Case, knowledge: Sequence[KnowledgeSource], settings: Settings) -> Report:
    if not is_check_case(case):
        raise InputError(f"The case {case.get('id', '')!r} has no label: give it one of {', '.join(_KINDS)}.")
    return check(
        case.get("answer") or "",
        case.get("sources"),
        question=case.get("question"),
        triples=[case["triple"]] if "triple" in case else case.get("triples"),
        explanation=case.get("explanation"),
        knowledge=knowledge,
        settings=settings,
    )


def measure(checked: Sequence[tuple[Case, Report]]) -> dict[str, float]:
    """The measures that suit these cases, each from 0 to 1."""
    groups: dict[Kind, list[tuple[Case, Report]]] = defaultdict(list)
    for case, report in checked:
        groups[next(kind for key, kind in _KINDS.items() if key in case)].append((case, report))
    measures: dict[str, float] = {}
    if group := groups["support"]:
        measures |= _support(group)
    if group := groups["attribution"]:
        attributed = [_is_attributed(report, *gold) for case, report in group for gold in case["spans"]]
        measures["attribution accuracy"] = _mean(attributed)
    if group := groups["faithfulness"]:
        outcomes = [(case["faithful"], (report["faithfulness"] or 0) >= _LIKELY) for case, report in group]
        measures["faithfulness balanced accuracy"] = balanced_accuracy(outcomes)
    if group := groups["triples"]:
        measures |= _triples(group)
    if group := groups["markers"]:
        measures["cases passed"] = _mean(not marker_faults(case, report) for case, report in group)
    return measures


def balanced_accuracy(outcomes: Sequence[tuple[bool, bool]]) -> float:
    """The mean recall over the classes that occur, from (label, prediction) pairs."""
    labels = {label for label, _ in outcomes}
    return _mean(_mean(guess == label for label, guess in outcomes if label == each) for each in labels)


def _support(group: Sequence[tuple[Case, Report]]) -> dict[str, float]:
    outcomes = [(not case["supported"], bool(doubted_spans(report))) for case, report in group]
    flawed = {number for number, (is_flawed, _) in enumerate(outcomes) if is_flawed}
    doubted = {number for number, (_, is_doubted) in enumerate(outcomes) if is_doubted}
    measures = {"balanced accuracy": balanced_accuracy(outcomes), "answer F1": _f1(flawed, doubted)}
    measures |= _by_sentence(group)
    if located := [(case, report) for case, report in group if case.get("unsupported") is not None]:
        measures["span F1"] = _span_f1(located)
    return measures


def _span_f1(group: Sequence[tuple[Case, Report]]) -> float:
    """Over the characters of all the answers together."""
    flawed: set[tuple[int, int]] = set()
    doubted: set[tuple[int, int]] = set()
    for number, (case, report) in enumerate(group):
        flawed.update((number, at) for start, end in case["unsupported"] for at in range(start, end))
        doubted.update((number, at) for span in doubted_spans(report) for at in range(span["start"], span["end"]))
    return _f1(flawed, doubted)


def _by_sentence(group: Sequence[tuple[Case, Report]]) -> dict[str, float]:
    """Whole answers hide faults, since any doubt in a long one counts as catching them all."""
    outcomes = [outcome for case, report in group for outcome in _sentence_outcomes(case, report)]
    return {
        "sentences caught": _mean(is_doubted for is_flawed, is_doubted in outcomes if is_flawed),
        "sentence false alarms": _mean(is_doubted for is_flawed, is_doubted in outcomes if not is_flawed),
        "sentence balanced accuracy": balanced_accuracy(outcomes),
    }


def _sentence_outcomes(case: Case, report: Report) -> Iterator[tuple[bool, bool]]:
    """Whether each sentence is flawed, and whether it is doubted. A case without offsets counts as one sentence."""
    answer, faults, flagged = report["answer"], case.get("unsupported"), doubted_spans(report)
    if faults is None:
        yield not case["supported"], bool(flagged)
        return
    for start, end in split_sentences(answer):
        if len(answer[start:end].split()) >= _SHORTEST_SENTENCE:
            yield any(a < end and start < b for a, b in faults), any(_overlap(s, start, end) > 0 for s in flagged)


def _triples(group: Sequence[tuple[Case, Report]]) -> dict[str, float]:
    judged = [(case["holds"], report["triples"][0]) for case, report in group]
    measures = {
        "recall": _mean(triple["verdict"] == "supported" for holds, triple in judged if holds),
        "false accepts": _mean(triple["verdict"] == "supported" for holds, triple in judged if not holds),
    }
    if any(triple["plausibility"] is not None for _, triple in judged):
        outcomes = [(holds, (triple["plausibility"] or 0) >= _LIKELY) for holds, triple in judged]
        measures["plausibility accuracy"] = _mean(holds == guess for holds, guess in outcomes)
    return measures


def marker_faults(case: Case, report: Report) -> list[str]:
    """How a report falls short of a marker case."""
    answer, text, doubted = report["answer"], report["text"], case.get("doubted") or []

    def over(phrase: str) -> list[Span]:
        start = answer.find(phrase)
        return [span for span in report["spans"] if start >= 0 and _overlap(span, start, start + len(phrase)) > 0]

    faults = [
        f"{phrase!r} is not cited from source {source}"
        for phrase, source in (case.get("cited") or {}).items()
        if source not in (cited_source(report, span) for span in over(phrase))
    ]
    faults += [
        f"{phrase!r} is not doubted" for phrase in doubted if all(s["verdict"] == "supported" for s in over(phrase))
    ]
    faults += [f"{phrase!r} is broken" for phrase in case.get("verbatim") or [] if phrase not in text]
    faults += [f"{phrase!r} is still there" for phrase in case.get("absent") or [] if phrase in text]
    needless_doubts = [] if doubted else doubted_spans(report)
    unwanted = report["spans"] if case.get("no_markers") else needless_doubts
    return faults + [f"{answer[span['start'] : span['end']]!r} is marked needlessly" for span in unwanted]


def _is_attributed(report: Report, start: int, end: int, source: int) -> bool:
    nearest = max(report["spans"], key=lambda span: _overlap(span, start, end), default=None)
    return nearest is not None and cited_source(report, nearest) == source


def _overlap(span: Span, start: int, end: int) -> int:
    """The characters in common or, below zero, the distance."""
    return min(span["end"], end) - max(span["start"], start)


def _f1(gold: set[Any], ours: set[Any]) -> float:
    return 2 * len(gold & ours) / (len(gold) + len(ours)) if gold or ours else 1.0


def _mean(values: Iterable[float]) -> float:
    listed = list(values)
    return sum(listed) / len(listed) if listed else 0.0
