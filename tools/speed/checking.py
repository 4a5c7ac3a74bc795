"""A warm check, against a token classifier and against the first check of the same sources."""

import random
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from cok_agent import check
from tools.speed import Timing, seconds, texts
from tools.verifier.cases import read_cases

ENCODER = "answerdotai/ModernBERT-base"
SETS, ANSWERS, WARM_UP = ("qa", "summary", "data2txt"), 30, 2
SOURCES, ANSWER, FOLDERS = 200_000, 400, 3


def warm_check(data: Path) -> Timing:
    """Seconds for one answer. The two take turns, so that other load on the machine falls on both.

    The baseline is how LettuceDetect works. Its time doesn't depend on its weights, so it goes untrained.
    """
    import torch
    from transformers import AutoModelForTokenClassification, AutoTokenizer

    model: Any = AutoModelForTokenClassification.from_pretrained(ENCODER).float().eval()
    tokenizer: Any = AutoTokenizer.from_pretrained(ENCODER)

    def one_pass(sources: list[str], answer: str) -> None:
        with torch.inference_mode():
            model(**tokenizer("\n".join(sources), answer, return_tensors="pt"))

    cases = [case for name in SETS for case in read_cases(data, f"support/ragtruth_{name}")]
    distinct = list({str(case["sources"]): case for case in cases}.values())  # So that no cache helps.
    timings = []
    for case in random.Random(0).sample(distinct, ANSWERS + WARM_UP):
        ours = seconds(partial(check, case["answer"], case["sources"], question=case["question"]))
        timings.append((ours, seconds(one_pass, case["sources"], case["answer"])))
    return Timing(*(sum(column) / ANSWERS for column in zip(*timings[WARM_UP:], strict=True)))


def same_sources(data: Path) -> Timing:
    """Ten different answers against each of a few sets of sources: the mean of the later ones, and of the first."""
    warm_up = texts.sources(data, 6_000, FOLDERS * SOURCES)
    check(texts.summary(warm_up, ANSWER), warm_up)
    first, later = [], []
    for start in range(0, FOLDERS * SOURCES, SOURCES):
        sources = texts.sources(data, SOURCES, start)
        timings = [seconds(check, texts.summary(sources[part::10], ANSWER), sources) for part in range(10)]
        first.append(timings[0])
        later += timings[1:]
    return Timing(fmean(later), fmean(first))
