"""Scripted chat models, and what they say about the sample in kb/."""

from pathlib import Path

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult

ROOT = Path(__file__).parents[2]
DOCS, FACTS = ROOT / "kb" / "docs", ROOT / "kb" / "facts.ttl"


def chain(triple, answer):
    return f"Evidence triples:\n1. ({triple})\nExplanation hints: {answer}\nA: {answer}"


def sample_reply(prompt):
    """The reply to the question that stands last in the prompt."""
    replies = {
        "Who founded Kestrel Robotics?": chain(
            "Kestrel Robotics, founded by, Liis Kask", "Kestrel Robotics was founded by Liis Kask."
        ),
        "Tell me about the Heron X2.": chain(
            "Heron X2, flies for, 42 minutes", "The Heron X2 flies for 42 minutes and costs 1,900 euros."
        ),
        "When did the Orlen Bridge open?": chain("Orlen Bridge, opened in, 1931", "The Orlen Bridge opened in 1931."),
        "Who designed the Orlen Bridge?": chain(
            "Orlen Bridge, designed by, Mira Tovald", "The Orlen Bridge was designed by Mira Tovald."
        ),
        "Who designed it?": "Who designed the Orlen Bridge?" if "1931" in prompt else "Who designed it?",
        "Is the Key wrong?": 401,
    }
    asked = max(replies, key=prompt.rfind)
    return replies[asked] if asked in prompt else "Hello! How can I help?"


def tool_call(name, **arguments):
    return AIMessage("", tool_calls=[{"name": name, "args": arguments, "id": f"call-{name}"}])


class Scripted(BaseChatModel):
    """Gives its replies in turn, word by word when streamed. With none left, it answers about the sample."""

    replies: list = []  # noqa: RUF012

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **options):
        return self.bind()

    def _next(self, messages):
        reply = self.replies.pop(0) if self.replies else sample_reply(messages[-1].text)
        return AIMessage(reply) if isinstance(reply, str) else reply

    def _generate(self, messages, stop=None, run_manager=None, **options):
        return ChatResult(generations=[ChatGeneration(message=self._next(messages))])

    def _stream(self, messages, stop=None, run_manager=None, **options):
        reply = self._next(messages)
        for word in reply.text.split(" "):
            yield ChatGenerationChunk(message=AIMessageChunk(word + " " if word else ""))
        yield ChatGenerationChunk(message=AIMessageChunk("", tool_calls=reply.tool_calls))
