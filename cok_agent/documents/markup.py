"""The visible text of HTML, with headings, lists and tables laid out as in Markdown."""

import re
from html.parser import HTMLParser

_UNSEEN = {"script", "style", "svg", "template"}
_CONTAINERS = {"article", "aside", "body", "div", "fieldset", "figure", "footer", "form", "header", "main", "nav"}
_BLOCKS = _CONTAINERS | {"blockquote", "caption", "details", "dl", "hr", "ol", "p", "section", "summary", "ul"}
_HEADINGS = {f"h{level}": "#" * level + " " for level in range(1, 7)}
_LINES = {"br": "", "dd": "", "dt": "", "figcaption": "", "li": "- ", "option": ""}


def html_to_markdown(html: str) -> tuple[str, str | None]:
    """A page's text and its title."""
    reader = _Reader()
    # The extra tag flushes the last text. `close` would too, but takes quadratic time on unfinished tags.
    reader.feed(html + "<br>")
    reader.end_row()
    return "".join(reader.parts).strip(), " ".join(reader.title.split()) or None


class _Reader(HTMLParser):
    """Works from events and builds no tree, so that deep nesting costs nothing."""

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self.title = ""
        self._open = dict.fromkeys([*_UNSEEN, "pre", "title"], 0)
        self._gap = ""  # What goes before the next text. It is held back so that empty elements leave nothing.
        self._prefix = ""
        self._row: list[list[str]] | None = None
        self._rows = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in self._open:
            self._open[tag] += 1
        if tag in ("table", "tr"):
            self.end_row()
            self._row, self._rows = ([], self._rows) if tag == "tr" else (None, 0)
        elif self._row is not None and tag in ("td", "th"):
            self._row.append([])
        elif tag == "sup":  # Without it, 10<sup>3</sup> and a year with a footnote would read as other numbers.
            self.handle_data("^")
        self._break(tag)
        if self._row is None:
            self._prefix = _HEADINGS.get(tag) or _LINES.get(tag) or self._prefix

    def handle_endtag(self, tag: str) -> None:
        if self._open.get(tag):
            self._open[tag] -= 1
        if tag in ("table", "tr"):
            self.end_row()
        if tag in _HEADINGS or tag == "li":
            self._prefix = ""
        self._break(tag)

    def handle_data(self, data: str) -> None:
        if any(self._open[tag] for tag in _UNSEEN):
            return
        if self._open["title"]:
            self.title += data
        elif self._row:
            self._row[-1].append(data)
        elif self._open["pre"]:
            # Indented, so that a comment in code is not taken for a heading.
            self._write(("    " if "\n" in self._gap else "") + data.replace("\n", "\n    "))
        else:
            if data[:1].isspace():
                self._gap = self._gap or " "
            if words := data.split():
                self._write(" ".join(words))
                self._gap = " " if data[-1].isspace() else ""

    def end_row(self) -> None:
        cells = [" ".join("".join(cell).split()) for cell in self._row or []]
        self._row = None
        if any(cells):
            self._gap = "\n" if self._rows else "\n\n"
            self._write(f"| {' | '.join(cells)} |" + ("" if self._rows else "\n|" + " --- |" * len(cells)))
            self._rows += 1

    def _break(self, tag: str) -> None:
        is_block = tag in _BLOCKS or tag in _HEADINGS or tag in ("pre", "table")
        if self._row and (is_block or tag in _LINES):
            self._row[-1].append(" ")
        elif is_block and self._prefix != _LINES["li"]:
            self._gap = "\n\n"
        elif tag in _LINES and "\n" not in self._gap:
            self._gap = "\n"

    def _write(self, text: str) -> None:
        self.parts.append(self._gap + self._prefix + re.sub("[\xad\u200b]", "", text))
        self._gap = self._prefix = ""
