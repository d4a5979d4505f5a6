"""The best way to end a flight that cannot go on as planned.

Every way starts where the aircraft is and follows its track to a turning point a few
seconds ahead, so it holds whenever the new mission takes over. If that point is in a zone,
they leave it by the nearest edge. The validator ranks them.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np

from maps.arrays import Floats
from planner.airways import Airways, Slot
from planner.flight import Flight, Situation, Track
from planner.operation import Pad, SiteKind
from planner.validator import Rule, Violation, validate
from planner.way_out import way_out, ways_through

LEAD_S = 8.0  # time to upload and verify a mission, and then to stop
THROTTLES = (1.0, 0.85, 0.7)  # flying slower can let another aircraft pass
_USEFULNESS = {SiteKind.HUB: 2, SiteKind.CHARGER: 1, SiteKind.ALTERNATE: 0}


@dataclass(frozen=True)
class Diversion:
    flight: Flight
    breaches: list[Violation]


def divert(
    airways: Airways,
    situation: Situation,
    flight: Flight,
    done: int,
    taken: Collection[Pad],
    keep_delivering: bool,
) -> Diversion:
    """The safest way down for a flight, whose start is set so that it is now where it is.

    It has made `done` of its drops, and other drones hold the `taken` pads. Among equally
    safe ways, the best delivers most and then ends at the most useful site.
    """
    operation = airways.operation

    def promise(way: Flight) -> tuple[bool, int, int, float]:
        spare = way.battery_end_wh >= operation.rules.reserve * way.drone.aircraft.battery_wh
        if way.destination is None or not spare:
            return False, 0, 0 if way.destination else -1, way.battery_end_wh
        use = _USEFULNESS[operation.sites[way.destination.site].kind]
        return (
            True,
            len(way.track.drops),
            use + (way.destination == way.drone.home),
            way.battery_end_wh,
        )

    def merit(diversion: Diversion) -> tuple[object, ...]:
        broken = {breach.rule for breach in diversion.breaches}
        return *(rule not in broken for rule in Rule), *promise(diversion.flight)

    def judge(candidates: Iterator[Flight]) -> None:
        for way in sorted(candidates, key=promise, reverse=True):
            judged.append(Diversion(way, validate(operation, situation, [way])))
            if not judged[-1].breaches:
                return

    judged: list[Diversion] = []
    ways = _Ways(airways, situation.now_s, flight, done, taken)
    for throttle in THROTTLES:
        judge(ways.round_zones(len(flight.track.drops) - done if keep_delivering else 0, throttle))
        if not any(each.rule is Rule.SEPARATION for way in judged for each in way.breaches):
            break
    if max(judged, key=merit).flight.destination is None:
        judge(ways.through_zones())
    return max(judged, key=merit)


class _Ways:
    """The ways down that are open to one flight."""

    def __init__(
        self, airways: Airways, now_s: float, flight: Flight, done: int, taken: Collection[Pad]
    ) -> None:
        elapsed_s, track = now_s - flight.start_s, flight.track
        battery_wh = flight.battery_start_wh - track.used_at_wh(elapsed_s)
        rest = replace(flight, origin=None, aboard=flight.aboard[done:])
        self._airways, self._rest = airways, rest.starting(now_s, battery_wh)
        self._airspace, self._slot = airways.airspaces[airways.band_at(now_s)], Slot(now_s, now_s)
        self._lead_in = _lead_in(track, elapsed_s)
        turn_xy = self._lead_in[-1, :2]
        self._pads = _nearest_free_pads(airways, flight, taken, turn_xy)
        self._pads_xy = np.array([airways.operation.pad_xy(pad) for pad in self._pads])
        self._out = np.vstack([self._lead_in, way_out(self._airspace, turn_xy, self._pads_xy)])

    def round_zones(self, most_drops: int, throttle: float) -> Iterator[Flight]:
        """To each pad with each number of drops, and straight down."""
        airways, rest, slot, out = self._airways, self._rest, self._slot, self._out
        aircraft = rest.drone.aircraft
        for kept in range(most_drops + 1):
            drops_xy = airways.address_xy(rest.aboard[:kept])
            for pad, pad_xy in zip(self._pads, self._pads_xy, strict=True):
                stops_xy = np.vstack([out[-1, :2], drops_xy, pad_xy])
                if track := airways.track(aircraft, slot, stops_xy, rest.aboard, out, throttle):
                    yield replace(rest, destination=pad, track=track)
        yield self._down(self._lead_in, None)

    def through_zones(self) -> Iterator[Flight]:
        """With no drops. A zone that closes the airways may not be active yet."""
        paths = ways_through(self._airspace, self._lead_in[-1, :2], self._pads_xy)
        for pad, path in zip(self._pads, paths, strict=True):
            if len(path):
                yield self._down(np.vstack([self._lead_in, path]), pad)

    def _down(self, points: Floats, pad: Pad | None) -> Flight:
        rest = self._rest
        track = self._airways.descent(rest.drone.aircraft, self._slot, points, rest.aboard)
        return replace(rest, destination=pad, track=track)


def _lead_in(track: Track, elapsed_s: float) -> Floats:
    """Where the aircraft is, and the point on its track at which it will turn off."""
    ahead = int(np.searchsorted(track.elapsed_s, elapsed_s, side="right"))
    ahead = min(max(ahead, 1), len(track.points) - 1)
    # It is not led down towards a drop or a landing that it may never make.
    over_stop = np.linalg.norm(np.diff(track.points[ahead - 1 :, :2], axis=0), axis=1) < 0.01
    turn_s = min(elapsed_s + LEAD_S, float(track.elapsed_s[ahead - 1 + over_stop.argmax()]))
    return track.at(np.array([elapsed_s, max(elapsed_s, turn_s)]))


def _nearest_free_pads(
    airways: Airways, flight: Flight, taken: Collection[Pad], xy: Floats
) -> list[Pad]:
    """One for each site that has any: the drone's own at home, and else a spare one."""
    operation, home = airways.operation, flight.drone.home
    kept = {*taken, *(drone.home for drone in operation.drones.values())}
    pads = [home]
    for site in operation.sites.values():
        free = [pad for n in range(len(site.pads)) if (pad := Pad(site.id, n)) not in kept]
        if free and site.id != home.site:
            pads.append(min(free, key=lambda pad: np.hypot(*(xy - operation.pad_xy(pad)))))
    return pads
