"""Open a converted network in ONNX Runtime, on the cores that this process may use."""

from pathlib import Path

import joblib
import onnxruntime

# Left to itself, ONNX Runtime counts the machine's cores, whatever the CPU affinity or a container's quota allows.
CORES: int = joblib.cpu_count(only_physical_cores=True)


def open_session(model: Path | bytes, *, plan_memory: bool = True) -> onnxruntime.InferenceSession:
    """A session on the CPU. With `plan_memory`, it keeps a plan for every input shape that it has seen."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = CORES
    # Idle threads that spin would take the cores from the other models and from concurrent questions.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_mem_pattern = plan_memory
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
