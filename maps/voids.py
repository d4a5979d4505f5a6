"""Holes in a grid of heights. A void is NaN, and stays so unless the ground in it is plain."""

import numpy as np
from scipy import ndimage

from maps.arrays import Bools, Floats, Heights, Ints

WIDEST_FILLED_M = 300.0
ROUGHEST_FILLED_M = 30.0
"""From the lowest height on a void's rim to the highest."""

LOWEST_POLDER_M = -15.0
"""Any lower ground may be a sea bed, which many sources give in place of the water."""

_ON_EARTH_M = (-450.0, 8900.0)  # from the Dead Sea to Everest
_HIGHEST_SHORE_M = 30.0
_AROUND = np.ones((3, 3), bool)
_NEIGHBOURS = np.argwhere(_AROUND) - 1


def mark_undeclared_voids(heights_m: Heights) -> None:
    """Void what stands for "no data" though the file does not say so.

    That is any impossible height, such as -9999, and the zeros with which tools pad a raster.
    Those are told from the sea by having no low shore anywhere.
    """
    heights_m[(heights_m < _ON_EARTH_M[0]) | (heights_m > _ON_EARTH_M[1])] = np.nan
    zero = heights_m == 0
    if zero.any():
        patches, count = _patches(zero)
        shore_m, _ = _rims_m(heights_m, patches, count, zero)
        heights_m[(shore_m > _HIGHEST_SHORE_M)[patches]] = np.nan


def mark_sea_beds(heights_m: Heights, pads: Floats) -> bool:
    """Void each basin that no pad proves dry, and say if there was one. `pads` are cells."""
    sunken = heights_m < LOWEST_POLDER_M
    if not sunken.any():
        return False
    basins, _ = _patches(sunken)
    around = (np.floor(pads).astype(int)[:, None] + np.argwhere(np.ones((2, 2)))).reshape(-1, 2)
    around = around[((around >= 0) & (around < sunken.shape)).all(axis=1)]
    flooded = sunken & ~np.isin(basins, basins[tuple(around.T)])
    heights_m[flooded] = np.nan
    return bool(flooded.any())


def fill_small_voids(heights_m: Heights, spacing_m: Floats) -> None:
    """Fill each void that is narrow, and wholly surrounded by gentle ground."""
    void = np.isnan(heights_m)
    if not void.any():
        return
    patches, count = _patches(void)
    lowest_m, highest_m = _rims_m(heights_m, patches, count, void)
    boxes = ndimage.find_objects(patches)
    for patch in np.flatnonzero(highest_m - lowest_m <= ROUGHEST_FILLED_M):
        first, last = np.array([(each.start, each.stop) for each in boxes[patch - 1]]).T
        surrounded = (first > 0).all() and (last < heights_m.shape).all()
        if surrounded and ((last - first) * spacing_m).max() <= WIDEST_FILLED_M:
            box = slice(first[0] - 1, last[0] + 1), slice(first[1] - 1, last[1] + 1)
            _close(heights_m[box], patches[box] == patch)


def _patches(cells: Bools) -> tuple[Ints, int]:
    """Connected patches, numbered from 1, and how many there are."""
    patches, count = ndimage.label(cells, _AROUND)
    return np.asarray(patches), count


def _rims_m(heights_m: Heights, patches: Ints, count: int, inside: Bools) -> tuple[Floats, Floats]:
    """The lowest and highest known height round each numbered patch; NaN if there is none."""
    lowest_m, highest_m = np.full((2, count + 1), np.nan)
    cells = np.argwhere(inside & ~ndimage.binary_erosion(inside, _AROUND, border_value=1))
    patch = patches[tuple(cells.T)]
    for step in _NEIGHBOURS:
        beside = tuple(np.clip(cells + step, 0, np.subtract(inside.shape, 1)).T)
        rim_m = np.where(inside[beside], np.nan, heights_m[beside])
        np.fmin.at(lowest_m, patch, rim_m)
        np.fmax.at(highest_m, patch, rim_m)
    return lowest_m, highest_m


def _close(heights_m: Heights, void: Bools) -> None:
    """From the rim inwards, each cell takes the mean of its known neighbours."""
    cells = np.argwhere(void)
    while len(cells):
        around_m = heights_m[tuple((cells + _NEIGHBOURS[:, None]).T)]
        on_rim = ~np.isnan(around_m).all(axis=1)
        heights_m[tuple(cells[on_rim].T)] = np.nanmean(around_m[on_rim], axis=1)
        cells = cells[~on_rim]
