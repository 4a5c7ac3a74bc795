"""Finding the entities that free text names."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from cok_agent.knowledge.asking import RememberingSource
from cok_agent.knowledge.facts import Entity
from cok_agent.knowledge.names import name_key, sole_value
from cok_agent.knowledge.retrieval.linking import link_first_word, link_short_form, pick, variants
from cok_agent.knowledge.retrieval.paths import outgoing
from cok_agent.knowledge.store import Store
from cok_agent.language.countries import COUNTRIES
from cok_agent.language.prose import Range
from cok_agent.language.spelling import one_slip_from
from cok_agent.language.values import MONTHS
from cok_agent.language.words import AUXILIARIES, Word, tokenize, word_set
from cok_agent.models import EMBEDDER

if TYPE_CHECKING:
    from cok_agent.models.lexicon import Lexicon

_LONGEST_NAME = 14  # Words.
_SEARCHES, _REMOTE_GUESSES = 12, 3
_EVERYDAY = 0.5  # The rarity of the 800th commonest word.
_MENDABLE = re.compile(r"[a-z]{5,19}")
_MOST_WORDS, _MOST_GUESSES = 3, 20  # Of typing mistakes in a text, and of the words that one may be.
_JOINERS = word_set("of de van von der la le da di du am al bin the 's")
_OPENERS = word_set("after before now today once later first next last over under despite unlike still only")
_SUBJECT_PRONOUNS = word_set("he she it they")


class Mention(NamedTuple):
    start: int
    end: int
    text: str
    entities: tuple[Entity, ...]
    """Namesakes, the best known first. Empty for a name that the source lacks."""
    is_name: bool
    """False for words that only may be one: a common noun, an adjective such as "Swiss", or a guess."""

    def covers(self, word: Word) -> bool:
        return self.start <= word.start < self.end

    def contains(self, start: int, end: int) -> bool:
        return self.start <= start and end <= self.end


Names = Mapping[str, tuple[Entity, ...]]
"""What some names stand for, by `name_key`."""


def find_mentions(
    text: str, source: RememberingSource, asked: Names | None = None, *, loosely: bool = False
) -> list[Mention]:
    """The longest stretches that name something, in order.

    `loosely` suits a carelessly typed question. Its answer may repeat the names that were `asked` about as typed.
    """
    words = tokenize(text)
    words = words[1:] if _is_adverbial(text, words) and not loosely else words
    mentions = _looked_up(text, words, source, asked or {})
    unknown = [run for run in capitalised_runs(text, words) if not any(one.contains(*run) for one in mentions)]
    for start, end in unknown[:_SEARCHES]:
        name = text[start:end]
        entities = link_short_form(name, source, loosely=loosely)
        if not entities and text.startswith(("'s", "’s"), end):
            entities = link_first_word(name, source)
        holds_a_name = any(start <= one.start < end and one.is_name for one in mentions)
        if entities or (not holds_a_name and (not _opens(text, start) or " " in name or _is_rare(name, *_roots(name)))):
            mentions.append(Mention(start, end, name, tuple(entities), True))
    if loosely and not any(one.is_name for one in mentions):
        mentions = _with_guesses(text, words, mentions, source)
    return _longest(mentions)


def _is_adverbial(text: str, words: Sequence[Word]) -> bool:
    """Whether the first word only leads into the sentence, though some work has it as a title: "Today it is…"."""
    if len(words) < 2 or not words[1].text.islower() or words[1].folded in AUXILIARIES | {"'s"}:
        return False
    return words[0].folded in _OPENERS or (words[1].folded in _SUBJECT_PRONOUNS and text[words[0].end] == " ")


def _looked_up(text: str, words: Sequence[Word], source: RememberingSource, asked: Names) -> list[Mention]:
    """Every stretch that is a whole name in the question or the source, or a country's adjective."""
    spans = [(start, end, text[start:end]) for start, end in _spans(text, words)]
    guesses = [guess for _, _, name in spans for guess in (*variants(name), *_country(name))]
    found = source.entities(likely_names(text), guesses)
    mentions = []
    for start, end, name in spans:
        if name_key(name) in asked:
            mentions.append(Mention(start, end, name, asked[name_key(name)], True))
        elif entities := pick(name, found):
            is_name = any(_is_written_as(name, known) for entity in entities for known in entity.names)
            # "mail-gw" is a name if it has facts, unlike a value such as "part-time".
            is_name |= "-" in name and isinstance(source.source, Store) and bool(outgoing(source, entities))
            mentions.append(Mention(start, end, name, tuple(entities), is_name or name.isupper()))
        elif entities := [entity for country in _country(name) for entity in pick(country, found)]:
            mentions.append(Mention(start, end, name, tuple(entities), False))
    return mentions


def _longest(mentions: Sequence[Mention]) -> list[Mention]:
    """Of those that overlap, the longest is kept, or else one that the source has."""
    chosen: list[Mention] = []
    for mention in sorted(mentions, key=lambda one: (-len(one.text), not one.entities)):
        if not any(mention.start < other.end and other.start < mention.end for other in chosen):
            chosen.append(mention)
    return sorted(chosen)


def _with_guesses(
    text: str, words: Sequence[Word], mentions: list[Mention], source: RememberingSource
) -> list[Mention]:
    """With no capitals to go by, any word may be a surname, and any stretch part of a name."""
    proper = [one for one in mentions if one.entities and not one.entities[0].label.islower()]
    for one in proper[:_SEARCHES]:
        people = () if " " in one.text else link_short_form(one.text, source)
        mentions[mentions.index(one)] = one._replace(entities=tuple(dict.fromkeys([*one.entities, *people])))
    for start, end in _stretches(words, mentions)[:_SEARCHES]:
        name = text[start:end]
        entities = link_short_form(name, source, loosely=True) if " " in name or not proper or _is_rare(name) else []
        *others, last = name_key(name).split() or [""]
        if _lexicon().rarity(last) < _EVERYDAY:  # Such a word, like "go", is no surname by itself.
            entities = [entity for entity in entities if others and others[0] in name_key(entity.label)]
        if entities:
            mentions.append(Mention(start, end, name, tuple(entities), False))
    return mentions


