"""The airspace through a day, and the track that an aircraft flies between stops.

The day is cut into bands wherever a zone starts or ends or the wind changes. A flight
belongs to the band of its take-off, and avoids every zone that is active before the last
flight of that band could have landed.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import shapely

from maps.airspace import Airspace, Envelope
from maps.arrays import Floats, Ints
from planner.energy import Segments, energy_wh
from planner.flight import Track
from planner.motion import add_columns, pace
from planner.operation import Aircraft, Operation
from planner.order import Order

SHORTEST_BAND_S = 900.0


class Airways:
    def __init__(self, operation: Operation, start_s: float, end_s: float) -> None:
        self.operation = operation
        world, rules = operation.world, operation.rules
        envelope = Envelope(
            rules.clearance_m, rules.ceiling_m, rules.zone_margin_m, rules.zone_vertical_margin_m
        )
        zones = world.zones.near(shapely.box(*world.bounds), 2 * rules.zone_margin_m)
        fleet = [drone.aircraft for drone in operation.drones.values()]
        endurance_s = max((3600 * each.battery_wh / each.hover_w for each in fleet), default=0.0)

        edges_s: list[float] = []
        self.airspaces: list[Airspace] = []
        by_zones: dict[tuple[bool, ...], Airspace] = {}
        for from_s in np.arange(start_s, end_s, SHORTEST_BAND_S).tolist():
            until_s = from_s + SHORTEST_BAND_S + endurance_s
            active = tuple(zone.active(from_s, until_s) for zone in zones)
            if active not in by_zones:
                by_zones[active] = Airspace(world, envelope, from_s, until_s)
            steady = edges_s and not len(world.wind.times_s)
            if not (steady and self.airspaces[-1] is by_zones[active]):
                edges_s.append(from_s)
                self.airspaces.append(by_zones[active])
        self.band_edges_s = np.array([*edges_s, end_s])

    def band_at(self, time_s: float) -> int:
        return int(np.searchsorted(self.band_edges_s[1:-1], time_s, side="right"))

    def wind_along(self, points: Floats, band: int) -> Floats:
        world, time_s = self.operation.world, self.band_edges_s[band]
        agl_m = points[:, 2] - world.terrain.ground_m(points[:, :2])
        return world.wind.velocity_ms(points[:, :2], agl_m, time_s)

    def address_xy(self, orders: Sequence[Order]) -> Floats:
        lat, lon = np.reshape([(order.lat, order.lon) for order in orders], (-1, 2)).T
        return self.operation.world.projection.to_xy(lat, lon)

    def track(
        self,
        aircraft: Aircraft,
        band: int,
        stops_xy: Floats,
        aboard: Sequence[Order],
        lead_in: Floats | None = None,
        throttle: float = 1.0,
    ) -> Track | None:
        """From the first stop to the last, dropping the next parcel at each one between.

        An aircraft in flight follows `lead_in`, which ends over the first stop, and may be
        slowed to a share of its airspeed. None if zones or wind leave no way.
        """
        paths = self.airspaces[band].paths(stops_xy[:-1], stops_xy[1:])
        if not np.diff(paths.offsets).all():
            return None
        ground_m = self.operation.world.terrain.ground_m(stops_xy)
        points, offsets = add_columns(paths.points, paths.offsets, ground_m[:-1], ground_m[1:])
        if lead_in is not None:
            points = np.concatenate([lead_in, points[1:]])
            offsets[1:] += len(lead_in) - 1
        slowed = replace(aircraft, airspeed_ms=aircraft.airspeed_ms * throttle)
        wind_ms = self.wind_along(points, band)
        track = self._timed(slowed, points, offsets, wind_ms, aboard, lead_in is not None)
        return track if np.isfinite(track.duration_s) else None

    def descent(
        self, aircraft: Aircraft, band: int, lead_in: Floats, aboard: Sequence[Order]
    ) -> Track:
        """Straight down to the ground from the end of `lead_in`, whatever the wind."""
        ground_m = self.operation.world.terrain.ground_m(lead_in[-1:, :2])
        points, _ = add_columns(lead_in, np.array([0, len(lead_in)]), ground_m, ground_m)
        calm = np.zeros((len(points) - 1, 2))
        return self._timed(
            aircraft, points[1:], np.array([0, len(calm)]), calm, aboard, airborne=True
        )

    def _timed(
        self,
        aircraft: Aircraft,
        points: Floats,
        offsets: Ints,
        wind_ms: Floats,
        aboard: Sequence[Order],
        airborne: bool,
    ) -> Track:
        seconds, speed_ms, climb_m = pace(aircraft, points, offsets, wind_ms, airborne)
        payload_kg = np.empty(len(points))
        for leg, (first, last) in enumerate(pairwise(offsets)):
            payload_kg[first:last] = sum(order.weight_kg for order in aboard[leg:])
        segments = Segments(seconds, climb_m, aircraft.airspeed_ms)
        wh = energy_wh(aircraft, self.operation.rules, segments, payload_kg)

        # Each leg starts on the point where the last one ended.
        keep = seconds > 0
        keep[0] = True
        drops = np.cumsum(keep)[offsets[1:-1] - 1] - 1
        return Track(
            points[keep],
            np.cumsum(seconds[keep]),
            np.cumsum(wh[keep]),
            _backfilled(speed_ms[keep], aircraft.airspeed_ms),
            tuple(drops.tolist()),
        )


def _backfilled(speed_ms: Floats, otherwise_ms: float) -> Floats:
    """A climb out commands the speed of the leg after it, which saves a mission item."""
    for i in reversed(range(len(speed_ms))):
        otherwise_ms = speed_ms[i] = speed_ms[i] or otherwise_ms
    return speed_ms
