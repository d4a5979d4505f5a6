"""Try an engine on this machine. It is kept, and so used, only if it agrees with onnxruntime."""

import statistics
import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from planner.model.backend import OnnxRuntime
from planner.model.graph import Array, Graph, Run
from planner.tensorrt.engines import build, engine_path
from planner.tensorrt.gpu import Gpu, TensorRtError
from planner.tensorrt.runner import Runner

TOLERANCE = 0.03  # half precision drifts by well under 1%; a wrong engine, by about 100%
MASKS_FROM = 1e3  # an output of this size is a mask, and no guide to the scale of the others
TIMED_CALLS = 20


class Trial(NamedTuple):
    drift: float
    call_ms: float


def prepare(gpu: Gpu, graph: Graph) -> Trial:
    path = engine_path(gpu, graph)
    if path.exists():
        try:
            return _try(gpu, graph, path.read_bytes())
        except TensorRtError:
            path.unlink()
    engine = build(gpu.trt, graph)
    trial = _try(gpu, graph, engine)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".part")
    draft.write_bytes(engine)
    draft.replace(path)
    return trial


def trial_sizes(graph: Graph) -> list[dict[str, int]]:
    """The least and the usual, then each axis in turn at its most."""
    least, usual, most = graph.sizes()
    return [least, usual, *(least | {axis: size} for axis, size in most.items())]


def drift(outputs: Sequence[Array], references: Sequence[Array]) -> float:
    """The largest difference, as a share of the largest value that is not a mask."""
    shares = []
    for output, reference in zip(outputs, references, strict=True):
        size = np.abs(reference)
        scale = np.maximum(size, size.max(initial=1, where=size < MASKS_FROM))
        shares.append((np.abs(output - reference) / scale).max())
    return float(np.max(shares))


def call_ms(run: Run, graph: Graph) -> float:
    """The median at the usual size, copies included."""
    inputs, times_s = graph.example(graph.sizes()[1]), []
    for _ in range(TIMED_CALLS):
        started_s = time.perf_counter()
        run(inputs)
        times_s.append(time.perf_counter() - started_s)
    return 1000 * statistics.median(times_s)


def _try(gpu: Gpu, graph: Graph, engine: bytes) -> Trial:
    runner, reference = Runner(gpu, graph, engine), OnnxRuntime().load(graph)
    examples = map(graph.example, trial_sizes(graph))
    worst = max(drift(runner(inputs), reference(inputs)) for inputs in examples)
    if not worst <= TOLERANCE:
        raise TensorRtError(f"the {graph.name} engine differs from onnxruntime by {worst:.0%}")
    return Trial(worst, call_ms(runner, graph))
