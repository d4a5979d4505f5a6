"""Ways round high ground, where they cost less than going over it.

Cost is in metres of level flight, averaged over the two directions, which share a way. Only a
path that costs well over a steady slope between its ends is looked into. Turning points on both
sides of it are ranked by the bare ground under two straight legs, and the best on each side is
planned in full. So a detour is taken only if it is truly cheaper, but not every one is found.
"""

from collections.abc import Callable

import numpy as np

from maps.arrays import Floats, Ints
from maps.paths import Paths
from maps.terrain import Terrain

# A typical multirotor flies at 16 m/s, and slows on a slope to climb at 3 or descend at 2.
_LEVEL_M_PER_M = (16 / 3, 16 / 2)
_CLIMB_M_PER_M = 3.0  # the work of lifting it
_BEND_M = 50.0
_LEAST_EXCESS, _LEAST_EXCESS_M = 0.2, 400.0

# Turning points lie in the ellipse of all that could pay, by shares of its two half axes.
_ALONG, _ASIDE = np.meshgrid([-0.45, 0.0, 0.45], [0.15, 0.35, 0.55, 0.75])
_SAMPLES = 10  # on each leg
_BATCH = 2000


def round_high_ground(
    terrain: Terrain, paths: Paths, through: Callable[[Ints, Floats], Paths]
) -> tuple[Paths, Floats]:
    """The paths, some of them replaced, and for each the longest way that was considered.

    `through` plans some of the paths again, each by way of a point.
    """
    cost_m, length_m = path_cost_m(paths), paths.total(paths.runs_m())
    found = np.flatnonzero(paths.counts)
    ends = paths.points[np.column_stack([paths.offsets[found], paths.offsets[found + 1] - 1])]
    excess_m = cost_m[found] - _cost_m(length_m[found], ends[:, 1, 2] - ends[:, 0, 2])
    hilly = excess_m > np.maximum(_LEAST_EXCESS * cost_m[found], _LEAST_EXCESS_M)
    chosen, ends = found[hilly], ends[hilly, :, :2]
    length_m[chosen] = cost_m[chosen]
    if not len(chosen):
        return paths, length_m

    batches = np.array_split(np.arange(len(chosen)), len(chosen) // _BATCH + 1)
    for side in (1, -1):
        turns = np.vstack([_turns(terrain, ends[i], length_m[chosen[i]], side) for i in batches])
        promising = np.isfinite(turns[:, 0])
        tried = chosen[promising]
        detours = through(tried, turns[promising])
        detour_m = path_cost_m(detours) + _BEND_M
        better = np.flatnonzero(detour_m < cost_m[tried])
        paths = paths.replacing(tried[better], detours.take(better))
        cost_m[tried[better]] = detour_m[better]
    return paths, length_m


def path_cost_m(paths: Paths) -> Floats:
    """Infinite where there is no path."""
    total_m = paths.total(_cost_m(paths.runs_m(), paths.steps()[:, 2]))
    return np.where(paths.counts, total_m, np.inf)


def _cost_m(run_m: Floats, rise_m: Floats) -> Floats:
    rise_m = np.abs(rise_m)
    up_m, down_m = (np.maximum(run_m, each * rise_m) for each in _LEVEL_M_PER_M)
    return np.asarray((up_m + down_m + _CLIMB_M_PER_M * rise_m) / 2)


def _turns(terrain: Terrain, ends: Floats, cost_m: Floats, side: int) -> Floats:
    """For each pair of ends, the best turning point on one side; NaN if none may beat `cost_m`."""
    start, goal = ends.astype(float).view(complex)[..., 0].T[..., None]  # x + iy
    span_m, cost_m = np.abs(goal - start), cost_m[:, None]
    offsets = _ALONG.ravel() * span_m + 1j * side * _ASIDE.ravel() * np.sqrt(cost_m**2 - span_m**2)
    turns = (start + goal) / 2 + offsets / 2 * (goal - start) / span_m
    legs = np.linspace(start, turns, _SAMPLES, endpoint=False), np.linspace(turns, goal, _SAMPLES)
    samples = np.concatenate(legs)
    rise_m = np.diff(terrain.ground_m(samples[..., None].view(float)), axis=0)
    estimate_m = _cost_m(np.abs(np.diff(samples, axis=0)), rise_m).sum(axis=0)
    estimate_m = np.where(estimate_m < cost_m, estimate_m, np.inf)  # also over unknown ground
    best = turns[np.arange(len(turns)), estimate_m.argmin(axis=1)]
    return np.where(np.isfinite(estimate_m.min(axis=1)), best, np.nan)[:, None].view(float)
