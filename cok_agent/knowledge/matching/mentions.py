"""Finding the names and values in free text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from cok_agent.knowledge.matching.linking import Party, pick, variants
from cok_agent.knowledge.phrases import is_past
from cok_agent.knowledge.sources import KnowledgeSource
from cok_agent.language.values import find_values
from cok_agent.language.words import NEGATIONS, STOP_WORDS, Word, tokenize, word_set

_LONGEST_NAME = 14
_OPENERS = STOP_WORDS | word_set(
    "yes name list give tell describe explain identify please according based born founded located today currently "
    "originally after before answer question choices"
)
_JOINERS = word_set("of de van von der la le da di du am al bin the to 's ’s :")
_BOUND = re.compile(r"(?:\w+ (?:than|least|most|to) |\w+\.? |[~<>≤≥] ?)$")
_BREAK = re.compile(r"[,;:()?—]|\s[-–]\s|[.!](?=\s)")


@dataclass(frozen=True, eq=False)
class Mention:
    start: int
    end: int
    party: Party
    is_name: bool
    """False for a common noun, which may just as well be part of the wording."""
    is_possessive: bool = False


class Token(NamedTuple):
    """A word, a punctuation mark or a whole mention."""

    text: str
    start: int
    end: int
    party: Party | None = None
    word: Word | None = None
    is_attached: bool = False
    """Whether it hangs on the word before, as in "Euler's" and "Tokyo-based"."""

    @property
    def is_past(self) -> bool:
        return self.word is not None and is_past(self.word)


def find_mentions(text: str, source: KnowledgeSource, context: str = "") -> list[Mention]:
    """Names and values, which never overlap, and then every common noun or phrase that the source knows."""
    words = tokenize(text)
    runs = _capitalised_runs(text, words)
    spans = [
        (first.start, _past_symbols(text, last.end))
        for at, first in enumerate(words)
        for count, last in enumerate(words[at : at + _LONGEST_NAME], 1)
        if not first.folded.startswith("'") and _may_be_name(words[at : at + count], text)
    ]
    likely = [text[start:end] for start, end in _likely_names(text, words, runs)]
    found = dict(source.entities(likely, [name for start, end in spans for name in variants(text[start:end])]))

    names: list[Mention] = []
    common: list[Mention] = []
    for start, end in spans:
        if entities := pick(name := text[start:end], found):
            marks = max(entity.label[len(entity.label.rstrip(".!?")) :] for entity in entities)  # "Yahoo!"
            end += len(marks) * text.startswith(marks, end)
            is_name = any(_is_written_as(name, known) for entity in entities for known in entity.names)
            (names if is_name else common).append(Mention(start, end, Party(name, source, context, entities), is_name))
    for value in find_values(text):
        bound = _BOUND.search(text, max(0, value.start - 20), value.start) if value.bound != "exact" else None
        start = bound.start() if bound else value.start
        if not value.spelled or value.unit:
            names.append(Mention(start, value.end, Party(text[start : value.end], source), True))
    known = {(mention.start, mention.end) for mention in common}
    names += [Mention(*run, Party(text[slice(*run)], source, context), True) for run in runs if run not in known]

    if text.islower():  # With no capitals to go by, any stretch may be part of a name.
        stretches = [span for span in _likely_names(text, words, runs)[:3] if span not in known]
        common += [Mention(*span, Party(text[slice(*span)], source, context), False) for span in stretches]

    chosen: list[Mention] = []
    for mention in sorted(names, key=_longest_first):
        if not any(overlaps(mention, other) for other in chosen):
            chosen.append(mention)
    common = [mention for mention in common if not any(overlaps(mention, other) for other in chosen)]
    return sorted(chosen, key=attrgetter("start")) + sorted(common, key=_longest_first)


def _longest_first(mention: Mention) -> int:
    return mention.start - mention.end


def overlaps(one: Mention, other: Mention) -> bool:
    return one.start < other.end and other.start < one.end


def _past_symbols(text: str, end: int) -> int:
    while text[end : end + 1] in ("+", "#"):
        end += 1
    return end


def _opens(text: str, start: int) -> bool:
    """Whether a word starts a sentence, where its capital says nothing."""
    return text[max(0, start - 4) : start].rstrip(" \"“'*(")[-1:] in ("", ".", "?", "!", ":", "\n")


def _may_be_name(words: Sequence[Word], text: str) -> bool:
    if any(word.is_content for word in (words[0], words[-1])) or len(words) > 2:
        return len(words) > 1 or not (
            _opens(text, words[0].start) and words[0].folded in _OPENERS and not words[0].text.isupper()
        )
    return words[-1].text[0].isupper() and not _opens(text, words[-1].start)


def _is_written_as(text: str, name: str) -> bool:
    """Whether the text is written as this proper name is, rather than as the ordinary words that spell it."""
    if name.islower() and name.replace(" ", "").replace("-", "").isalpha():
        return False
    words = text.split()
    is_capitalised = not words[0][0].islower() and not words[-1][0].islower()
    return text == name or (is_capitalised and text[0].isalnum()) or (len(words) > 1 and text[1:] == name[1:])


def _capitalised_runs(text: str, words: Sequence[Word]) -> list[tuple[int, int]]:
    """Stretches such as "Basel Street" and "Persona 6", which are one name whether or not the source knows them."""
    values = [value for value in find_values(text) if value.kind == "date" or value.unit]
    runs: list[tuple[int, int]] = []
    for word in words:
        gap = text[runs[-1][1] : word.start] if runs else "?"
        is_initial = gap == ". " and bool(re.search(r"\b[A-Z]$", text[slice(*runs[-1])]))
        continues = gap in (" ", "-", "", "'", "’") or is_initial
        is_plural = _opens(text, word.start) and text.startswith(("s that ", "s which ", "s who "), word.end - 1)
        if is_plural or any(value.start <= word.start < value.end for value in values):
            continue
        if continues and (
            word.text[0].isupper() or word.text[0].isdigit() or (gap == "-" and not word.folded.endswith("ed"))
        ):
            runs[-1] = (runs[-1][0], _past_symbols(text, word.end))
        elif word.text[0].isupper() and _may_be_name([word], text) and word.is_content:
            runs.append((word.start, _past_symbols(text, word.end)))
    return runs


def _likely_names(text: str, words: Sequence[Word], runs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """What is worth a request to a remote source, the likeliest first."""
    titles = runs[:1]
    for start, end in runs[1:]:
        between = text[titles[-1][1] : start].split()
        titles.append((titles.pop()[0] if set(between) <= _JOINERS else start, end))
    if runs:  # A plain run is looked up only if a reading comes to need it.
        return [title for title in titles if title not in runs]
    stretches: list[tuple[int, int]] = []
    for word in words:
        if word.is_content and word.folded not in _OPENERS | NEGATIONS and not is_past(word):
            is_next = stretches and stretches[-1][1] + 1 == word.start
            stretches.append((stretches.pop()[0] if is_next else word.start, word.end))
    return stretches[::-1]


def lay_out(text: str, mentions: Sequence[Mention]) -> list[Token]:
    """The text as tokens, with each of these mentions as one."""
    tokens = [
        Token(word.folded, word.start, word.end, None, word, word.folded == "'s" or text[: word.start].endswith("-"))
        for word in tokenize(text)
    ]
    tokens += [Token(mark[0].strip(), *mark.span()) for mark in _BREAK.finditer(text)]
    tokens = [token for token in tokens if not any(mention.start <= token.start < mention.end for mention in mentions)]
    tokens += [Token("", mention.start, mention.end, mention.party) for mention in mentions]
    tokens += [Token("'s", one.end, one.end, is_attached=True) for one in mentions if one.is_possessive]
    return sorted(tokens, key=lambda token: token.start)
