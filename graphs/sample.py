"""What the ready graphs answer from. Put your own model, documents and facts here."""

import os
from pathlib import Path

from cok_agent import DocumentIndex, KnowledgeBase

_SAMPLE = Path(__file__).parents[1] / "kb"

model = os.environ.get("COK_MODEL")  # Such as "openai:gpt-4o-mini". Without it, the embedded model answers.
retriever = DocumentIndex(_SAMPLE / "docs")
knowledge = [KnowledgeBase(_SAMPLE / "facts.ttl")]
