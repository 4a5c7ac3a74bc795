"""What the nodes tell those who watch: progress events, and scores in a LangSmith trace."""

import logging
from functools import lru_cache
from typing import Any, get_args
from uuid import UUID

from langchain_core.runnables import ensure_config
from langchain_core.tracers import LangChainTracer
from langgraph.config import get_stream_writer
from langsmith import Client, RunTree, get_current_run_tree
from langsmith.utils import LangSmithError, LangSmithNotFoundError

from cok_agent.report import Report, Verdict

_log = logging.getLogger(__name__)


def announce(event: str, **details: Any) -> None:
    """Send progress to whoever streams in `custom` mode."""
    get_stream_writer()({"event": event, **details})


def record(report: Report, *, feedback: bool = False) -> None:
    """Put the report's scores and verdict counts on the current run, if it is being traced."""
    if (run := get_current_run_tree()) is None:
        return
    scores = {
        "faithfulness": report["faithfulness"],
        "factuality": report["factuality"],
        "reliability": report["reliability"],
    }
    metadata: dict[str, Any] = {"status": report["status"], "rounds": report["rounds"], **scores}
    for verdict in get_args(Verdict):
        metadata[f"spans_{verdict}"] = sum(span["verdict"] == verdict for span in report["spans"])
        metadata[f"triples_{verdict}"] = sum(triple["verdict"] == verdict for triple in report["triples"])
    _add_metadata(run, metadata)
    if feedback:
        _send_feedback(run, {**scores, "verified": report["status"] == "verified"})


def _add_metadata(run: RunTree, metadata: dict[str, Any]) -> None:
    """To the run and to ours above it, so that the list of traces can be filtered by it."""
    run.add_metadata(metadata)
    for tracer in getattr(ensure_config().get("callbacks"), "handlers", []):
        above = tracer.run_map.get(str(run.parent_run_id)) if isinstance(tracer, LangChainTracer) else None
        while above and above.name in ("cite", "cok"):
            above.add_metadata(metadata)
            above = tracer.run_map.get(str(above.parent_run_id))


def _send_feedback(run: RunTree, scores: dict[str, float | None]) -> None:
    try:
        project = run.session_id or _project_id(run.client, run.session_name)
        for key, score in scores.items():
            if score is not None:
                run.client.create_feedback(run.trace_id, key, score=score, trace_id=run.trace_id, session_id=project)
    except LangSmithError as error:  # Losing a score is no reason to lose the answer.
        _log.warning("LangSmith took no feedback: %s", type(error).__name__)


@lru_cache(maxsize=32)
def _project_id(client: Client, name: str) -> UUID:
    try:
        project = client.read_project(project_name=name)
    except LangSmithNotFoundError:  # The first trace has not arrived yet to create it.
        project = client.create_project(name, upsert=True)
    return UUID(str(project.id))
