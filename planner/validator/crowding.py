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

from maps.arrays import Floats
from planner.flight import Flight, Situation
from planner.operation import Operation, Pad, Rules
from planner.validator.violation import Rule, Violation

POSITION_ERROR_M = 5.0
ALTITUDE_ERROR_M = 2.0
TIMING_ERROR_S = 5.0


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
    everyone = [*airborne, *flights]
    if not flights or len(everyone) < 2:
        return
    apart_m = rules.separation_m + POSITION_ERROR_M
    scale = [apart_m, apart_m, rules.vertical_separation_m + ALTITUDE_ERROR_M, TIMING_ERROR_S]
    samples = [_in_space_and_time(flight) / scale for flight in everyone]
    owner = np.repeat(np.arange(len(everyone)), [len(each) for each in samples])
    scaled = np.concatenate(samples)
    judged = scaled[owner >= len(airborne)]
    nearby = ((scaled > judged.min(axis=0) - 1) & (scaled < judged.max(axis=0) + 1)).all(axis=1)
    scaled, owner = scaled[nearby], owner[nearby]
    tree = KDTree(scaled, balanced_tree=False, compact_nodes=False)
    pairs = tree.query_pairs(1, p=math.inf, output_type="ndarray")
    pairs = pairs[owner[pairs[:, 0]] != owner[pairs[:, 1]]]
    close = np.linalg.norm(scaled[pairs[:, 0], :2] - scaled[pairs[:, 1], :2], axis=1) < 1
    for one, other in np.unique(owner[pairs[close]], axis=0):
        first, second = everyone[one], everyone[other]
        if other >= len(airborne) and first.drone.id != second.drone.id:
            yield Violation(Rule.SEPARATION, second, f"passes too close to {first.drone.id}")


def _in_space_and_time(flight: Flight) -> Floats:
    elapsed_s = np.arange(flight.track.duration_s + 1)
    return np.column_stack([flight.track.at(elapsed_s), flight.start_s + elapsed_s])
