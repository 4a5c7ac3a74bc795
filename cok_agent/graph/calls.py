"""Calls to the user's model and retriever, written once for `invoke` and `ainvoke`.

A node that waits on them is a generator: it yields the calls that it wants made together, and is sent their results.
"""

import asyncio
from collections.abc import Callable, Generator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
from langchain_core.runnables.config import ContextThreadPoolExecutor, merge_configs, run_in_executor
from langgraph.constants import TAG_NOSTREAM

from cok_agent.models.chat import model_errors

Update = dict[str, Any]

# The event loop's own pool has a few threads for each core, which would cap the questions that can wait at once.
_WAITING = ContextThreadPoolExecutor(256, "cok-waiting")


@dataclass(frozen=True)
class Call:
    runnable: Runnable[Any, Any]
    input: Any
    config: RunnableConfig
    errors: Callable[[], AbstractContextManager[None]] = nullcontext

    def run(self, config: RunnableConfig) -> Any:
        with self.errors():
            return self.runnable.invoke(self.input, merge_configs(config, self.config))

    async def arun(self, config: RunnableConfig) -> Any:
        if _only_blocks(self.runnable):
            return await run_in_executor(_WAITING, self.run, config)
        with self.errors():
            return await self.runnable.ainvoke(self.input, merge_configs(config, self.config))


@dataclass(frozen=True)
class Meanwhile:
    """Work of our own, for the time in which the other calls only wait."""

    work: Callable[[], None]

    def run(self, config: RunnableConfig) -> None:
        self.work()

    async def arun(self, config: RunnableConfig) -> None:
        await run_in_executor(_WAITING, self.work)


Steps = Generator[list[Call | Meanwhile], list[Any], Update]


def ask(model: BaseChatModel, prompt: list[BaseMessage], name: str, **metadata: int) -> Call:
    """A model call whose unchecked tokens stay out of the `messages` stream."""
    return Call(model, prompt, RunnableConfig(tags=[TAG_NOSTREAM], run_name=name, metadata=metadata), model_errors)


def waiting_node(steps: Callable[[Any], Steps], name: str) -> Runnable[Any, Update]:
    """A node in both forms. In the async one, the work between calls runs off the event loop too."""

    def run(state: Any, config: RunnableConfig) -> Update:
        running = steps(state)
        step = _advance(running, None)
        while isinstance(step, list):
            # The last call takes this thread, which keeps a lone one open to Ctrl-C.
            others = [_WAITING.submit(call.run, config) for call in step[:-1]]
            last = [call.run(config) for call in step[-1:]]
            step = _advance(running, [*(future.result() for future in others), *last])
        return step

    async def arun(state: Any, config: RunnableConfig) -> Update:
        running = steps(state)
        step = await run_in_executor(_WAITING, _advance, running, None)
        while isinstance(step, list):
            results = await asyncio.gather(*(call.arun(config) for call in step))
            step = await run_in_executor(_WAITING, _advance, running, results)
        return step

    return RunnableLambda(run, arun, name=name)


def _advance(running: Steps, results: Any) -> list[Call | Meanwhile] | Update:
    try:
        return running.send(results)
    except StopIteration as finished:
        update: Update = finished.value
        return update


def _only_blocks(runnable: object) -> bool:
    """Whether LangChain would fake the async form with a thread of the event loop's pool."""
    kind = type(runnable)
    if isinstance(runnable, RunnableLambda):
        return not hasattr(runnable, "afunc")
    if issubclass(kind, BaseChatModel):
        return kind._agenerate is BaseChatModel._agenerate and kind._astream is BaseChatModel._astream
    return issubclass(kind, BaseRetriever) and kind._aget_relevant_documents is BaseRetriever._aget_relevant_documents
