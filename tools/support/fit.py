"""Fit the support check's weights: `python -m tools.support.fit DATA`."""

import argparse
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from cok_agent import verification
from cok_agent.models import ENTAILER
from cok_agent.verification.catalogue import Catalogue
from cok_agent.verification.claims import read_answer
from cok_agent.verification.judgement import Judgement
from cok_agent.verification.library import read_entries
from cok_agent.verification.signals import add_entailment
from cok_agent.verification.sources import as_sources
from cok_agent.verification.support import examine, weigh
from cok_agent.verification.verdicts import needs_entailment
from cok_agent.verification.weights import Weights
from cok_agent.verification.written import find_written
from tools.support.cases import FOLD_WEIGHTS, FOLDS, SUPPORT_SETS, StoredEntailer, fold_of, read_cases

CREDIT = "Fitted by tools/support/fit.py on cases from RAGTruth (MIT) and WiCE (ODC-BY), labelled by their annotators."
# Signs are fixed, so that no accident of the data can make a fault look like support.
FOR = ("in_best", "in_evidence", "known_pairs", "entailed")
EITHER_WAY = ("words", "passages", "keys", "heading", "list_item", "claims", "from_record")
PENALTY = 4e-3
CLAIM_LOSS = 0.5
DOUBT_WEIGHT = 4.0


@dataclass
class Answer:
    name: str
    fold: int
    supported: bool
    judgements: list[Judgement]
    claim_labels: list[bool | None]
    """Whether each claim is unsupported, where the case gives offsets."""
    word_labels: list[list[bool | None]]


def read_answers(data: Path) -> list[Answer]:
    catalogue = lru_cache(128)(lambda *sources: Catalogue(read_entries(as_sources(sources))))
    answers = []
    for name in SUPPORT_SETS:
        for case in read_cases(data, name):
            question, located = case["question"] or "", case["unsupported"] is not None
            reading = read_answer(case["answer"], question, find_written(case["answer"]))
            judgements = examine(reading.claims, catalogue(*case["sources"]), question)
            doubted = {at for start, end in case["unsupported"] or () for at in range(start, end)}
            mask = [at in doubted for at in reading.prose.origin]
            claims = [sum(mask[c.start : c.start + len(c.text)]) > 2 if located else None for c in reading.claims]
            words = [
                [
                    mask[j.claim.locate(link.term)[0]] if located and j.claim.owns(link.term) else None
                    for link in j.alignment.links
                ]
                for j in judgements
            ]
            answers.append(Answer(name, fold_of(case), case["supported"], judgements, claims, words))
    return answers


def fit_words(answers: Sequence[Answer]) -> list[float]:
    rows, labels = zip(
        *(
            (row, label)
            for answer in answers
            for judgement, labels in zip(answer.judgements, answer.word_labels, strict=True)
            for row, label in zip(judgement.words, labels, strict=True)
            if label is not None
        ),
        strict=True,
    )
    model = LogisticRegression(C=0.3, max_iter=300).fit(np.array(rows), labels)
    return [round(float(weight), 4) for weight in (model.intercept_[0], *model.coef_[0])]


