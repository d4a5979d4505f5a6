"""The first GPU, and TensorRT for it. Neither library is a dependency, so both are found late."""

import ctypes
from importlib import import_module
from typing import Any

import numpy as np

from planner.errors import PlannerError
from planner.model.graph import Array

OLDEST = (10, 3)  # JetPack 6.1


class TensorRtError(PlannerError):
    """Says why TensorRT cannot be used."""


class Gpu:
    """The CUDA runtime's calls return a status and their results. Here they raise instead."""

    def __init__(self, trt: Any, cuda: Any) -> None:
        if tuple(map(int, trt.__version__.split(".")[:2])) < OLDEST:
            raise TensorRtError(f"TensorRT {trt.__version__} is older than 10.3")
        self.trt, self._cuda = trt, cuda
        device = self._call("cudaGetDeviceProperties", 0)
        self.name: str = device.name.decode()
        self.capability = f"sm_{device.major}{device.minor}"
        self.driver: int = self._call("cudaDriverGetVersion")

    @classmethod
    def find(cls) -> "Gpu":
        return cls(
            _module("tensorrt", "TensorRT"), _module("cuda.bindings.runtime", "cuda-bindings")
        )

    def stream(self) -> int:
        return int(self._call("cudaStreamCreate"))

    def wait(self, stream: int) -> None:
        self._call("cudaStreamSynchronize", stream)

    def allocate(self, size: int) -> tuple[Array, int]:
        """Page-locked bytes on the host, and the address of as many on the device."""
        host = (ctypes.c_uint8 * size).from_address(self._call("cudaMallocHost", size))
        return np.ctypeslib.as_array(host), self._call("cudaMalloc", size)

    def free(self, host: Array, device: int) -> None:
        self._call("cudaFreeHost", host.ctypes.data)
        self._call("cudaFree", device)

    def send(self, host: int, device: int, size: int, stream: int) -> None:
        kind = self._cuda.cudaMemcpyKind.cudaMemcpyHostToDevice
        self._call("cudaMemcpyAsync", device, host, size, kind, stream)

    def fetch(self, host: int, device: int, size: int, stream: int) -> None:
        kind = self._cuda.cudaMemcpyKind.cudaMemcpyDeviceToHost
        self._call("cudaMemcpyAsync", host, device, size, kind, stream)

    def _call(self, function: str, *arguments: object) -> Any:
        status, *results = getattr(self._cuda, function)(*arguments)
        if status != self._cuda.cudaError_t.cudaSuccess:
            _, words = self._cuda.cudaGetErrorString(status)
            raise TensorRtError(f"{function} failed: {words.decode()}")
        return results[0] if results else None


def _module(name: str, title: str) -> Any:
    try:
        return import_module(name)
    except (ImportError, OSError, RuntimeError) as error:
        absent = isinstance(error, ModuleNotFoundError) and name.startswith(error.name or "?")
        trouble = "is not installed" if absent else f"does not load ({error})"
        raise TensorRtError(f"{title} {trouble}") from error
