"""What aircraft owe each other: a pad each, and room in the air.

A pad is held from the take-off that heads for it. With the reserve, this gives every point
of a flight its escape: the rest of the track ends on a pad that nobody else can be on.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from maps.arrays import Bools, Floats, Ints
from planner.flight import Flight, KeepOut, Situation
from planner.operation import Operation, Pad, Rules
from planner.validator.violation import Rule, Violation

POSITION_ERROR_M = 5.0
ALTITUDE_ERROR_M = 2.0
TIMING_ERROR_S = 5.0
STRETCH = 16  # samples
LEAST_WAVE = 64  # flights


class _Hold(NamedTuple):
    drone: str
    from_s: float
    until_s: float
    inbound: Flight | None


def check_pads(
    operation: Operation, situation: Situation, days: Mapping[str, Sequence[Flight]]
) -> Iterator[Violation]:
    holds: dict[Pad | None, list[_Hold]] = defaultdict(list)
    for name in operation.drones:
        stand = situation.stands.get(name)
        pad, from_s, inbound = stand.pad if stand else None, -math.inf, None
        for flight in days.get(name, ()):
            holds[pad].append(_Hold(name, from_s, flight.start_s, inbound))
            pad, from_s, inbound = flight.destination, flight.start_s, flight
        holds[pad].append(_Hold(name, from_s, math.inf, inbound))
    holds.pop(None, None)
    for pad, spans in holds.items():
        for first, second in combinations(sorted(spans, key=lambda hold: hold.from_s), 2):
            if second.inbound and first.drone != second.drone and second.from_s < first.until_s:
                yield Violation(Rule.PAD, second.inbound, f"needs {pad}, held by {first.drone}")


def check_count(
    rules: Rules, airborne: Sequence[Flight], flights: Sequence[Flight]
) -> Iterator[Violation]:
    if rules.most_airborne is None:
        return
    everyone = [*airborne, *flights]
    for flight in flights:
        aloft = {each.drone.id for each in everyone if each.start_s <= flight.start_s < each.end_s}
        if flight.origin is not None and len(aloft) > rules.most_airborne:
            detail = f"would make {len(aloft)} in the air, over the limit of {rules.most_airborne}"
            yield Violation(Rule.SEPARATION, flight, detail)


def check_separation(
    rules: Rules, airborne: Sequence[Flight], flights: Sequence[Flight]
) -> Iterator[Violation]:
    """Every second of a large day would fill the memory, so flights are judged a wave at a time."""
    wave = max(LEAST_WAVE, 2 * len({flight.drone.id for flight in flights}))
    yield from _check_wave(rules, airborne, flights[:wave])
    for first in range(wave, len(flights), wave):
        judged = flights[first : first + wave]
        from_s = min(flight.start_s for flight in judged) - 2 * TIMING_ERROR_S
        others = [each for each in (*airborne, *flights[:first]) if each.end_s > from_s]
        yield from _check_wave(rules, others, judged)


def _check_wave(
    rules: Rules, airborne: Sequence[Flight], flights: Sequence[Flight]
) -> Iterator[Violation]:
    apart_m = rules.separation_m + POSITION_ERROR_M
    if len(flights) == 1:
        airborne = [each for each in airborne if _may_meet(flights[0], each, apart_m)]
    everyone = [*airborne, *flights]
    if not flights or len(everyone) < 2:
        return
    scale = [apart_m, apart_m, rules.vertical_separation_m + ALTITUDE_ERROR_M, TIMING_ERROR_S]
    samples = [_in_space_and_time(flight) / scale for flight in everyone]
    owner = np.repeat(np.arange(len(everyone)), [len(each) for each in samples])
    scaled = np.concatenate(samples)
    nearby = _near_another(scaled, owner, len(airborne))
    scaled, owner = scaled[nearby], owner[nearby]
    tree = KDTree(scaled, balanced_tree=False, compact_nodes=False)
    pairs = tree.query_pairs(1, p=math.inf, output_type="ndarray")
    pairs = pairs[owner[pairs[:, 0]] != owner[pairs[:, 1]]]
    offsets = np.abs(scaled[pairs[:, 0]] - scaled[pairs[:, 1]])
    gaps = np.maximum(np.hypot(offsets[:, 0], offsets[:, 1]), offsets[:, 2])
    pairs, gaps = pairs[gaps < 1], gaps[gaps < 1]
    for one, other in np.unique(owner[pairs], axis=0):
        first, second = everyone[one], everyone[other]
        if other >= len(airborne) and first.drone.id != second.drone.id:
            theirs = (owner[pairs] == (one, other)).all(axis=1)
            times_s = scaled[pairs[theirs, 1], 3] * TIMING_ERROR_S
            yield _too_close(Rule.SEPARATION, second, first.drone.id, times_s, gaps[theirs])


def _may_meet(flight: Flight, other: Flight, apart_m: float) -> bool:
    """Whether the other is ever, at the same second, as near as it could come within the error."""
    if flight.drone.id == other.drone.id:
        return False
    own, theirs = flight.track.each_second, other.track.each_second
    seconds = np.arange(len(own)) + round(flight.start_s - other.start_s)
    gaps_m = np.abs(theirs.take(seconds, axis=0, mode="clip") - own)
    reach_m = apart_m + (TIMING_ERROR_S + 1) * np.abs(theirs[1:] - theirs[:-1]).max(initial=0)
    return bool(((gaps_m[:, 0] <= reach_m) & (gaps_m[:, 1] <= reach_m)).any())


def _near_another(scaled: Floats, owner: Ints, first_judged: int) -> Bools:
    """Rule out whole stretches of samples: those whose box is over 1 from any other flight's."""
    along = np.arange(len(owner)) - np.searchsorted(owner, owner)
    firsts = np.flatnonzero(along % STRETCH == 0)
    low, high = np.minimum.reduceat(scaled, firsts), np.maximum.reduceat(scaled, firsts)
    middles = (low + high) / 2 / (1 + (high - low).max(axis=0))
    pairs = KDTree(middles, balanced_tree=False).query_pairs(1, p=math.inf, output_type="ndarray")
    one, other = owner[firsts[pairs]].T
    near = np.zeros(len(firsts), bool)
    near[pairs[(one != other) & (other >= first_judged)]] = True
    return np.repeat(near, np.diff(firsts, append=len(owner)))