def fit_claims(answers: Sequence[Answer], fitted_on: set[Judgement]) -> dict[str, float]:
    """Weights for the claims in `fitted_on`; other claims keep their scores.

    The loss has two parts: each labelled claim, and each answer by a soft maximum over its claims. In the second,
    every data set and both labels weigh the same.
    """
    claims = [
        (number, judgement, label)
        for number, answer in enumerate(answers)
        for judgement, label in zip(answer.judgements, answer.claim_labels, strict=True)
        if not judgement.is_settled
    ]
    names = list(next(iter(fitted_on)).signals)
    is_fitted = np.array([judgement in fitted_on for _, judgement, _ in claims])
    table = np.array([list(j.signals.values()) if j in fitted_on else [0] * len(names) for _, j, _ in claims], float)
    mean, spread = table[is_fitted].mean(0), table[is_fitted].std(0) + 0.1
    table = np.c_[np.ones(len(table)), (table - mean) / spread] * is_fitted[:, None]
    fixed = np.array([0 if j in fitted_on else logit(np.clip(j.score, 1e-6, 1 - 1e-6)) for _, j, _ in claims])
    owners = np.array([number for number, _, _ in claims])
    doubted = np.array([bool(label) for _, _, label in claims])
    claim_weights = np.array([label is not None for _, _, label in claims]) * np.where(doubted, DOUBT_WEIGHT, 1)
    claim_weights = CLAIM_LOSS * claim_weights / len(claims)
    flagged = np.array([not answer.supported for answer in answers])
    groups = [(answer.name, answer.supported) for answer in answers]
    is_open = [not any(j.is_settled and not j.alignment.is_verbatim for j in a.judgements) for a in answers]
    answer_weights = np.array([1 / groups.count(group) for group in groups]) * is_open / len(set(groups))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        doubt = -(table @ weights + fixed)
        shares = np.exp(2 * doubt.clip(-20, 20))
        totals = np.bincount(owners, shares, len(answers)) + 1e-9
        worst = np.log(totals) / 2
        value = answer_weights @ (np.logaddexp(0, worst) - flagged * worst)
        value += claim_weights @ (np.logaddexp(0, doubt) - doubted * doubt)
        slope = (answer_weights * (expit(worst) - flagged) / totals)[owners] * shares
        slope += claim_weights * (expit(doubt) - doubted)
        shrunk = np.r_[0, weights[1:]]
        return value + PENALTY * shrunk @ shrunk, 2 * PENALTY * shrunk - slope @ table

    bounds = [
        (None, None),
        *((None if name in EITHER_WAY else 0, None) if name in FOR + EITHER_WAY else (None, 0) for name in names),
    ]
    bias, *weights = minimize(loss, np.zeros(table.shape[1]), jac=True, bounds=bounds).x
    fitted = {"bias": bias - weights @ (mean / spread), **dict(zip(names, weights / spread, strict=True))}
    return {name: round(float(weight), 4) for name, weight in fitted.items() if weight}


def fit_weights(answers: Sequence[Answer], words_without: Callable[[set[int]], list[float]]) -> Weights:
    def score(quick: dict[str, float]) -> None:
        for answer in answers:  # Word risks come from a model that has not seen the answer, as they will in use.
            weigh(answer.judgements, Weights(words_without({answer.fold}), quick, {}))

    score({"bias": 0})
    quick = fit_claims(answers, {j for answer in answers for j in answer.judgements if not j.is_settled})
    score(quick)
    entailer, asked = StoredEntailer(ENTAILER), set()
    for answer in answers:
        unsure = [judgement for judgement in answer.judgements if needs_entailment(judgement)]
        outcomes = entailer.entail([(judgement.alignment.premise, judgement.claim.statement) for judgement in unsure])
        add_entailment([judgement.signals for judgement in unsure], [entailed for entailed, _ in outcomes])
        asked.update(unsure)
    return Weights(words_without(set()), quick, fit_claims(answers, asked))


def fit_all(answers: Sequence[Answer]) -> list[Weights]:
    """The weights without each fold in turn, and last those from all the cases."""
    words = cache(lambda folds: fit_words([answer for answer in answers if answer.fold not in folds]))
    return [
        fit_weights([a for a in answers if a.fold not in out], lambda more, out=out: words(frozenset(out | more)))
        for out in [*({fold} for fold in range(FOLDS)), set()]
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.support.fit", description="Fit the support check.")
    parser.add_argument("data", type=Path, help="the folder with support/")
    *folds, weights = fit_all(read_answers(parser.parse_args().data))
    FOLD_WEIGHTS.write_text(json.dumps(folds))
    parts = (f'  "{key}": {json.dumps(value)}' for key, value in {"credit": CREDIT, **weights._asdict()}.items())
    Path(verification.__file__).with_name("weights.json").write_text("{\n" + ",\n".join(parts) + "\n}\n")


if __name__ == "__main__":
    main()
