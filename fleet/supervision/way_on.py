"""Send a drone its way on while it is still stepping out of a zone.

Until it has one, its mission leads back through the zone, and that is what a pilot would hand
back to or a failsafe follow. An upload does not slow a step, so the wait at the edge goes too.
"""

import math
from dataclasses import replace

import numpy as np

from fleet.decisions import Trigger
from fleet.supervision import answering
from fleet.supervision.watch import Standby, Watch
from maps.arrays import Floats
from planner.diversion import Aim
from planner.diversion.refuge import STEP_MS
from planner.flight import Flight, Track

UNDER_WAY_M = 30.0  # from where it stopped, and from any drop that it would climb out of first
WORTH_M = 80.0  # still to go


def send(watch: Watch, standby: Standby) -> None:
    """Tried once. If its own route will do from there, it resumes that once it has arrived."""
    if not _is_due(watch, standby):
        return
    standby.routed, concerns = True, list(watch.concerns.values())
    diversion = answering.weigh(
        watch, concerns, stepping=_by_way_of(watch.rest(), standby.steps[0])
    )
    if diversion.way.uploads and diversion.is_sound:
        watch.concerns = {}
        answering.act(watch, concerns, diversion)


def _is_due(watch: Watch, standby: Standby) -> bool:
    zone = watch.concerns.get(Trigger.ZONE)
    if standby.routed or len(standby.steps) != 1 or not zone or watch.aim >= Aim.DOWN:
        return False
    here, end = watch.progress.position[:2], standby.steps[0][:2]
    stop = standby.place.flight.track.points[1, :2]
    on_its_way = WORTH_M < math.dist(here, end) < math.dist(stop, end) - UNDER_WAY_M
    clear = on_its_way and math.dist(here, watch.rest().track.points[1, :2]) > UNDER_WAY_M
    return clear and not answering.hindrance(watch, zone.pressing)


def _by_way_of(rest: Flight, place: Floats) -> Flight:
    """With a first leg to there, on top of the time and energy of the others."""
    track = rest.track
    step_s = math.dist(track.points[0], place) / STEP_MS
    step_wh = step_s * track.energy_wh / track.duration_s
    longer = Track(
        np.insert(track.points, 1, place, axis=0),
        np.append(0.0, track.elapsed_s + step_s),
        np.append(0.0, track.used_wh + step_wh),
        np.append(STEP_MS, track.speed_ms),
        tuple(point + 1 for point in track.drops),
    )
    return replace(rest, track=longer)
