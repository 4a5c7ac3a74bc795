"""The prose of a Markdown text: what a reader sees of it, without its decoration."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import NamedTuple

Range = tuple[int, int]

_FENCED = re.compile(
    r"""^(?P<margin>(?:[ \t]|[-*+][ \t]|\d{1,9}[.)][ \t]|(?P<quoted>>))*)(?P<fence>```+|~~~+)[^`\n]*\n.*?
    (?: ^(?(quoted)[ \t>]*|[ \t]*)(?P<closing>(?P=fence))(?=[ \t\r]*$)
      | (?(quoted)(?=\n(?![ \t]*>))|(?!))  # A block ends with the quotation that holds it.
      | \Z )""",
    re.M | re.S | re.X,
)
# An indented block under a list item is more of that item.
_INDENTED = re.compile(r"^(?![\s*+\d-])[^\n]++\n\r?\n(?P<code>(?:(?:    |\t)(?![*+-] |\d+[.)] )[^\n]*+\n?)++)", re.M)
_SENTENCE = re.compile(r"\s*[A-Z][^=(){};<>]* [^=(){};<>]*[.!?]\s*")
_INLINE = re.compile(r"(?<!`)(?P<ticks>`{1,3})[^`\n]+(?P=ticks)")
_FORMULA = re.compile(r"\$\$.{1,2000}?\$\$|\\\[.{1,2000}?\\\]|\\\([^\n]{1,500}?\\\)", re.S)
AFTER_ITEM = re.compile(r"""["”]?(?:$|[,:]| [-–—(]|[–—]| (?:by|with|from|on|at|in) )""")
"""What parts the name in a list's item from its details."""
LINK = re.compile(r"!?\[(?P<label>[^\[\]\n]{0,500})\]\((?P<target>(?:[^()\n]|\([^()\n]{0,200}\)){0,2000})\)")
LINK_DEFINITION = re.compile(r"^[ \t]*\[(?P<name>[\w-]{1,30})\]: +<?https?://[^\n]*", re.M)
ADDRESS = re.compile(
    r"\b(?:https?://|www\.)[^\s<>|`\"]*[^\s<>|`.,;:!?)\]*'\"]|(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]+)+"
)
_BRACKETS = re.compile(r"\[[^\[\]\n]{1,80}\](?!\()")
# A few words in bold are a label or a button's name, as in "Click **Cancel plan**".
_LABEL = re.compile(r"\*\*[^\s*][^*\n]{0,30}\*\*")
_DECORATION = re.compile(
    r"^[ \t]*+(?:>[ \t]?)*+(?:#{1,6}[ \t]|[-*+•][ \t](?:\[[ x]\] )?|•|(?:\d{1,3}|[a-z])[.)][ \t])?"
    r"|(?<![\s*])\*++|(?<!\*)\*++(?=\S)|(?<!\w)_++(?=\S)|(?<=[^\s_])_++(?!\w)"
    r"|\\(?=[$%&#_*])|\([1-9a-h]\) |~~|</?[a-z]{1,8}(?: (?![^<>\n]{0,200}//)[^<>\n]{0,200})?/?>|\r",
    re.M,
)


class Prose(NamedTuple):
    text: str
    origin: list[int]
    """Where each character stands in the text that it came from."""

    def without(self, ranges: Iterable[Range], sparing: Iterable[Range] = ()) -> "Prose":
        kept = bytearray(b"\1" * len(self.text))
        for start, end in ranges:
            kept[start:end] = bytes(end - start)
        for start, end in sparing:
            kept[start:end] = b"\1" * (end - start)
        positions = [index for index, keep in enumerate(kept) if keep]
        return Prose("".join(self.text[index] for index in positions), [self.origin[index] for index in positions])

    def locate(self, start: int, end: int) -> Range:
        """A range of the prose, which must not be empty, as a range of the original."""
        return self.origin[start], self.origin[end - 1] + 1

    def find(self, start: int, end: int) -> Range:
        """What is left in the prose of a range of the original."""
        return bisect_left(self.origin, start), bisect_left(self.origin, end)


def find_blocks(text: str) -> list[Range]:
    """Blocks of code, in order and apart. Indented sentences are prose."""
    indented = (match for match in _INDENTED.finditer(text) if not _SENTENCE.fullmatch(match["code"]))
    found = [match.span() for match in _FENCED.finditer(text)]
    found += [(match.start("code"), match.start("code") + len(match["code"].rstrip())) for match in indented]
    return merged((start, end) for start, end in found if start < end)


def margin_below(block: str) -> str:
    """What a line needs to stay in the list or quotation that holds a closed block of code."""
    fenced = _FENCED.match(block)
    return re.sub(r"[^>\t]", " ", fenced["margin"]) if fenced and fenced["closing"] else ""


def _find_margins(text: str) -> Iterator[Range]:
    """The bullets and quotation marks beside blocks of code. They are no part of the code."""
    for block in _FENCED.finditer(text):
        if block["margin"].strip():
            yield block.span("margin")
        if depth := block["margin"].count(">"):
            marks = re.compile(rf"^(?:[ \t]*> ?){{1,{depth}}}", re.M)
            yield from (line.span() for line in marks.finditer(text, *block.span()))


def find_inline_code(text: str) -> list[Range]:
    return [match.span() for match in _INLINE.finditer(text)]


def find_code(text: str) -> list[Range]:
    """Code and formulas, in blocks and inline."""
    return find_blocks(text) + find_inline_code(text) + [match.span() for match in _FORMULA.finditer(text)]


def find_links(text: str) -> list[Range]:
    """Links, addresses and words in square brackets."""
    return sorted(match.span() for pattern in (LINK, ADDRESS, _BRACKETS) for match in pattern.finditer(text))


def find_unbreakable(text: str) -> list[Range]:
    """What nothing may be put inside, in order and apart."""
    return merged([*find_links(text), *find_code(text), *(match.span() for match in _LABEL.finditer(text))])


def merged(ranges: Iterable[Range]) -> list[Range]:
    """The ranges in order, with those that touch made one."""
    joined: list[Range] = []
    for start, end in sorted(ranges):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined


def read_prose(text: str, skipped: Iterable[Range] = ()) -> Prose:
    """The text less its markup and the `skipped` ranges. Code stays as it is, and a link leaves its label."""
    prose = Prose(text, list(range(len(text)))).without(skipped)
    markup = [match.span() for match in _DECORATION.finditer(prose.text)]
    for link in LINK.finditer(prose.text):
        shown = "label" if link["label"].strip() else "target"
        markup += [(link.start(), link.start(shown)), (link.end(shown), link.end())]
    for start, end in (formula.span() for formula in _FORMULA.finditer(prose.text)):
        markup += [(start, start + 2), (end - 2, end)]
    prose = prose.without(markup, sparing=find_blocks(prose.text) + find_inline_code(prose.text))
    return prose.without(_find_margins(prose.text))
