"""A report as a person reads it in a terminal."""

import re
from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from cok_agent.citation import display
from cok_agent.report import Report, Round, Triple, Verdict

# Control characters, and the overrides that reorder a line. Tabs and line feeds are harmless.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

_MARKERS: dict[Verdict, str] = {
    "supported": "cyan",
    "contradicted": "bold reverse red",
    "unknown": "bold reverse yellow",
}
_COLOURS: dict[Verdict, str] = {"supported": "green", "contradicted": "red", "unknown": "yellow"}
_LONGEST_QUOTE = 400


def printable(text: str) -> str:
    """Text that cannot steer a terminal."""
    return _CONTROLS.sub(lambda found: " " if found[0].isspace() else "\ufffd", text)


def print_report(report: Report, console: Console, *, rounds: bool = False) -> None:
    """Print the cited answer, its references, why each `[?]` is there, and on request each round."""
    history = display.rounds_of(report) if rounds else []
    blocks = [
        [(0, _answer(report))],
        list(_references(report)),
        list(_doubts(report)),
        *(list(_round(number, draft)) for number, draft in enumerate(history, 1)),
        [
            *((0, _line(f"Warning: {warning}", "yellow")) for warning in report["warnings"]),
            (0, _line(display.summary(report), "dim")),
        ],
    ]
    for number, block in enumerate(filter(None, blocks)):
        if number:
            console.print()
        for indent, text in block:
            # A pipe gets whole lines, so that grep finds a phrase wherever it falls.
            for line in text.wrap(console, console.width - indent) if console.is_terminal else [text]:
                line.rstrip()
                console.print(Text(" " * indent) + line, soft_wrap=True)


def _answer(report: Report) -> Text:
    answer = Text()
    for passage in display.passages(report):
        answer.append(printable(passage.plain))
        if passage.span:
            verdict = passage.span["verdict"]
            answer.append(printable(passage.claim), "" if verdict == "supported" else _COLOURS[verdict])
            answer.append(printable(passage.gap)).append(passage.marker, _MARKERS[verdict])
    return answer


def _references(report: Report) -> Iterator[tuple[int, Text]]:
    for reference, stretches in display.cited(report):
        heading = _line(f"[{reference['number']}]", _MARKERS["supported"]) + " "
        heading += _line(display.name_of(reference), "bold")
        if place := display.place_of(reference):
            heading += Text("  ") + _line(place, "dim")
        yield 0, heading
        if reference["kind"] == "document":
            yield from ((4, _line(_quote(reference["text"][start:end]), "italic")) for start, end in stretches)


def _doubts(report: Report) -> Iterator[tuple[int, Text]]:
    for span in report["spans"]:
        if span["verdict"] != "supported":
            claim = _line(display.claim_of(report, span), _COLOURS[span["verdict"]])
            yield 0, _line("[?]", _MARKERS[span["verdict"]]) + " " + claim
            if span["verdict"] == "contradicted" and span["evidence"]:
                instead = span["evidence"][0]
                yield 4, _line(f"[{instead['reference']}] says otherwise: {_quote(instead['quote'])}")
            else:
                yield 4, _line(display.VERDICTS[span["verdict"]])


def _round(number: int, draft: Round) -> Iterator[tuple[int, Text]]:
    yield 0, _line(display.round_title(number, draft), "bold")
    for fact in draft["injected"]:
        yield 4, Text.assemble(("given".ljust(14), "dim"), _line(fact))
    for triple in draft["triples"]:
        statement = Triple(triple["subject"], triple["relation"], triple["object"])
        yield 4, Text.assemble((triple["verdict"].ljust(14), _COLOURS[triple["verdict"]]), _line(str(statement)))
    if draft["answer"]:
        yield 4, Text.assemble(("draft".ljust(14), "dim"), _line(draft["answer"]))


def _quote(text: str) -> str:
    return f'"{text}"' if len(text) <= _LONGEST_QUOTE else f'"{text[:_LONGEST_QUOTE]}…"'


def _line(text: str, style: str = "") -> Text:
    """One line, so that a source can't forge a reference of its own below."""
    return Text.assemble((" ".join(printable(text).split()), style))
