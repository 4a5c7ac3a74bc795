"""Make a language model's answer checkable: each claim is marked `[n]` or `[?]`."""

import os

from cok_agent.lazy import importer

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

# So that `check` never pays for LangGraph.
_import = importer(
    __name__,
    {
        "checking": ["acheck", "check"],
        "documents": ["DocumentIndex"],
        "errors": ["CokError"],
        "graph": ["create_chat_graph", "create_cok_graph"],
        "knowledge": ["KnowledgeBase", "Sparql", "Wikidata"],
        "report": ["Report"],
        "settings": ["Settings"],
    },
)


def __getattr__(name: str) -> object:
    if name == "__version__":
        from importlib.metadata import version

        return version("cok-agent")
    return _import(name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
