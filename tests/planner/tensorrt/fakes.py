"""Stand-ins for the CUDA runtime and TensorRT, strict where the real ones are.

Device memory is apart from the host's, work happens only when its stream is waited for, and an
engine is onnxruntime reading and writing the addresses that it was given.
"""

import ctypes
import pickle
from types import SimpleNamespace

import numpy as np
import onnxruntime

DTYPES = {"tensor(float)": np.float32, "tensor(int64)": np.int64, "tensor(bool)": np.bool_}


class Cuda:
    cudaError_t = SimpleNamespace(cudaSuccess=0)
    cudaMemcpyKind = SimpleNamespace(cudaMemcpyHostToDevice=1, cudaMemcpyDeviceToHost=2)

    def __init__(self, name=b"Orin"):
        self.name, self.host, self.device = name, {}, {}
        self.queue, self.sent_bytes, self.status = [], [], 0

    def cudaGetDeviceProperties(self, device):
        return self.status, SimpleNamespace(name=self.name, major=8, minor=7)

    def cudaDriverGetVersion(self):
        return 0, 12060

    def cudaGetErrorString(self, error):
        return 0, b"unspecified launch failure"

    def cudaStreamCreate(self):
        return 0, 7

    def cudaMallocHost(self, size):
        return 0, _allocate(self.host, size)

    def cudaMalloc(self, size):
        return 0, _allocate(self.device, size)

    def cudaFreeHost(self, ptr):
        del self.host[ptr]
        return (0,)

    def cudaFree(self, devPtr):
        del self.device[devPtr]
        return (0,)

    def cudaMemcpyAsync(self, dst, src, count, kind, stream):
        source, target = (self.host, self.device) if kind == 1 else (self.device, self.host)
        self.sent_bytes += [count] * (kind == 1)
        self.queue.append(lambda: np.copyto(_at(target, dst, count), _at(source, src, count)))
        return (0,)

    def cudaStreamSynchronize(self, stream):
        while self.queue:
            self.queue.pop(0)()
        return (self.status,)


def _allocate(memory, size):
    raw = np.full(size + 256, 0xFF, np.uint8)  # NaN, if read before it is written
    block = raw[-raw.ctypes.data % 256 :][:size]
    memory[block.ctypes.data] = block
    return block.ctypes.data


def _at(memory, address, size):
    assert any(start <= address <= start + b.size - size for start, b in memory.items())
    return np.frombuffer((ctypes.c_uint8 * size).from_address(address), np.uint8)


class TensorRt:
    """The module. `error` is added to every output."""

    NetworkDefinitionCreationFlag = SimpleNamespace(STRONGLY_TYPED=1)
    MemoryPoolType = SimpleNamespace(WORKSPACE=0)

    class ILogger:
        Severity = SimpleNamespace(ERROR=1)

    def __init__(self, cuda, version="10.3.0"):
        self.cuda, self.__version__ = cuda, version
        self.builds, self.runs, self.error, self.launches = 0, 0, 0.0, True

    def Builder(self, logger):
        self.builds += 1
        return Builder()

    def OnnxParser(self, network, logger):
        return SimpleNamespace(parse=lambda model: network.append(model) or True)

    def Runtime(self, logger):
        def deserialize_cuda_engine(serialized):
            if serialized.startswith(b"engine"):
                return Engine(self, *pickle.loads(serialized.removeprefix(b"engine")))
            return logger.log(1, "magic tag does not match")

        return SimpleNamespace(deserialize_cuda_engine=deserialize_cuda_engine)

    def nptype(self, dtype):
        return DTYPES[dtype]


class Builder:
    def create_network(self, flags):
        assert flags == 2
        self._profile = {}
        return []

    def create_optimization_profile(self):
        return SimpleNamespace(set_shape=lambda name, *shapes: self._profile.update({name: shapes}))

    def create_builder_config(self):
        return SimpleNamespace(set_memory_pool_limit=max, add_optimization_profile=id)

    def build_serialized_network(self, network, config):
        return b"engine" + pickle.dumps((network[0], self._profile))


class Engine:
    def __init__(self, trt, model, profile):
        self._session = onnxruntime.InferenceSession(model)
        self._tensors = {
            t.name: t for t in self._session.get_inputs() + self._session.get_outputs()
        }
        self._trt, self._profile = trt, profile

    def get_tensor_dtype(self, name):
        return self._tensors[name].type

    def create_execution_context(self):
        return Context(self)


class Context:
    def __init__(self, engine):
        self._engine, self._sizes, self._addresses = engine, {}, {}

    def set_input_shape(self, name, shape):
        least, _, most = self._engine._profile[name]
        self._sizes.update(zip(self._engine._tensors[name].shape, shape, strict=True))
        return np.all(np.less_equal(least, shape) & np.less_equal(shape, most))

    def get_tensor_shape(self, name):
        return [self._sizes.get(axis, axis) for axis in self._engine._tensors[name].shape]

    def set_tensor_address(self, name, memory):
        self._addresses[name] = memory
        return memory % 256 == 0

    def execute_async_v3(self, stream_handle):
        trt = self._engine._trt
        if trt.launches:
            trt.cuda.queue.append(self._execute)
        return trt.launches

    def _execute(self):
        engine = self._engine
        outputs = engine._session.run(None, {name: self._tensor(name) for name in engine._profile})
        for tensor, output in zip(engine._session.get_outputs(), outputs, strict=True):
            self._tensor(tensor.name)[...] = output + engine._trt.error
        engine._trt.runs += 1

    def _tensor(self, name):
        dtype = np.dtype(DTYPES[self._engine.get_tensor_dtype(name)])
        shape = self.get_tensor_shape(name)
        size = int(np.prod(shape)) * dtype.itemsize
        memory = self._engine._trt.cuda.device
        return _at(memory, self._addresses[name], size).view(dtype).reshape(shape)
