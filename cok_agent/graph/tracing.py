"""What the nodes tell those who watch: progress events, and scores in a LangSmith trace."""

import logging
from collections import Counter
from functools import lru_cache
from typing import Any, get_args
from uuid import UUID

from langgraph.config import get_stream_writer
from langsmith import Client, get_current_run_tree
from langsmith.utils import LangSmithError

from cok_agent.report import Report, Verdict

_log = logging.getLogger(__name__)


def announce(event: str, **details: Any) -> None:
    """Send progress to whoever streams in `custom` mode."""
    get_stream_writer()({"event": event, **details})


def record(report: Report, *, feedback: bool = False) -> None:
    """Put the report's scores and verdict counts on the current run, if it is being traced."""
    if (run := get_current_run_tree()) is None:
        return
    scores = {name: report[name] for name in ("faithfulness", "factuality", "reliability")}  # type: ignore[literal-required]
    spans, triples = (Counter(item["verdict"] for item in items) for items in (report["spans"], report["triples"]))
    counts = {
        f"{kind}_{v}": found[v] for kind, found in (("spans", spans), ("triples", triples)) for v in get_args(Verdict)
    }
    metadata = {"status": report["status"], "rounds": report["rounds"], **scores, **counts}
    run.add_metadata(metadata)
    if not feedback:
        return
    try:
        project = run.session_id or _project_id(run.client, run.session_name)
        for key, score in {**scores, "verified": report["status"] == "verified"}.items():
            if score is not None:
                run.client.create_feedback(run.trace_id, key, score=score, trace_id=run.trace_id, session_id=project)
    except LangSmithError as error:  # Losing a score is no reason to lose the answer.
        _log.warning("LangSmith took no feedback: %s", type(error).__name__)


@lru_cache(maxsize=32)
def _project_id(client: Client, name: str) -> UUID:
    return client.read_project(project_name=name).id
