"""Run every graph on onnxruntime, and where there is a GPU, build and try its engine."""

from collections.abc import Iterator
from pathlib import Path

from app.doctor.finding import Finding, Verdict
from app.progress import Say
from planner.dispatch.adopted import networks
from planner.model.backend import OnnxRuntime, why_no_models
from planner.model.graph import Graph
from planner.model.shipped import installed
from planner.tensorrt.gpu import Gpu
from planner.tensorrt.trial import call_ms, prepare

_NVIDIA_DEVICES = (Path("/etc/nv_tegra_release"), Path("/dev/nvidiactl"))
_SET_UP = "Set up TensorRT and cuda-bindings as docs/reference/jetson.md says."
_ALL_CORES = "Choose a power mode that has every core on, with sudo nvpmodel -m MODE."


def check(say: Say) -> Iterator[Finding]:
    """Drivers and runtimes raise errors of their own kinds, and each is something to report."""
    if fault := why_no_models():
        found = f"Plans are made without the models, because {fault}."
        yield Finding("back end", Verdict.WARN, found, _ALL_CORES)
        return
    gpu: Gpu | None
    try:
        gpu = Gpu.find()
    except Exception as error:
        gpu, found = None, f"{error}, so models run on onnxruntime."
        if any(map(Path.exists, _NVIDIA_DEVICES)):
            yield Finding("back end", Verdict.WARN, found, _SET_UP)
        else:
            yield Finding("back end", Verdict.OK, found)
    if gpu:
        found = f"TensorRT {gpu.trt.__version__} on {gpu.name} ({gpu.capability})."
        yield Finding("back end", Verdict.OK, found)
    for graph in [*installed(), *networks()]:
        say(f"Trying the {graph.name} graph. Building an engine can take minutes")
        yield _try(graph, gpu)


def _try(graph: Graph, gpu: Gpu | None) -> Finding:
    try:
        on_cpu = f"{graph.name}: {call_ms(OnnxRuntime().load(graph), graph):.2f} ms on onnxruntime"
    except Exception as error:
        return Finding("model", Verdict.FAIL, f"{graph.name}: {error}", "Reinstall Roost.")
    if gpu is None:
        return Finding("model", Verdict.OK, f"{on_cpu}.")
    try:
        trial = prepare(gpu, graph)
    except Exception as error:
        remedy = "Close other programs that use the GPU and try again; onnxruntime stands in."
        return Finding("model", Verdict.WARN, f"{on_cpu}, but {error}.", remedy)
    found = f"{on_cpu}, {trial.call_ms:.2f} ms on TensorRT; they differ by {trial.drift:.2%}."
    return Finding("model", Verdict.OK, found)
