"""Middleware for `create_agent` that checks and cites the final answer against the agent's tool results."""

from collections.abc import Awaitable, Callable, Collection
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any, NotRequired
from uuid import uuid4

from langchain_core.callbacks import CallbackManager
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.runnables import RunnableConfig, RunnableLambda, ensure_config, run_in_executor
from langgraph.constants import TAG_NOSTREAM
from langgraph.types import Command
from pydantic_core import to_json

from cok_agent.checking import read_claimed, report_on
from cok_agent.errors import MissingExtraError
from cok_agent.graph.fields import check_fields
from cok_agent.graph.inert import inert_content
from cok_agent.graph.message import report_message
from cok_agent.graph.release import release
from cok_agent.graph.retrieval import Scope
from cok_agent.graph.streaming import Audience, SentenceStream, message_streams
from cok_agent.graph.tracing import record
from cok_agent.integrations.results import find_sources, provider_citations, provider_results, within
from cok_agent.integrations.tools import TOOL_NAMES
from cok_agent.knowledge import Knowledge, KnowledgeSources
from cok_agent.limits import MAX_QUESTION
from cok_agent.plain import plain_text
from cok_agent.reasoning.context import TurnContext
from cok_agent.reasoning.drafts import checkable
from cok_agent.reasoning.endings import ENDING_KEYS, ending_of, refusal_in
from cok_agent.reasoning.outcome import ended
from cok_agent.reasoning.parser import without_thoughts
from cok_agent.reasoning.sentences import carrying_on
from cok_agent.report import Report
from cok_agent.settings import Settings, or_default

try:
    from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
    from langchain.agents.middleware.types import ExtendedModelResponse, ToolCallRequest

    from cok_agent.integrations.redaction import Redaction
except ImportError as error:
    raise MissingExtraError("CitationMiddleware", "agents") from error

Response = ModelResponse[Any] | ExtendedModelResponse[Any]
ToolResult = ToolMessage | Command[Any]

_UNREAD = "The provider cited pages without giving their text, so what came from them could not be checked."


class CitedState(AgentState[Any]):
    report: NotRequired[Report]


class CitationMiddleware(AgentMiddleware[CitedState, Any]):
    """Replaces the agent's answer with one marked `[n]` and `[?]`. Only checked sentences are streamed.

    The sources are the tool results that the model saw, or only those of the tools named in `source_tools`, the system
    prompt and `knowledge`. The report is under the state's `report` key and in the message's `response_metadata`.
    """

    state_schema = CitedState

    def __init__(
        self,
        *,
        source_tools: Collection[str] | None = None,
        knowledge: KnowledgeSources = None,
        settings: Settings | None = None,
        feedback: bool = False,
    ) -> None:
        self.source_tools, self.knowledge, self.feedback = source_tools, knowledge, feedback
        self.settings = or_default(settings)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> Response:
        def draft(_: None) -> ModelResponse[Any]:
            return handler(request)

        call = _ModelCall(self, request, Redaction(handler))
        return call.cite(RunnableLambda(draft).invoke(None, call.config()))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> Response:
        async def draft(_: None) -> ModelResponse[Any]:
            return await handler(request)

        call = _ModelCall(self, request, Redaction(handler))
        response: ModelResponse[Any] = await RunnableLambda(draft).ainvoke(None, call.config())
        return await run_in_executor(None, call.cite, response)

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], ToolResult]) -> ToolResult:
        with self._scope(request):
            return self._filtered(handler(request))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[ToolResult]]
    ) -> ToolResult:
        with self._scope(request):
            return self._filtered(await handler(request))

    def _scope(self, request: ToolCallRequest) -> AbstractContextManager[None]:
        # Our own tools filter for themselves, and must see how much a search found to know whether to widen it.
        return nullcontext() if request.tool_call["name"] in TOOL_NAMES else Scope(self.settings).enforced()

    def _filtered(self, result: ToolResult) -> ToolResult:
        return within(Scope(self.settings), result) if isinstance(result, ToolMessage) else result


class _UnhiddenStream(SentenceStream):
    """Reads no model that other middleware hides from the stream, as it does to redact the reply or to pick tools."""

    def on_llm_new_token(self, token: Any, **kwargs: Any) -> None:
        if TAG_NOSTREAM not in (kwargs.get("tags") or ()):
            super().on_llm_new_token(token, **kwargs)


