"""Write a torch module as ONNX that both onnxruntime and TensorRT 10.3 can read.

A strongly typed engine takes its precision from the file, so each graph is written twice.
The half-precision file is converted from the other, and so holds the very same operators.
"""

import logging
import warnings
from pathlib import Path
from typing import Any

import onnx
import onnx_ir
import torch
from onnxruntime.transformers.float16 import convert_float_to_float16
from torch import nn

from planner.model.graph import Graph

OPSET = 18
LARGEST_HALF = 1e4  # constants are clamped to this, so that a mask plus a score stays finite
# Sums and squares overflow half precision, and TensorRT 10.3 widens them only where it is cast.
KEPT_SINGLE = ["CumSum", "InstanceNormalization", "LayerNormalization", "Pow", "Range", "ReduceSum"]


def export(module: nn.Module, graph: Graph, folder: Path) -> Graph:
    """The module is left in evaluation mode."""
    folder.mkdir(parents=True, exist_ok=True)
    graph = graph.at(folder)
    onnx.save(_without_provenance(_trace(module.eval(), graph)), graph.path)
    write_half(graph)
    return graph


def write_half(graph: Graph) -> None:
    half = convert_float_to_float16(
        onnx.load(graph.path),
        max_finite_val=LARGEST_HALF,
        keep_io_types=True,
        op_block_list=KEPT_SINGLE,
    )
    half.graph.ClearField("value_info")  # some still name the old types
    model = onnx_ir.from_proto(half)
    model.graph.sort()  # the converter leaves its casts at the end
    onnx.save(onnx_ir.to_proto(model), graph.half_path)


def _trace(module: nn.Module, graph: Graph) -> onnx.ModelProto:
    sizes: dict[str, int] = {}
    for axis, span in graph.axes.items():  # all different and over 1, or tracing would fix them
        sizes[axis] = max(span.least, max(sizes.values(), default=1) + 1)
    open_axes = [
        {axis: size for axis, size in enumerate(spec.shape) if isinstance(size, str)}
        for spec in graph.inputs.values()
    ]
    # The exporter remarks on torchvision and on its own internals, neither of which concern us.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            module,
            tuple(map(torch.from_numpy, graph.example(sizes).values())),
            input_names=list(graph.inputs),
            output_names=list(graph.outputs),
            dynamic_shapes=open_axes,
            opset_version=OPSET,
            verbose=False,
        )
    assert program is not None  # only the legacy exporter returns nothing
    return program.model_proto


def _without_provenance(proto: onnx.ModelProto) -> onnx.ModelProto:
    """The exporter records stack traces, which hold the paths of the machine that ran it."""
    graph = proto.graph
    parts: list[Any] = [proto, graph, *graph.node, *graph.initializer]
    for part in [*parts, *graph.input, *graph.output, *graph.value_info]:
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
    return proto
