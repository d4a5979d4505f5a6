"""An exported network, described well enough to trace it, build an engine for it and run it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from planner.errors import PlannerError

Array = NDArray[Any]
Run = Callable[[Mapping[str, Array]], Sequence[Array]]  # inputs by name -> outputs in order


class Span(NamedTuple):
    """The sizes of an open axis. An engine is tuned for the usual one, and takes no others
    than those from the least to the most."""

    least: int
    usual: int
    most: int


class Input(NamedTuple):
    dtype: type[np.generic]  # float32, int64 or bool
    shape: tuple[str | int, ...]  # a name is an open axis
    steady: bool = False  # never changed in place, so the same array need not be copied twice
    indexes: str | None = None  # the open axis, if any, in which its values are positions


@dataclass(frozen=True)
class Graph:
    path: Path  # in single precision
    inputs: Mapping[str, Input]  # in the order that the torch module takes them
    outputs: tuple[str, ...]  # float32, and finite: a mask is -1e4
    axes: Mapping[str, Span]

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def half_path(self) -> Path:
        """The same graph in half precision, with the same types of inputs and outputs."""
        return self.path.with_suffix(".fp16.onnx")

    def version(self) -> tuple[Path, int]:
        """Changes when the file is written again."""
        if not self.path.is_file():
            raise PlannerError(f"the model is missing {self.path}: reinstall Roost or train one")
        return self.path, self.path.stat().st_mtime_ns

    def at(self, folder: Path) -> "Graph":
        """The same graph with other weights."""
        return replace(self, path=folder / self.path.name)

    def shape(self, name: str, sizes: Mapping[str, int]) -> tuple[int, ...]:
        return tuple(sizes[s] if isinstance(s, str) else s for s in self.inputs[name].shape)

    def sizes(self) -> tuple[dict[str, int], ...]:
        """The least, usual and most size of every open axis."""
        return tuple({axis: span[i] for axis, span in self.axes.items()} for i in range(3))

    def example(self, sizes: Mapping[str, int], seed: int = 0) -> dict[str, Array]:
        """Random inputs of these sizes."""
        rng, arrays = np.random.default_rng(seed), {}
        for name, (dtype, _, _, indexes) in self.inputs.items():
            shares = rng.random(self.shape(name, sizes))
            values = shares < 0.8 if dtype is np.bool_ else shares * sizes.get(indexes or "", 1)
            arrays[name] = np.asarray(values, dtype)
        return arrays
