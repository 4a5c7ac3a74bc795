"""A report as a person reads it in a terminal."""

import re
from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from cok_agent.citation import display
from cok_agent.report import Report, Round, Verdict

# Control characters, and the overrides that reorder a line. Tabs and line feeds are harmless.
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

_MARKERS: dict[Verdict, str] = {
    "supported": "cyan",
    "contradicted": "bold reverse red",
    "unknown": "bold reverse yellow",
}
_COLOURS = {"supported": "green", "contradicted": "red", "unknown": "yellow"}
_LONGEST_QUOTE = 400
_NARROWEST = 20  # Columns of text, however small the terminal.

Row = tuple[Text, Text]  # A label, and the text that hangs beside it.
_FLUSH, _INDENT = Text(), Text("   ")


def printable(text: str) -> str:
    """Text that cannot steer a terminal."""
    return CONTROLS.sub(lambda found: " " if found[0].isspace() else "\ufffd", text)


def printable_line(text: str) -> str:
    """Printable text on one line, so that it can't forge a line of ours below it."""
    return " ".join(printable(text).split())


class ReportPrinter:
    """Prints one report, and its answer ahead of the rest as that grows."""

    def __init__(self, console: Console) -> None:
        self._console, self.printed = console, 0

    def write(self, report: Report) -> None:
        """Print what is new in the answer. Words that are added never move the breaks in the lines before them."""
        answer = Text("\n").join(self._lines(_answer(report), 0))
        answer.rstrip()
        if len(answer) > self.printed:
            self._console.print(answer[self.printed :], end="", soft_wrap=True)
            self.printed = len(answer)

    def finish(self, report: Report, *, rounds: bool = False) -> None:
        """Print the rest of the answer, its references, why each `[?]` is there, and on request each round."""
        self.write(report)
        self._console.print()
        history = display.rounds_of(report) if rounds else []
        warnings = [(_line("Warning:", "yellow"), _line(warning)) for warning in report["warnings"]]
        blocks = [
            list(_references(report)),
            list(_doubts(report)),
            *(list(_round(number, draft)) for number, draft in enumerate(history, 1)),
            [*warnings, (_FLUSH, _line(display.summary(report), "dim"))],
        ]
        for block in filter(None, blocks):
            self._console.print()
            for label, text in block:
                margin = label + " " if label else label
                for line in self._lines(text, len(margin)):
                    self._console.print(margin + line, soft_wrap=True)
                    margin = Text(" " * len(margin))

    def _lines(self, text: Text, margin: int) -> Iterator[Text]:
        """A pipe gets whole lines, so that grep finds a phrase wherever it falls."""
        console = self._console
        lines = text.wrap(console, max(_NARROWEST, console.width - margin)) if console.is_terminal else [text]
        for line in lines:
            line.rstrip()
            yield line


def _answer(report: Report) -> Text:
    answer = Text()
    for segment in display.segments(report):
        answer.append(printable(segment.plain))
        if segment.span:
            verdict = segment.span["verdict"]
            answer.append(printable(segment.claim), "" if verdict == "supported" else _COLOURS[verdict])
            answer.append(printable(segment.gap)).append(segment.marker, _MARKERS[verdict])
    return answer


def _references(report: Report) -> Iterator[Row]:
    for reference, stretches in display.cited(report):
        heading = Text.assemble(
            _line(display.name_of(reference), "bold"), "  ", _line(display.place_of(reference, stretches), "dim")
        )
        yield _line(f"[{reference['number']}]", _MARKERS["supported"]), heading
        if reference["kind"] == "document":
            for start, end in stretches:
                quote = _quote(reference["text"][start:end]) + display.header_of(reference, start)
                yield _INDENT, _line(quote, "italic")


def _doubts(report: Report) -> Iterator[Row]:
    for span, words in display.wordings(report):
        if (verdict := span["verdict"]) != "supported":
            yield _line("[?]", _MARKERS[verdict]), _line(words, _COLOURS[verdict])
            if verdict == "contradicted" and span["evidence"]:
                instead = span["evidence"][0]
                yield _INDENT, _line(f"[{instead['reference']}] says otherwise: {_quote(instead['quote'])}")
            else:
                yield _INDENT, _line(display.VERDICTS[verdict])


def _round(number: int, draft: Round) -> Iterator[Row]:
    yield _FLUSH, _line(display.round_title(number, draft), "bold")
    for kind, text in display.round_rows(draft):
        yield Text.assemble((f"    {kind:13}", _COLOURS.get(kind, "dim"))), _line(text)


def _quote(text: str) -> str:
    return f'"{text}"' if len(text) <= _LONGEST_QUOTE else f'"{text[:_LONGEST_QUOTE]}…"'


def _line(text: str, style: str = "") -> Text:
    return Text.assemble((printable_line(text), style))
