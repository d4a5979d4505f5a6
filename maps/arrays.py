"""Array types, and the decorator that compiles the hot loops."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def compiled(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Compile `function` on first use and keep the machine code between runs.

    Compiled code releases the GIL, does not check bounds, and divides by zero as numpy does.
    """
    jit = numba.njit(cache=True, nogil=True, error_model="numpy")
    return cast("Callable[_Arguments, _Result]", jit(function))
