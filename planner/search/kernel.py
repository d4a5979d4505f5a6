"""How the search is compiled, and its random numbers."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])
Dice = NDArray[np.uint64]


def kernel(function: Function) -> Function:
    """Compile a function that allocates nothing, and so needs no reference counts."""
    options = {"cache": True, "nogil": True, "error_model": "numpy", "_nrt": False}
    return cast(Function, numba.njit(**options)(function))


def new_dice(seed: int, stream: int) -> Dice:
    # Numba's own generator is per thread, so a seed would not replay across a thread pool.
    return np.random.SeedSequence([seed, stream]).generate_state(1, np.uint64)


@kernel
def uniform(dice: Dice) -> float:
    """A number in [0, 1), from the high bits of a 64-bit linear congruential generator."""
    dice[0] = dice[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return float(dice[0] >> np.uint64(11)) / 2.0**53


@kernel
def below(dice: Dice, limit: float) -> int:
    return int(uniform(dice) * limit)
