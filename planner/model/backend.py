"""What runs the model's two graphs: the encoder once for a batch, then one step for each stop."""

from pathlib import Path
from typing import Any, Protocol, TypeVar

from planner.errors import PlannerError
from planner.model.rollouts import View
from planner.model.scene import Features, Scene

WEIGHTS = Path(__file__).parent / "weights"
ENCODER, STEP = "encoder.onnx", "step.onnx"

Memory = TypeVar("Memory")


class Backend(Protocol[Memory]):
    """`Memory` is the encoder's output. Only the back end reads it, so it can stay on a device."""

    def encode(self, scene: Scene) -> Memory: ...

    def step(self, memory: Memory, view: View) -> Features:
        """Logits, as [cluster, rollout, slot]."""


class OnnxRuntime:
    """On one CPU thread: the graphs are small, and a seed then replays exactly."""

    name = "onnxruntime"

    def __init__(self, folder: Path = WEIGHTS) -> None:
        self._encoder, self._step = _load(folder / ENCODER), _load(folder / STEP)

    def encode(self, scene: Scene) -> Features:
        memory: Features = self._encoder.run(None, scene._asdict())[0]
        return memory

    def step(self, memory: Features, view: View) -> Features:
        logits: Features = self._step.run(None, {"memory": memory, **view._asdict()})[0]
        return logits


def _load(path: Path) -> Any:
    import onnxruntime  # slow to import, and replans never need it

    if not path.is_file():
        raise PlannerError(f"the route model is missing {path}: reinstall Roost or train one")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
