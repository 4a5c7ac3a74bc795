"""Whole commands, each in a new process, against the scripts that a user would otherwise write."""

import json
import shutil
import subprocess
import sys
import tempfile
from functools import cache, partial
from pathlib import Path
from statistics import median

from cok_agent.models import EMBEDDER, ENTAILER
from cok_agent.models.embedder import load_embedder
from cok_agent.models.entailment import load_entailer
from tools.speed import Timing, seconds

COK = Path(sys.executable).with_name("cok")

_INDEX_SCRIPT = """
import sys
from pathlib import Path

import faiss
from langchain_text_splitters import RecursiveCharacterTextSplitter
from sentence_transformers import SentenceTransformer

model, folder, out = sys.argv[1:]
splitter = RecursiveCharacterTextSplitter()
chunks = [chunk for file in Path(folder).iterdir() for chunk in splitter.split_text(file.read_text())]
vectors = SentenceTransformer(model).encode(chunks)
index = faiss.IndexFlatL2(vectors.shape[1])
index.add(vectors)
faiss.write_index(index, out)
"""
_CHECK_SCRIPT = """
import json, re, sys

from sentence_transformers import CrossEncoder

model, case = sys.argv[1], json.loads(sys.argv[2])
sentences = re.split(r"(?<=[.!?])\\s+", case["answer"])
encoder = CrossEncoder(model).float()  # Weights saved in half precision run far slower on a CPU.
print(encoder.predict([(source, sentence) for source in case["sources"] for sentence in sentences]))
"""


def _run(*command: str | Path) -> float:
    return seconds(partial(subprocess.run, command, check=True, capture_output=True))


def start_up(data: Path) -> Timing:
    pairs = [(_run(COK, "--help"), _run(sys.executable, "-c", "pass")) for _ in range(21)]
    return Timing(*map(median, zip(*pairs, strict=True)))


def cold_check(data: Path) -> Timing:
    """The mean over three answers spread through the set. Both sides find their models on disk."""
    load_entailer(ENTAILER), load_embedder(EMBEDDER)
    lines = (data / "support" / "ragtruth_qa.jsonl").read_text().splitlines()
    ours = baseline = 0.0
    for line in (lines[len(lines) * quarter // 4] for quarter in (1, 2, 3)):
        case = json.loads(line)
        sources = [f"--source={source}" for source in case["sources"]]
        ours += _run(COK, "check", *sources, f"--question={case['question']}", "--", case["answer"])
        baseline += _run(sys.executable, "-c", _CHECK_SCRIPT, ENTAILER, line)
    return Timing(ours / 3, baseline / 3)


def first_index(data: Path) -> Timing:
    with tempfile.TemporaryDirectory() as scratch:
        baseline = _run(sys.executable, "-c", _INDEX_SCRIPT, EMBEDDER, data / "corpus", Path(scratch, "faiss"))
    return Timing(second_index(data).baseline, baseline)


@cache
def second_index(data: Path) -> Timing:
    """A paragraph is added in the middle of the largest file."""
    load_embedder(EMBEDDER)
    with tempfile.TemporaryDirectory() as scratch:
        corpus = shutil.copytree(data / "corpus", Path(scratch, "corpus"), copy_function=shutil.copyfile)
        corpus.chmod(0o700)
        command = (COK, "index", corpus, "--out", Path(scratch, "corpus.index"))
        first = _run(*command)
        changed = max(corpus.iterdir(), key=lambda file: file.stat().st_size)
        text = changed.read_text()
        middle = text.index(". ", len(text) // 2) + 2
        changed.write_text(f"{text[:middle]}\n\nThis paragraph is new, and so is this sentence.\n\n{text[middle:]}")
        return Timing(_run(*command), first)
