"""A report as Markdown, for chat front ends, which show a message's text and nothing else."""

import re

from cok_agent.citation import display
from cok_agent.report import Report

_NOTES = "\n\n---\n\n**Sources**\n"


def render_markdown(report: Report) -> str:
    """The marked answer, then its references and warnings."""
    notes = []
    for reference, stretches in display.cited(report):
        place = display.place_of(reference)
        quotes = " … ".join(reference["text"][start:end] for start, end in stretches)
        note = display.name_of(reference) + (f" ({place})" if place else "")
        note += f": “{quotes}”" if reference["kind"] == "document" else ""
        notes.append(f"[{reference['number']}] {_literal(note)}")
    for span in report["spans"]:
        if span["verdict"] != "supported":
            see = f" See [{span['evidence'][0]['reference']}]." if span["evidence"] else ""
            notes.append(f"[?] {_literal(display.claim_of(report, span))}: {display.VERDICTS[span['verdict']]}{see}")
    notes += [f"Warning: {_literal(warning)}" for warning in report["warnings"]]
    return report["text"] + (_NOTES + "".join(f"\n- {note}" for note in notes) if notes else "")


def without_notes(text: str) -> str:
    """An earlier answer as a front end sends it back, less what `render_markdown` added."""
    return text.partition(_NOTES)[0]


def _literal(text: str) -> str:
    """One line with no markup, so that a source can't put a link or an image in the reply."""
    escaped = re.sub(r"[\\`*<~$|]|(?<![^\W_])_|&(?=#?\w+;)", r"\\\g<0>", " ".join(text.split()))
    return escaped.replace("[", "&#91;").replace("]", "&#93;")  # Several front ends take \[ for a formula.