def respelled(text: str, source: RememberingSource) -> str:
    """Replace each misspelt word with one of a store's that is a slip away."""
    if not isinstance(store := source.source, Store):
        return text
    words = [word for word in tokenize(text) if word.is_content]
    strange = [
        at
        for at, word in enumerate(words)
        if _MENDABLE.fullmatch(word.folded) and not store.known_words([word.folded])
        if _is_rare(word.folded, word.stem) or (word.text.istitle() and not _opens(text, word.start))
    ]
    for at in reversed(strange[:_MOST_WORDS]):
        word, beside = words[at], [other.folded for other in words[max(at - 1, 0) : at] + words[at + 1 : at + 2]]
        found = store.known_words(list(one_slip_from(word.folded)))
        fitting = [
            known for known in found[:_MOST_GUESSES] if any(store.search(f"{known} {other}", 1) for other in beside)
        ]
        # A word of English is mended only within a name: "Harbor Jazz Night".
        if mended := fitting or (found if _is_rare(word.folded, word.stem) else []):
            text = text[: word.start] + (mended[0].title() if word.text.istitle() else mended[0]) + text[word.end :]
    return text


def likely_names(text: str) -> list[str]:
    """What is worth a request to a remote source."""
    words = tokenize(text)
    titles: list[Range] = []
    for start, end in capitalised_runs(text, words):
        between = text[titles[-1][1] : start].split() if titles else []
        if between and set(between) <= _JOINERS:  # "Bank of England" is one name.
            titles[-1] = (titles[-1][0], end)
        else:
            titles.append((start, end))
    names = [text[start:end] for start, end in titles or _stretches(words, [])[:_REMOTE_GUESSES]]
    return [next(iter(_country(name)), name) for name in names]


def _country(adjective: str) -> list[str]:
    return variants(country) if (country := COUNTRIES.get(adjective.lower())) else []


def _spans(text: str, words: Sequence[Word]) -> Iterator[Range]:
    """Every stretch that could be a name. One of only small words must have a capital to show for it."""
    for at, first in enumerate(words):
        if first.folded.startswith("'") or first.folded == "the":
            continue
        for count, last in enumerate(words[at : at + _LONGEST_NAME], 1):
            is_marked = last.text[0].isupper() and not _opens(text, last.start)
            if (last.is_content or is_marked or count > 2) and not sole_value(text[first.start : last.end]):
                yield first.start, _past_symbols(text, first.start, last.end)


def _stretches(words: Sequence[Word], known: Sequence[Mention]) -> list[Range]:
    """Runs of up to four content words that are no mention yet, the longest first."""
    spans = [
        (words[at].start, words[at + size - 1].end)
        for size in (4, 3, 2, 1)
        for at in reversed(range(len(words) - size + 1))
        if all(word.is_content for word in words[at : at + size])
    ]
    return [(start, end) for start, end in spans if not any(one.contains(start, end) for one in known)]


def _past_symbols(text: str, start: int, end: int) -> int:
    """The end of a name with the signs that belong to it: "C++", "Mercury (planet)"."""
    end = len(text) - len(text[end:].lstrip("+#"))
    return end + 1 if text.startswith(")", end) and "(" in text[start:end] else end


def _opens(text: str, start: int) -> bool:
    """Whether a word starts a sentence, where its capital says nothing."""
    return text[max(0, start - 4) : start].rstrip(" \"“'*(")[-1:] in ("", ".", "?", "!", ":", "\n")


def _lexicon() -> "Lexicon":
    from cok_agent.models.lexicon import load_lexicon

    return load_lexicon(EMBEDDER)


def _is_rare(word: str, *forms: str) -> bool:
    return not _lexicon().knows(word.lower(), word.lower().removesuffix("s"), *forms)


def _roots(word: str) -> list[str]:
    """What a participle such as "Measuring" may come from."""
    root = re.sub(r"(?:ing|ed)$", "", word.lower())
    return [root, f"{root}e"] if root != word.lower() else []


def _is_written_as(text: str, name: str) -> bool:
    """Whether the text is written as this proper name is, rather than as the ordinary words that spell it."""
    if name.islower() and name.replace(" ", "").replace("-", "").isalpha():
        return False
    words = text.split()
    is_capitalised = not words[0][0].islower() and not words[-1][0].islower()
    return text == name or (is_capitalised and text[0].isalnum()) or (len(words) > 1 and text[1:] == name[1:])


def capitalised_runs(text: str, words: Sequence[Word]) -> list[Range]:
    """Stretches such as "Basel Street" and "Persona 6", which may be one name whether or not the source knows them."""
    runs: list[Range] = []
    for word in words:
        is_capital = word.text[0].isupper() and word.folded not in MONTHS
        if runs and (is_capital or word.text[0].isdigit()) and _adjoins(text, runs[-1], word):
            runs[-1] = (runs[-1][0], _past_symbols(text, runs[-1][0], word.end))
        elif is_capital and word.is_content:
            runs.append((word.start, _past_symbols(text, word.start, word.end)))
    return runs


def _adjoins(text: str, run: Range, word: Word) -> bool:
    start, end = run
    gap = text[end : word.start]
    follows_initial = gap == ". " and bool(re.search(r"\b[A-Z]$", text[start:end]))
    return follows_initial or gap in (" ", "-", "–", "", "'", "’")
