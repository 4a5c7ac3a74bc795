"""Choosing the parts of the documents that a question needs."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import nlargest

from langchain_core.documents import Document

from cok_agent.language.sentences import split_sentences
from cok_agent.language.words import stems, tokenize
from cok_agent.models.embedder import load_embedder
from cok_agent.reasoning.blocks import read_blocks
from cok_agent.report import Triple, headings_of

_PIECE = re.compile(r"(?:\S{1,200}\s*){1,80}")  # A table or a log can be one endless sentence.
_AFTER_SUBJECT = re.compile(r"[:(,]| (?:is|was|are|were) ")
_POOL = 300
_EMBEDDED = 48


@dataclass(frozen=True)
class Sentence:
    document: int
    position: int
    title: str
    text: str
    stems: frozenset[str]
    topic: frozenset[str]
    """The stems of its document's title, or else of the subject of the opening sentence."""
    context: frozenset[str]
    """Those, and the stems of the sentence before: what its pronouns may stand for."""

    @property
    def words(self) -> int:
        return _words(self.text)


def select_passages(question: str, sentences: Sequence[Sentence], most_words: int, embedder: str) -> list[str]:
    """One passage for each document that has something to say, within `most_words` in all."""
    if sum(sentence.words for sentence in sentences) > most_words:
        sentences = _choose(question, sentences, most_words, embedder)
    groups: dict[int, list[Sentence]] = {}
    for sentence in sentences:
        groups.setdefault(sentence.document, []).append(sentence)
    return [_passage(group) for group in groups.values()]


