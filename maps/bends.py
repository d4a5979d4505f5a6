"""Fewer bends on a way, for a little more distance.

The shortest way round a curve bends every few metres, and an aircraft slows for each bend. Two
bends are replaced by one, where the legs into and out of them meet, cheapest first.
"""

import numpy as np

from maps.arrays import Bools, Floats, Ints
from maps.compiler import kernel
from maps.edges import Edges, between, distance, is_clear, point
from maps.paths import Paths

STRETCH = 0.003
"""The most that merging adds to a way, as a share of its length."""

_OUTLINE_M = 1.0  # of which about this much is already spent, on drawing margins a little wide

# A bend costs two seconds or more, so one fewer is worth the last of these.
_PRICES_M = (0.15, 0.6, 2.5, 10.0)


def with_fewer_bends(walls: Edges, ways: Paths) -> Paths:
    ways = ways.without_repeats()
    points, kept = ways.points.copy(), np.zeros(len(ways.points), bool)
    budgets_m = STRETCH * ways.total(ways.runs_m()) - _OUTLINE_M
    _merge(walls, points, ways.offsets, budgets_m, kept)
    return Paths(points, ways.offsets).keeping(kept)


@kernel
def _merge(walls: Edges, points: Floats, offsets: Ints, budgets_m: Floats, kept: Bools) -> None:
    """Move the points that are kept to the front of each way, and mark which those are."""
    for way in range(len(budgets_m)):
        first, end, budget_m = offsets[way], offsets[way + 1], budgets_m[way]
        for price_m in _PRICES_M:
            if end - first < 4:
                break
            last = first + 1  # of the points kept so far
            for i in range(first + 2, end):
                x, y = point(points, i)
                merged = False
                if i + 1 < end:
                    x_apex, y_apex, extra_m = _apex(walls, points, last, i, min(price_m, budget_m))
                    if extra_m >= 0:
                        x, y, budget_m, merged = x_apex, y_apex, budget_m - extra_m, True
                last += not merged
                points[last, 0], points[last, 1] = x, y
            end = last + 1
        for i in range(first, end):
            kept[i] = True


@kernel
def _apex(
    walls: Edges, points: Floats, one: int, other: int, most_m: float
) -> tuple[float, float, float]:
    """Where the legs into one bend and out of another meet, and the metres added; -1 if barred."""
    a, b = point(points, one - 1), point(points, one)
    c, d = point(points, other), point(points, other + 1)
    in_x, in_y, out_x, out_y = b[0] - a[0], b[1] - a[1], d[0] - c[0], d[1] - c[1]
    along = ((c[0] - a[0]) * out_y - (c[1] - a[1]) * out_x) / (in_x * out_y - in_y * out_x)
    apex = between(a, b, along)
    extends_both = along > 1 and (c[0] - apex[0]) * out_x + (c[1] - apex[1]) * out_y > 0
    extra_m = distance(b, apex) + distance(apex, c) - distance(b, c)
    if extends_both and extra_m < most_m and is_clear(walls, b, apex) and is_clear(walls, apex, c):
        return apex[0], apex[1], max(extra_m, 0.0)
    return apex[0], apex[1], -1.0
