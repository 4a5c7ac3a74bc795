"""Make a language model's answer checkable: each claim is marked `[n]` or `[?]`."""

import os
from importlib import import_module

# ONNX Runtime and the Hugging Face libraries read these once, when they are imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

TYPE_CHECKING = False  # Importing `typing` for this would be a good part of the command's start-up.
if TYPE_CHECKING:
    from cok_agent.checking import acheck, check
    from cok_agent.documents import DocumentIndex
    from cok_agent.errors import CokError
    from cok_agent.graph import create_chat_graph, create_cok_graph
    from cok_agent.knowledge import KnowledgeBase, Sparql, Wikidata
    from cok_agent.report import Report
    from cok_agent.settings import Settings

__all__ = [
    "CokError",
    "DocumentIndex",
    "KnowledgeBase",
    "Report",
    "Settings",
    "Sparql",
    "Wikidata",
    "acheck",
    "check",
    "create_chat_graph",
    "create_cok_graph",
]

_HOMES = {
    "CokError": "errors",
    "DocumentIndex": "documents",
    "KnowledgeBase": "knowledge",
    "Report": "report",
    "Settings": "settings",
    "Sparql": "knowledge",
    "Wikidata": "knowledge",
    "acheck": "checking",
    "check": "checking",
    "create_chat_graph": "graph",
    "create_cok_graph": "graph",
}


def __getattr__(name: str) -> object:
    """Import each name on first use, so that `check` never pays for LangGraph."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
