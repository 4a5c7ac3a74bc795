"""Whether a text gives a question's answer. A case has `answers`, or groups of phrases as its `needs`."""

import re

from cok_agent.evaluation.scoring import contains


def needs(case: dict) -> list[list[str]]:
    """A text must have one phrase of each group."""
    return case.get("needs") or [case["answers"]]


def has_phrase(text: str, phrase: str) -> bool:
    """As whole words. A yes or a no must come first."""
    start = r"^\W*" if phrase.lower() in ("yes", "no") else r"(?<!\w)"
    return bool(re.search(rf"{start}{re.escape(phrase)}(?!\w)", text, re.I))


def has_answer(text: str, case: dict) -> bool:
    return all(any(has_phrase(text, phrase) for phrase in group) for group in needs(case))


def is_right(answer: str, case: dict) -> bool:
    """One of `answers` counts only in a short answer, as it does for `cok eval`."""
    return has_answer(answer, case) if "needs" in case else any(contains(answer, gold) for gold in case["answers"])
