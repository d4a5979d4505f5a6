"""Small changes to a way, round the time at which it would meet another aircraft.

Height comes first, as it holds however the timing errs. These are only proposals: it is the
validator that keeps them off the ground and out of zones.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from maps.arrays import Floats
from maps.terrain import Terrain
from planner.diversion.ways import Ways
from planner.flight import Flight, Track
from planner.validator import Violation

MARGIN_S = 12.0  # it is out of the way this long before and after
SIDEWAYS_MS = 12.0
RAMP_S = 8.0
STEPS_M = ((0, 16), (0, 32), (0, -16), (70, 0), (-70, 0), (0, 56), (150, 0), (-150, 0))
LEAPS_M = ((400, 0), (-400, 0), (750, 0), (-750, 0))  # each to the right, and up
DELAYS_S = (20.0, 45.0)
SLOWEST_SHARE = 0.25


def giving_way(
    ways: Ways, terrain: Terrain, flight: Flight, meeting: Violation, lead_s: float
) -> Iterator[tuple[Flight, str]]:
    """Mildest first, each with the words for it."""
    from_s, until_s = meeting.from_s - flight.start_s, meeting.until_s - flight.start_s

    def swerves(shifts_m: tuple[tuple[int, int], ...]) -> Iterator[tuple[Flight, str]]:
        for right_m, up_m in shifts_m:
            track = _swerved(flight.track, terrain, from_s, until_s, lead_s, right_m, up_m)
            if track and (way := ways.through(flight, track.points, track.drops)):
                side = "to the right" if right_m > 0 else "to the left"
                where = side if right_m else "higher" if up_m > 0 else "lower"
                yield way, f"{abs(right_m + up_m)} m {where}"

    yield from swerves(STEPS_M)
    for delay_s in DELAYS_S:
        if track := _delayed(flight.track, from_s, lead_s, delay_s):
            yield replace(flight, track=track), f"{delay_s:.0f} s later"
    yield from swerves(LEAPS_M)


def _swerved(
    track: Track,
    terrain: Terrain,
    from_s: float,
    until_s: float,
    lead_s: float,
    right_m: float,
    up_m: float,
) -> Track | None:
    """With its points moved but not yet timed. None if the meeting is not in cruise."""
    level = np.flatnonzero(_runs_m(track) > 0)
    if not (met := level[(track.elapsed_s[level + 1] > from_s)]).size:
        return None
    if track.elapsed_s[met[0]] > until_s:
        return None
    upright = np.setdiff1d(np.arange(-1, len(track.points)), level)
    first, last = upright[upright < met[0]][-1] + 1, upright[upright > met[0]][0]
    begins_s, ends_s = track.elapsed_s[[first, last]]
    east, north = np.diff(track.points[met[0] : met[0] + 2, :2], axis=0)[0]

    ramp_s = max(RAMP_S, abs(right_m) / SIDEWAYS_MS)
    out_s, back_s = from_s - MARGIN_S, until_s + MARGIN_S
    if right_m:  # the ends of a leg stand over its stops
        out_s, back_s = max(out_s, begins_s + lead_s + 1), min(back_s, ends_s - 1)
    if out_s >= back_s:
        return None
    marks_s = [out_s - ramp_s, out_s, back_s, back_s + ramp_s]
    track = track.split([each for each in marks_s if max(begins_s, lead_s) < each < ends_s])
    share = np.interp(track.elapsed_s, marks_s, [0, 1, 1, 0])
    if right_m:
        share *= (track.elapsed_s > begins_s + lead_s) & (track.elapsed_s < ends_s)
    share *= (track.elapsed_s >= max(begins_s, 1e-9)) & (track.elapsed_s <= ends_s)
    xy = track.points[:, :2]
    moved = xy + np.outer(share, [north, -east]) * right_m / np.hypot(east, north)
    rise_m = share * up_m + np.nan_to_num(terrain.ground_m(moved) - terrain.ground_m(xy))
    return replace(track, points=np.column_stack([moved, track.points[:, 2] + rise_m]))


def _delayed(track: Track, by_s: float, lead_s: float, delay_s: float) -> Track | None:
    """Slower in cruise, so as to lose a given time before another. None if there is no room."""
    track = track.split([by_s] if by_s > lead_s else [])
    slowed = (_runs_m(track) > 0) & (track.elapsed_s[1:] <= by_s + 1)
    seconds = np.diff(track.elapsed_s)
    if (share := 1 - delay_s / (seconds[slowed].sum() + delay_s)) < SLOWEST_SHARE:
        return None
    stretch = np.where(slowed, 1 / share, 1.0)
    return replace(
        track,
        elapsed_s=np.append(0.0, np.cumsum(seconds * stretch)),
        used_wh=np.append(0.0, np.cumsum(np.diff(track.used_wh) * stretch)),
        speed_ms=track.speed_ms / np.append(1.0, stretch),
    )


def _runs_m(track: Track) -> Floats:
    """Of each segment on the map, and zero for one that is upright."""
    runs_m = np.linalg.norm(np.diff(track.points[:, :2], axis=0), axis=1)
    return np.where(runs_m < 0.01, 0.0, runs_m)
