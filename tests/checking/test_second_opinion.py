import json

import pytest
from langchain_core.language_models.fake_chat_models import FakeListChatModel

from cok_agent import Settings, check

SOURCE = "Amara Osei designed the Lysne quay. It opened in 1911."


class Leaning:
    def __init__(self, chance):
        self.chance = chance

    def entail(self, pairs):
        return [(self.chance, 0.0)] * len(pairs)


def checked(chance, verdict, quote, answer="Osei drew the quay."):
    model = FakeListChatModel(responses=[json.dumps({"verdict": verdict, "quote": quote})])
    return check(answer, [SOURCE], settings=Settings(entailer=Leaning(chance), second_opinion=model))


@pytest.mark.parametrize(
    ("chance", "verdict", "status"),
    [
        (0.4, "supported", "verified"),
        (0.6, "unknown", "unverified"),
        (0.02, "supported", "unverified"),
        (0.98, "unknown", "verified"),
    ],
)
def test_it_decides_only_where_the_verifier_is_unsure(chance, verdict, status):
    assert checked(chance, verdict, "designed the Lysne quay")["status"] == status


@pytest.mark.parametrize("quote", ["Osei drew the quay", "", "the"])
def test_it_grants_nothing_without_a_true_quote(quote):
    report = checked(0.4, "supported", quote)
    assert report["status"] == "unverified" and "second opinion" in report["warnings"][0]


def test_it_cannot_lift_a_veto():
    assert checked(0.4, "supported", "It opened in 1911", "The quay opened in 1912.")["status"] == "unverified"
