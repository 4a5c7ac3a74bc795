"""Whether an answer is right, and how sure a share of right answers is."""

import math
import re
from typing import TypedDict

from cok_agent.evaluation.cases import Case

SPARE_WORDS = 40  # An answer that lists everything would otherwise always contain the right one.

_Z_95 = 1.96  # The standard deviations that hold 95% of a normal distribution.
_NUMBER = re.compile(r"(?:(?<![\w)])-)?\$?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+|(?=\.\d))(?:\.\d+)?")
_POLAR = re.compile(r"\b(?:(no|false|implausible|not (?:plausible|true))|yes|true|plausible)\b", re.IGNORECASE)


class Share(TypedDict):
    """`count` of `total`, with the 95% Wilson interval."""

    count: int
    total: int
    value: float
    low: float
    high: float


def share(outcomes: list[bool]) -> Share | None:
    if not outcomes:
        return None
    count, total, z = sum(outcomes), len(outcomes), _Z_95
    centre = (count + z**2 / 2) / (total + z**2)
    margin = z * math.sqrt(count * (total - count) / total + z**2 / 4) / (total + z**2)
    return Share(
        count=count, total=total, value=count / total, low=max(centre - margin, 0), high=min(centre + margin, 1)
    )


def is_right(answer: str, case: Case) -> bool:
    match case.form:
        case "text":
            return any(contains(answer, gold) for gold in case.answers)
        case "choice" | "algebra":
            return _choice(answer, case.question) in case.answers
        case "number":
            numbers = _NUMBER.findall(answer.replace("−", "-"))
            said = float(re.sub("[$,]", "", numbers[-1])) if numbers else math.nan
            return math.isclose(said, float(case.answers[0]), rel_tol=1e-9, abs_tol=1e-4)
        case "letters":
            quoted = re.findall(r'["“]([^"“”]+)["”]', answer)
            return re.sub(r"\W", "", quoted[-1] if quoted else answer).lower() in case.answers
        case _:
            polar = _POLAR.search(answer)
            return polar is not None and ("no" if polar[1] else "yes") in case.answers


def contains(answer: str, gold: str) -> bool:
    """Whether a short answer has `gold` in it as whole words. A yes or no must come first."""
    said, wanted = (re.findall(r"\w+", text.casefold()) for text in (answer, gold))
    if wanted in (["yes"], ["no"]):
        return said[:1] == wanted
    return bool(wanted) and len(said) <= len(wanted) + SPARE_WORDS and f" {' '.join(wanted)} " in f" {' '.join(said)} "


def _choice(answer: str, question: str) -> str | None:
    """The letter given or, failing that, the letter of the one choice whose words are given."""
    if letter := re.search(r"\(([A-Za-z])\)|^\W*([A-Z])(?:[.):*]|$)", answer.strip()):
        return (letter[1] or letter[2]).upper()
    choices = re.findall(r"\(([A-Z])\) (.*?)(?= \([A-Z]\) |$)", question.rpartition("Answer choices:")[2])
    named = {text: letter for letter, text in choices if contains(answer, text)}
    whole = [letter for text, letter in named.items() if not any(text != other and text in other for other in named)]
    return whole[0] if len(whole) == 1 else None
