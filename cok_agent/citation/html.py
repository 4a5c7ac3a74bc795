"""A report as HTML, for the chat page and for a file that stands alone.

Markers open native popovers, so a report needs no script. Every text passes through `escape`.
"""

import base64
import hashlib
import re
import secrets
from collections.abc import Sequence
from html import escape
from importlib.resources import files

from cok_agent.citation import display
from cok_agent.report import Reference, Report, Round, Span

_CONTEXT = 180  # Characters shown on each side of a quote.


def render_report(report: Report) -> str:
    """One report as an element. Several can share a page."""
    prefix = f"r{secrets.token_hex(4)}"
    references = {reference["number"]: reference for reference in report["references"]}
    answer, panels = [], []
    for number, segment in enumerate(display.segments(report)):
        answer.append(escape(segment.plain))
        if span := segment.span:
            verdict, panel = span["verdict"], f"{prefix}-{number}"
            label = escape(f"{segment.marker} {display.VERDICTS[verdict]}")
            answer.append(
                f'<span class="claim {verdict}">{escape(segment.claim)}</span>{escape(segment.gap)}'
                f'<button class="marker {verdict}" popovertarget="{panel}" aria-label="{label}">'
                f"{escape(segment.marker)}</button>"
            )
            panels.append(_panel(panel, display.claim_of(report, span), span, references))
    sources = "".join(
        f"<li><details><summary>{_caption(reference)}</summary>"
        f'<blockquote dir="auto">{_highlighted(reference["text"], stretches)}</blockquote></details></li>'
        for reference, stretches in display.cited(report)
    )
    warnings = "".join(f'<p class="warning">{escape(warning)}</p>' for warning in report["warnings"])
    return (
        f'<article class="report"><p class="answer" dir="auto">{"".join(answer)}</p>{"".join(panels)}{warnings}'
        f'<p class="status {escape(report["status"])}">{escape(display.summary(report))}</p>'
        f'<ul class="references">{sources}</ul>{_rounds(display.rounds_of(report))}</article>'
    )


def render_file(reports: Sequence[tuple[str | None, Report]]) -> str:
    """A page that loads nothing, with each report under its question."""
    body = "".join(
        (f'<h2 class="question" dir="auto">{escape(question)}</h2>' if question else "") + render_report(report)
        for question, report in reports
    )
    return render_page(f"<main>{body}</main>")


def render_page(body: str, script: str = "") -> str:
    """The frame around reports. Its policy lets in only this style and this script."""
    style = files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    policy = f"default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src {_hash(style)}"
    if script:
        policy += f"; connect-src 'self'; script-src {_hash(script)}"
    return (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        '<meta name="generator" content="cok-agent">'  # By this the loader knows not to take a report for a source.
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        f'<link rel="icon" href="data:,"><title>cok-agent</title><style>{style}</style></head><body>'
        '<header><h1>cok-agent</h1><p><b class="marker supported">[1]</b> a source states it '
        '<b class="marker unknown">[?]</b> no source does</p></header>'
        f"{body}{f'<script>{script}</script>' if script else ''}</body></html>"
    )


def _panel(name: str, claim: str, span: Span, references: dict[int, Reference]) -> str:
    excerpts = []
    for number in dict.fromkeys(one["reference"] for one in span["evidence"]):
        reference = references[number]
        quotes = "".join(
            f'<blockquote dir="auto">{_excerpt(reference["text"], *stretch)}</blockquote>'
            for stretch in display.quoted(reference, span["evidence"])
        )
        caption = _caption(reference, "Knowledge graph" if reference["kind"] == "triple" else None)
        excerpts.append(f"<figure><figcaption>{caption}</figcaption>{quotes}</figure>")
    verdict = display.VERDICTS[span["verdict"]]
    return (
        f'<aside id="{name}" class="panel {span["verdict"]}" popover role="dialog" aria-label="{verdict}">'
        f'<button class="close" popovertarget="{name}" popovertargetaction="hide" aria-label="Close" autofocus>×'
        f'</button><h3>{verdict}</h3><p dir="auto"><q>{escape(claim)}</q></p>{"".join(excerpts)}</aside>'
    )


def _caption(reference: Reference, name: str | None = None) -> str:
    place, url = escape(display.place_of(reference)), reference["url"] or ""
    name = escape(name or display.name_of(reference))
    if url.lower().startswith(("http://", "https://")):
        place = f'<a href="{escape(url)}" target="_blank" rel="noreferrer">{place or "open"}</a>'
    return f'<b class="marker supported">[{reference["number"]}]</b> <bdi>{name}</bdi> <small>{place}</small>'


def _excerpt(text: str, start: int, end: int) -> str:
    left = 0 if start <= _CONTEXT else text.find(" ", start - _CONTEXT, start) + 1 or start
    right = len(text) if len(text) <= end + _CONTEXT else max(end, text.rfind(" ", end, end + _CONTEXT))
    shown = _highlighted(text[left:right], [(start - left, end - left)])
    return ("… " if left else "") + shown + (" …" if right < len(text) else "")


def _highlighted(text: str, stretches: Sequence[tuple[int, int]]) -> str:
    text = re.sub(r"(?<=[\w,])\n(?=[a-z])", " ", text)  # Lines wrapped at the source's width look ragged at ours.
    parts, position = [], 0
    for start, end in stretches:
        parts.append(f"{escape(text[position:start])}<mark>{escape(text[start:end])}</mark>")
        position = end
    return "".join(parts) + escape(text[position:])


def _rounds(history: Sequence[Round]) -> str:
    if not history:
        return ""
    sections = []
    for number, draft in enumerate(history, 1):
        rows = display.round_rows(draft)
        listed = "".join(f'<dt class="{kind}">{kind}</dt><dd dir="auto">{escape(text)}</dd>' for kind, text in rows)
        sections.append(f"<h3>{display.round_title(number, draft)}</h3><dl>{listed}</dl>")
    count = "1 round" if len(history) == 1 else f"{len(history)} rounds"
    return f'<details class="rounds"><summary>{count}</summary>{"".join(sections)}</details>'


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
