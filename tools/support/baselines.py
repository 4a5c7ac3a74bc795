"""The simple methods, sentence by sentence. Each gives the parts of a report that the measures read."""

from collections.abc import Callable, Iterable
from typing import Any

from cok_agent.language.sentences import split_sentences
from cok_agent.models import EMBEDDER
from cok_agent.models.embedder import load_embedder
from cok_agent.verification.wording import triple_sentence
from tools.support.cases import StoredEntailer

PLAIN_ENTAILER = "cross-encoder/nli-deberta-v3-small"
CHUNK_WORDS = 200

Sentence = tuple[int, int, int | None]
"""A sentence's start and end, and the source that supports it."""
Method = Callable[[str, list[str]], Iterable[Sentence]]


def chunks(sources: list[str]) -> list[tuple[int, str]]:
    """Each source in pieces that fit an entailment model, with the source's position."""
    return [
        (position, " ".join(words[start : start + CHUNK_WORDS]))
        for position, words in enumerate(map(str.split, sources))
        for start in range(0, len(words), CHUNK_WORDS)
    ]


def cite_right(answer: str, sources: list[str]) -> Iterable[Sentence]:
    from cite_right import align_citations

    for found in align_citations(answer, sources):
        source = found.citations[0].source_index if found.status != "unsupported" else None
        yield found.answer_span.char_start, found.answer_span.char_end, source


def cosine(answer: str, sources: list[str]) -> Iterable[Sentence]:
    """The nearest source sentence, if its cosine is at least 0.6."""
    embed = load_embedder(EMBEDDER).embed
    stated = [(at, source[slice(*span)]) for at, source in enumerate(sources) for span in split_sentences(source)]
    vectors = embed([text for _, text in stated])
    for start, end in split_sentences(answer):
        cosines = vectors @ embed([answer[start:end]])[0]
        yield start, end, stated[cosines.argmax()][0] if cosines.max(initial=0) >= 0.6 else None


def entailment(answer: str, sources: list[str]) -> Iterable[Sentence]:
    """The chunk that entails the sentence best, if it does so with a probability of at least 0.5."""
    entailer, pieces = StoredEntailer(PLAIN_ENTAILER), chunks(sources)
    for start, end in split_sentences(answer):
        outcomes = entailer.entail([(text, answer[start:end]) for _, text in pieces])
        best, source = max(
            ((outcome[0], at) for outcome, (at, _) in zip(outcomes, pieces, strict=True)), default=(0, 0)
        )
        yield start, end, source if best >= 0.5 else None


METHODS: dict[str, Method] = {"cite-right": cite_right, "cosine": cosine, "entailment": entailment}


def as_report(method: Method, case: dict[str, Any]) -> Any:
    if "faithful" in case:
        sentences = method(case["explanation"], [" ".join(map(triple_sentence, case["triples"]))])
        return {"faithfulness": float(all(source is not None for _, _, source in sentences))}
    spans = [
        {
            "start": start,
            "end": end,
            "verdict": "unknown" if at is None else "supported",
            "evidence": [{"reference": (at or 0) + 1}],
        }
        for start, end, at in method(case["answer"], case["sources"])
    ]
    references = [{"source": position} for position in range(len(case["sources"]))]
    return {"answer": case["answer"], "text": case["answer"], "spans": spans, "references": references}
