"""Time and memory when one part of the input is ten times as large."""

import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from langchain.agents import create_agent
from langchain_core.messages import ToolMessage

from cok_agent import DocumentIndex, KnowledgeBase, Settings, check, create_cok_graph
from cok_agent.integrations.middleware import CitationMiddleware
from tests.scripted import scripted
from tools.speed import seconds, texts

Work = Callable[[], object]


def answer(data: Path, scale: int) -> Work:
    sources = texts.sources(data, 100_000)
    return partial(check, texts.summary(sources, 4_000 * scale), sources)


def answer_on_graph(data: Path, scale: int) -> Work:
    store = KnowledgeBase(data / "kb" / "trex.tsv")
    facts = (data / "kb" / "trex.tsv").read_text(encoding="utf-8").splitlines()[::7][: 50 * scale]
    return partial(
        check, " ".join("The {1} of {0} is {2}.".format(*fact.split("\t")) for fact in facts), knowledge=store
    )


def sources(data: Path, scale: int) -> Work:
    return partial(check, texts.summary(texts.sources(data, 200_000), 1_000), texts.sources(data, 200_000 * scale))


def answer_and_sources(data: Path, scale: int) -> Work:
    given = texts.sources(data, 200_000 * scale)
    return partial(check, texts.summary(given, 4_000 * scale), given)


def documents(data: Path, scale: int) -> Work:
    return partial(_asking(data), {"documents": texts.sources(data, 200_000 * scale)})


def indexing(data: Path, scale: int) -> Work:
    return partial(DocumentIndex.from_documents, texts.sources(data, 100_000 * scale))


def search(data: Path, scale: int) -> Work:
    index = indexing(data, scale)()
    queries = texts.summary(texts.sources(data, 100_000), 5_000).split(". ")
    index.invoke(queries[0])
    return lambda: [index.invoke(query) for query in queries]


def history(data: Path, scale: int) -> Work:
    earlier = [(role, text[:500]) for text in texts.sources(data, 200_000 * scale) for role in ("user", "assistant")]
    return partial(_asking(data), {"documents": texts.sources(data, 6_000)}, earlier)


def tool_results(data: Path, scale: int) -> Work:
    found = texts.sources(data, 100_000 * scale)
    agent = create_agent(scripted(texts.summary(found[:3], 400)), middleware=[CitationMiddleware()])
    results = [ToolMessage(text, tool_call_id=str(number)) for number, text in enumerate(found)]
    return partial(agent.invoke, {"messages": [("user", "What happened?"), *results]})


PARTS = {
    "An answer of 4,000 characters": answer,
    "An answer of 50 claims, against a knowledge graph": answer_on_graph,
    "Sources of 200,000 characters": sources,
    "That answer and those sources": answer_and_sources,
    "A turn's documents, 200,000 characters": documents,
    "Indexing 100,000 characters": indexing,
    "Searching that index 40 times": search,
    "A history of 200 messages": history,
    "An agent's history of 50 tool results": tool_results,
}


def measure(data: Path) -> list[dict[str, Any]]:
    rows = []
    for name, part in PARTS.items():
        small, large = part(data, 1), part(data, 10)
        small()
        times = [min(seconds(work) for _ in range(2)) for work in (small, large)]
        peaks = [_peak(small), _peak(large)]
        rows.append(
            {
                "input": name,
                "seconds": times[0],
                "time at 10×": f"{times[1] / times[0]:.1f}×",
                "MB": peaks[0],
                "memory at 10×": f"{peaks[1] / peaks[0]:.1f}×",
            }
        )
    return rows


def _asking(data: Path) -> Callable[..., object]:
    said = texts.summary(texts.sources(data, 6_000), 400)
    graph = create_cok_graph(scripted(texts.chain(said)), settings=Settings(rounds=1))
    question = ("user", f"What about {' '.join(said.split()[:5])} in London?")
    return lambda turn, earlier=(): graph.invoke({"messages": [*earlier, question], **turn})


def _peak(work: Work) -> float:
    """The most megabytes that Python and NumPy held for the work. The models' own are the same at any size."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 2**20
    finally:
        tracemalloc.stop()
