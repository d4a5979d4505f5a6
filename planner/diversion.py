"""The best way to end a flight that cannot go on as planned.

Every way starts where the aircraft is and follows its track to a turning point a few
seconds ahead, so it holds whenever the new mission takes over. The validator ranks them.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np

from maps.arrays import Floats
from planner.airways import Airways, Slot
from planner.flight import Flight, Situation, Track
from planner.operation import Pad, SiteKind
from planner.validator import Rule, Violation, validate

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

    def safety(diversion: Diversion) -> tuple[bool, ...]:
        broken = {breach.rule for breach in diversion.breaches}
        return tuple(rule not in broken for rule in Rule)

    judged: list[Diversion] = []
    for throttle in THROTTLES:
        ways = _ways(airways, situation.now_s, flight, done, taken, keep_delivering, throttle)
        for way in sorted(ways, key=promise, reverse=True):
            judged.append(Diversion(way, validate(operation, situation, [way])))
            if not judged[-1].breaches:
                break
        if not any(each.rule is Rule.SEPARATION for way in judged for each in way.breaches):
            break
    return max(judged, key=lambda each: (safety(each), promise(each.flight)))


def _ways(
    airways: Airways,
    now_s: float,
    flight: Flight,
    done: int,
    taken: Collection[Pad],
    keep_delivering: bool,
    throttle: float,
) -> Iterator[Flight]:
    elapsed_s, track, aircraft = now_s - flight.start_s, flight.track, flight.drone.aircraft
    battery_wh = flight.battery_start_wh - track.used_at_wh(elapsed_s)
    aboard, lead_in, slot = flight.aboard[done:], _lead_in(track, elapsed_s), Slot(now_s, now_s)
    rest = replace(flight, origin=None, aboard=aboard).starting(now_s, battery_wh)

    pads = _nearest_free_pads(airways, flight, taken, lead_in[-1, :2])
    for kept in range(len(track.drops) - done + 1 if keep_delivering else 1):
        drops_xy = airways.address_xy(aboard[:kept])
        for pad in pads:
            stops_xy = np.vstack([lead_in[-1, :2], drops_xy, airways.operation.pad_xy(pad)])
            if way := airways.track(aircraft, slot, stops_xy, aboard, lead_in, throttle):
                yield replace(rest, destination=pad, track=way)
    yield replace(rest, destination=None, track=airways.descent(aircraft, slot, lead_in, aboard))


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
