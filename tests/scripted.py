"""A chat model that says what a test tells it to, and the sample that the tests ask about."""

import re
import time
from pathlib import Path

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from pydantic import Field

ROOT = Path(__file__).parents[1]
DOCS, FACTS = ROOT / "kb" / "docs", ROOT / "kb" / "facts.ttl"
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


def sample_reply(prompt):
    """The reply to the question that stands last in the prompt."""
    replies = {
        QUESTION: RIGHT,
        "Tell me about the Heron X2.": reply(
            "The Heron X2 flies for 42 minutes and costs 1,900 euros.", "Heron X2, flies for, 42 minutes"
        ),
        "When did the Orlen Bridge open?": reply("The Orlen Bridge opened in 1931.", "Orlen Bridge, opened in, 1931"),
        "Who designed the Orlen Bridge?": reply(
            "The Orlen Bridge was designed by Mira Tovald.", "Orlen Bridge, designed by, Mira Tovald"
        ),
        "Who designed it?": "Who designed the Orlen Bridge?" if "1931" in prompt else "Who designed it?",
        "Is the Key wrong?": 401,
    }
    asked = max(replies, key=prompt.rfind)
    return replies[asked] if asked in prompt else "Hello! How can I help?"


def tool_call(name, /, **arguments):
    return AIMessage("", tool_calls=[{"name": name, "args": arguments, "id": f"call-{name}"}])


class Scripted(BaseChatModel):
    """Gives its replies in order and then repeats the last. A function in their place is given the last message."""

    replies: list
    prompts: list = Field(default_factory=list)
    pause: float = 0

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **options):
        return self.bind()

    def _generate(self, messages, stop=None, run_manager=None, **options):
        self.prompts.append(messages)
        said = self.replies[min(len(self.prompts), len(self.replies)) - 1]
        time.sleep(self.pause)
        said = said(messages[-1].text) if callable(said) else said
        return ChatResult(generations=[ChatGeneration(message=AIMessage(said) if isinstance(said, str) else said)])

    def _stream(self, messages, stop=None, run_manager=None, **options):
        said = self._generate(messages).generations[0].message
        for word in re.findall(r"\S+\s*", said.text):
            yield ChatGenerationChunk(message=AIMessageChunk(word))
        ending = AIMessageChunk("", tool_calls=said.tool_calls, response_metadata=said.response_metadata)
        ending.usage_metadata = said.usage_metadata
        yield ChatGenerationChunk(message=ending)


def scripted(*replies, **fields):
    """With no replies, it answers about the sample."""
    return Scripted(replies=list(replies) or [sample_reply], **fields)


class Overlap:
    """Stands in for entailment where the verdict doesn't matter."""

    def entail(self, pairs):
        return [(len(set(b.split()) & set(a.split())) / (len(b.split()) + 1), 0.0) for a, b in pairs]
