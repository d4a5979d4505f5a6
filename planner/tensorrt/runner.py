"""Run one engine.

Small graphs are bound by the number of calls to CUDA, so all tensors lie in one block,
mirrored on the host: steady inputs, other inputs, outputs. A run is one copy in, one launch
and one copy out, and the copy in starts after the steady inputs unless one is a new array.
"""

import math
import threading
from collections.abc import Mapping

import numpy as np

from planner.model.graph import Array, Graph
from planner.tensorrt.engines import failure, logger
from planner.tensorrt.gpu import Gpu, TensorRtError

ALIGNMENT = 256  # of every tensor's address


class OutOfProfileError(TensorRtError):
    """These inputs are of a size that the engine was not built for. It is still good for others."""


class Runner:
    def __init__(self, gpu: Gpu, graph: Graph, engine: bytes) -> None:
        self._gpu, self._graph = gpu, graph
        self._runtime = gpu.trt.Runtime(logger(gpu.trt))  # which must outlive the engine
        self._engine = self._runtime.deserialize_cuda_engine(engine)
        self._require(self._engine is not None, "does not load")
        self._context = self._engine.create_execution_context()
        self._require(self._context is not None, "gets no memory")
        self._stream, self._lock = gpu.stream(), threading.Lock()
        self._steady = [name for name, spec in graph.inputs.items() if spec.steady]
        self._changing = [name for name in graph.inputs if name not in self._steady]
        self._block: tuple[Array, int] | None = None
        self._shapes: list[tuple[int, ...]] = []
        self._sent: dict[str, Array] = {}  # held, so that no other array can take their identity

    def __call__(self, inputs: Mapping[str, Array]) -> list[Array]:
        with self._lock:
            if (shapes := [inputs[name].shape for name in self._graph.inputs]) != self._shapes:
                self._check_sizes(inputs)
                self._lay_out(inputs)
                self._shapes, self._sent = shapes, {}
            self._send(inputs)
            self._require(self._context.execute_async_v3(self._stream), "does not run")
            self._gpu.fetch(*self._span(self._outputs_at, self._end), self._stream)
            self._gpu.wait(self._stream)
            outputs = [self._views[name].copy() for name in self._graph.outputs]
        self._require(all(np.isfinite(each).all() for each in outputs), "overflows")
        return outputs

    def _send(self, inputs: Mapping[str, Array]) -> None:
        names = self._changing
        if any(inputs[name] is not self._sent.get(name) for name in self._steady):
            self._sent = {name: inputs[name] for name in self._steady}
            names = self._steady + names
        for name in names:
            self._views[name][...] = inputs[name]
        if names:
            self._gpu.send(*self._span(self._offsets[names[0]], self._outputs_at), self._stream)

    def _span(self, start: int, end: int) -> tuple[int, int, int]:
        return self._host + start, self._device + start, end - start

    def _check_sizes(self, inputs: Mapping[str, Array]) -> None:
        for name, spec in self._graph.inputs.items():
            for axis, size in zip(spec.shape, inputs[name].shape, strict=True):
                if isinstance(axis, str):
                    least, _, most = self._graph.axes[axis]
                    if not least <= size <= most:
                        raise OutOfProfileError(
                            f"the {self._graph.name} engine takes {least} to {most} {axis}, "
                            f"not {size}"
                        )

    def _lay_out(self, inputs: Mapping[str, Array]) -> None:
        context, outputs = self._context, self._graph.outputs
        for name in self._graph.inputs:
            self._require(context.set_input_shape(name, inputs[name].shape), f"refuses {name}")
        self._offsets, self._end, tensors = {}, 0, {}
        for name in (*self._steady, *self._changing, *outputs):
            shape = tuple(context.get_tensor_shape(name))
            dtype = np.dtype(self._gpu.trt.nptype(self._engine.get_tensor_dtype(name)))
            self._offsets[name], tensors[name] = self._end, (shape, dtype)
            self._end += ALIGNMENT * math.ceil(math.prod(shape) * dtype.itemsize / ALIGNMENT)
        self._outputs_at = self._offsets[outputs[0]]

        host, self._device = self._room_for(self._end)
        self._host: int = host.ctypes.data
        self._views: dict[str, Array] = {}
        for name, offset in self._offsets.items():
            self._views[name] = np.ndarray(*tensors[name], buffer=host.data, offset=offset)
            self._require(
                context.set_tensor_address(name, self._device + offset), f"refuses {name}"
            )

    def _room_for(self, size: int) -> tuple[Array, int]:
        if self._block and self._block[0].size < size:
            self._gpu.free(*self._block)
            self._block = None
        self._block = self._block or self._gpu.allocate(size)
        return self._block

    def _require(self, success: bool, trouble: str) -> None:
        if not success:
            raise failure(self._gpu.trt, f"the {self._graph.name} engine {trouble}")
