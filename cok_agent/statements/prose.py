"""Prose as one statement for each sentence, under its heading and with its speaker."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from cok_agent.language.sentences import cut_long, split_sentences
from cok_agent.language.words import AUXILIARIES, word_set
from cok_agent.statements.blocks import Block, split_blocks
from cok_agent.statements.fields import say_boxes, say_field
from cok_agent.statements.markup import clean
from cok_agent.statements.measures import NO_MEASURE, find_note, scale_amounts
from cok_agent.statements.speakers import FIRST_PERSON, Speakers
from cok_agent.statements.statement import MAX_WORDS, Statement, join_context

_TITLE_PREFIX = re.compile(r"\s*([^\W_][^:.?!\n|]{1,80}): (?=[^\n]*[.!?] )")
_QUESTION_LABEL = re.compile(r"(?:Q|A|Question|Answer) ?\d*")
_REMARK = re.compile(r"\([^()]{1,60}\)\.?")
_ASKING = AUXILIARIES | word_set("who whom whose which what when where why how")
_UNMARKED = 7
"""The level of a heading that only stands on a line by itself."""
_SHORT_BLOCK = 400
"""Characters. A longer block is no heading, note or label."""
_LONGEST_LEAD_IN = 100
_HEADING_WORDS = 10
_KEY_AND_VALUE_WORDS = 8
_SHORT_QUESTION_WORDS = 5
_WRAPPING_WIDTHS = range(50, 131)
"""The widths at which editors and mail programs wrap text."""
_SHORTEST_WRAPPED = 40
_FULL_LINE = 0.9
"""Of the paragraph's width."""


class ProseReader:
    """Reads the stretches of prose of one source in order, and remembers what they are about."""

    def __init__(self, text: str, title: str) -> None:
        self._text, self._title = text, clean(title)
        self._headings: dict[int, str] = {}
        self._lead_ins: dict[int, str] = {}
        """Of the open lists, by indent. The line above them all has -1."""
        self._speakers = Speakers()
        self._subject = ""
        self._openers = Counter(re.findall(r"(?:\A|\n\r?\n)(\w[\w ]{0,30}): [^\n]++\n\w[\w ]{0,30}: ", text))
        self.note = NO_MEASURE
        """The scale that the source has given for its amounts."""
        self._note_covers_prose = False
        self._note_level = 0
        """Of the section in which the note holds."""
        prefix = _TITLE_PREFIX.match(text[:2000])
        is_only_label = prefix and not re.search(r"\n[^:\n]{1,40}: ", text[:5000])
        if prefix and is_only_label and not FIRST_PERSON.search(text[prefix.end() : prefix.end() + 100]):
            self._subject = clean(prefix[1])

    @property
    def context(self) -> str:
        headings = [*self._headings.values()]
        lead_ins = [*self._lead_ins.values()]
        return join_context(self._title or self._subject, *headings[:1], *headings[-2:], " ".join(lead_ins[-2:]))

    def table_context(self, start: int) -> str:
        """The context of a table at `start`. It ends any list above it, unless an item holds it or leads in to it."""
        items = [lead for indent, lead in self._lead_ins.items() if indent >= 0]
        line = self._text.rfind("\n", 0, start) + 1
        if items and not items[-1].endswith(":") and not self._text.startswith(("  ", "\t"), line):
            self._lead_ins = {}
            self._headings.pop(_UNMARKED, None)
        return self.context

    def read(self, start: int, end: int) -> Iterator[Statement]:
        blocks = split_blocks(self._text, start, end)
        return _answered(statement for block in blocks for statement in self._read_block(block))

    def _read_block(self, block: Block) -> Iterator[Statement]:
        raw = self._text[block.start : block.end]
        words = _words_of(block, raw) if len(raw) < _SHORT_BLOCK else ""
        note = find_note(words)
        if any(note):
            self.note, self._note_covers_prose = note, bool(re.match(r"\W*(?:All )?(?:amounts|figures)", words, re.I))
            self._note_level = block.level or max([0, *self._headings])
        level = block.level or (_UNMARKED if _looks_like_heading(block, raw, words) and not any(note) else 0)
        if level:
            if not any(note) and not self._note_covers_prose and level <= min(self._note_level, _UNMARKED - 1):
                self.note = NO_MEASURE
            self._headings = {above: heading for above, heading in self._headings.items() if above < level}
        opens_record = self._opens_record(block, words)
        if opens_record:
            self._lead_ins = {}
        elif block.indent is not None:
            self._lead_ins = {indent: lead for indent, lead in self._lead_ins.items() if indent < block.indent}
        elif level or block.follows_gap or words.endswith(":"):
            is_held = not level and any(0 <= indent < block.margin for indent in self._lead_ins)
            self._lead_ins = {
                indent: lead for indent, lead in self._lead_ins.items() if is_held and indent < block.margin
            }

        speaker, context = self._speakers.follow(block, raw), self.context
        if block.date and block.label:
            context = join_context(context, block.date)
        if speaker == self._subject or _QUESTION_LABEL.fullmatch(speaker):
            speaker = ""
        if block.is_ticked is not None and words:
            said = say_field(words.rstrip("."), "yes" if block.is_ticked else "no")
            yield Statement(block.line_start, block.end, said, context, "field")
            return
        if opens_record:
            self._lead_ins = {-1: words.replace(":", "", 1)}
            context = self.context
        last = ""
        for start, end, last in self._sentences(block):
            said = say_boxes(scale_amounts(last, self.note) if self._note_covers_prose else last)
            if block.number and start == block.start:  # Clauses and steps are cited by their numbers.
                start, said = block.line_start, f"{block.number} {said}"
            yield Statement(start, end, f"{speaker}: {said}" if speaker else said, context)

        if level:
            self._headings[level] = words
        elif block.indent is not None:
            self._lead_ins[block.indent] = last if len(last) < _LONGEST_LEAD_IN else ""
        elif last.endswith(":") and not last.endswith("wrote:"):
            self._lead_ins = {-1: last.rstrip(":")}
        elif re.match(r"Table \d", words):
            self._lead_ins = {-1: words.rstrip(".")}
        elif block.label and block.label_end >= block.end:
            self._lead_ins = {-1: block.label}

    def _opens_record(self, block: Block, words: str) -> bool:
        """Whether a line such as "Name: Ann" says whose the lines below it are, because its key opens others too."""
        is_short = len(words.split()) <= _KEY_AND_VALUE_WORDS and words[-1:] not in ".!?"
        is_value = block.label and block.label_end < block.end and is_short
        return bool(is_value) and block.follows_gap and self._openers[block.label] > 1

    def _sentences(self, block: Block) -> Iterator[tuple[int, int, str]]:
        """Each sentence's range and words. A speaker's name is in the first one's range alone."""
        is_turn = self._speakers.is_turn and block.label != self._subject
        offset = block.label_end if is_turn else block.start
        text = self._text[offset : block.end]
        if block.quotes:
            text = re.sub(r"(?m)^[ \t>]+", lambda marks: " " * len(marks[0]), text)
        for index, sentence in enumerate(_with_remarks(text, split_sentences(_unwrapped(text)))):
            for start, end in cut_long(text, *sentence, MAX_WORDS):
                words = _words_of(block, text[start:end])
                if any(map(str.isalnum, say_boxes(words))):
                    yield (block.start if not index and start == sentence[0] else offset + start), offset + end, words


