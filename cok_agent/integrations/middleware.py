"""Middleware for `create_agent` that checks and cites the final answer against the agent's tool results."""

import re
from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from functools import partial
from typing import Any, NotRequired

from langchain_core.documents import Document
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda, run_in_executor
from langgraph.constants import TAG_NOSTREAM
from langgraph.types import Command

from cok_agent.checking import check
from cok_agent.errors import InputError, MissingExtraError
from cok_agent.graph.message import report_message
from cok_agent.graph.sources import as_documents
from cok_agent.graph.tracing import record
from cok_agent.integrations.tools import TOOL_NAMES
from cok_agent.knowledge import KnowledgeSources
from cok_agent.limits import MAX_QUESTION
from cok_agent.reasoning.outcome import withhold
from cok_agent.reasoning.parser import ENDING_KEYS, without_thoughts
from cok_agent.report import Report
from cok_agent.settings import Settings

try:
    from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
    from langchain.agents.middleware.types import ExtendedModelResponse
except ImportError as error:
    raise MissingExtraError("CitationMiddleware", "agents") from error

Response = ModelResponse[Any] | ExtendedModelResponse[Any]

# The tag is inherited, so it also hides a model that other middleware swaps in.
_DRAFT = RunnableConfig(run_name="draft", tags=[TAG_NOSTREAM])
_BEFORE_ECHO = r"\b((?:results?|match(?:es)?|hits|found|nothing|search(?:ed|ing)?) (?:for|matching|about)|query)\W{1,4}"


class CitedState(AgentState[Any]):
    report: NotRequired[Report]


class CitationMiddleware(AgentMiddleware[CitedState, Any]):
    """Replaces the agent's answer with one marked `[n]` and `[?]`. The unchecked draft is never streamed.

    The sources are the tool results that the model saw, or only those of the tools named in `source_tools`, and
    `knowledge`. The report is under the state's `report` key and in the message's `response_metadata`.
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
        self.settings = settings or Settings()

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> Response:
        def draft(_: None) -> ModelResponse[Any]:
            return handler(request)

        return self._cite(request, RunnableLambda(draft).invoke(None, _DRAFT))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> Response:
        async def draft(_: None) -> ModelResponse[Any]:
            return await handler(request)

        response: ModelResponse[Any] = await RunnableLambda(draft).ainvoke(None, _DRAFT)
        return await run_in_executor(None, self._cite, request, response)

    def _cite(self, request: ModelRequest[Any], response: ModelResponse[Any]) -> Response:
        *earlier, draft = response.result
        if not isinstance(draft, AIMessage) or response.structured_response is not None:
            return response
        if draft.tool_calls or draft.invalid_tool_calls:
            return response
        checker: Runnable[str, Report] = RunnableLambda(partial(self._check, request.messages), name="check")
        report = checker.invoke(without_thoughts(draft.text))
        message = report_message(report)
        message.name, message.usage_metadata = draft.name, draft.usage_metadata
        kept = draft.response_metadata.keys() & {"model_name", *ENDING_KEYS}
        message.response_metadata |= {key: draft.response_metadata[key] for key in kept}
        return ExtendedModelResponse(ModelResponse([*earlier, message]), Command(update={"report": report}))

    def _check(self, messages: Sequence[AnyMessage], answer: str) -> Report:
        asked = next((str(one.text) for one in reversed(messages) if isinstance(one, HumanMessage)), "")
        question = asked if len(asked) <= MAX_QUESTION else None  # Then it is pasted text.
        sources = list(self._sources(messages))
        report = check(answer, sources, question=question, knowledge=self.knowledge, settings=self.settings)
        record(report, feedback=self.feedback)
        return withhold(report) if self.settings.on_unsupported == "refuse" else report

    def _sources(self, messages: Sequence[AnyMessage]) -> Iterator[Document]:
        calls = {call["id"]: call for one in messages if isinstance(one, AIMessage) for call in one.tool_calls}
        for result in messages:
            if not isinstance(result, ToolMessage) or result.status == "error":
                continue
            call = calls.get(result.tool_call_id)
            name = result.name or (call["name"] if call else None)
            if self.source_tools is not None and name not in self.source_tools:
                continue
            # A retriever's documents have titles and addresses. Our own tools' text repeats the claims put to them.
            if (documents := _documents_in(result)) or name in TOOL_NAMES:
                yield from documents
            else:
                text = _without_echoes(result.text, call["args"] if call else {})
                yield Document(text, id=result.tool_call_id, metadata={"title": name})


def _documents_in(result: ToolMessage) -> list[Document]:
    """The artifact's documents, as far as the model saw them."""
    try:
        documents = as_documents(result.artifact if isinstance(result.artifact, list) else None)
    except InputError:
        return []
    return [document for document in documents if document.page_content in result.text]


def _without_echoes(text: str, arguments: dict[str, Any]) -> str:
    """A search that answers 'No results for "..."' hands the model's own words back, and those are no evidence."""
    for argument in arguments.values():
        if isinstance(argument, str) and len(argument.split()) > 3:
            text = re.sub(_BEFORE_ECHO + re.escape(argument), r"\1 …", text, flags=re.IGNORECASE)
    return text