def check_keep_outs(keep_outs: Sequence[KeepOut], flights: Sequence[Flight]) -> Iterator[Violation]:
    for flight in flights if keep_outs else ():
        samples = _in_space_and_time(flight)
        for keep_out in keep_outs:
            if keep_out.owner == flight.drone.id:
                continue
            met = samples[(keep_out.from_s <= samples[:, 3]) & (samples[:, 3] <= keep_out.until_s)]
            centres = keep_out.centre + np.outer(met[:, 3] - keep_out.from_s, keep_out.velocity_ms)
            east_m, north_m, up_m = np.abs(met[:, :3] - centres).T
            gaps = np.maximum(
                np.hypot(east_m, north_m) / keep_out.radius_m, up_m / keep_out.reach_m
            )
            if (inside := gaps < 1).any():
                yield _too_close(
                    Rule.KEEP_OUT, flight, keep_out.owner, met[inside, 3], gaps[inside]
                )


def _too_close(rule: Rule, flight: Flight, other: str, times_s: Floats, gaps: Floats) -> Violation:
    figures = float(times_s.min()), float(times_s.max()), float(gaps.min())
    where = other if rule is Rule.SEPARATION else f"where {other} may be"
    return Violation(rule, flight, f"passes too close to {where}", *figures, other)


def _in_space_and_time(flight: Flight) -> Floats:
    places = flight.track.each_second
    return np.column_stack([places, flight.start_s + np.arange(len(places))])
