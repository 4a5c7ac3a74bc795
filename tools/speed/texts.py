"""Inputs of any size, cut from the corpus. Nothing was fitted or tuned on it."""

import random
from functools import cache
from pathlib import Path

from cok_agent.language.sentences import split_sentences
from tests.scripted import reply


@cache
def corpus(data: Path) -> str:
    return "\n\n".join(file.read_text(encoding="utf-8") for file in sorted((data / "corpus").iterdir()))


def sources(data: Path, size: int, start: int = 0) -> list[str]:
    """`size` characters, in documents of 2,000."""
    return [corpus(data)[at : at + 2000] for at in range(start, start + size, 2000)]


def summary(documents: list[str], size: int) -> str:
    """About `size` characters of their sentences, each without every sixth word, so that none is a plain copy."""
    sentences = [
        text[start:end] for text in documents for start, end in split_sentences(text) if 60 < end - start < 250
    ]
    said = ""
    for sentence in random.Random(0).sample(sentences, len(sentences)):
        if len(said) < size:
            said += " ".join(word for at, word in enumerate(sentence.split(), 1) if at % 6).rstrip(".") + ". "
    return said.strip()


def chain(stated: str, answer: str = "") -> str:
    """A model's reply that rests on the first words of `stated`, and by default gives all of them as its answer."""
    words = stated.replace(",", "").split()
    triple = ", ".join(" ".join(part) for part in (words[:2], words[2:4], words[4:10]))
    return reply(answer or stated, triple, explanation=f"{' '.join(words[:10])}.")
