"""A report as HTML, for the chat page and for a file that stands alone.

Markers open native popovers, so a report needs no script. Every text passes through `escape` or `formatting`.
"""

import base64
import hashlib
import re
from collections.abc import Sequence
from html import escape
from importlib.resources import files
from urllib.parse import unquote

from cok_agent.citation import display
from cok_agent.citation.excerpts import Stretches, excerpt_html, whole_html
from cok_agent.citation.formatting import ADDRESS, answer_html, highlight, link_start, slot, unsigned
from cok_agent.report import Reference, Report, Round, Span

SIGNATURE = '<meta name="generator" content="cok-agent">'
"""By this a page is known for ours: it may be written over, and is never taken for a source."""

_LEGEND = (
    '<p class="legend"><span><b class="marker supported">[1]</b> a source states it</span> '
    '<span><b class="marker unknown">[?]</b> no source does</span> '
    '<span><b class="marker contradicted">[?]</b> a source says otherwise</span></p>'
)
_ROW_LABELS = {
    "given": "Looked up",
    "supported": "Confirmed",
    "contradicted": "Contradicted",
    "unknown": "Not found",
    "draft": "The model wrote",
}


def render_report(report: Report, name: str, *, finished: bool = True) -> str:
    """One report as an element, whose ids start with `name`. Until it is finished, it has no summary."""
    references = {reference["number"]: reference for reference in report["references"]}
    wordings = {span["start"]: words for span, words in display.wordings(report)}
    text, markers, panels = [], [], []
    for number, segment in enumerate(display.segments(report)):
        text.append(unsigned(segment.plain))
        if span := segment.span:
            verdict, panel = span["verdict"], f"{name}-{number}"
            text += [highlight(unsigned(segment.claim), verdict), unsigned(segment.gap), slot(number)]
            markers.append(
                f'<button id="{panel}-marker" class="marker {verdict}" popovertarget="{panel}" '
                f'aria-label="{escape(segment.marker)} {display.VERDICTS[verdict]}">{escape(segment.marker)}</button>'
            )
            panels.append(_panel(panel, wordings[span["start"]], span, references))
    given = {unquote(url) for one in references.values() for url in [one["url"] or "", *ADDRESS.findall(one["text"])]}
    answer = answer_html("".join(text), markers, is_live=lambda address: unquote(address) in given)
    return (
        f'<article class="report"><div class="answer" dir="auto">{answer}</div>{"".join(panels)}'
        f"{_summary(report) if finished else ''}</article>"
    )


def render_file(reports: Sequence[tuple[str | None, Report]]) -> str:
    """A page that loads nothing, with each report under its question."""
    body = "".join(
        f'<h2 class="question" dir="auto">{escape(question or "Checked answer")}</h2>{render_report(report, f"r{at}")}'
        for at, (question, report) in enumerate(reports)
    )
    return render_page(f"<main>{body}</main>")


def render_page(body: str, style: str = "", script: str = "") -> str:
    """The frame around reports. Its policy lets in only this style and this script."""
    style = files(__package__).joinpath("page.css").read_text(encoding="utf-8") + style
    policy = f"default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src {_hash(style)}"
    if script:
        policy += f"; connect-src 'self'; script-src {_hash(script)}"
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8">{SIGNATURE}'
        '<meta name="viewport" content="width=device-width, initial-scale=1, interactive-widget=resizes-content">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        f'<link rel="icon" href="data:,"><title>cok-agent</title><style>{style}</style></head><body>'
        f"<header><h1>cok-agent</h1>{_LEGEND}</header>"
        f"{body}{f'<script>{script}</script>' if script else ''}</body></html>"
    )


def _summary(report: Report) -> str:
    """What stands under the answer: its warnings, status, sources and drafts."""
    warnings = "".join(f'<p class="warning">{escape(warning)}</p>' for warning in report["warnings"])
    supporting = {
        one["reference"] for span in report["spans"] if span["verdict"] == "supported" for one in span["evidence"]
    }
    sources = "".join(
        f"<li><details><summary>{_caption(reference, quotes, supports=reference['number'] in supporting)}</summary>"
        f'<blockquote dir="auto" tabindex="0">{_fact(reference) or whole_html(reference["text"], quotes)}</blockquote>'
        f"{_link(reference)}</details></li>"
        for reference, quotes in display.cited(report)
    )
    return (
        f'{warnings}<p class="status {escape(report["status"])}">{escape(display.summary(report))}</p>'
        f'<ul class="references">{sources}</ul>{_drafts(display.rounds_of(report))}'
    )


def _panel(name: str, claim: str, span: Span, references: dict[int, Reference]) -> str:
    figures = []
    for number in dict.fromkeys(one["reference"] for one in span["evidence"]):
        reference = references[number]
        quotes = display.quoted(reference, span["evidence"])
        caption = _caption(reference, quotes, supports=span["verdict"] == "supported", in_panel=True)
        excerpt = _fact(reference) or excerpt_html(reference["text"], quotes)
        figures.append(
            f'<figure><figcaption>{caption}</figcaption><blockquote dir="auto">{excerpt}</blockquote>'
            f"{_link(reference)}</figure>"
        )
    verdict = display.VERDICTS[span["verdict"]]
    return (
        f'<div id="{name}" class="panel {span["verdict"]}" popover role="dialog" aria-label="{verdict}">'
        f'<button class="close" popovertarget="{name}" popovertargetaction="hide" aria-label="Close" autofocus>×'
        f'</button><h3>{verdict}</h3><p dir="auto"><q>{escape(claim)}</q></p>{"".join(figures)}</div>'
    )


def _caption(reference: Reference, quotes: Stretches, *, supports: bool, in_panel: bool = False) -> str:
    """A source's badge, name and place. A link here would take the click that opens its row."""
    number, name, place = reference["number"], display.name_of(reference), display.place_of(reference, quotes)
    if reference["kind"] == "triple":
        name = "A recorded fact" if in_panel else " · ".join(_parts(reference))
        place = reference["title"] or ""
    kind, badge = ("supported", f"[{number}]") if supports else ("contradicted", "says otherwise")
    return f'<b class="marker {kind}">{badge}</b> <bdi>{escape(name)}</bdi> <small>{escape(place)}</small>'


def _parts(reference: Reference) -> list[str]:
    return [str(part) for part in reference["metadata"].get("triple") or [reference["text"]]]


def _fact(reference: Reference) -> str | None:
    """A graph's fact in words, with its period and credit."""
    if reference["kind"] != "triple":
        return None
    notes = [str(note) for key in ("period", "credit") if (note := reference["metadata"].get(key))]
    return f"<p><mark>{escape(' · '.join(_parts(reference)))}</mark> <small>{escape(', '.join(notes))}</small></p>"


def _link(reference: Reference) -> str:
    url = reference["url"] or ""
    if not re.match("https?://", url, re.IGNORECASE):
        return ""
    return f'<p class="origin">{link_start(url)}{escape(url)}</a></p>'


def _drafts(history: Sequence[Round]) -> str:
    if not history:
        return ""
    sections = []
    for number, draft in enumerate(history, 1):
        listed = "".join(
            f'<dt class="{kind}">{_ROW_LABELS[kind]}</dt><dd dir="auto">{escape(text)}</dd>'
            for kind, text in display.round_rows(draft)
        )
        sections.append(f"<h3>Draft {number}</h3><dl>{listed}</dl>")
    return f'<details class="rounds"><summary>How this answer was made</summary>{"".join(sections)}</details>'


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
