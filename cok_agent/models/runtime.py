"""Open a converted network in ONNX Runtime, on the cores that this process may use."""

from pathlib import Path

import joblib
import onnxruntime

# Left to itself, ONNX Runtime counts the machine's cores, whatever the CPU affinity or a container's quota allows.
CORES: int = joblib.cpu_count(only_physical_cores=True)


def open_session(
    model: Path | bytes, *, threads: int = CORES, plan_memory: bool = True
) -> onnxruntime.InferenceSession:
    """A session on the CPU. With `plan_memory`, it keeps a plan for every input shape that it has seen."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Idle threads that spin would take the cores from the other models and from concurrent questions.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_mem_pattern = plan_memory
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


def save_optimised(model: Path, target: Path) -> None:
    """Write the network with its steps fused and its weights in a file beside it, so that it opens in half the time."""
    options = onnxruntime.SessionOptions()
    # The next level would tie the file to this processor.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(target)
    options.add_session_config_entry("session.optimized_model_external_initializers_file_name", "weights")
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
