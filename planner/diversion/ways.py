"""Build the tracks that are open to one flight, each only when it is asked for.

Every one starts where the aircraft is and follows its track to a turning point a few seconds
ahead, so it holds whenever the new mission takes over. Over a drop or a pad it climbs in
place first. If the turning point is in a zone, it leaves by the nearest edge.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from maps.arrays import Floats
from planner.airways import Airways, Slot
from planner.diversion.predicament import Predicament
from planner.diversion.way_out import way_out, ways_through
from planner.flight import Flight, Track
from planner.motion import APPROACH_AGL_M
from planner.operation import Pad

MOST_SITES = 5  # the nearest, besides its home and its destination
STOPPING_S = 3.5  # at its present speed, this covers the distance in which it stops
CORNER_CUT_M = 3.0
SLIGHT_CLIMB_M = 1.5  # well within what paths allow for errors of height
GLIDE = 8.0  # metres on for each metre down, in joining a lower path without stopping


class Ways:
    def __init__(self, airways: Airways, predicament: Predicament) -> None:
        self._airways, self._operation = airways, airways.operation
        self._rest = rest = predicament.rest
        self._airspace = airways.airspaces[airways.band_at(rest.start_s)]
        self._slot = Slot(rest.start_s, rest.start_s)
        self._lead_in = _lead_in(rest.track, predicament.lead_s)
        self._drops_xy = rest.track.points[list(rest.track.drops), :2]
        self._legs: dict[tuple[float, ...], Floats] = {}
        self.turn_xy = self._lead_in[-1, :2]
        self.pads = self._free_pads(predicament)

    def to(self, pad: Pad, drops: int, gliding: bool = True) -> Flight | str:
        """Round the zones with the first so many drops; or else why there is no such way."""
        stops = [*map(tuple, self._drops_xy[:drops].tolist()), self._operation.pad_xy(pad)]
        names = [*(order.id for order in self._rest.aboard[:drops]), str(pad)]
        points, here = self._out, tuple(self._out[-1, :2].tolist())
        ends: list[int] = []
        for name, stop in zip(names, stops, strict=True):
            if why := self._obstructions[stop]:
                return f"{name} is {why}"
            if not len(leg := self._leg(here, stop)):
                return f"no way round the zones leads to {name}"
            if gliding and not ends:
                leg = _glided(points[-1], leg)
            ground_m = float(self._operation.world.terrain.ground_m(np.array(stop)))
            points = np.vstack([points, leg, [*stop, ground_m + APPROACH_AGL_M], [*stop, ground_m]])
            ends, here = [*ends, len(points) - 1], stop
        way = self.through(replace(self._rest, destination=pad), points, ends[:-1])
        return way or "the wind leaves it no headway"

    def through(self, flight: Flight, points: Floats, drops: Sequence[int]) -> Flight | None:
        aircraft = flight.drone.aircraft
        track = self._airways.in_flight(aircraft, self._slot, points, drops, flight.aboard)
        return replace(flight, track=track) if track else None

    def through_zones(self) -> Iterator[Flight]:
        """With no drops. A zone that closes the airways may not be active yet."""
        if self.pads:
            paths = ways_through(self._airspace, self.turn_xy, self._pads_xy)
            for pad, path in zip(self.pads, paths, strict=True):
                if len(path):
                    yield self._down(np.vstack([self._lead_in, path]), pad)

    def down(self) -> Flight:
        return self._down(_lead_in(self._rest.track, STOPPING_S), None)

    def _down(self, points: Floats, pad: Pad | None) -> Flight:
        rest = self._rest
        track = self._airways.descent(rest.drone.aircraft, self._slot, points, rest.aboard)
        return replace(rest, destination=pad, track=track)

    @cached_property
    def _pads_xy(self) -> Floats:
        return np.reshape([self._operation.pad_xy(pad) for pad in self.pads], (-1, 2))

    @cached_property
    def _obstructions(self) -> dict[tuple[float, ...], str | None]:
        places = np.vstack([self._drops_xy, self._pads_xy])
        whys = self._airspace.obstruction(places)
        return dict(zip(map(tuple, places.tolist()), whys, strict=True))

    @cached_property
    def _out(self) -> Floats:
        """As far as the open air."""
        path = way_out(self._airspace, self.turn_xy, self._pads_xy)
        return np.vstack([self._lead_in, _glided(self._lead_in[-1], path)])

    def _leg(self, start: tuple[float, ...], end: tuple[float, ...]) -> Floats:
        if (key := start + end) not in self._legs:
            self._legs[key] = self._airspace.paths(start, end)[0]
        return self._legs[key]

    def _free_pads(self, predicament: Predicament) -> list[Pad]:
        """One for each site, nearest first: the one it holds there, or else a spare."""
        operation, rest = self._operation, self._rest
        own = {rest.destination, operation.drones[rest.drone.id].home}
        homes = {drone.home for drone in operation.drones.values()} - own

        def distance_m(pad: Pad) -> float:
            return math.dist(self.turn_xy, operation.pad_xy(pad))

        pads = []
        for site in operation.sites.values():
            free = [Pad(site.id, n) for n in range(len(site.pads)) if n not in site.closed]
            free = [pad for pad in free if pad not in predicament.taken]
            spare = [pad for pad in free if pad not in homes]
            if free := spare or (free if predicament.borrows else []):
                pads.append(min(free, key=lambda pad: (pad not in own, distance_m(pad))))
        pads.sort(key=distance_m)
        return [pad for rank, pad in enumerate(pads) if rank < MOST_SITES or pad in own]


def _lead_in(track: Track, lead_s: float) -> Floats:
    """From where the aircraft is to the point on its track at which it will turn off."""
    # It is not led down towards a drop or a landing that it may never make.
    over_stop = np.linalg.norm(np.diff(track.points[:, :2], axis=0), axis=1) < 0.01
    turn_s = min(lead_s, float(track.elapsed_s[over_stop.argmax()]))
    here, turn = track.at(np.array([0.0, turn_s]))
    # A corner is kept only if it matters, as one that is passed meanwhile is flown back to.
    corners = track.points[(track.elapsed_s > 0) & (track.elapsed_s < turn_s)]
    heading = (turn - here) / max(float(np.linalg.norm(turn - here)), 1e-9)
    cut_m = np.linalg.norm(np.cross(corners - here, heading), axis=1)
    return np.vstack([here, corners[cut_m > CORNER_CUT_M], turn])


def _glided(start: Floats, path: Floats) -> Floats:
    """A path that begins under `start` or just over it, joined on a slope and not by stopping."""
    if len(path) < 2 or (above_m := start[2] - path[0, 2]) < -SLIGHT_CLIMB_M:
        return path
    run_m = max(math.dist(path[0, :2], path[1, :2]), 1e-9)
    if (share := GLIDE * above_m / run_m) >= 1 or above_m < CORNER_CUT_M:
        return path[1:]
    return np.vstack([path[0] + share * (path[1] - path[0]), path[1:]])
