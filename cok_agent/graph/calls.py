"""Calls to the user's model and retriever, written once for `invoke` and `ainvoke`.

A node that waits on them is a generator: it yields the calls that it wants made together, and is sent their results.
"""

import asyncio
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager, nullcontext
from contextvars import copy_context
from dataclasses import dataclass, field
from threading import Thread
from typing import Any, TypeVar

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import BaseMessage
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
from langchain_core.runnables.config import merge_configs
from langgraph.constants import TAG_NOSTREAM

from cok_agent.models.cancelling import cancellable
from cok_agent.models.failures import model_errors

Update = dict[str, Any]
Result = TypeVar("Result")


@dataclass(frozen=True)
class Call:
    runnable: Runnable[Any, Any]
    input: Any
    config: RunnableConfig = field(default_factory=RunnableConfig)
    options: Mapping[str, Any] = field(default_factory=dict)
    errors: Callable[[], AbstractContextManager[None]] = nullcontext

    def run(self, config: RunnableConfig) -> Any:
        with self.errors():
            return self.runnable.invoke(self.input, merge_configs(config, self.config), **self.options)

    async def arun(self, config: RunnableConfig) -> Any:
        if _only_blocks(self.runnable):
            return await _off_loop(self.run, config)
        with self.errors():
            return await self.runnable.ainvoke(self.input, merge_configs(config, self.config), **self.options)


Steps = Generator[list[Call], list[Any], Update]


def ask(
    model: Runnable[LanguageModelInput, Any],
    prompt: list[BaseMessage],
    name: str,
    readers: Sequence[BaseCallbackHandler] = (),
    **metadata: int,
) -> Call:
    """A model call whose unchecked tokens stay out of the `messages` stream, and go to `readers` only."""
    config = RunnableConfig(tags=[TAG_NOSTREAM], run_name=name, metadata=metadata, callbacks=list(readers))
    return Call(model, prompt, config, errors=model_errors)


def waiting_node(steps: Callable[[Any], Steps], name: str) -> Runnable[Any, Update]:
    """A node in both forms. In the async one, the work between calls runs off the event loop too."""

    def run(state: Any, config: RunnableConfig) -> Update:
        running = steps(state)
        step = _advance(running, None)
        while isinstance(step, list):
            step = _advance(running, _run_together(step, config))
        return step

    async def arun(state: Any, config: RunnableConfig) -> Update:
        running = steps(state)
        step = await _off_loop(_advance, running, None)
        while isinstance(step, list):
            results = await asyncio.gather(*(call.arun(config) for call in step))
            step = await _off_loop(_advance, running, results)
        return step

    return RunnableLambda(run, arun, name=name)


def _run_together(calls: list[Call], config: RunnableConfig) -> list[Any]:
    """The last call takes this thread, which keeps a lone one open to Ctrl-C."""
    if not calls:
        return []
    with cancellable():
        others = [_start(call.run, config) for call in calls[:-1]]
        last = calls[-1].run(config)
        return [*(future.result() for future in others), last]


def _advance(running: Steps, results: Any) -> list[Call] | Update:
    try:
        return running.send(results)
    except StopIteration as finished:
        update: Update = finished.value
        return update


def _start(work: Callable[..., Result], *arguments: Any) -> Future[Result]:
    """Work on a thread of its own.

    A pool would cap the questions that wait at once, hang in a forked process and hold up the exit after Ctrl-C.
    """
    future: Future[Result] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work(*arguments))
            except BaseException as error:
                future.set_exception(error)

    Thread(target=copy_context().run, args=[run], name="cok-waiting", daemon=True).start()
    return future


async def _off_loop(work: Callable[..., Result], *arguments: Any) -> Result:
    with cancellable():
        return await asyncio.wrap_future(_start(work, *arguments))


def _only_blocks(runnable: object) -> bool:
    """Whether LangChain would fake the async form with a thread of the event loop's pool."""
    kind = type(runnable)
    if isinstance(runnable, RunnableLambda):
        return not hasattr(runnable, "afunc")
    if issubclass(kind, BaseChatModel):
        return kind._agenerate is BaseChatModel._agenerate and kind._astream is BaseChatModel._astream
    return issubclass(kind, BaseRetriever) and kind._aget_relevant_documents is BaseRetriever._aget_relevant_documents
