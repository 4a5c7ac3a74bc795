"""Markdown from models and sources as HTML that loads nothing, with highlights and markers in place.

The parser keeps no offsets. So highlights and markers travel through it as noncharacters, and become tags afterwards.
"""

import re
from collections.abc import Callable, Sequence
from html import escape
from typing import Any, Literal

from markdown_it import MarkdownIt
from markdown_it.common.utils import escapeHtml
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token

from cok_agent.report import Verdict

Highlight = Verdict | Literal["quote"]
IsLive = Callable[[str], bool]
"""Whether a link to this address may be followed."""

ADDRESS = re.compile(
    r"""https?://(?:[^\s<>"'`()\]\ufdd0-\ufdd5]|\([^\s()\ufdd0-\ufdd5]*\))+(?<![.,;:!?*_])""", re.IGNORECASE
)

_OPENERS: dict[Highlight, str] = {
    "quote": "\ufdd0",
    "supported": "\ufdd1",
    "unknown": "\ufdd2",
    "contradicted": "\ufdd3",
}
_CLOSER = "\ufdd4"
_TAGS = {sign: f'<span class="claim {kind}">{{}}</span>' for kind, sign in _OPENERS.items()}
_TAGS[_OPENERS["quote"]] = "<mark>{}</mark>"
_SIGNS = re.compile("[\ufdd0-\ufdd4]")
_SLOT = re.compile(r"( ?)\{\ufdd5(\d+)\}([.,;:!?)”’]*)")

_LINE_MARKUP = re.compile(r"(?:[\s>|*_~]|(?:[-+]|#+|\d+[.)])\s)*")
_WRAPPED = 60  # A line this long was most likely broken to fit its author's window.


def unsigned(text: str) -> str:
    """The text without the characters that are used as signs here. Its length stays the same."""
    return re.sub("[\ufdd0-\ufdd5]", "\ufffd", text)


def highlight(words: str, kind: Highlight) -> str:
    """The words between signs, which on each line stand inside the markup so as not to break it."""

    def signed(line: str) -> str:
        start = markup.end() if (markup := _LINE_MARKUP.match(line)) else 0
        end = len(line.rstrip(" \t\r|*_~]\\"))
        if not re.search(r"[^\W_]", line[start:end]) or line.lstrip().startswith(("```", "~~~")):
            return line
        return line[:start] + _OPENERS[kind] + line[start:end] + _CLOSER + line[end:]

    return "\n".join(map(signed, words.split("\n")))


def highlighted_stretch(text: str) -> tuple[int, int] | None:
    """From the first highlight's start to the last one's end."""
    return (first.start(), text.rindex(_CLOSER) + 1) if (first := _SIGNS.search(text)) else None


def slot(number: int) -> str:
    """The place of a marker. Like the marker, it has punctuation at both ends, which decides emphasis next to it."""
    return f"{{\ufdd5{number}}}"


def answer_html(text: str, markers: Sequence[str], is_live: IsLive) -> str:
    """An answer with the HTML of each marker in its slot."""
    html = _render(text, is_live) or _render(_SIGNS.sub("", text), is_live)
    if not html or len(_SLOT.findall(html)) != len(markers):  # Markup must never swallow a [?].
        html = _as_typed(text)

    def tied(found: re.Match[str]) -> str:
        """A marker stays on one line with the word before it and the full stop after it."""
        space, number, punctuation = found.groups()
        return f'<span class="tied">{"&nbsp;" if space else ""}{markers[int(number)]}{punctuation}</span>'

    return _SLOT.sub(tied, _with_tags(html))


def source_html(text: str, *, as_typed: bool = False) -> str:
    """A source, whose own links may be followed."""
    html = None if as_typed else _render(text, lambda address: True)
    return _with_tags(html or _as_typed(text))


def block_lines(text: str) -> list[tuple[str, list[str]]]:
    """The kind and the lines of each paragraph, list, table or other outermost block."""
    lines = re.split(r"\r\n?|\n", text)
    blocks = [token for token in _PARSER.parse(text) if token.level == 0]
    return [(block.tag, lines[slice(*block.map)]) for block in blocks if block.map]


def _render(text: str, is_live: IsLive) -> str | None:
    """None if the signs have changed how the Markdown reads, or some have been lost in it."""
    signed, bare = (_PARSER.render(version, {"is_live": is_live}) for version in (text, _SIGNS.sub("", text)))
    intact = _SIGNS.sub("", signed) == bare and _SIGNS.findall(signed) == _SIGNS.findall(text)
    return str(signed) if intact else None


def _as_typed(text: str) -> str:
    return f'<p class="typed">{escape(text)}</p>'


def _with_tags(html: str) -> str:
    """A highlight is closed before each other tag and opened again after it, so the two never overlap."""
    parts, template = [], "{}"
    for part in re.split("(<[^>]*>|[\ufdd0-\ufdd4])", html):
        if _SIGNS.match(part):
            template = _TAGS.get(part, "{}")
        else:
            parts.append(template.format(part) if part.strip("\n") and part[0] != "<" else part)
    return "".join(parts)


class _Renderer(RendererHTML):
    """Each method is named for the token that it writes."""

    def heading_open(self, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
        return f'<h3 class="{tokens[at].tag}">'  # Whatever its size, it ranks below the question.

    def heading_close(self, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
        return "</h3>"

    def table_open(self, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
        return '<div class="wide" tabindex="0"><table>'

    def table_close(self, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
        return "</table></div>"

    def td_open(self, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
        alignment = str(tokens[at].attrs.get("style", "")).removeprefix("text-align:")  # The policy forbids styles.
        return f'<{tokens[at].tag} class="{alignment}">'

    th_open = td_open

    def link_open(self, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
        address = str(tokens[at].attrs["href"])
        if re.match("https?://", address, re.IGNORECASE) and env["is_live"](address):
            env["link_end"] = "</a>"
            return link_start(address)
        is_hidden = ":" in address and tokens[at].markup != "autolink"
        env["link_end"] = f" <small>({escape(address)})</small>" if is_hidden else ""
        return ""

    def link_close(self, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
        return str(env.pop("link_end"))

    def text(self, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
        """A bare address becomes a link, unless it is the label of one."""
        text, parts, position = tokens[at].content, [], 0
        for address in ADDRESS.finditer(text):
            if "link_end" not in env and env["is_live"](address[0]):
                parts += [escapeHtml(text[position : address.start()]), link_start(address[0])]
                parts += [escapeHtml(address[0]), "</a>"]
                position = address.end()
        return "".join(parts) + escapeHtml(text[position:])

    def softbreak(self, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
        start = at
        while start and tokens[start - 1].type != "softbreak":
            start -= 1
        line = _SIGNS.sub("", "".join(token.content for token in tokens[start:at]))
        return " " if len(line) >= _WRAPPED and not line.endswith((".", ":", "?", "!")) else "<br>"


def link_start(address: str) -> str:
    return f'<a href="{escape(address)}" target="_blank" rel="noreferrer">'


# HTML and images stay text. So do the definitions of links, which would otherwise vanish with their markers.
_PARSER = MarkdownIt("js-default", {"html": False}, renderer_cls=_Renderer).disable(["image", "reference"])
