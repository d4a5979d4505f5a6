"""Every shipped graph against what TensorRT accepts, as far as can be told with no GPU."""

from dataclasses import replace

import pytest

pytest.importorskip("onnx")

import onnx

from planner.dispatch import cerebellum
from planner.model.backend import OnnxRuntime
from planner.model.shipped import SHIPPED, WEIGHTS
from planner.tensorrt.engines import build
from planner.tensorrt.gpu import TensorRtError
from planner.tensorrt.trial import TOLERANCE, drift, trial_sizes
from tests.planner.tensorrt import fakes

# From the operator table of onnx-tensorrt 10.1, which 10.3 extends: the types of first output
# that each may have, for those that a routing network could want. A newer parser accepts more.
FLOATS = {onnx.TensorProto.FLOAT, onnx.TensorProto.FLOAT16}
NUMBERS = FLOATS | {onnx.TensorProto.INT32, onnx.TensorProto.INT64}
BOOLS = {onnx.TensorProto.BOOL}
ACCEPTED = {
    operator: types
    for types, operators in [
        (FLOATS, "Ceil Clip Conv Cos CumSum Einsum Elu Erf Exp Floor Gemm InstanceNormalization"),
        (FLOATS, "LayerNormalization LeakyRelu Log LogSoftmax MatMul Pow Reciprocal Round"),
        (FLOATS, "BatchNormalization Sigmoid Sin Softmax Softplus Sqrt Tanh"),
        (NUMBERS, "Abs Add ArgMax ArgMin Div Max Min Mod Mul Neg Pad Range ReduceL2 ReduceMax"),
        (NUMBERS, "ReduceMean ReduceMin ReduceProd ReduceSum Relu Shape Sign Sub Sum TopK"),
        (BOOLS, "And Equal Greater GreaterOrEqual IsInf IsNaN Less LessOrEqual Not Or Xor"),
        (NUMBERS | BOOLS, "Cast CastLike Concat Constant ConstantOfShape Expand Flatten Gather"),
        (NUMBERS | BOOLS, "GatherElements GatherND Identity Reshape Slice Split Squeeze Tile"),
        (NUMBERS | BOOLS, "Transpose Trilu Unsqueeze Where"),
    ]
    for operator in operators.split()
}
AXES_INPUT = {"CumSum": 1, "Pad": 3, "Slice": 3, "Squeeze": 1, "Unsqueeze": 1} | {
    operator: 1 for operator in ACCEPTED if operator.startswith("Reduce")
}


@pytest.fixture(scope="module")
def value_graph(tmp_path_factory):
    """Each site learns its own, so here is one as training would write it."""
    torch = pytest.importorskip("torch")
    from planner.training.export import export
    from planner.training.value_network import ValueNetwork

    torch.manual_seed(0)
    network = ValueNetwork(scale=10.0)
    torch.nn.init.normal_(network.memory.weight, std=0.2)
    return export(network, cerebellum.GRAPH, tmp_path_factory.mktemp("value"))


@pytest.fixture(params=[*SHIPPED, cerebellum.GRAPH], ids=lambda graph: graph.name)
def graph(request):
    if request.param is cerebellum.GRAPH:
        return request.getfixturevalue("value_graph")
    if not request.param.half_path.exists():
        pytest.skip("no half-precision file, which the check of the wheel reports")
    return request.param


@pytest.fixture(scope="module")
def rtx():
    return pytest.importorskip("tensorrt_rtx", reason="it is published for x86-64 only")


def test_the_list_is_whole_and_the_weights_are_small():
    assert {path.name.split(".")[0] for path in WEIGHTS.glob("*.onnx")} == {g.name for g in SHIPPED}
    assert sum(path.stat().st_size for path in WEIGHTS.iterdir()) < 10e6


def test_operators_are_those_that_tensorrt_10_3_accepts(graph):
    model = onnx.shape_inference.infer_shapes(onnx.load(graph.half_path), True, True)
    onnx.checker.check_model(model)
    assert [(opset.domain, opset.version) for opset in model.opset_import] == [("", 18)]
    assert model.ir_version <= 10
    body = model.graph
    types = {
        value.name: value.type.tensor_type.elem_type for value in [*body.value_info, *body.output]
    }
    constants = {"", *(tensor.name for tensor in body.initializer)}
    constants |= {node.output[0] for node in body.node if node.op_type == "Constant"}
    for node in body.node:
        assert types[node.output[0]] in ACCEPTED.get(node.op_type, ()), node.op_type
        if position := AXES_INPUT.get(node.op_type):
            assert constants.issuperset(node.input[position : position + 1]), node.op_type


def test_half_precision_would_pass_the_trial(graph):
    single, half = map(OnnxRuntime().load, (graph, replace(graph, path=graph.half_path)))
    for inputs in map(graph.example, trial_sizes(graph)):
        assert drift(half(inputs), single(inputs)) < TOLERANCE / 3


def test_an_engine_builds(rtx, graph):
    assert len(build(rtx, graph)) > graph.half_path.stat().st_size / 2


def test_the_builder_says_why_it_refuses(rtx, graph, tmp_path):
    with pytest.raises(TensorRtError, match=r"does not build: .*profile"):
        build(rtx, replace(graph, inputs=dict(list(graph.inputs.items())[1:])))
    graph.at(tmp_path).half_path.write_bytes(b"not a graph")
    with pytest.raises(TensorRtError, match="does not parse"):
        build(rtx, graph.at(tmp_path))


def test_the_fakes_offer_nothing_that_the_real_bindings_lack(rtx):
    pairs = [(fakes.TensorRt, rtx), (fakes.Builder, rtx.Builder), (fakes.Engine, rtx.ICudaEngine)]
    pairs += [(fakes.Context, rtx.IExecutionContext)]
    pairs += [(fakes.Cuda, pytest.importorskip("cuda.bindings.runtime"))]
    for fake, real in pairs:
        assert {name for name in vars(fake) if not name.startswith("_")} <= set(dir(real))
