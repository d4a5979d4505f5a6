"""The airspace through a day, and the track that an aircraft flies between stops.

The day is cut into bands wherever zones, weather or operating hours change. A flight
belongs to the band of its take-off, and avoids every zone that is active before the last
flight of that band could have landed. Its track is timed for a slot within the band, and
holds for any take-off in that slot or up to `SLIP_S` after it.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely

from maps.airspace import Airspace, Envelope, Paths
from maps.arrays import Floats, Ints
from maps.atmosphere import density_kg_m3
from maps.schedule import ALWAYS
from maps.world import World
from planner import hours
from planner.energy import Segments, energy_wh
from planner.flight import Track
from planner.hazards import bars
from planner.motion import Pace, add_columns, pace
from planner.operation import Aircraft, Operation, Rules
from planner.order import Order
from planner.outlook import Exposure, Extremes, Outlook

SHORTEST_BAND_S = 900.0
FORECAST_BAND_S = 3600.0  # the longest, unless the wind is constant
BAND_VEER_MS = 2.0  # a band ends once the wind at a site has changed by this much
SITE_COLUMN_M = 60.0  # how high over the sites that is judged
SLOT_S = 300.0
SLIP_S = 180.0
TIMING_DOUBT_S = 60.0  # how much sooner or later than planned a segment may be flown


class Slot(NamedTuple):
    """When a track may start."""

    from_s: float
    until_s: float


class Airways:
    def __init__(self, operation: Operation, start_s: float, end_s: float) -> None:
        """Take-offs end at `end_s`, or when a flight might outlast the forecast.

        That may be before `start_s`. Raises MapError if the forecast does not cover `start_s`.
        """
        self.operation, self.end_s = operation, end_s
        world, rules = operation.world, operation.rules
        self.aircraft = list(dict.fromkeys(drone.aircraft for drone in operation.drones.values()))
        endurances_s = (3600 * each.battery_wh / each.hover_w for each in self.aircraft)
        self._endurance_s = max(endurances_s, default=0.0)
        # From a planned take-off until the weather no longer matters to it.
        self.aloft_s = SLIP_S + (1 - rules.reserve) * self._endurance_s + TIMING_DOUBT_S
        self.outlook = Outlook(world, rules.ceiling_m, start_s, end_s + 2 * self.aloft_s)
        self.forecast_cuts_day = self.outlook.until_s - self.aloft_s < end_s
        end_s = min(end_s, self.outlook.until_s - self.aloft_s)

        starts_s = np.arange(start_s, max(end_s, start_s + 1), SHORTEST_BAND_S)
        starts_s = np.union1d(starts_s, list(hours.edges_s(operation, start_s, end_s)))
        airspaces = self._airspaces(starts_s)
        firsts = self._band_starts(starts_s, airspaces)
        self.airspaces = [airspaces[i] for i in firsts]
        self.band_edges_s = np.array([*starts_s[firsts], end_s])

    def _airspaces(self, starts_s: Floats) -> list[Airspace]:
        world, rules = self.operation.world, self.operation.rules
        zones = world.zones.near(shapely.box(*world.bounds), 2 * rules.zone_margin_m)
        timed = [zone for zone in zones if zone.periods != ALWAYS]
        by_zones: dict[tuple[bool, ...], Airspace] = {}
        airspaces = []
        for from_s in starts_s.tolist():
            until_s = from_s + SHORTEST_BAND_S + self._endurance_s
            active = tuple(zone.active(from_s, until_s) for zone in timed)
            if active not in by_zones:
                by_zones[active] = Airspace(world, envelope(rules), from_s, until_s)
            airspaces.append(by_zones[active])
        return airspaces

    def _band_starts(self, starts_s: Floats, airspaces: Sequence[Airspace]) -> list[int]:
        """Where the zones change, a site opens or closes, the wind veers, or an hour is up."""
        xy = np.array([site.pads[0] for site in self.operation.sites.values()])
        tops = np.column_stack([xy, self.operation.world.terrain.ground_m(xy) + SITE_COLUMN_M])
        offsets = np.arange(len(tops) + 1)
        sites = self.outlook.along(tops, offsets)
        states, winds_ms, firsts = [], [], [0]
        for i, from_s in enumerate(starts_s.tolist()):
            weather = sites.during(from_s, from_s + SHORTEST_BAND_S + self.aloft_s)
            closed = [
                (bars(each, weather, offsets)["hazard"] > 0).tolist() for each in self.aircraft
            ]
            states.append((airspaces[i], closed, hours.in_hours(self.operation, from_s)))
            winds_ms.append(np.array(weather[:4]))
            first = firsts[-1]
            aged = not self.outlook.steady and from_s - starts_s[first] > FORECAST_BAND_S - 1
            veered = np.abs(winds_ms[i] - winds_ms[first]).max() > BAND_VEER_MS
            if aged or veered or states[i] != states[first]:
                firsts.append(i)
        return firsts

    def serving(self, operation: Operation) -> "Airways":
        """For an operation that differs only in what is closed, which leaves the air as it is."""
        airways = copy(self)
        airways.operation = operation
        return airways

    def changed(self, world: World, now_s: float) -> "Airways":
        """For another world. If only its zones differ, the weather's bands are kept as they are."""
        operation, end_s = replace(self.operation, world=world), self.band_edges_s[-1]
        if now_s >= end_s or not _same_weather(world, self.operation.world):
            return Airways(operation, now_s, max(now_s, self.end_s))
        airways, edges_s = self.serving(operation), self.band_edges_s
        starts_s = np.arange(edges_s[self.band_at(now_s)], end_s, SHORTEST_BAND_S)
        starts_s = np.union1d(starts_s, edges_s[self.band_at(now_s) : -1])
        starts_s = starts_s[starts_s > now_s - SHORTEST_BAND_S]
        airspaces = airways._airspaces(starts_s)
        states = list(zip(airspaces, map(self.band_at, starts_s + 1), strict=True))
        firsts = [i for i, state in enumerate(states) if not i or state != states[i - 1]]
        airways.airspaces = [airspaces[i] for i in firsts]
        airways.band_edges_s = np.array([*starts_s[firsts], end_s])
        return airways

    def prices_like(self, other: "Airways") -> bool:
        """Whether a path flown at the same time takes the same time and energy in both."""
        mine, theirs = self.operation, other.operation
        return (
            (self.aircraft, mine.rules) == (other.aircraft, theirs.rules)
            and _same_weather(mine.world, theirs.world)
            and (self.outlook.steady or self.outlook is other.outlook)
        )

    def band_at(self, time_s: float) -> int:
        return int(np.searchsorted(self.band_edges_s[1:-1], time_s, side="right"))

    def band_weather(self, exposure: Exposure, band: int) -> Extremes:
        """All that a flight of this band could meet."""
        from_s, until_s = self.band_edges_s[band : band + 2]
        return exposure.during(from_s, until_s + self.aloft_s)

    def slot_at(self, time_s: float) -> Slot:
        band = self.band_at(time_s)
        from_s, until_s = self.band_edges_s[band : band + 2].tolist()
        if self.outlook.steady or from_s >= until_s:
            return Slot(from_s, until_s)
        edges_s = np.append(np.arange(from_s, until_s, SLOT_S), until_s)
        slot = int(np.searchsorted(edges_s[1:-1], time_s, side="right"))
        return Slot(*edges_s[slot : slot + 2].tolist())

    def address_xy(self, orders: Sequence[Order]) -> Floats:
        lat, lon = np.reshape([(order.lat, order.lon) for order in orders], (-1, 2)).T
        return self.operation.world.projection.to_xy(lat, lon)

    def track(
        self,
        aircraft: Aircraft,
        slot: Slot,
        stops_xy: Floats,
        aboard: Sequence[Order],
        lead_in: Floats | None = None,
        throttle: float = 1.0,
    ) -> Track | None:
        """From the first stop to the last, dropping the next parcel at each one between.

        An aircraft in flight follows `lead_in`, which ends over the first stop, and may be
        slowed to a share of its airspeed. None if zones or weather leave no way; one that is
        already in flight is stopped only by a wind that leaves it no headway.
        """
        paths = self.airspaces[self.band_at(slot.from_s)].paths(stops_xy[:-1], stops_xy[1:])
        return self.track_along(aircraft, slot, stops_xy, paths, aboard, lead_in, throttle)

    def track_along(
        self,
        aircraft: Aircraft,
        slot: Slot,
        stops_xy: Floats,
        paths: Paths,
        aboard: Sequence[Order],
        lead_in: Floats | None = None,
        throttle: float = 1.0,
    ) -> Track | None:
        """As `track`, given the paths between the stops."""
        after_hours = lead_in is None and not hours.in_hours(self.operation, slot.from_s)
        if after_hours or not np.diff(paths.offsets).all():
            return None
        ground_m = self.operation.world.terrain.ground_m(stops_xy)
        points, offsets = add_columns(paths.points, paths.offsets, ground_m[:-1], ground_m[1:])
        if lead_in is not None:
            points = np.concatenate([lead_in, points[1:]])
            offsets[1:] += len(lead_in) - 1
        slowed = replace(aircraft, airspeed_ms=aircraft.airspeed_ms * throttle)
        timing, weather = self._timed(slowed, slot, points, offsets, lead_in is not None)
        if not np.isfinite(duration_s := timing.seconds.sum()):
            return None
        if lead_in is None:
            outlasts = slot.until_s + SLIP_S + duration_s > self.outlook.until_s
            if outlasts or bars(aircraft, weather, offsets)["hazard"].any():
                return None
        return self._loaded(aircraft, points, offsets, timing, weather, aboard)

    def descent(
        self, aircraft: Aircraft, slot: Slot, lead_in: Floats, aboard: Sequence[Order]
    ) -> Track:
        """Straight down to the ground from the end of `lead_in`, whatever the wind."""
        ground_m = self.operation.world.terrain.ground_m(lead_in[-1:, :2])
        points = add_columns(lead_in, np.array([0, len(lead_in)]), ground_m, ground_m)[0][1:]
        offsets = np.array([0, len(points)])
        timing, weather = self._timed(aircraft, slot, points, offsets, airborne=True)
        if not np.isfinite(timing.seconds.sum()):
            timing = pace(aircraft, points, offsets, weather.becalmed(), airborne=True)
        return self._loaded(aircraft, points, offsets, timing, weather, aboard)

    def in_flight(
        self,
        aircraft: Aircraft,
        slot: Slot,
        points: Floats,
        drops: Sequence[int],
        aboard: Sequence[Order],
    ) -> Track | None:
        """Through these very points, from the air. None if the wind leaves it no headway."""
        legs = np.insert(points, list(drops), points[list(drops)], axis=0)
        offsets = np.array([0, *(drop + n + 1 for n, drop in enumerate(drops)), len(legs)])
        timing, weather = self._timed(aircraft, slot, legs, offsets, airborne=True)
        if not np.isfinite(timing.seconds.sum()):
            return None
        return self._loaded(aircraft, legs, offsets, timing, weather, aboard)

    def charges_wh(
        self,
        aircraft: Aircraft,
        timing: Pace,
        density: Floats,
        weather: Extremes,
        payload_kg: Floats,
    ) -> Floats:
        """What each segment is charged, for payloads that broadcast against the segments."""
        rules, error_ms = self.operation.rules, self.operation.world.wind.error_ms
        seconds = timing.seconds + error_ms * timing.delay_s_per_ms
        coldest_c = -weather.minus_temperature_c.astype(float)
        segments = Segments(seconds, timing.rise_m, timing.most_airspeed_ms, density, coldest_c)
        wh = energy_wh(aircraft, rules, segments, payload_kg)
        if aircraft.calibration:  # whose power may fall with airspeed before it rises
            slowest = segments._replace(airspeed_ms=timing.least_airspeed_ms)
            wh = np.maximum(wh, energy_wh(aircraft, rules, slowest, payload_kg))
        return wh

    def _timed(
        self, aircraft: Aircraft, slot: Slot, points: Floats, offsets: Ints, airborne: bool
    ) -> tuple[Pace, Extremes]:
        """Wind sets the times and times set the wind, so widen each window until it holds."""
        exposure = self.outlook.along(points, offsets)
        weather = exposure.during(*slot)
        soonest_s, latest_s = np.full(len(points), np.inf), np.zeros(len(points))
        while True:
            timing = pace(aircraft, points, offsets, weather, airborne)
            ends_s = np.cumsum(timing.seconds)
            if self.outlook.steady or not np.isfinite(ends_s[-1]):
                return timing, weather
            starts_s = ends_s - timing.seconds
            if ((soonest_s <= starts_s) & (ends_s <= latest_s)).all():
                return timing, weather
            soonest_s = np.minimum(soonest_s, starts_s - TIMING_DOUBT_S).clip(0)
            latest_s = np.maximum(latest_s, ends_s + TIMING_DOUBT_S)
            weather = exposure.during_each(
                slot.from_s + soonest_s, slot.until_s + SLIP_S + latest_s
            )

    def _loaded(
        self,
        aircraft: Aircraft,
        points: Floats,
        offsets: Ints,
        timing: Pace,
        weather: Extremes,
        aboard: Sequence[Order],
    ) -> Track:
        seconds, speed_ms = timing.seconds, timing.speed_ms
        payload_kg = np.empty(len(points))
        for leg, (first, last) in enumerate(pairwise(offsets)):
            payload_kg[first:last] = sum(order.weight_kg for order in aboard[leg:])
        density = thinnest_kg_m3(points, weather)
        wh = self.charges_wh(aircraft, timing, density, weather, payload_kg)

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


def envelope(rules: Rules) -> Envelope:
    margins_m = rules.zone_margin_m, rules.zone_vertical_margin_m
    return Envelope(rules.clearance_m, rules.ceiling_m, *margins_m)


def _same_weather(one: World, other: World) -> bool:
    return one.wind is other.wind and one.terrain is other.terrain and one.bounds == other.bounds


def thinnest_kg_m3(points: Floats, weather: Extremes) -> Floats:
    """The density of the air at the higher end of the segment to each point."""
    alt_amsl_m = np.maximum(points[:, 2], np.roll(points[:, 2], 1))
    return density_kg_m3(alt_amsl_m, weather.temperature_c, -weather.minus_pressure_hpa)


def _backfilled(speed_ms: Floats, otherwise_ms: float) -> Floats:
    """A climb out commands the speed of the leg after it, which saves a mission item."""
    for i in reversed(range(len(speed_ms))):
        otherwise_ms = speed_ms[i] = speed_ms[i] or otherwise_ms
    return speed_ms
