"""Our first checked sentence, against a whole plain answer by llama.cpp's server from the same chunks and model."""

import os
import pty
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from statistics import fmean

import httpx

from cok_agent import DocumentIndex, Report, Settings, create_cok_graph
from cok_agent.evaluation.cases import sample
from cok_agent.graph.wiring import Graph
from cok_agent.integrations.turns import answer
from cok_agent.models.cancelling import Cancelled
from tools.speed import Timing, now, seconds
from tools.speed.commands import COK
from tools.speed.llama import llama_server, model_file
from tools.verifier.cases import read_cases

QUESTIONS = 5


def warm_ask(data: Path) -> Timing:
    """Both have loaded the model and met one question, as in a chat. They take turns, to meet the same load."""
    index = DocumentIndex(data / "manuals", k=Settings.chunks)
    graph, (warm_up, *questions) = create_cok_graph(None, retriever=index), _questions(data)
    with llama_server() as server:
        _first_sentence(graph, warm_up)
        _plain_answer(server, warm_up, [])
        timings = [
            (_first_sentence(graph, question), seconds(_plain_answer, server, question, _chunks(index, question)))
            for question in questions
        ]
    return Timing(*map(fmean, zip(*timings, strict=True)))


def cold_ask(data: Path) -> Timing:
    """Each starts a new process for the question. The models, the index and the exemplars' state are on disk."""

    def start_and_answer(question: str, chunks: list[str]) -> None:
        with llama_server() as server:
            _plain_answer(server, question, chunks)

    model_file()
    warm_up, *questions = _questions(data)
    _first_in_terminal(data / "manuals", warm_up)
    index = DocumentIndex(data / "manuals", k=Settings.chunks)
    timings = [
        (
            seconds(_first_in_terminal, data / "manuals", question),
            seconds(start_and_answer, question, _chunks(index, question)),
        )
        for question in questions
    ]
    return Timing(*map(fmean, zip(*timings, strict=True)))


def _questions(data: Path) -> list[str]:
    cases = [case for case in read_cases(data, "qa/manuals") if case["answerable"]]
    return [case["question"] for case in sample(cases, QUESTIONS + 1, seed=7)]


def _chunks(index: DocumentIndex, question: str) -> list[str]:
    return [chunk.page_content for chunk in index.invoke(question)]


def _first_sentence(graph: Graph, question: str) -> float:
    """The seconds until the first words are released, or the turn ends."""

    def stop(report: Report) -> None:
        ends.append(now())
        raise Cancelled

    ends, started = list[float](), now()
    with suppress(Cancelled):
        answer(graph, [("user", question)], write=stop)
    return min([*ends, now()]) - started


def _first_in_terminal(docs: Path, question: str) -> None:
    """Only a terminal gets each sentence as it is checked."""
    screen, terminal = pty.openpty()
    command, shown = [COK, "ask", question, "--docs", docs], b""
    with subprocess.Popen(command, stdout=terminal, env=os.environ | {"NO_COLOR": "1"}) as process:
        os.close(terminal)
        while not re.search(rb"\w", shown):
            shown += os.read(screen, 1000)
        process.kill()
    os.close(screen)


def _plain_answer(server: httpx.Client, question: str, chunks: list[str]) -> None:
    prompt = "\n\n".join(["Answer briefly from these passages.", *chunks, f"Question: {question}"])
    body = {"messages": [{"role": "user", "content": prompt}], "temperature": 0, "max_tokens": 256}
    body["chat_template_kwargs"] = {"enable_thinking": False}  # As for ours.
    reply = server.post("/v1/chat/completions", json=body).raise_for_status().json()
    # A broken conversion can be fast, so its words are shown.
    said, read = reply["choices"][0]["message"]["content"], reply["usage"]["prompt_tokens"]
    print(f"llama.cpp read {read} tokens, and wrote {said!r:.200}", file=sys.stderr)
