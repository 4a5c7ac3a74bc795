"""Sending an answer's sentences as they pass the check, while the model writes on."""

import re
from collections.abc import Callable
from contextvars import copy_context
from dataclasses import dataclass
from typing import Any, TypeVar

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk, GenerationChunk
from langchain_core.runnables import RunnableConfig, ensure_config
from langgraph.constants import TAG_NOSTREAM
from langgraph.graph.message import push_message

from cok_agent.checking import report_on
from cok_agent.graph.inert import inert_report
from cok_agent.graph.release import quoting_only
from cok_agent.graph.reports import sound_opening
from cok_agent.graph.splicing import continuing
from cok_agent.models.cancelling import stop_if_cancelled
from cok_agent.reasoning.context import TurnContext
from cok_agent.reasoning.drafts import LONGEST_REPLY, checkable
from cok_agent.reasoning.sentences import carrying_on, find_sentences
from cok_agent.report import Report

Output = TypeVar("Output")

_MAY_END = re.compile(r"[.!?]\S{0,8}\s|[。！？\n]")
_NEXT_WORD = "and"  # A sentence that ends even before this word has ended, whatever comes.
_LEAST_GROWTH = 0.02  # Each piece means reading the whole answer again, so a very long one goes out in longer pieces.


@dataclass(frozen=True)
class Audience:
    """Whoever wants this run's answer in pieces."""

    push: Callable[[AIMessageChunk], object] | None = None
    """Writes to a `messages` stream."""
    on_piece: Callable[[str, Report], object] | None = None

    @classmethod
    def present(cls) -> "Audience":
        config = ensure_config()
        if TAG_NOSTREAM in [*config["tags"], *getattr(config["callbacks"], "inheritable_tags", [])]:
            return cls(on_piece=config["configurable"].get("on_piece"))
        node = copy_context()  # Tokens come in the model's context, and maybe on another thread.

        def write(chunk: AIMessageChunk) -> None:
            node.run(push_message, chunk, state_key=None)

        push = write if message_streams(config) else None
        return cls(config["configurable"].get("cok_push") or push, config["configurable"].get("on_piece"))

    def __bool__(self) -> bool:
        return bool(self.push or self.on_piece)

    def send(self, report: Report, sent: Report | None, identifier: str) -> None:
        """Send what the report adds to the one `sent`."""
        piece = _unsent(report, sent)
        if self.push:
            self.push(AIMessageChunk(content=piece, id=identifier))
        if self.on_piece:
            self.on_piece(piece, quoting_only(report))

    def finish(self, message: AIMessage, report: Report, sent: Report | None) -> None:
        """Send the rest. LangGraph itself streams a message of which nothing was sent."""
        piece = _unsent(report, sent)
        if self.push and sent:
            whole = {key: getattr(message, key) for key in ("id", "name", "response_metadata", "usage_metadata")}
            self.push(AIMessageChunk(content=piece, tool_calls=message.tool_calls, chunk_position="last", **whole))
        if self.on_piece and piece:
            self.on_piece(piece, report)


def _unsent(report: Report, sent: Report | None) -> str:
    return report["text"][len(sent["text"]) :] if sent else report["text"]


def message_streams(config: RunnableConfig) -> list[BaseCallbackHandler]:
    """LangGraph's handlers for the `messages` streams that show this node. A parent's needs `subgraphs=True`."""
    depth = config["metadata"].get("langgraph_checkpoint_ns", "").count("|")
    streams = [one for one in getattr(config["callbacks"], "handlers", []) if hasattr(one, "subgraphs")]
    return [one for one in streams if one.subgraphs or depth == len(one.parent_ns or ())]


class SentenceStream(BaseCallbackHandler):
    """Reads a model's tokens, and sends the answer up to the first doubted sentence."""

    raise_error = True

    def __init__(
        self,
        audience: Audience,
        identifier: str,
        context: Callable[[], TurnContext],
        read_answer: Callable[[str], str],
        may_open: Callable[[Report], bool] = lambda report: True,
        sent: Report | None = None,
    ) -> None:
        """`read_answer` finds the answer in the reply so far. Nothing goes out until `may_open` accepts it."""
        self.sent = sent
        self._audience, self._identifier, self._context = audience, identifier, context
        self._read_answer, self._may_open = read_answer, may_open
        self._earlier = sent["answer"] if sent else ""
        self._reply, self._tried = "", 0

    def on_chat_model_start(self, *args: Any, **kwargs: Any) -> None:
        self._reply, self._tried = "", 0  # Middleware may try again, or another model.

    def on_llm_new_token(
        self, token: Any, *, chunk: GenerationChunk | ChatGenerationChunk | None = None, **kwargs: Any
    ) -> None:
        stop_if_cancelled()
        self._reply += chunk.text if chunk else token
        is_due = len(self._reply) - self._tried > _LEAST_GROWTH * self._tried
        if is_due and len(self._reply) <= LONGEST_REPLY and _MAY_END.search(self._reply, self._tried):
            self._tried = len(self._reply)
            self._send(self._finished())

    # LangChain has a model stream if a handler has these two methods.
    def tap_output_iter(self, run_id: object, output: Output) -> Output:
        return output

    def tap_output_aiter(self, run_id: object, output: Output) -> Output:
        return output

    def _finished(self) -> str:
        """The answer's finished sentences."""
        half_word = re.split(r"[\s。！？]", self._reply)[-1]
        answer = checkable(self._read_answer(self._reply.removesuffix(half_word) + _NEXT_WORD))
        sentences = find_sentences(answer)[:-1]
        return carrying_on(self._earlier, answer[: sentences[-1][1]] if sentences else "")

    def _send(self, answer: str) -> None:
        done = self.sent["answer"] if self.sent else ""
        if len(answer) <= len(done) or not answer.startswith(done):
            return
        context = self._context()
        report = report_on(answer, context.checker, context.settings)
        if (passed := sound_opening(report)) <= len(done):
            return
        if passed < len(answer):
            report = report_on(answer[:passed], context.checker, context.settings)
        if report["status"] == "verified" and (self.sent or self._may_open(report)):
            report = inert_report(continuing(self.sent, report), context.checker.sources)
            self._audience.send(report, self.sent, self._identifier)
            self.sent = report
