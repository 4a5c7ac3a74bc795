"""Prose as one statement for each sentence, under its heading and with its speaker."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from cok_agent.language.sentences import SHORTEST_WRAPPED, cut_long, split_sentences
from cok_agent.language.words import AUXILIARIES, QUESTION_WORDS
from cok_agent.statements.blocks import Block, split_blocks
from cok_agent.statements.fields import say_boxes, say_field
from cok_agent.statements.markup import clean
from cok_agent.statements.measures import NO_MEASURE, find_note, scale_amounts
from cok_agent.statements.speakers import FIRST_PERSON, Speakers
from cok_agent.statements.statement import MAX_WORDS, Statement, join_context

_TITLE_PREFIX = re.compile(r"\s*([^\W_][^:.?!\n|]{1,80}): (?=[^\n]*[.!?] )")
_QUESTION_LABEL = re.compile(r"(?:Q|A|Question|Answer) ?\d*")
_REMARK = re.compile(r"\([^()]{1,60}\)\.?")
_ASKING = AUXILIARIES | QUESTION_WORDS
_ABOVE_LISTS = -1
"""The indent at which a line that leads in to a whole list is kept."""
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
_FULL_LINE = 0.9
"""Of the paragraph's width."""


class ProseReader:
    """Reads the stretches of prose of one source in order, and remembers what they are about."""

    def __init__(self, text: str, title: str) -> None:
        self._text, self._title = text, clean(title)
        self._headings: dict[int, str] = {}
        self._lead_ins: dict[int, str] = {}
        """Of the open lists, by indent."""
        self._speakers = Speakers()
        self._subject = _opening_subject(text)
        self._openers = Counter(re.findall(r"(?:\A|\n\r?\n)(\w[\w ]{0,30}): [^\n]++\n\w[\w ]{0,30}: ", text))
        self.note = NO_MEASURE
        """The scale that the source has given for its amounts."""
        self._note_covers_prose = False
        self._note_level = 0
        """Of the section in which the note holds."""

    @property
    def context(self) -> str:
        headings = [*self._headings.values()]
        lead_ins = [*self._lead_ins.values()]
        return join_context(self._title or self._subject, *headings[:1], *headings[-2:], " ".join(lead_ins[-2:]))

    def table_context(self, start: int) -> str:
        """The context of a table at `start`. It ends any list above it, unless an item holds it or leads in to it."""
        items = [lead for indent, lead in self._lead_ins.items() if indent != _ABOVE_LISTS]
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
        level = self._enter_section(block, raw, words)
        opens_record = self._opens_record(block, words)
        if opens_record:
            self._lead_ins = {}
        else:
            self._close_lists(block, words, level)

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
            self._lead_ins = {_ABOVE_LISTS: words.replace(":", "", 1)}
            context = self.context
        last = ""
        for start, end, last in self._sentences(block):
            said = say_boxes(scale_amounts(last, self.note) if self._note_covers_prose else last)
            if block.number and start == block.start:  # Clauses and steps are cited by their numbers.
                start, said = block.line_start, f"{block.number} {said}"
            yield Statement(start, end, f"{speaker}: {said}" if speaker else said, context)

        if level:
            self._headings[level] = words
        else:
            self._keep_lead_in(block, words, last)

    def _enter_section(self, block: Block, raw: str, words: str) -> int:
        """Take up a note on scale, and leave the sections that a heading ends. Gives the heading's level, or 0."""
        level = block.level
        if any(note := find_note(words)):
            self.note, self._note_covers_prose = note, bool(re.match(r"\W*(?:All )?(?:amounts|figures)", words, re.I))
            self._note_level = level or max([0, *self._headings])
        elif not level and _looks_like_heading(block, raw, words):
            level = _UNMARKED
        elif level and level <= self._note_level and not self._note_covers_prose:
            self.note = NO_MEASURE
        if level:
            self._headings = {above: heading for above, heading in self._headings.items() if above < level}
        return level

    def _close_lists(self, block: Block, words: str, level: int) -> None:
        """Drop the lead-ins that the block does not stand under."""
        if block.indent is not None:
            self._lead_ins = {indent: lead for indent, lead in self._lead_ins.items() if indent < block.indent}
        elif level or block.follows_gap or words.endswith(":"):
            outer = {indent: lead for indent, lead in self._lead_ins.items() if indent < block.margin}
            is_in_item = not level and any(indent != _ABOVE_LISTS for indent in outer)
            self._lead_ins = outer if is_in_item else {}

    def _keep_lead_in(self, block: Block, words: str, last: str) -> None:
        """Remember the block if it may lead in to what follows. `last` is its last sentence."""
        if block.indent is not None:
            self._lead_ins[block.indent] = last if len(last) < _LONGEST_LEAD_IN else ""
        elif last.endswith(":") and not last.endswith("wrote:"):
            self._lead_ins = {_ABOVE_LISTS: last.rstrip(":")}
        elif re.match(r"Table \d", words):
            self._lead_ins = {_ABOVE_LISTS: words.rstrip(".")}
        elif block.label and block.label_end >= block.end:
            self._lead_ins = {_ABOVE_LISTS: block.label}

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
                    is_first = index == 0 and start == sentence[0]
                    yield (block.start if is_first else offset + start), offset + end, words


def _opening_subject(text: str) -> str:
    """The title in "Title: Some sentences. …", unless the label may be a speaker's or one of several keys."""
    prefix = _TITLE_PREFIX.match(text[:2000])
    if not prefix or re.search(r"\n[^:\n]{1,40}: ", text[:5000]):
        return ""
    return "" if FIRST_PERSON.search(text[prefix.end() : prefix.end() + 100]) else clean(prefix[1])


def _words_of(block: Block, raw: str) -> str:
    return clean(raw.rstrip("# ") if block.level else raw)


def _with_remarks(text: str, sentences: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """A remark in brackets, such as "(Default: 5)", stays with the sentence that it follows."""
    joined: list[tuple[int, int]] = []
    for start, end in sentences:
        if joined and _REMARK.fullmatch(text, start, end):
            joined[-1] = joined[-1][0], end
        else:
            joined.append((start, end))
    return joined


def _unwrapped(paragraph: str) -> str:
    """The paragraph with spaces for the line breaks that only wrap it."""
    lines = paragraph.split("\n")
    width = max(map(len, lines))
    is_filled = width in _WRAPPING_WIDTHS and paragraph.endswith((".", ":", "!", "?"))
    parts = []
    for line, following in pairwise(lines):
        goes_on = following.lstrip()[:1].islower() and (len(line) >= SHORTEST_WRAPPED or line.rstrip().endswith("-"))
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
