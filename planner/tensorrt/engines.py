"""Build engines, and say where they are kept.

An engine suits one graph, one TensorRT and one GPU, so all three are in its file's name and
a stale one is never found. Building needs no GPU if the module given is `tensorrt_rtx`.
"""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from planner.model.graph import Graph
from planner.tensorrt.gpu import Gpu, TensorRtError

WORKSPACE_BYTES = 1 << 30  # by default it may take all there is, which a Jetson's CPU shares


def build(trt: Any, graph: Graph) -> bytes:
    """Strongly typed, so the precision is the file's: TensorRT 11 has no other way."""
    log = logger(trt)
    builder = trt.Builder(log)
    network = builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
    parser = trt.OnnxParser(network, log)
    if not parser.parse(_half(graph)):
        raise TensorRtError(f"{graph.half_path.name} does not parse: {parser.get_error(0)}")
    profile = builder.create_optimization_profile()
    for name in graph.inputs:
        profile.set_shape(name, *(graph.shape(name, sizes) for sizes in graph.sizes()))
    config = builder.create_builder_config()
    config.set_memory_pool_limit(trt.MemoryPoolType.WORKSPACE, WORKSPACE_BYTES)
    config.add_optimization_profile(profile)
    engine = builder.build_serialized_network(network, config)
    if engine is None:
        raise failure(trt, f"the {graph.name} engine does not build")
    return bytes(engine)


def engine_path(gpu: Gpu, graph: Graph) -> Path:
    profile = [graph.shape(name, sizes) for name in graph.inputs for sizes in graph.sizes()]
    made_for = (gpu.trt.__version__, gpu.name, gpu.capability, gpu.driver, profile)
    key = hashlib.sha256(_half(graph) + repr(made_for).encode()).hexdigest()[:24]
    return user_cache_path("roost") / "engines" / f"{graph.name}-{key}.engine"


@cache
def logger(trt: Any) -> Any:
    """TensorRT wants one logger for the life of a process. Its own would print over the console."""

    class Logger(trt.ILogger):  # type: ignore[misc]
        error = ""

        def log(self, severity: Any, message: str) -> None:
            if int(severity) <= int(trt.ILogger.Severity.ERROR):
                self.error = message

    return Logger()


def failure(trt: Any, what: str) -> TensorRtError:
    """TensorRT fails by returning None or False, and tells only its logger why."""
    log = logger(trt)
    why, log.error = log.error, ""
    return TensorRtError(f"{what}: {why}" if why else what)


def _half(graph: Graph) -> bytes:
    try:
        return graph.half_path.read_bytes()
    except OSError as error:
        raise TensorRtError(f"{graph.half_path}: {error.strerror}") from error
