"""The ratios that have targets. Each row's function takes the data folder and returns a `Timing`."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple


class Row(NamedTuple):
    function: str
    work: str
    baseline: str
    floor: float  # The least that baseline / ours may be.


ROWS = {
    "check": Row("checking:warm_check", "Checking an answer, warm", "one PyTorch pass of ModernBERT-base", 3),
    "again": Row("checking:same_sources", "Later answers against the same 200 KB", "the first of the ten", 2),
    "cold": Row("commands:cold_check", "`cok check`, cold", "a sentence-transformers script", 8),
    "ask": Row("asking:warm_ask", "The first checked sentence, warm", "a plain answer by llama.cpp's server", 1),
    "ask-cold": Row("asking:cold_ask", "The same from `cok ask`, cold", "the same, with that server's start", 1),
    "index": Row("commands:first_index", "`cok index`", "LangChain, sentence-transformers, FAISS", 2),
    "reindex": Row("commands:second_index", "`cok index` after one file changed", "the first run", 20),
    "help": Row("commands:start_up", "`cok --help`", "`python -c pass`", 1 / 15),
    "async": Row("concurrency:through_ainvoke", "16 questions at once, `ainvoke`", "one question", 1 / 2),
    "batch": Row("concurrency:through_batch", "16 questions at once, `--batch`", "one question", 1 / 2),
    "server": Row("concurrency:through_server", "16 questions at once, `cok serve`", "one question", 1 / 2),
}


def measure(data: Path, name: str) -> dict[str, Any]:
    row = ROWS[name]
    ours, baseline = resolve_name(f"tools.speed.{row.function}")(data)
    if row.floor >= 1:
        ratio, target = f"{baseline / ours:.1f}× faster", f"{row.floor:g}×"
    else:
        ratio, target = f"{ours / baseline:.2f}× the time", f"under {1 / row.floor:g}×"
    return {
        "name": name,
        "work": row.work,
        "seconds": f"{ours:.3g}",
        "against": row.baseline,
        "its seconds": f"{baseline:.3g}",
        "ratio": ratio,
        "target": target,
        "missed": baseline / ours < row.floor or None,
    }
