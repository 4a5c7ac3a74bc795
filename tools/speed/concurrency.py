"""Sixteen different questions at once against one, with a model on loopback that takes two seconds a call.

Each question gets one round, so that both sides wait for the same number of calls.
"""

import asyncio
import json
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from statistics import median
from typing import Any

import httpx

from cok_agent import Settings, create_cok_graph
from tests.loopback import cok_serve, model_server
from tools.speed import Timing, seconds, texts
from tools.speed.commands import COK
from tools.verifier.cases import read_cases

Case = dict[str, Any]

_AT_ONCE, _ALONE = 16, 3


def through_ainvoke(data: Path) -> Timing:
    with _slow_model(data) as address, asyncio.Runner() as loop:
        graph = create_cok_graph(address, settings=Settings(rounds=1))

        async def ask(cases: Sequence[Case]) -> None:
            turns = [{"messages": [("user", case["question"])], "documents": case["sources"]} for case in cases]
            await asyncio.gather(*map(graph.ainvoke, turns))

        return _compare(data, lambda cases: loop.run(ask(cases)))


def through_batch(data: Path) -> Timing:
    """Each side includes the start of its process."""
    with _slow_model(data) as address:

        def ask(cases: Sequence[Case]) -> None:
            command = [str(COK), "ask", "--batch", "-", "--jobs", str(_AT_ONCE), "--model", address, "--rounds=1"]
            subprocess.run(command, input="\n".join(map(json.dumps, cases)), text=True, capture_output=True, check=True)

        return _compare(data, ask)


def through_server(data: Path) -> Timing:
    with (
        _slow_model(data) as address,
        cok_serve("--model", address, "--rounds=1") as server,
        httpx.Client(base_url=server.url, timeout=120) as client,
        ThreadPoolExecutor(_AT_ONCE) as pool,
    ):

        def ask(case: Case) -> None:
            body = {"messages": [{"role": "user", "content": case["question"]}], "sources": case["sources"]}
            client.post("/v1/chat/completions", json=body).raise_for_status()

        return _compare(data, lambda cases: list(pool.map(ask, cases)))


def _compare(data: Path, ask: Callable[[Sequence[Case]], object]) -> Timing:
    warm_up, *cases = _cases(data)
    ask([warm_up])
    return Timing(seconds(ask, cases[_ALONE:]), median(seconds(ask, [case]) for case in cases[:_ALONE]))


@cache
def _cases(data: Path) -> list[Case]:
    cases = read_cases(data, "qa/squad2")
    return [case for case in cases if case["answerable"]][: 1 + _ALONE + _AT_ONCE]


@contextmanager
def _slow_model(data: Path) -> Iterator[str]:
    def reply(prompt: str) -> str:
        time.sleep(2)
        case = next(case for case in _cases(data) if case["question"].strip() in prompt)
        answer = case["answers"][0]
        stated = next((part for source in case["sources"] for part in source.split(". ") if answer in part), answer)
        return texts.chain(stated, f"{answer}.")

    with model_server(reply) as server:
        yield server.url
