"""Write the model as two ONNX graphs that both onnxruntime and TensorRT 10.3 can read.

Opset 18, with the numbers of clusters, rollouts and slots left open.
"""

import logging
import warnings
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import nn

from planner.model.backend import ENCODER, STEP
from planner.model.rollouts import CHOICE_FEATURES, STATE_FEATURES
from planner.model.scene import LEG_FEATURES, NODE_FEATURES
from planner.training.network import WIDTH, RouteModel

OPSET = 18
EXAMPLE = {"clusters": 2, "rollouts": 3, "slots": 5}  # all different, or tracing would tie them

Inputs = dict[str, tuple[torch.dtype, tuple[str | int, ...]]]

ENCODER_INPUTS: Inputs = {
    "nodes": (torch.float32, ("clusters", "slots", NODE_FEATURES)),
    "legs": (torch.float32, ("clusters", "slots", "slots", LEG_FEATURES)),
    "present": (torch.bool, ("clusters", "slots")),
}
STEP_INPUTS: Inputs = {
    "memory": (torch.float32, ("clusters", "slots", 2 * WIDTH)),
    "here": (torch.int64, ("clusters", "rollouts")),
    "state": (torch.float32, ("clusters", "rollouts", STATE_FEATURES)),
    "choices": (torch.float32, ("clusters", "rollouts", "slots", CHOICE_FEATURES)),
    "pending": (torch.bool, ("clusters", "rollouts", "slots")),
    "legal": (torch.bool, ("clusters", "rollouts", "slots")),
}


def export(model: RouteModel, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    model.eval()
    onnx.save(_trace(model.encoder, ENCODER_INPUTS, "memory"), folder / ENCODER)
    onnx.save(_trace(model.decoder, STEP_INPUTS, "logits"), folder / STEP)


def _trace(module: nn.Module, inputs: Inputs, output: str) -> onnx.ModelProto:
    examples = tuple(
        torch.zeros(
            [EXAMPLE[size] if isinstance(size, str) else size for size in shape], dtype=dtype
        )
        for dtype, shape in inputs.values()
    )
    open_axes = [
        {axis: size for axis, size in enumerate(shape) if isinstance(size, str)}
        for _, shape in inputs.values()
    ]
    # The exporter remarks on torchvision and on its own internals, neither of which concern us.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            module,
            examples,
            input_names=list(inputs),
            output_names=[output],
            dynamic_shapes=open_axes,
            opset_version=OPSET,
            verbose=False,
        )
    assert program is not None  # only the legacy exporter returns nothing
    return _without_provenance(program.model_proto)


def _without_provenance(proto: onnx.ModelProto) -> onnx.ModelProto:
    """The exporter records stack traces, which hold the paths of the machine that ran it."""
    graph = proto.graph
    parts: list[Any] = [proto, graph, *graph.node, *graph.initializer]
    for part in [*parts, *graph.input, *graph.output, *graph.value_info]:
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
    return proto
