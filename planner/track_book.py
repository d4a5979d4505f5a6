"""The tracks of one plan, most of which the plan before it has built already.

A track is known by the very points that it passes, so one that a new zone leaves alone is
kept, and one that it moves cannot be mistaken for the old.
"""

from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise

import numpy as np

from maps.airspace import Airspace, Paths
from maps.arrays import Floats
from planner.airways import Airways, Slot
from planner.flight import Track
from planner.hours import in_hours
from planner.operation import Aircraft, Pad
from planner.order import Order

Place = tuple[float, float]
Leg = tuple[Airspace, Place, Place]


class TrackBook:
    def __init__(self, airways: Airways, earlier: "TrackBook | None" = None) -> None:
        self.airways = airways
        self._paths: dict[Leg, Floats] = {}
        self._tracks: dict[Hashable, Track | None] = {}
        # Only what the last plan used is inherited, so that the book does not grow all day.
        alike = earlier is not None and airways.prices_like(earlier.airways)
        self._old_paths: dict[Leg, Floats] = earlier._paths if earlier else {}
        self._old_tracks: dict[Hashable, Track | None] = (
            earlier._tracks if earlier and alike else {}
        )
        self._addresses: dict[Place, Place] = earlier._addresses if earlier else {}

    def legs(self, time_s: float, origin: Pad, drops: Sequence[Order], pad: Pad) -> list[Leg]:
        airways = self.airways
        for order in drops:
            if (order.lat, order.lon) not in self._addresses:
                self._addresses[order.lat, order.lon] = tuple(airways.address_xy([order])[0])
        addresses = [self._addresses[order.lat, order.lon] for order in drops]
        stops = [airways.operation.pad_xy(origin), *addresses, airways.operation.pad_xy(pad)]
        return [(airways.airspaces[airways.band_at(time_s)], *ends) for ends in pairwise(stops)]

    def survey(self, legs: Iterable[Leg]) -> None:
        """Find the paths of many legs at once, which costs little more than finding one."""
        missing: dict[Airspace, list[Leg]] = {}
        for leg in legs:
            if leg in self._old_paths:
                self._paths[leg] = self._old_paths[leg]
            elif leg not in self._paths:
                missing.setdefault(leg[0], []).append(leg)
        for airspace, wanted in missing.items():
            _, origins, destinations = zip(*wanted, strict=True)
            self._paths.update(zip(wanted, airspace.paths(origins, destinations), strict=True))

    def track(
        self, aircraft: Aircraft, slot: Slot, legs: Sequence[Leg], aboard: Sequence[Order]
    ) -> Track | None:
        self.survey(legs)
        paths = [self._paths[leg] for leg in legs]
        is_open = in_hours(self.airways.operation, slot.from_s)
        timed_for = is_open if self.airways.outlook.steady else slot
        weights_kg = tuple(order.weight_kg for order in aboard)
        key = aircraft, timed_for, weights_kg, *(path.tobytes() for path in paths)
        if key in self._old_tracks:
            self._tracks[key] = self._old_tracks[key]
        elif key not in self._tracks:
            joined = Paths(np.vstack(paths), np.cumsum([0, *map(len, paths)]))
            stops_xy = np.array([legs[0][1], *(end for *_, end in legs)])
            self._tracks[key] = self.airways.track_along(aircraft, slot, stops_xy, joined, aboard)
        return self._tracks[key]
