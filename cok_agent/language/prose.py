"""The prose of a Markdown text: its words without code, addresses or decoration."""

import re
from collections.abc import Iterable
from typing import NamedTuple

Range = tuple[int, int]

_CODE = re.compile(
    r"^[ \t]*(?P<fence>```+|~~~+)[^`\n]*\n.*?(?:^[ \t]*(?P=fence)[ \t\r]*$|\Z)|(?<!`)(?P<ticks>`{1,3})[^`\n]+(?P=ticks)"
    r"|\$\$.{1,2000}?\$\$|\\\[.{1,2000}?\\\]|\\\([^\n]{1,500}?\\\)",
    re.M | re.S,
)
# A name in code type is a word of its sentence: "`retries` defaults to 3". Alone in brackets it is an aside.
_IDENTIFIER = re.compile(r"(?<![(`])`[\w./=@$-]{1,80}(?: [\w./=-]{1,40}){0,2}(?:\(\))?`(?!`)")
# An indented block under a list item is more of that item.
_INDENTED = re.compile(r"^(?![\s*+\d-])[^\n]++\n\r?\n(?P<code>(?:(?:    |\t)(?![*+-] |\d+[.)] )[^\n]*+\n?)++)", re.M)
_LINK = re.compile(r"!?\[(?P<label>[^\[\]\n]{1,500})\]\((?:[^()\n]|\([^()\n]{0,200}\)){0,2000}\)")
_BRACKETS = re.compile(r"\[[^\[\]\n]{1,80}\](?!\()")
_ADDRESS = re.compile(r"<?\b(?:https?://|www\.)[^\s<>|]*[^\s<>|.,;:!?)\]*'\"]>?")
_DECORATION = re.compile(
    r"^[ \t]*+(?:>[ \t]?)*+(?:#{1,6}[ \t]|[-*+•][ \t](?:\[[ x]\] )?|•|(?:\d{1,3}|[a-z])[.)][ \t])?"
    r"|(?<![\s*])\*++|(?<!\*)\*++(?=\S)|(?<!\w)_++(?=\S)|(?<=[^\s_])_++(?!\w)"
    r"|\([1-9a-h]\) |~~|</?[a-z]{1,8}(?: [^<>\n]{0,200})?/?>|\r",
    re.M,
)


class Prose(NamedTuple):
    text: str
    origin: list[int]
    """Where each character stands in the text that it came from."""

    def without(self, ranges: Iterable[Range]) -> "Prose":
        kept = bytearray(b"\1" * len(self.text))
        for start, end in ranges:
            kept[start:end] = bytes(end - start)
        positions = [index for index, keep in enumerate(kept) if keep]
        return Prose("".join(self.text[index] for index in positions), [self.origin[index] for index in positions])

    def locate(self, start: int, end: int) -> Range:
        """A range of the prose, which must not be empty, as a range of the original."""
        return self.origin[start], self.origin[end - 1] + 1


def find_code(text: str) -> list[Range]:
    """Code and formulas, in blocks and inline."""
    blocks = [match.span("code") for match in _INDENTED.finditer(text)]
    return blocks + [match.span() for match in _CODE.finditer(text)]


def _is_word(text: str, start: int, end: int) -> bool:
    """Whether some code is a name in a sentence or a table, and not a line by itself."""
    beside = text[max(0, start - 3) : start].rpartition("\n")[2] + text[end : end + 3].partition("\n")[0]
    return bool(_IDENTIFIER.fullmatch(text, start, end)) and bool(re.search(r"[\w|]", beside))


def find_links(text: str) -> list[Range]:
    """Links, addresses and words in square brackets, which nothing may be put inside."""
    return sorted(match.span() for pattern in (_LINK, _ADDRESS, _BRACKETS) for match in pattern.finditer(text))


def read_prose(text: str, skipped: Iterable[Range] = ()) -> Prose:
    """The words that a reader of the rendered text would see, less code and the `skipped` ranges."""
    code = [span for span in find_code(text) if not _is_word(text, *span)]
    prose = Prose(text, list(range(len(text)))).without([*skipped, *code])
    markup = [match.span() for pattern in (_ADDRESS, _DECORATION) for match in pattern.finditer(prose.text)]
    for link in _LINK.finditer(prose.text):
        is_image = link[0].startswith("!")
        markup += [link.span()] if is_image else [(link.start(), link.start("label")), (link.end("label"), link.end())]
    return prose.without(markup)
