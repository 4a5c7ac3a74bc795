"""Trials too long for the test suite: `python -m tools.endurance kills DATA` and `... memory DATA`."""

import argparse
import json
import random
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx

from cok_agent.documents import chunk, load_documents
from cok_agent.documents.store import open_store
from tests.loopback import COK, cok_serve, model_server


def kills(data: Path) -> None:
    """Edit a file, kill `cok index` at a random moment, and see that each file is whole, old or new."""
    chance, text = random.Random(0), max((data / "corpus").iterdir(), key=lambda file: file.stat().st_size).read_text()
    with tempfile.TemporaryDirectory() as scratch:
        folder, index = Path(scratch, "docs"), Path(scratch, "all.index")
        folder.mkdir()
        command = [*COK, "index", str(folder), "--out", str(index)]
        files = [folder / f"{number}.txt" for number in range(8)]
        for file in files:
            file.write_text(text)
        subprocess.run(command, check=True, capture_output=True)
        before, mid_write = _stored(index), 0
        for trial in range(50):
            for file in files[:4]:
                file.write_text(f"{text} Edit {trial}.")
            expected = {str(file): [one.page_content for one in chunk(load_documents(file))] for file in files[:4]}
            with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
                if trial % 2:  # A transaction is brief, so half of the kills wait for one.
                    while process.poll() is None and not Path(f"{index}-journal").exists():
                        time.sleep(0.0002)
                time.sleep(chance.uniform(0, 0.01 if trial % 2 else 1))
                process.kill()
            mid_write += Path(f"{index}-journal").exists()
            after = _stored(index)
            assert after.keys() == before.keys()
            assert all(chunks in (before[name], expected.get(name)) for name, chunks in after.items())
            before = after
        subprocess.run(command, check=True, capture_output=True)
        assert _stored(index).items() >= expected.items()
    print(f"50 kills, {mid_write} of them with a journal left behind: nothing lost, and the next run finished.")


def memory(data: Path) -> None:
    """Send 2,000 different requests to one server, half checks and half chats, and print its resident memory."""
    cases = [json.loads(line) for line in (data / "qa" / "squad2.jsonl").read_text().splitlines()]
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
            print(f"{done} requests: {kilobytes >> 10} MB", flush=True)


def _stored(index: Path) -> dict[str | None, list[str]]:
    found: dict[str | None, list[str]] = {}
    with open_store(index, None) as store:
        for entry in store.entries():
            found.setdefault(entry.source, []).append(json.loads(entry.document)[0])
    return found


if __name__ == "__main__":
    trials = {"kills": kills, "memory": memory}
    parser = argparse.ArgumentParser(prog="python -m tools.endurance")
    parser.add_argument("trial", choices=trials)
    parser.add_argument("data", type=Path, help="the folder with corpus/ and qa/")
    args = parser.parse_args()
    trials[args.trial](args.data)
