"""Seeded random numbers for compiled code."""

import numpy as np
from numpy.typing import NDArray

from maps.compiler import inline

Dice = NDArray[np.uint64]


def new_dice(seed: int, stream: int) -> Dice:
    # Numba's own generator is per thread, so a seed would not replay across a thread pool.
    return np.random.default_rng([seed, stream]).integers(2**63, size=1, dtype=np.uint64)


@inline
def uniform(dice: Dice) -> float:
    """A number in [0, 1), from the high bits of a 64-bit linear congruential generator."""
    dice[0] = dice[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return float(dice[0] >> np.uint64(11)) / 2.0**53


@inline
def below(dice: Dice, limit: float) -> int:
    return int(uniform(dice) * limit)
