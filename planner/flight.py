"""Flights, the situation that they are planned from, and the plan that they make up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from maps.arrays import Floats
from maps.projection import Projection
from planner.operation import Drone, Pad
from planner.order import Order

if TYPE_CHECKING:
    from planner.dispatch.round import Round

INSTANT_S = 0.1  # a shorter step would have no measurable speed


@dataclass(frozen=True, eq=False)
class Track:
    """A mission's waypoints, after the point it starts from. Flight between them is straight."""

    points: Floats  # metres east, north and above sea level
    elapsed_s: Floats
    used_wh: Floats
    speed_ms: Floats  # the ground speed commanded on the way to each point
    drops: tuple[int, ...]  # the points at which parcels are released

    @property
    def duration_s(self) -> float:
        return float(self.elapsed_s[-1])

    @property
    def energy_wh(self) -> float:
        return float(self.used_wh[-1])

    @property
    def length_m(self) -> float:
        return float(np.linalg.norm(np.diff(self.points[:, :2], axis=0), axis=1).sum())

    def at(self, elapsed_s: Floats | float) -> Floats:
        return np.stack([np.interp(elapsed_s, self.elapsed_s, axis) for axis in self.points.T], -1)

    def used_at_wh(self, elapsed_s: float) -> float:
        return float(np.interp(elapsed_s, self.elapsed_s, self.used_wh))

    def split(self, elapsed_s: Sequence[float]) -> "Track":
        """The same track with a point at each of these times, unless it has one about then."""
        new_s = [s for s in elapsed_s if 0 < s < self.duration_s]
        times_s = np.union1d(
            self.elapsed_s, [s for s in new_s if np.abs(self.elapsed_s - s).min() > INSTANT_S]
        )
        return Track(
            self.at(times_s),
            times_s,
            np.interp(times_s, self.elapsed_s, self.used_wh),
            self.speed_ms[np.searchsorted(self.elapsed_s, times_s)],
            tuple(np.searchsorted(times_s, self.elapsed_s[list(self.drops)]).tolist()),
        )

    def after(self, elapsed_s: float) -> "Track":
        """What is left of it by then, which is at least an instant."""
        elapsed_s = min(max(elapsed_s, 0.0), self.duration_s - 2 * INSTANT_S)
        ahead = int(np.searchsorted(self.elapsed_s, elapsed_s + INSTANT_S))
        return Track(
            np.vstack([self.at(elapsed_s), self.points[ahead:]]),
            np.append(0.0, self.elapsed_s[ahead:] - elapsed_s),
            np.append(0.0, self.used_wh[ahead:] - self.used_at_wh(elapsed_s)),
            self.speed_ms[ahead - 1 :],
            tuple(point - ahead + 1 for point in self.drops if point >= ahead),
        )

    @cached_property
    def each_second(self) -> Floats:
        return self.at(np.arange(self.duration_s + 1))


@dataclass(frozen=True, eq=False)
class Flight:
    """One take-off to one landing, or what is left of it after a diversion."""

    drone: Drone
    origin: Pad | None  # None for a diversion, which starts in the air
    destination: Pad | None  # None for a landing off any pad
    aboard: tuple[Order, ...]  # at the start, in the order of release
    track: Track
    start_s: float
    battery_start_wh: float

    @property
    def end_s(self) -> float:
        return self.start_s + self.track.duration_s

    @property
    def battery_end_wh(self) -> float:
        return self.battery_start_wh - self.track.energy_wh

    @property
    def deliveries(self) -> list[tuple[Order, float]]:
        """The orders that it drops, and when."""
        times_s = [self.start_s + float(self.track.elapsed_s[i]) for i in self.track.drops]
        return list(zip(self.aboard, times_s, strict=False))

    @property
    def carried_on(self) -> tuple[Order, ...]:
        """The parcels still aboard after landing."""
        return self.aboard[len(self.track.drops) :]

    def geographic_track(self, projection: Projection, zero_s: float = 0.0) -> Floats:
        """Rows of seconds from `zero_s`, latitude, longitude and altitude, to a centimetre."""
        points, times_s = self.track.points, self.start_s - zero_s + self.track.elapsed_s
        lat, lon = projection.to_lat_lon(points[:, :2])
        return np.column_stack(
            [times_s.round(2), lat.round(7), lon.round(7), points[:, 2].round(2)]
        )

    def starting(self, start_s: float, battery_wh: float) -> "Flight":
        return replace(self, start_s=start_s, battery_start_wh=battery_wh)


@dataclass(frozen=True)
class Stand:
    """Where a drone is on the ground, or will be when its flight ends. It holds that pad now."""

    pad: Pad
    landed_s: float
    battery_wh: float  # at `landed_s`
    aboard: tuple[Order, ...] = ()
    in_service: bool = True
    returning: bool = False  # its parcels cannot be delivered, so they go back to its hub
    thirst: float = 1.0  # the energy that it has been using, over what its tracks predict
    punctual: tuple[Order, ...] = ()  # of those aboard: these can be on time, and so must be

    @property
    def to_deliver(self) -> tuple[Order, ...]:
        return () if self.returning else self.aboard

    def after(self, flight: Flight) -> "Stand":
        assert flight.destination is not None
        battery_wh = flight.battery_start_wh - self.thirst * flight.track.energy_wh
        return Stand(
            flight.destination, flight.end_s, battery_wh, flight.carried_on, thirst=self.thirst
        )


@dataclass(frozen=True, eq=False)
class KeepOut:
    """An upright cylinder that moves steadily, round an aircraft that is on no known track."""

    owner: str
    centre: Floats  # at `from_s`
    velocity_ms: Floats
    radius_m: float
    reach_m: float  # above and below the centre
    from_s: float
    until_s: float


@dataclass(frozen=True)
class Situation:
    now_s: float  # nothing takes off sooner
    orders: Sequence[Order]  # waiting at the hubs
    stands: Mapping[str, Stand]  # by drone; one that is down in a field has none
    airborne: Sequence[Flight] = ()
    keep_outs: Sequence[KeepOut] = ()  # too short-lived for plans; launches wait for them
    pins: Mapping[str, str] = field(default_factory=dict)  # the only drone for an order, by id
    taken_s: Mapping[str, float] = field(default_factory=dict)  # when each came, if before now
    asked: Mapping[str, Order] = field(default_factory=dict)  # those that drop points have changed


@dataclass(frozen=True)
class Plan:
    start_s: float
    flights: Sequence[Flight]  # by take-off
    unserved: Mapping[str, str] = field(default_factory=dict)  # the reason, by order
    model_backend: str = "none"
    model_ms: float = 0.0
    model_why_not: str = ""  # why the model ran without TensorRT
    round: "Round | None" = field(default=None, compare=False)  # of dispatch, which can say why
