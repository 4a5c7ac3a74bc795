"""A warm check, against entailment on every sentence and chunk in PyTorch."""

import random
from functools import partial
from pathlib import Path

from cok_agent import check
from cok_agent.language.sentences import split_sentences
from tools.speed import Timing, seconds
from tools.support.baselines import PLAIN_ENTAILER, chunks
from tools.support.cases import read_cases

ANSWERS = 30


def warm_check(data: Path) -> Timing:
    """Seconds for one answer. The two take turns, so that other load on the machine falls on both."""
    from sentence_transformers import CrossEncoder

    model = CrossEncoder(PLAIN_ENTAILER, device="cpu")
    timings = []
    for case in random.Random(0).sample(read_cases(data, "support/ragtruth_qa"), ANSWERS + 3):
        answer, sources = case["answer"], case["sources"]
        pairs = [(text, answer[slice(*span)]) for span in split_sentences(answer) for _, text in chunks(sources)]
        ours = seconds(partial(check, answer, sources, question=case["question"]))
        timings.append((ours, seconds(model.predict, pairs)))
    return Timing(*(sum(column) / ANSWERS for column in zip(*timings[3:], strict=True)))  # The first three warm up.
