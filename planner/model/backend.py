"""What runs exported graphs. A back end knows nothing of any one model."""

import os
import platform
import subprocess
import sys
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any, Protocol

from planner.model.graph import Graph, Run
from planner.model.shipped import SHIPPED
from planner.tensorrt.gpu import Gpu

# Unless told before it is imported, onnxruntime reports its use to Microsoft.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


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


@cache
def why_no_models() -> str:
    """Empty unless onnxruntime would end this process, as some releases do on Arm.

    They index a list of the cores that are online by the number of any core. A Jetson's lower
    power modes switch cores off, so there it is first tried in a process of its own.
    """
    if platform.machine() != "aarch64" or not _has_cores_off():
        return ""
    trial = "import onnxruntime, sys; onnxruntime.InferenceSession(sys.argv[1])"
    command = [sys.executable, "-c", trial, str(SHIPPED[0].path)]
    if subprocess.run(command, capture_output=True).returncode >= 0:
        return ""
    return "this onnxruntime crashes while some CPU cores are switched off"


def _has_cores_off() -> bool:
    return os.sysconf("SC_NPROCESSORS_ONLN") < os.sysconf("SC_NPROCESSORS_CONF")


@lru_cache(maxsize=16)
def _session(path: Path, _modified_ns: int) -> Any:
    import onnxruntime  # slow to import, and replans never need it

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False  # it would keep the largest day's tensors for ever
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
