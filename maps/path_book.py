"""Paths between fixed pairs of places, kept as the airspace changes.

Every way that was weighed for a pair lies within an ellipse about its ends. A zone that comes or
goes outside that ellipse cannot change the choice, so the path is kept.
"""

import numpy as np
from numpy.typing import ArrayLike

from maps.airspace import Airspace
from maps.arrays import Bools, Floats
from maps.paths import Paths


class PathBook:
    def __init__(self, origins: ArrayLike, destinations: ArrayLike) -> None:
        self._ends = np.stack([np.reshape(each, (-1, 2)) for each in (origins, destinations)])
        self._airspace: Airspace | None = None
        self._paths = Paths.none(self._ends.shape[1], columns=3)
        self.reach_m = np.zeros(len(self._paths))

    def paths(self, airspace: Airspace) -> Paths:
        """What `airspace.paths` would give, at the cost of only what has changed."""
        stale = np.flatnonzero(self.touched_by(airspace))
        if len(stale):
            found, self.reach_m[stale] = airspace.paths_with_reach(*self._ends[:, stale])
            self._paths = self._paths.replacing(stale, found)
        self._airspace = airspace
        return self._paths

    def touched_by(self, airspace: Airspace) -> Bools:
        """Which pairs may have another path in `airspace` than in the last."""
        if self._airspace is None:
            return np.ones(len(self._paths), bool)
        return touched(self._ends, self.reach_m, self._airspace, airspace)


def touched(ends: Floats, reach_m: Floats, before: Airspace, after: Airspace) -> Bools:
    """Which paths may differ between two airspaces. `ends` is (2, paths, 2)."""
    changes = after.changes_since(before)
    found = np.full(len(reach_m), changes is None)
    for centre, radius_m in changes or ():
        by_centre_m = np.linalg.norm(ends - centre, axis=2).sum(axis=0)
        found |= by_centre_m - 2 * radius_m <= reach_m
    return found
