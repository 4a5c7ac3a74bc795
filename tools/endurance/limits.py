"""Input far past each limit, given to a command that has little memory and time."""

import gzip
import json
import os
import resource
import subprocess
import time
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain, repeat
from pathlib import Path

from tests.loopback import COK, model_server

MEMORY, SECONDS = 1500 << 20, 20
_MEGABYTE = b"word " * 200_000
_MAIN_PARTS = {"docx": "word/document.xml", "xlsx": "xl/workbook.xml", "pptx": "ppt/presentation.xml"}


def trial(data: Path, scratch: Path) -> Iterator[str]:
    with model_server(lambda prompt: "A: Yes.") as model:
        for name, arguments in _cases(scratch, model.url):
            started = time.perf_counter()
            done = subprocess.run([*COK, *arguments], capture_output=True, text=True, timeout=SECONDS, preexec_fn=_cap)
            taken = time.perf_counter() - started
            assert done.returncode == 1 and "limit" in done.stderr and "Traceback" not in done.stderr, (name, done)
            yield f"{name}: {taken:.1f} s. {done.stderr.splitlines()[-1]}"


def _cap() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))


def _cases(scratch: Path, model: str) -> Iterator[tuple[str, list[str | Path]]]:
    def file(name: str, parts: Iterable[bytes]) -> Path:
        path = scratch / name
        with gzip.open(path, "wb", 1) if name.endswith(".gz") else path.open("wb") as out:
            out.writelines(parts)
        return path

    def line(**fields: object) -> list[str | Path]:
        return ["--batch", file("batch.jsonl", [json.dumps(fields).encode()])]

    def sparse(name: str) -> Path:
        os.truncate(path := file(name, []), 4 << 30)
        return path

    long, ask, add = "word " * 2_000_000, ["ask", "--model", model], ["kb", "add", scratch / "kb"]
    yield "A question of 10 MB", [*ask, *line(question=long, sources=["Text."])]
    yield "An answer of 10 MB", ["check", *line(answer=long, sources=["Text."])]
    yield "A triple of 10 MB", ["check", *line(triples=[["a", "b", long]])]
    yield "Sources of 10 MB to check", ["check", *line(answer="Text.", sources=[long])]
    yield "Sources of 10 MB to ask", [*ask, *line(question="Who?", sources=[long])]
    yield "A batch line of 2 GB", ["check", "--batch", file("batch.jsonl", repeat(_MEGABYTE, 2000))]
    yield "A batch line a million deep", ["check", "--batch", file("batch.jsonl", [b'{"a":' * 10**6])]
    yield "A text file of 4 GB", ["index", sparse("huge.txt")]
    yield "A PDF of 4 GB", ["index", sparse("huge.pdf")]
    yield "A file of cases of 4 GB", ["eval", sparse("cases.jsonl"), "--model", model]
    yield "A file of exemplars of 4 GB", [*ask, "Who?", "--source=Text.", "--exemplars", sparse("exemplars.json")]
    yield "A PDF page that unpacks to 2 GB", ["index", file("packed.pdf", _pdf(repeat(_MEGABYTE, 2000)))]
    for suffix, main in _MAIN_PARTS.items():
        with (
            zipfile.ZipFile(scratch / f"packed.{suffix}", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
            archive.open(main, "w") as part,
        ):
            part.writelines(repeat(_MEGABYTE, 2000))
        yield f"A file of .{suffix} that unpacks to 2 GB", ["index", scratch / f"packed.{suffix}"]
    for suffix, opening in {"json": b"[", "yaml": b"[", "xml": b"<a>"}.items():
        yield f"A document of .{suffix} a million deep", ["index", file(f"deep.{suffix}", [opening * 10**6])]
    yield "A CSV file of 40 million cells", ["index", file("wide.csv", repeat(b"," * 3999 + b"\n", 10_000))]
    for suffix, opening in {"csv": b"a,b,", "jsonl": b'["', "json": b'[["', "nt": b'<a:a> <a:b> "'}.items():
        packed = file(f"line.{suffix}.gz", chain([opening], repeat(_MEGABYTE, 2000)))
        yield f"A line of .{suffix}.gz that unpacks to 2 GB", [*add, packed]
    yield "JSON-LD a million deep", [*add, file("deep.jsonld", [b'{"a:b":' * 10**6, b"1", b"}" * 10**6])]


def _pdf(content: Iterable[bytes]) -> Iterator[bytes]:
    yield b"%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Count 1/Kids[3 0 R]>>endobj\n"
    yield b"3 0 obj<</Type/Page/Parent 2 0 R/Contents 4 0 R>>endobj\n4 0 obj<</Filter/FlateDecode>>stream\n"
    packer = zlib.compressobj(1)
    yield from map(packer.compress, content)
    yield packer.flush() + b"\nendstream endobj\ntrailer<</Root 1 0 R>>\n%%EOF"
