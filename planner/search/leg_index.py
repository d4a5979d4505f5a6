"""Which leg joins two nodes.

On a large day few pairs have one, and a full table would outweigh everything else. So each
row is cut into pages, and all the pages with no leg on them are one and the same.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from maps.arrays import Bools, Ints
from maps.compiler import inline

_SHIFT = 4
_PAGE = 1 << _SHIFT


class LegIndex(NamedTuple):
    pages: NDArray[np.int32]  # [from, to // _PAGE] -> where that page starts in `legs`
    legs: NDArray[np.int32]

    @classmethod
    def complete(cls, nodes: int) -> "LegIndex":
        """Every pair has a leg, numbered row by row, so nothing need be looked up."""
        return cls(np.zeros((nodes, 0), np.int32), np.zeros(0, np.int32))

    @classmethod
    def of_pairs(cls, nodes: int, here: Ints, there: Ints, legs: ArrayLike) -> "LegIndex":
        """Every other pair has leg 0."""
        used = np.zeros((nodes, math.ceil(nodes / _PAGE)), bool)
        used[here, there // _PAGE] = True
        index = cls._blank(used)
        index.legs[index.pages[here, there // _PAGE] + there % _PAGE] = legs
        return index

    @classmethod
    def of_table(cls, legs: NDArray[np.integer]) -> "LegIndex":
        pages = np.pad(legs, [(0, 0), (0, -len(legs) % _PAGE)]).reshape(len(legs), -1, _PAGE)
        index = cls._blank(used := np.asarray(pages.any(axis=2)))
        index.legs[_PAGE:] = pages[used].ravel()
        return index

    def table(self, nodes: ArrayLike) -> Ints:
        """The legs among these nodes, as [from, to]."""
        nodes = np.asarray(nodes)
        return np.asarray(leg_between(self, nodes[:, None], nodes))

    @classmethod
    def _blank(cls, used: Bools) -> "LegIndex":
        pages, count = np.zeros(used.shape, np.int32), np.count_nonzero(used)
        pages[used] = _PAGE * np.arange(1, count + 1)
        return cls(pages, np.zeros(_PAGE * (count + 1), np.int32))


@inline
def leg_between(index: LegIndex, here: int | Ints, there: int | Ints) -> Any:
    """The leg's number. Python may give arrays of nodes that broadcast, and gets an array."""
    if not len(index.legs):
        return here * len(index.pages) + there
    return index.legs[index.pages[here, there >> _SHIFT] + (there & (_PAGE - 1))]
