"""Choosing the parts of the documents that a question needs."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate, takewhile

from langchain_core.documents import Document

from cok_agent.documents.chunking import MAX_WORDS, chunk, size_of
from cok_agent.documents.ranking import RERANKED, RankedChunk, interleaved, rerank, title_of
from cok_agent.documents.spelling import respelled
from cok_agent.language.words import inverse_frequency, stems

_AFTER_SUBJECT = re.compile(r"[:(,]| (?:is|was|are|were) ")
_LONGEST_NAME = 6  # Words.
_MOST_NAMED = 2
_FAR_BEHIND = 5.0  # A chunk that scores this much less than the best one would only distract a small model.


class Passages:
    """One turn's documents, cut into chunks of whole blocks when a prompt has no room for all of them."""

    def __init__(self, documents: Sequence[Document], reranker: str, most_words: int = MAX_WORDS) -> None:
        self._documents, self._reranker, self._chunk_words = documents, reranker, min(most_words, MAX_WORDS)
        self._rankings: dict[str, list[RankedChunk]] = {}

    def within(self, queries: Sequence[str], most_words: int) -> list[str]:
        """The documents as they were written, or as many of their best chunks as there is room for."""
        if sum(size_of(document.page_content) for document in self._documents) <= most_words:
            return list(dict.fromkeys(_titled(one) for one in self._documents if one.page_content.strip()))
        best = interleaved([one.position for one in self._ranked(query)] for query in queries)
        return self._fitted([*best, *self._by_words(" ".join(queries))], most_words)

    def best(self, queries: Sequence[str], most_words: int) -> list[str]:
        """Only the chunks that stand out for each query."""
        if not self._chunks:
            return []
        rankings = []
        for query in queries:
            first, *rest = self._ranked(query)
            close = [one.position for one in rest if one.score > first.score - _FAR_BEHIND]
            rankings.append([first.position, *self._named_in(first, rest, query), *close])
        return self._fitted(interleaved(rankings), most_words)

    def likeliest(self, queries: Sequence[str], count: int) -> list[str]:
        """The best chunks for each query in turn, however poor they are."""
        rankings = ([one.position for one in self._ranked(query)] for query in queries if self._chunks)
        return [_titled(self._chunks[position]) for position in dict.fromkeys(interleaved(rankings))][:count]

    def respelled(self, question: str) -> str:
        return respelled(question, lambda words: [self.counts["".join(stems(word))] for word in words])

    @cached_property
    def counts(self) -> Counter[str]:
        """How many chunks have each stem."""
        return Counter(stem for own in self._stems for stem in own)

    @cached_property
    def _chunks(self) -> list[Document]:
        return list({_titled(one): one for one in chunk(self._documents, max_words=self._chunk_words)}.values())

    @cached_property
    def _stems(self) -> list[set[str]]:
        return [set(stems(f"{title_of(one)} {one.page_content}")) for one in self._chunks]

    def _ranked(self, query: str) -> list[RankedChunk]:
        if query not in self._rankings:
            likely = self._by_words(query)[:RERANKED]
            ranked = rerank(query, [self._chunks[position] for position in likely], self._reranker)
            self._rankings[query] = [RankedChunk(likely[one.position], one.score) for one in ranked]
        return self._rankings[query]

    def _by_words(self, query: str) -> list[int]:
        """All the chunks, by how many of the query's rarer words they have."""
        total, counts = len(self._chunks), self.counts
        rarity = {stem: inverse_frequency(total, counts[stem]) for stem in stems(query) if counts[stem]}
        fits = [sum(rarity[stem] for stem in own & rarity.keys()) for own in self._stems]
        return sorted(range(len(fits)), key=lambda position: -fits[position])

    def _named_in(self, first: RankedChunk, rest: Sequence[RankedChunk], query: str) -> list[int]:
        """The chunks about other things that the first one names. "When was the author of X born?" needs two."""
        text, own = f"{query} {self._chunks[first.position].page_content}", _subject(self._chunks[first.position])
        subjects = {one.position: _subject(self._chunks[one.position]) for one in rest}
        named = [at for at, name in subjects.items() if name[:1].isupper() and name not in own and name in text]
        return named[:_MOST_NAMED]

    def _fitted(self, positions: Sequence[int], most_words: int) -> list[str]:
        """The first chunks that there is room for, in the documents' order."""
        distinct = list(dict.fromkeys(positions))
        count = room_for((self._chunks[position].page_content for position in distinct), most_words)
        return [_titled(self._chunks[position]) for position in sorted(distinct[:count])]


def room_for(chunks: Iterable[str], most_words: int) -> int:
    """How many of the first chunks fit. One always does."""
    totals = takewhile(lambda total: total <= most_words, accumulate(map(size_of, chunks)))
    return max(len(list(totals)), 1)


def _subject(one: Document) -> str:
    """What the chunk is about: its title, or else the words that it opens with."""
    opening = _AFTER_SUBJECT.split(str(one.metadata.get("title") or one.page_content[:200]))[0]
    return " ".join(opening.split()[:_LONGEST_NAME])


def _titled(document: Document) -> str:
    title, text = title_of(document), document.page_content.strip("\r\n")
    return f"Title: {title}\n{text}" if title else text