class _ModelCall:
    """One call of the agent's model, from its first token to its checked answer."""

    def __init__(self, middleware: CitationMiddleware, request: ModelRequest[Any], redaction: Redaction) -> None:
        Scope(middleware.settings)  # Refuses a run without its filter.
        self.middleware, self.request, self.settings = middleware, request, middleware.settings
        self.identifier, self.redaction, self.audience = uuid4().hex, redaction, Audience.present()
        self.context = cache(self._context)  # A call that ends in tool calls mostly needs none.
        self.stream = _UnhiddenStream(self.audience, self.identifier, self.context, without_thoughts)

    def config(self) -> RunnableConfig:
        """Keeps the draft out of the stream. It is inherited, so it also covers a model that is swapped in."""
        if not self.audience or self.request.response_format or self.settings.on_unsupported == "refuse":
            return RunnableConfig(run_name="draft", tags=[TAG_NOSTREAM])
        config = ensure_config()
        callbacks = CallbackManager.configure(config["callbacks"])
        # Our handler takes the place of LangGraph's. With the tag, we could not tell if others had set it too.
        for stream in message_streams(config):
            callbacks.remove_handler(stream)
        callbacks.add_handler(self.stream)
        return RunnableConfig(run_name="draft", callbacks=callbacks)

    def cite(self, response: ModelResponse[Any]) -> Response:
        draft = next((one for one in reversed(response.result) if isinstance(one, AIMessage)), None)
        if draft is None:
            return response
        is_structured = response.structured_response is not None
        if is_structured or not (draft.tool_calls or draft.invalid_tool_calls):

            def check(_: str) -> Response:
                return self._structured(response, draft) if is_structured else self._answer(response, draft)

            return RunnableLambda(check).invoke(str(draft.text))  # A run of its own, for the trace.
        if draft.text:  # Words before a tool call are not checked, but a front end shows them.
            draft.content = inert_content(draft.content, self.context().checker.sources)
        if sent := self.stream.sent:  # The model spoke before it called a tool.
            draft.id = self.identifier
            self.audience.finish(draft, sent, sent)
        return response

    def _answer(self, response: ModelResponse[Any], draft: AIMessage) -> Response:
        sent, ending = self.stream.sent, ending_of(draft)
        written = without_thoughts(plain_text(draft.text))
        read_claimed(written, None, None, None)  # Refuses one that is too long.
        answer = self.redaction.of_answer(checkable(written, ending) or refusal_in(draft))
        context = self._context(draft) if provider_results(draft) or provider_citations(draft) else self.context()
        report = report_on(carrying_on(sent["answer"] if sent else "", answer), context.checker, self.settings)
        if report["status"] != "verified" and not all("cited_text" in one for one in provider_citations(draft)):
            report["warnings"].append(_UNREAD)
        report = ended(report, ending)
        record(report, feedback=self.middleware.feedback)
        report = self.redaction.of_facts(release(report, context, sent))
        message = self._message(report, draft, context)
        self.audience.finish(message, report, sent)
        return _with_report([message if one is draft else one for one in response.result], report)

    def _structured(self, response: ModelResponse[Any], draft: AIMessage) -> Response:
        context = self._context(draft)
        kept, report = check_fields(response.structured_response, context, self.redaction.of)
        report = self.redaction.of_facts(report)
        record(report, feedback=self.middleware.feedback)
        if kept is response.structured_response:
            draft.response_metadata["report"] = report
            return _with_report(response.result, report, kept)
        message = self._message(report, draft, context)  # The model's own messages hold the doubted values.
        if kept is not None:
            message.content = to_json(kept).decode()
        return _with_report([message], report, kept)

    def _message(self, report: Report, draft: AIMessage, context: TurnContext) -> AIMessage:
        kept = {key: value for key, value in draft.response_metadata.items() if key in ("model_name", *ENDING_KEYS)}
        found = {"provider_results": provider_results(draft), "provider_citations": provider_citations(draft)}
        kept |= {key: self.redaction.of(blocks) for key, blocks in found.items() if blocks}
        message = report_message(report, self.identifier, context.total_usage(draft.usage_metadata), **kept)
        message.name = draft.name
        return message

    def _context(self, *drafts: AIMessage) -> TurnContext:
        messages = [*filter(None, [self.request.system_message]), *self.request.messages, *drafts]
        asked = next((str(one.text) for one in reversed(messages) if isinstance(one, HumanMessage)), "")
        question = asked if len(asked) <= MAX_QUESTION else ""  # Then it is pasted text.
        system = "\n\n".join(one.text for one in messages if isinstance(one, SystemMessage))
        sources = list(map(self.redaction.of_document, find_sources(messages, self.middleware.source_tools)))
        knowledge = Knowledge(self.middleware.knowledge, self.settings.embedder)
        return TurnContext(question, sources, knowledge, self.settings, self.redaction.of(system))


def _with_report(messages: list[BaseMessage], report: Report, structured: Any = None) -> Response:
    return ExtendedModelResponse(ModelResponse(messages, structured), Command(update={"report": report}))
