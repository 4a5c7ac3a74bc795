"""One check and one question through each interface, on small and large inputs. The model answers at once."""

import asyncio
import json
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import fmean
from typing import Any

import httpx
from langchain.agents import create_agent
from langchain_core.messages import ToolMessage
from langgraph.graph import START, MessagesState, StateGraph

from cok_agent import Settings, acheck, check, create_cok_graph
from cok_agent.integrations.middleware import CitationMiddleware
from tests.loopback import COK, cok_serve, model_server
from tests.scripted import scripted
from tools.speed import seconds, texts

Case = dict[str, Any]
Way = Callable[[Case], object]

SIZES = {"small": (6_000, 400), "large": (200_000, 4_000)}
"""Characters of sources, and of the answer."""
CASES = 5


class Parent(MessagesState):
    documents: list[str]


def measure(data: Path) -> list[dict[str, Any]]:
    """The interfaces take turns at each case, so that other load on the machine falls on all of them."""
    rows: dict[str, dict[str, Any]] = {}
    answers: list[str] = []
    with _ways(lambda prompt: texts.chain(answers[-1])) as ways:
        for size, (length, answer_length) in SIZES.items():
            timings = []
            for number in range(CASES + 1):
                sources = texts.sources(data, length, number * 300_000)
                answers.append(texts.summary(sources, answer_length))
                case = {"question": f"What about {' '.join(answers[-1].split()[:5])}?", "answer": answers[-1]}
                timings.append([seconds(way, case | {"sources": sources}) for way in ways.values()])
            for name, column in zip(ways, zip(*timings[1:], strict=True), strict=True):  # The first case warms up.
                rows.setdefault(name, {"through": name})[f"{size}, s"] = fmean(column)
    return list(rows.values())


@contextmanager
def _ways(reply: Callable[[str], str]) -> Iterator[dict[str, Way]]:
    with ExitStack() as stack:
        model, loop = stack.enter_context(model_server(reply)), stack.enter_context(asyncio.Runner())
        options = ["--model", model.url, "--rounds=1"]
        server = stack.enter_context(cok_serve(*options))
        client = stack.enter_context(httpx.Client(base_url=f"{server.url}/v1", timeout=120))
        graph = create_cok_graph(model.url, settings=Settings(rounds=1))
        parent = StateGraph(Parent).add_node("answer", graph).add_edge(START, "answer").compile()

        def turn(case: Case) -> Case:
            return {"messages": [{"role": "user", "content": case["question"]}], "documents": case["sources"]}

        yield {
            "`check`": lambda case: check(**case),
            "`acheck`": lambda case: loop.run(acheck(**case)),
            "the middleware": _through_agent,
            "`cok check --batch`, running": stack.enter_context(_piped("check")),
            "`POST /v1/check`": lambda case: client.post("check", json=case).raise_for_status(),
            "`cok check`, cold": lambda case: _command(case, "check", "--question", case["question"], case["answer"]),
            "`invoke`": lambda case: graph.invoke(turn(case)),
            "`ainvoke`": lambda case: loop.run(graph.ainvoke(turn(case))),
            "a sub-graph": lambda case: parent.invoke(turn(case)),
            "`cok ask --batch`, running": stack.enter_context(_piped("ask", "--jobs=1", *options)),
            "`POST /v1/chat/completions`": lambda case: client.post(
                "chat/completions", json={"messages": turn(case)["messages"], "sources": case["sources"]}
            ).raise_for_status(),
            "`cok ask`, cold": lambda case: _command(case, "ask", *options, case["question"]),
        }


def _through_agent(case: Case) -> None:
    results = [ToolMessage(source, tool_call_id=str(number)) for number, source in enumerate(case["sources"])]
    agent = create_agent(scripted(case["answer"]), middleware=[CitationMiddleware()])
    assert agent.invoke({"messages": [("user", case["question"]), *results]})["report"]["spans"]


def _command(case: Case, name: str, *arguments: str) -> None:
    sources = [f"--source={source}" for source in case["sources"]]
    subprocess.run([*COK, name, *sources, *arguments[:-1], "--", arguments[-1]], check=True, capture_output=True)


@contextmanager
def _piped(*arguments: str) -> Iterator[Way]:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*COK, *arguments, "--batch", "-"], **pipes) as process:

        def send(case: Case) -> None:
            print(json.dumps(case), file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline())["spans"]

        yield send
