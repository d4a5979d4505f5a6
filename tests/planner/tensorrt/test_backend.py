"""A small pointer network from torch to a running engine, on a fake GPU."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("torch")

import torch

from planner.model.backend import OnnxRuntime, default_backend
from planner.model.graph import Graph, Input, Span
from planner.tensorrt.backend import TensorRt
from planner.tensorrt.engines import engine_path
from planner.tensorrt.gpu import Gpu, TensorRtError
from planner.tensorrt.trial import drift, prepare, trial_sizes
from planner.training.export import export
from tests.planner.tensorrt import fakes

POINTER = Graph(
    Path("pointer.onnx"),
    {
        "here": Input(np.int64, ("rollouts",), indexes="slots"),
        "memory": Input(np.float32, ("slots", 16), steady=True),
        "legal": Input(np.bool_, ("rollouts", "slots")),
    },
    ("logits", "glance"),
    {"rollouts": Span(1, 4, 8), "slots": Span(2, 20, 50)},
)
USUAL = POINTER.sizes()[1]


class Pointer(torch.nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.norm, self.query = torch.nn.LayerNorm(16), torch.nn.Linear(16, 16)

    def forward(self, here, memory, legal):
        keys = self.norm(1000 * memory)  # whose squares half precision cannot hold
        logits = torch.where(legal, self.query(keys[here]) @ keys.T / 4, -1e4)
        return logits, logits.softmax(dim=1) @ keys


def in_torch(inputs):
    return [each.detach().numpy() for each in Pointer()(*map(torch.from_numpy, inputs.values()))]


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    return export(Pointer(), POINTER, tmp_path_factory.mktemp("pointer"))


@pytest.fixture
def gpu(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return fake_gpu()


def fake_gpu(name=b"Orin", version="10.3.0"):
    cuda = fakes.Cuda(name)
    return Gpu(fakes.TensorRt(cuda, version), cuda)


@pytest.fixture
def backend(gpu, graph):
    prepare(gpu, graph)
    gpu.trt.runs = 0
    return TensorRt(gpu, OnnxRuntime())


@pytest.mark.parametrize(("file", "tolerance"), [("path", 1e-5), ("half_path", 5e-3)])
def test_both_precisions_agree_with_torch_at_every_size(graph, file, tolerance):
    run = OnnxRuntime().load(replace(graph, path=getattr(graph, file)))
    for inputs in map(graph.example, trial_sizes(graph)):
        assert drift(run(inputs), in_torch(inputs)) < tolerance


def test_an_engine_follows_changing_sizes_and_its_outputs_can_be_kept(backend, graph, gpu):
    examples = [graph.example(sizes, seed) for sizes in trial_sizes(graph) for seed in (1, 2)]
    blocks = len(gpu.trt.cuda.device)
    results = list(map(backend.load(graph), examples))
    assert max(map(drift, results, map(in_torch, examples))) < 5e-3
    assert (backend.name, backend.why_not, gpu.trt.runs) == ("tensorrt", "", len(examples))
    assert len(gpu.trt.cuda.device) == blocks + 1


def test_a_steady_input_is_copied_once_and_the_others_every_time(backend, graph, gpu):
    run, inputs = backend.load(graph), graph.example(USUAL)
    run(inputs)
    inputs["here"][:] = 3
    assert drift(run(inputs), in_torch(inputs)) < 5e-3
    first, second = gpu.trt.cuda.sent_bytes[-2:]
    assert first - second == inputs["memory"].nbytes


def test_planning_never_builds_an_engine(gpu, graph):
    backend, inputs = TensorRt(gpu, OnnxRuntime()), graph.example(USUAL)
    assert drift(backend.load(graph)(inputs), in_torch(inputs)) < 1e-5
    assert (backend.name, gpu.trt.builds) == ("onnxruntime", 0)
    assert backend.why_not == "the pointer engine is not built; run roost doctor"


@pytest.mark.parametrize(
    ("spoil", "why"),
    [
        (lambda trt: setattr(trt, "launches", False), "does not run"),
        (lambda trt: setattr(trt, "error", np.inf), "overflows"),
        (lambda trt: setattr(trt.cuda, "status", 719), "unspecified launch failure"),
        (lambda trt: trt.cuda.device.clear(), "run roost doctor"),
    ],
)
def test_a_failure_in_mid_decode_is_answered_by_onnxruntime(backend, graph, gpu, spoil, why):
    run, inputs = backend.load(graph), graph.example(USUAL)
    run(inputs)
    spoil(gpu.trt)
    assert drift(run(inputs), in_torch(inputs)) < 1e-5
    copies = len(gpu.trt.cuda.sent_bytes)
    backend.load(graph)(inputs)
    assert len(gpu.trt.cuda.sent_bytes) == copies
    assert backend.name == "onnxruntime"
    assert why in backend.why_not


def test_a_size_beyond_the_profile_falls_back_for_that_call_only(backend, graph):
    run, large = backend.load(graph), graph.example(USUAL | {"slots": 51})
    assert drift(run(large), in_torch(large)) < 1e-5
    assert backend.why_not == "the pointer engine takes 2 to 50 slots, not 51"
    run(graph.example(USUAL))
    assert backend.name == "tensorrt"


def test_engines_are_built_once_and_again_if_damaged(backend, graph, gpu):
    prepare(gpu, graph)
    assert gpu.trt.builds == 1
    engine_path(gpu, graph).write_bytes(b"half a file")
    backend.load(graph)
    assert "does not load: magic tag does not match" in backend.why_not
    assert prepare(gpu, graph).drift < 5e-3
    assert gpu.trt.builds == 2


def test_an_engine_belongs_to_one_model_profile_version_and_gpu(gpu, graph, tmp_path):
    tuned = graph.at(tmp_path)
    tuned.half_path.write_bytes(graph.half_path.read_bytes() + b"\0")
    wider = replace(graph, axes={**graph.axes, "slots": Span(2, 20, 60)})
    paths = [engine_path(gpu, each) for each in (graph, tuned, wider)]
    paths += [engine_path(each, graph) for each in (fake_gpu(b"Thor"), fake_gpu(version="11.4.1"))]
    assert len(set(paths)) == 5


def test_an_engine_that_disagrees_with_onnxruntime_is_not_kept(backend, graph, gpu):
    gpu.trt.error = 0.5
    with pytest.raises(TensorRtError, match="differs from onnxruntime"):
        prepare(gpu, graph)
    assert not engine_path(gpu, graph).exists()


@pytest.mark.parametrize(
    ("version", "status", "name", "why_not"),
    [
        ("10.13.3.9", 0, "tensorrt", ""),
        (None, 0, "onnxruntime", "TensorRT is not installed"),
        ("8.6.2", 0, "onnxruntime", "TensorRT 8.6.2 is older than 10.3"),
        ("11.4.1", 35, "onnxruntime", "cudaGetDeviceProperties failed: unspecified launch failure"),
    ],
)
def test_tensorrt_is_chosen_where_it_works(monkeypatch, version, status, name, why_not):
    cuda = fakes.Cuda()
    cuda.status = status
    monkeypatch.setitem(sys.modules, "tensorrt", version and fakes.TensorRt(cuda, version))
    monkeypatch.setitem(sys.modules, "cuda.bindings.runtime", cuda)
    backend = default_backend.__wrapped__()
    assert (backend.name, backend.why_not) == (name, why_not)
