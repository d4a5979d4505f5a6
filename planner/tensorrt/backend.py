"""TensorRT where it works, and another back end where it does not.

It runs only engines that `roost doctor` has built and checked, and never builds one: that takes
minutes of a Jetson's whole attention. An engine that fails is not tried again, and the call in
which it failed is answered by the other back end, so no caller sees the failure.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

from planner.model.backend import Backend
from planner.model.graph import Array, Graph, Run
from planner.tensorrt.engines import engine_path
from planner.tensorrt.gpu import Gpu, TensorRtError
from planner.tensorrt.runner import OutOfProfileError, Runner


class TensorRt:
    def __init__(self, gpu: Gpu, fallback: Backend) -> None:
        self._gpu, self._fallback = gpu, fallback
        self._engines: dict[tuple[Path, int], _Engine] = {}
        self._latest: dict[str, _Engine] = {}  # by graph, whichever weights were loaded last

    @property
    def name(self) -> str:
        """What ran each graph last."""
        used = {self._fallback.name if e.why_not else "tensorrt" for e in [*self._latest.values()]}
        return "+".join(sorted(used, reverse=True)) or "tensorrt"

    @property
    def why_not(self) -> str:
        return next((e.why_not for e in [*self._latest.values()] if e.why_not), "")

    def load(self, graph: Graph) -> Run:
        if (version := graph.version()) not in self._engines:
            self._engines[version] = _Engine(self._gpu, graph, self._fallback)
        self._latest[graph.name] = self._engines[version]
        return self._engines[version]


class _Engine:
    """Whatever a driver or its bindings raise is caught: there is a plan to make regardless."""

    def __init__(self, gpu: Gpu, graph: Graph, fallback: Backend) -> None:
        self._graph, self._fallback = graph, fallback
        self._runner: Runner | None = None
        self.why_not = ""
        try:
            if not (path := engine_path(gpu, graph)).exists():
                raise TensorRtError(f"the {graph.name} engine is not built")
            self._runner = Runner(gpu, graph, path.read_bytes())
        except Exception as error:
            self._give_up(error)

    def __call__(self, inputs: Mapping[str, Array]) -> Sequence[Array]:
        if runner := self._runner:
            try:
                outputs, self.why_not = runner(inputs), ""
                return outputs
            except OutOfProfileError as error:
                self.why_not = str(error)
            except Exception as error:
                self._give_up(error)
        return self._fallback.load(self._graph)(inputs)

    def _give_up(self, error: Exception) -> None:
        self._runner, self.why_not = None, f"{error}; run roost doctor"
