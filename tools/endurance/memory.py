"""One server's resident memory over 2,000 different requests, half checks and half chats."""

import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx

from tests.loopback import cok_serve, model_server
from tools.verifier.cases import read_cases


def trial(data: Path, scratch: Path) -> Iterator[str]:
    cases = read_cases(data, "qa/squad2")
    reply = "Evidence triples:\n1. (The gate, opened in, {0})\nA: The gate opened in {0}."

    def request(number: int) -> None:
        case = cases[number % len(cases)]
        sources = [f"The gate opened in {1000 + number}.", f"Note {number}. {case['sources'][0][:300]}"]
        path, body = "check", {"answer": sources[0]}
        if number % 2:
            path, body = "chat/completions", {"messages": [{"role": "user", "content": "When did the gate open?"}]}
        client.post(f"/v1/{path}", json=body | {"sources": sources, "stream": number % 4 == 1}).raise_for_status()

    with (
        model_server(lambda prompt: reply.format(prompt.partition("opened in ")[2][:4])) as model,
        cok_serve("--model", model.url) as server,
        httpx.Client(base_url=server.url, timeout=120) as client,
        ThreadPoolExecutor(4) as pool,
    ):
        for done in range(250, 2001, 250):
            list(pool.map(request, range(done - 250, done)))
            kilobytes = int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(server.pid)]))
            yield f"{done} requests: {kilobytes >> 10} MB"
