"""Self-consistency: which of several sampled answers most chains agree on."""

import re
from collections import Counter
from collections.abc import Sequence

from langchain_core.language_models import BaseChatModel

from cok_agent.language.polarity import read_reply, say_flag
from cok_agent.language.words import NEGATIONS, fold, stems

_TEMPERATURE = 0.7
_CHOICE = re.compile(r"\(([A-H])\)|^\W*([A-H])(?:[.):]|$)")


def sampling(model: BaseChatModel) -> BaseChatModel:
    """The model with a temperature that gives different chains. One above 0, or left to the provider, stays."""
    return model.model_copy(update={"temperature": _TEMPERATURE}) if getattr(model, "temperature", None) == 0 else model


def vote(answers: Sequence[str], question: str) -> int:
    """The position of the first answer that says what most answers say. Empty answers don't vote."""
    keys = [gist(answer, question) for answer in answers]
    counts = Counter(key for key in keys if key)
    return max(range(len(keys)), key=lambda position: counts[keys[position]])


def gist(answer: str, question: str) -> frozenset[str]:
    """What an answer adds to its question, so that "Tokyo" and "It is in Tokyo." vote together."""
    if choice := _CHOICE.search(answer.strip()):
        return frozenset({f"({choice[1] or choice[2]})"})
    if (reply := read_reply(answer)) is not None:
        return frozenset({say_flag(reply)})
    for letter, option in re.findall(r"\(([A-H])\) ([^()\n]+)", question):
        if fold(option).strip(" .,") == fold(answer).strip(" ."):
            return frozenset({f"({letter})"})
    said = {*stems(answer), *(NEGATIONS & set(fold(answer).split()))}
    return frozenset(said - set(stems(question)) or said or answer.split())
