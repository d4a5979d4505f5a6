"""Paths between fixed pairs of places, kept as the airspace changes.

Every way that was weighed for a pair lies within an ellipse about its ends. A zone that comes or
goes outside that ellipse cannot change the choice, so the path is kept.
"""

import numpy as np
from numpy.typing import ArrayLike

from maps.airspace import Airspace
from maps.arrays import Bools
from maps.paths import Paths


class PathBook:
    def __init__(self, origins: ArrayLike, destinations: ArrayLike) -> None:
        self._ends = np.stack([np.reshape(each, (-1, 2)) for each in (origins, destinations)])
        self._airspace: Airspace | None = None
        self._paths = Paths.none(self._ends.shape[1], columns=3)
        self._reach_m = np.zeros(len(self._paths))

    def paths(self, airspace: Airspace) -> Paths:
        """What `airspace.paths` would give, at the cost of only what has changed."""
        stale = np.flatnonzero(self.touched_by(airspace))
        if len(stale):
            found, self._reach_m[stale] = airspace.paths_with_reach(*self._ends[:, stale])
            self._paths = self._paths.replacing(stale, found)
        self._airspace = airspace
        return self._paths

    def touched_by(self, airspace: Airspace) -> Bools:
        """Which pairs may have another path in `airspace` than in the last."""
        changes = airspace.changes_since(self._airspace) if self._airspace else None
        touched = np.full(len(self._paths), changes is None)
        for centre, radius_m in changes or ():
            by_centre_m = np.linalg.norm(self._ends - centre, axis=2).sum(axis=0)
            touched |= by_centre_m - 2 * radius_m <= self._reach_m
        return touched