def _words_of(block: Block, raw: str) -> str:
    return clean(raw.rstrip("# ") if block.level else raw)


def _with_remarks(text: str, sentences: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """A remark in brackets, such as "(Default: 5)", stays with the sentence that it follows."""
    joined: list[tuple[int, int]] = []
    for start, end in sentences:
        joined.append((joined.pop()[0] if joined and _REMARK.fullmatch(text, start, end) else start, end))
    return joined


def _unwrapped(paragraph: str) -> str:
    """The paragraph with spaces for the line breaks that only wrap it."""
    lines = paragraph.split("\n")
    width = max(map(len, lines))
    is_filled = width in _WRAPPING_WIDTHS and paragraph.endswith((".", ":", "!", "?"))
    parts = []
    for line, following in pairwise(lines):
        goes_on = following.lstrip()[:1].islower() and (len(line) >= _SHORTEST_WRAPPED or line.rstrip().endswith("-"))
        is_full = is_filled and len(line) + len(following.lstrip().partition(" ")[0]) >= _FULL_LINE * width
        parts += [line, " " if goes_on or is_full else "\n"]
    return "".join([*parts, lines[-1]])


def _looks_like_heading(block: Block, raw: str, words: str) -> bool:
    if block.indent is not None or block.label or block.quotes or not block.follows_gap or "\n" in raw:
        return False
    if re.match(r"[$€£¥₹]|[\d.,]+ ?[%€]", words):  # A price or a figure belongs to the heading above it.
        return False
    is_short = 0 < len(words.split()) <= _HEADING_WORDS
    return is_short and not words[0].islower() and (words[-1].isalnum() or words[-1] == ")")


def _answered(statements: Iterator[Statement]) -> Iterator[Statement]:
    """Each question joined to the sentence after it. One that nothing answers states nothing."""
    question: Statement | None = None
    for statement in statements:
        if question and len(question.text.split()) + len(statement.text.split()) <= MAX_WORDS:
            statement = replace(question, end=statement.end, text=f"{question.text} {statement.text}")
        elif question and not _asks(question):
            yield question
        question = statement if statement.text.endswith(("?", "？")) else None
        if not question:
            yield statement
    if question and not _asks(question):
        yield question


def _asks(statement: Statement) -> bool:
    """Whether a sentence is a question, and does not just end with one, as a title may."""
    words = statement.text.rpartition(": ")[2].lower().split()
    return len(words) <= _SHORT_QUESTION_WORDS or words[0] in _ASKING
