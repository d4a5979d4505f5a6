"""What the rest of a flight would break, in a world that has changed since it was cleared."""

from dataclasses import replace

import numpy as np

from planner.flight import Flight, Situation
from planner.operation import Operation
from planner.validator import Violation, validate

INSTANT_S = 0.1  # a shorter step would have no measurable speed


def breaches_ahead(operation: Operation, situation: Situation, flight: Flight) -> list[Violation]:
    """The flight's start must be set so that it is now where it is."""
    track = flight.track
    elapsed_s = max(situation.now_s - flight.start_s, 0.0)
    ahead = int(np.searchsorted(track.elapsed_s, elapsed_s + INSTANT_S))
    if ahead == len(track.points):
        return []
    used_wh = track.used_at_wh(elapsed_s)
    drops = tuple(point - ahead + 1 for point in track.drops if point >= ahead)
    rest = replace(
        flight.starting(flight.start_s + elapsed_s, flight.battery_start_wh - used_wh),
        origin=None,
        aboard=flight.aboard[len(track.drops) - len(drops) :],
        track=replace(
            track,
            points=np.vstack([track.at(elapsed_s), track.points[ahead:]]),
            elapsed_s=np.append(0.0, track.elapsed_s[ahead:] - elapsed_s),
            used_wh=np.append(0.0, track.used_wh[ahead:] - used_wh),
            speed_ms=track.speed_ms[ahead - 1 :],
            drops=drops,
        ),
    )
    return validate(operation, situation, [rest])
