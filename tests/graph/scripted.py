"""A chat model that says what a test tells it to, and the sample that the tests ask about."""

import re
import time
from pathlib import Path

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from pydantic import Field

ROOT = Path(__file__).parents[2]
FACTS = ROOT / "kb" / "facts.ttl"
DOCUMENTS = [
    "Kestrel Robotics was founded by Liis Kask in 2016. Its head office is in Tartu.",
    "The Heron X2 flies for 42 minutes on one battery. It weighs 1.3 kilograms.",
]
QUESTION = "Who founded Kestrel Robotics?"


def reply(answer, *triples, explanation=None):
    lines = "".join(f"{number}. ({triple})\n" for number, triple in enumerate(triples, 1))
    return f"Evidence triples:\n{lines}Explanation hints: {explanation or answer}\nA: {answer}"


def founded_by(name):
    return reply(f"Kestrel Robotics was founded by {name}.", f"Kestrel Robotics, founded by, {name}")


RIGHT, WRONG = founded_by("Liis Kask"), founded_by("Peeter Oja")


def asking(question=QUESTION, documents=DOCUMENTS):
    return {"messages": [("user", question)], "documents": documents}


class Scripted(BaseChatModel):
    """Gives its replies in order and then repeats the last. A function in their place is given the last message."""

    replies: list
    prompts: list = Field(default_factory=list)
    pause: float = 0

    @property
    def _llm_type(self):
        return "scripted"

    def _generate(self, messages, stop=None, run_manager=None, **options):
        self.prompts.append(messages)
        said = self.replies[min(len(self.prompts), len(self.replies)) - 1]
        time.sleep(self.pause)
        said = said(messages[-1].text) if callable(said) else said
        return ChatResult(generations=[ChatGeneration(message=AIMessage(said) if isinstance(said, str) else said)])


class Streaming(Scripted):
    def _stream(self, messages, stop=None, run_manager=None, **options):
        for word in re.findall(r"\S+\s*", self._generate(messages).generations[0].text):
            yield ChatGenerationChunk(message=AIMessageChunk(word))


def scripted(*replies, **fields):
    return Scripted(replies=list(replies), **fields)
