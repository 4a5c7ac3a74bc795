"""A report as text alone: Markdown for chat front ends, and to pass on."""

import re
from collections.abc import Callable, Iterator

from cok_agent.citation import display
from cok_agent.citation.fences import closing_fence
from cok_agent.citation.terminal import CONTROLS, printable_line
from cok_agent.report import Reference, Report

Numbering = Callable[[Reference], int]

_ADDRESS = re.compile(r"(?i)://|www\.|\w@\w")
_NOTES = "\n\n---\n\n**Sources**\n"
_LEGEND = "A number in brackets leads to the source that states the words before it. [?] means that no source does."


def _own_number(reference: Reference) -> int:
    return reference["number"]


def render_answer(report: Report, number: Numbering = _own_number) -> str:
    """The marked answer. A front end that numbers the sources itself gets its numbers."""
    references = {reference["number"]: reference for reference in report["references"]}
    parts = []
    for plain, claim, gap, marker, span in display.segments(report):
        if span and span["verdict"] == "supported":
            marker = f"[{number(references[span['evidence'][0]['reference']])}]"
        parts += [plain, claim, gap, marker]
    # A space in place of a control character could turn a line into a fence, and so bring inert text to life.
    return CONTROLS.sub(lambda control: "\r" if control[0] == "\r" else "\ufffd", "".join(parts))


def render_markdown(report: Report, number: Numbering = _own_number) -> str:
    """The marked answer, then its references, doubts and warnings."""
    notes = "".join(f"\n- {note}" for note in _notes(report, number))
    return _closed(render_answer(report, number)) + (_NOTES + notes if notes else "")


def render_copy(report: Report) -> str:
    """The answer and its notes, with a legend for someone who has never seen the markers. It is safe as Markdown."""
    notes = "\n".join(_notes(report, _own_number))
    return "\n\n".join(filter(None, [_closed(render_answer(report)), notes, _LEGEND if report["spans"] else ""]))


def without_notes(text: str) -> str:
    """An earlier answer as a front end sends it back, less what `render_markdown` added."""
    return text.partition(_NOTES)[0]


def _closed(text: str) -> str:
    return text + closing_fence(text)


def _notes(report: Report, number: Numbering) -> Iterator[str]:
    yield from _sources(report, number)
    yield from _doubts(report, number)
    yield from (f"Warning: {_unlinked(warning)}" for warning in report["warnings"])


def _sources(report: Report, number: Numbering) -> Iterator[str]:
    for reference, stretches in display.cited(report):
        place = display.place_of(reference, stretches)
        quotes = " … ".join(reference["text"][start:end] for start, end in stretches)
        note = display.name_of(reference) + (f" ({place})" if place else "")
        if reference["kind"] == "document":
            note += f": “{quotes}”{display.header_of(reference, stretches[-1][0])}"
        yield f"[{number(reference)}] {_literal(note)}"


def _doubts(report: Report, number: Numbering) -> Iterator[str]:
    numbers = {reference["number"]: number(reference) for reference in report["references"]}
    for span, words in display.wordings(report):
        if span["verdict"] != "supported":
            see = f" See source {numbers[span['evidence'][0]['reference']]}." if span["evidence"] else ""
            yield f"[?] {_unlinked(words)}: {display.VERDICTS[span['verdict']]}{see}"


def _unlinked(text: str) -> str:
    """A model's words. Front ends make a link of a bare address, unless it is code."""
    words = printable_line(text).split()
    return " ".join(f"`{word.replace('`', '')}`" if _ADDRESS.search(word) else _literal(word) for word in words)


def _literal(text: str) -> str:
    """One line with no markup, so that a source can't put a link or an image in the reply."""
    escaped = re.sub(r"[\\`*<~$|]|(?<![^\W_])_|&(?=#?\w+;)", r"\\\g<0>", printable_line(text))
    return escaped.replace("[", "&#91;").replace("]", "&#93;")  # Several front ends take \[ for a formula.