def select_blocks(question: str, documents: Sequence[Document], most_words: int, embedder: str) -> list[str]:
    """The documents as they were written, each under its title. If they don't fit, their best blocks."""
    if sum(_words(document.page_content) for document in documents) <= most_words:
        return list(dict.fromkeys(_titled(one, one.page_content) for one in documents if one.page_content.strip()))
    ranges = [list(_blocks(document.page_content, most_words // 4)) for document in documents]
    blocks = []
    for index, document in enumerate(documents):
        title = _title(document)
        topic = before = frozenset(stems(title))
        for position, (start, end) in enumerate(ranges[index]):
            own = frozenset(stems(text := document.page_content[start:end]))
            blocks.append(Sentence(index, position, title, text, own, topic, topic | before))
            before = own
    chosen: dict[int, list[int]] = {}
    for block in _choose(question, blocks, most_words, embedder) if blocks else []:
        chosen.setdefault(block.document, []).append(block.position)
    passages = []
    for index, positions in chosen.items():
        starts = [ranges[index][at][0] for at in sorted(positions) if at - 1 not in positions]
        ends = [ranges[index][at][1] for at in sorted(positions) if at + 1 not in positions]
        runs = (documents[index].page_content[start:end] for start, end in zip(starts, ends, strict=True))
        passages.append(_titled(documents[index], "\n\n…\n\n".join(runs)))
    return passages


def sentences_about(triple: Triple, sentences: Sequence[Sentence]) -> list[str]:
    """The sentence, if there is one, that speaks of the triple's relation and of one of its ends."""
    subject, relation, object_ = (set(stems(part)) for part in triple)

    def share(part: set[str], present: frozenset[str]) -> float:
        return len(part & present) / len(part) if part else 0.0

    def fit(sentence: Sentence) -> float:
        about = (share(subject, sentence.stems) + share(subject, sentence.stems | sentence.context)) / 2
        # A bare "is" leaves the meaning to the object.
        return share(relation or object_, sentence.stems) * max(about, 0.9 * share(object_, sentence.stems))

    best = max(sentences, key=fit, default=None)
    return [_passage([best])] if best and fit(best) >= 0.45 else []


def sentences_of(documents: Sequence[Document]) -> Iterator[Sentence]:
    """The documents' sentences, each once although chunks overlap."""
    seen = set()
    for index, document in enumerate(documents):
        content, title = document.page_content, _title(document)
        texts = [
            " ".join(piece.split())
            for start, end in split_sentences(content)
            for piece in _PIECE.findall(content, start, end)
        ]
        topic = frozenset(stems(title) or stems(_AFTER_SUBJECT.split("".join(texts[:1]))[0])[:5])
        before: frozenset[str] = frozenset()
        for position, text in enumerate(texts):
            own = frozenset(stems(text))
            if (topic, text) not in seen and not text.startswith("#"):
                seen.add((topic, text))
                yield Sentence(index, position, title, text, own, topic, topic | before)
            before = own


def _choose(question: str, sentences: Sequence[Sentence], most_words: int, embedder: str) -> list[Sentence]:
    """Pick greedily. Words that a pick covers then matter less, and documents about the names in it matter more."""
    counts = Counter(stem for sentence in sentences for stem in sentence.stems)
    rarity = {stem: math.log(1 + len(sentences) / count) for stem, count in counts.items()}
    wanted = {stem: rarity.get(stem, 1.0) for stem in stems(question)}
    total = sum(wanted.values()) or 1.0
    mentions: dict[str, int] = {}

    def overlap(sentence: Sentence) -> float:
        own = sum(wanted.get(stem, 0) for stem in sentence.stems)
        return (own + 0.6 * sum(wanted.get(stem, 0) for stem in sentence.context - sentence.stems)) / total

    def score(sentence: Sentence) -> float:
        mentioned = [stem for stem in sentence.topic if mentions.get(stem, sentence.document) != sentence.document]
        link = sum(rarity.get(stem, 0) for stem in mentioned) / (sum(rarity.get(s, 0) for s in sentence.topic) or 1)
        return overlap(sentence) + 0.4 * link**2 + 0.1 * (sentence.position == 0) + meaning.get(sentence, 0)

    pool = nlargest(_POOL, sentences, overlap)
    meaning: dict[Sentence, float] = {}
    if overlap(pool[0]) < 0.5:  # The question is put in other words than the documents.
        vectors = load_embedder(embedder).embed([question, *(sentence.text for sentence in pool[:_EMBEDDED])])
        meaning = dict(zip(pool, (0.5 * (vectors[1:] @ vectors[0]).clip(0)).tolist(), strict=False))
    chosen: list[Sentence] = []
    while pool:
        best = max(pool, key=score)
        if (most_words := most_words - best.words) < 0 and chosen:
            break
        pool.remove(best)
        chosen.append(best)
        for stem in best.stems & wanted.keys():
            wanted[stem] *= 0.6
        if len(chosen) <= 2:
            names = [word.stem for word in tokenize(best.text) if word.text[0].isupper()]
            mentions |= {stem: best.document for stem in names if stem not in wanted}
    return chosen


def _blocks(text: str, most_words: int) -> Iterator[tuple[int, int]]:
    """Only a block that would take much of the room is cut: prose into sentences, and the rest into lines."""
    for kind, start, end in read_blocks(text):
        block = text[start:end]
        if _words(block) <= most_words:
            yield start, end
            continue
        for a, b in split_sentences(block) if kind == "prose" else (line.span() for line in re.finditer(".+", block)):
            pieces = [(a, b)] if _words(block[a:b]) <= most_words else (p.span() for p in _PIECE.finditer(block, a, b))
            yield from ((start + opening, start + closing) for opening, closing in pieces)


def _words(text: str) -> int:
    return max(len(text.split()), len(text) // 12)


def _titled(document: Document, text: str) -> str:
    title = " ".join(_title(document).split())
    return (f"Title: {title}\n" if title else "") + text.strip("\r\n")


def _title(document: Document) -> str:
    return ", ".join(heading[:120] for heading in headings_of(document.metadata.get("title"), document.metadata))


def _passage(sentences: Sequence[Sentence]) -> str:
    title, text = sentences[0].title, " ".join(s.text for s in sorted(sentences, key=lambda s: s.position))
    return text if title in text else f"{title}: {text}"
