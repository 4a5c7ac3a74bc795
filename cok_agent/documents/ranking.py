"""Putting chunks in order for a question, after a quick search has found the likely ones."""

from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest
from pathlib import PurePath
from typing import NamedTuple, TypeVar

from langchain_core.documents import Document

from cok_agent.language.words import stems
from cok_agent.models import EMBEDDER
from cok_agent.models.embedder import embed_remembered
from cok_agent.models.reranker import load_reranker
from cok_agent.report import headings_of

Item = TypeVar("Item")

RERANKED = 16
"""How many chunks the reranker reads for one query."""

_RELEVANT = 0.0  # Above this score a chunk more likely than not bears on the query.
_MEANING = 15  # The weight of a cosine beside the reranker's log-odds.
_NAMED = 0.5  # A query with this share of a heading's words names it.
_LONGEST_QUERY = 400  # Characters, taken from the end. The chunk needs most of the reranker's window.
_LONGEST_HEADING = 120


class RankedChunk(NamedTuple):
    position: int
    """Where the chunk stood before."""
    score: float


def rerank(query: str, chunks: Sequence[Document], reranker: str) -> list[RankedChunk]:
    """The first `RERANKED` chunks, the best first. The reranker goes mostly by shared words, so meaning counts too."""
    texts, query = [_text_of(chunk) for chunk in chunks[:RERANKED]], query[-_LONGEST_QUERY:]
    vectors = embed_remembered(EMBEDDER, [query, *texts])
    scores = load_reranker(reranker).score(query, texts) + _MEANING * (vectors[1:] @ vectors[0])
    return sorted(map(RankedChunk, range(len(texts)), scores.tolist()), key=lambda one: -one.score)


def reranked_unless_sure(query: str, chunks: list[Document], reranker: str) -> list[Document]:
    """The reranker costs far more than the search, so it reads on only if it doubts the search's first chunk."""
    if load_reranker(reranker).score(query[-_LONGEST_QUERY:], [_text_of(chunks[0])])[0] > _RELEVANT:
        return chunks
    return [*(chunks[one.position] for one in rerank(query, chunks, reranker)), *chunks[RERANKED:]]


def find_topic(query: str, chunks: Sequence[Document]) -> tuple[str, str | None]:
    """The source that the query names, with the heading if it names only a section. Else the first chunk's source."""
    asked = set(stems(query))
    for chunk in (chunk for chunk in chunks if "source" in chunk.metadata):
        source, title = str(chunk.metadata["source"]), str(chunk.metadata.get("title") or "")
        names = [PurePath(source).stem, title, *headings_of(None, chunk.metadata)]
        name = max(names, key=lambda name: _share(name, asked))
        if _share(name, asked) >= _NAMED:
            return source, None if name in names[:2] else name
    return str(chunks[0].metadata["source"]), None


def _share(name: str, asked: set[str]) -> float:
    own = set(stems(name))
    return len(own & asked) / max(len(own), 1)


def interleaved(rankings: Iterable[Sequence[Item]]) -> list[Item]:
    """The first of each ranking, then the second of each, and so on: each part of a question gets its share."""
    return [item for item in chain.from_iterable(zip_longest(*rankings)) if item is not None]


def _text_of(chunk: Document) -> str:
    return f"{title_of(chunk)}\n{chunk.page_content}".strip()


def title_of(chunk: Document) -> str:
    """The chunk's title and headings, which often name what its text only calls "it"."""
    headings = headings_of(chunk.metadata.get("title"), chunk.metadata)
    return ", ".join(" ".join(heading[:_LONGEST_HEADING].split()) for heading in headings)
