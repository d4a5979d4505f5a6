"""What runs exported graphs. A back end knows nothing of any one model."""

from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any, Protocol

from planner.model.graph import Graph, Run
from planner.tensorrt.gpu import Gpu


class Backend(Protocol):
    @property
    def name(self) -> str:
        """What is running the graphs. It may change, so read it after a run."""

    @property
    def why_not(self) -> str:
        """Why TensorRT is not in use; empty if it is."""

    def load(self, graph: Graph) -> Run:
        """Cheap after the first time. The arrays that a run returns are the caller's to keep."""


class OnnxRuntime:
    """On one CPU thread: the graphs are small, and a seed then replays exactly."""

    name = "onnxruntime"

    def __init__(self, why_not: str = "onnxruntime was asked for") -> None:
        self.why_not = why_not

    def load(self, graph: Graph) -> Run:
        return partial(_session(*graph.version()).run, list(graph.outputs))


@cache
def default_backend() -> Backend:
    from planner.tensorrt.backend import TensorRt  # which falls back on this module

    try:
        return TensorRt(Gpu.find(), OnnxRuntime())
    except Exception as error:  # a broken driver can raise anything
        return OnnxRuntime(str(error))


@lru_cache(maxsize=16)
def _session(path: Path, _modified_ns: int) -> Any:
    import onnxruntime  # slow to import, and replans never need it

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
