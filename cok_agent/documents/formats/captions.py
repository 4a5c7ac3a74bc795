"""WebVTT and SubRip captions as a transcript, with whole sentences under their speakers."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass

from langchain_core.documents import Document

from cok_agent.documents.formats.markdown import Reading
from cok_agent.documents.formats.text import decode
from cok_agent.errors import InputError
from cok_agent.statements.markup import one_line

_TIMING = re.compile(r"\s*[\d:.,]{5,15} *--> *\d")
_VOICE = re.compile(
    r"<v[.\w]* (?P<tagged>[^<>]{1,80})>"
    r"|(?P<change>- |>> ?)?(?:(?P<named>[A-Z][\w.'’-]*+(?: [A-Z\d][\w.'’-]*+){0,3}): )?"
)
_STYLING = re.compile(r"<[^<>]*>|\{\\[^{}]*\}")


@dataclass
class _Passage:
    line: int
    speaker: str
    parts: list[str]

    def __str__(self) -> str:
        words = " ".join(self.parts)
        return f"{self.speaker}: {words}" if self.speaker else words


def read_captions(data: bytes) -> Reading:
    text = decode(data)
    passages: list[_Passage] = []
    speaker = ""
    for number, line in _spoken_lines(text):
        voice = _VOICE.match(line if line.startswith("<v") else _unstyled(line))
        assert voice  # The pattern matches the empty string.
        rest = voice.string[voice.end() :]
        words = one_line(_unstyled(rest) if voice["tagged"] else rest)
        name = one_line(html.unescape(voice["tagged"] or voice["named"] or "")).replace(",", "")
        speaker = name or ("Someone" if voice["change"] else speaker)
        last = passages[-1] if passages else None
        goes_on = last and last.speaker == speaker and not voice["change"]
        if not words or (last and goes_on and words == last.parts[-1]):  # Rolling captions show each line twice.
            continue
        if last and goes_on and not last.parts[-1].endswith((".", "!", "?")):
            last.parts.append(words)
        else:
            passages.append(_Passage(number, speaker, [words]))
    if not passages and text.strip():
        raise InputError("has no captions with their times: save it as .txt if it is plain text.")
    numbers = [one.line for one in passages]
    return Reading([Document("\n".join(map(str, passages)), metadata={"line_numbers": numbers})])


def _unstyled(line: str) -> str:
    return html.unescape(_STYLING.sub("", line))


def _spoken_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines between each timing and the next blank line, with their numbers."""
    is_in_cue = False
    for number, line in enumerate(text.split("\n"), 1):
        if _TIMING.match(line) or not line:
            is_in_cue = bool(line)
        elif is_in_cue:
            yield number, line.strip()
