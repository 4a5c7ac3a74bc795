"""Sources as passages: the sentences, table rows and fields that a claim can be checked against."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from cok_agent.language.clauses import cut_long
from cok_agent.language.sentences import split_sentences
from cok_agent.language.tables import find_tables
from cok_agent.language.terms import Term, read_terms
from cok_agent.language.words import stems, tokenize, word_set
from cok_agent.plain import plain_text
from cok_agent.verification.records import Field, is_json, read_fields

MAX_WORDS = 80

_NOISE = re.compile(r"\[\d{1,3}\]|\*\*|^#+ |\]\(https?://[^)\s]{0,500}\)")
_POINTING = word_set("he she it they his her its their this these that those both")
_TITLE_PREFIX = re.compile(r"([^:.\n]{2,80}): ")


@dataclass(frozen=True, eq=False)
class Passage:
    start: int
    end: int
    text: str
    """What the passage says, as a sentence. For a row or field, that includes its column or key."""
    heading: str = ""
    antecedent: "Passage | None" = None
    """The sentence that an opening pronoun points back to."""
    flag_terms: int = 0
    """For a record's field that is true, false or null: how many of the last terms are its own key."""

    @cached_property
    def terms(self) -> list[Term]:
        return read_terms(self.text)

    @cached_property
    def stems(self) -> tuple[str, ...]:
        """Of its words and of those that it takes for granted. They cost a tenth as much as its terms."""
        return tuple({*stems(self.text), *stems(self.heading), *stems(self.antecedent.text if self.antecedent else "")})

    @cached_property
    def context(self) -> list[Term]:
        """The terms that the passage takes for granted."""
        earlier = self.antecedent.terms if self.antecedent else []
        return _heading_terms(self.heading) + [
            term for term in earlier if not term.is_figure or _is_label(earlier, term)
        ]


def _is_label(terms: list[Term], figure: Term) -> bool:
    """Whether a number is part of a name, as in "Apollo 11"."""
    return any(term.name and term.word.end + 1 == figure.word.start for term in terms)


_heading_terms = lru_cache(maxsize=256)(read_terms)


def split_passages(text: str, title: str = "") -> list[Passage]:
    """All of a source, in order. `title` is what its metadata says that it is about."""
    if text.lstrip()[:1] in ("{", "[") and is_json(text):
        return [passage for field in read_fields(text) for passage in _field_passages(text, field)]
    passages: list[Passage] = []
    position = 0
    for table in find_tables(text):
        passages += _sentences(text, position, table.start, title)
        heading = passages[-1].text[:200] if passages else title
        for row in table.rows:
            named = zip([*table.header, *[""] * len(row)], row, strict=False)
            cells = [f"{column}: {text[start:end]}" for column, (start, end) in named if start < end]
            line = _clean(", ".join(cells))
            for start, end in cut_long(line, 0, len(line), MAX_WORDS) if cells else ():
                passages.append(Passage(row[0][0], row[-1][1], line[start:end], cells[0] if start else heading))
        position = table.end
    return passages + list(_sentences(text, position, len(text), title))


def _sentences(text: str, offset: int, stop: int, title: str) -> Iterator[Passage]:
    if not title and (prefix := _TITLE_PREFIX.match(text)):
        title = prefix[1]
    heading = title
    antecedent: Passage | None = None
    for first, last in split_sentences(text[offset:stop]):
        sentence = text[offset + first : offset + last]
        points_back = any(word.folded in _POINTING for word in tokenize(sentence[:40])[:4])
        for start, end in cut_long(text, offset + first, offset + last, MAX_WORDS):
            passage = Passage(start, end, _clean(text[start:end]), heading, antecedent if points_back else None)
            yield passage
            if not points_back or antecedent is None:
                antecedent = passage
            points_back = True  # The later pieces of a long sentence go on from its first.
        if len(sentence) < 120 and (sentence.startswith("#") or sentence.endswith(":")):
            heading = f"{title}, {_clean(sentence).rstrip(':')}".lstrip(", ")


def _field_passages(text: str, field: Field) -> Iterator[Passage]:
    key, value = " ".join(field.path), field.value
    if isinstance(value, str) and len(value) > 200:
        # Escapes become text of the same length, so that the offsets hold.
        raw = text[field.value_start + 1 : field.end - 1]
        spaced = re.sub(r"\\(.)", lambda match: {"n": " \n", '"': ' "', "t": "  "}.get(match[1], match[0]), raw)
        for passage in _sentences(spaced, 0, len(spaced), f"{field.owner}, {key}".lstrip(", ")):
            start, end = (field.value_start + 1 + position for position in (passage.start, passage.end))
            said = re.sub(r"(?:\\u[0-9a-fA-F]{4})+", lambda match: json.loads(f'"{match[0]}"'), passage.text)
            yield Passage(start, end, plain_text(said), passage.heading, passage.antecedent)
        return
    if value is None:
        said = f"It is unknown whether it has {key}."
    elif value is False or str(value).lower() in ("no", "none", "false"):
        said = f"It does not have {key}."
    elif value is True or str(value).lower() in ("yes", "true"):
        said = f"It has {key}."
    else:
        said = plain_text(_clean(f"{key}: {value}."))
    is_flag = said.startswith("It ") and field.path
    yield Passage(
        field.start, field.end, said, field.owner, flag_terms=len(read_terms(field.path[-1])) if is_flag else 0
    )


def _clean(text: str) -> str:
    return " ".join(_NOISE.sub("", text).split())
