"""Stop a drone short of trouble with single commands, and keep it there until it can go on.

Its concerns stay open meanwhile, and are answered from the hover. That answer is often just
to resume. Should the link die, the autopilot takes its return path.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from firmware_bridge.route import Waypoint
from fleet.decisions import Answer, Rejected, Trigger
from fleet.supervision import lookout, way_on
from fleet.supervision.concern import Concern
from fleet.supervision.watch import Standby, Watch
from fleet.view import Severity
from planner.diversion import LEAD_S, Aim, Refuge, is_minor, refuge
from planner.diversion.predicament import Way, describe
from planner.diversion.refuge import ROOMY, STEP_MS
from planner.validator import Rule

ARRIVED_M, STOPPED_MS = 6.0, 3.0
SAME_M = 15.0
LATE_S = 20.0  # after it should have got there, it is taken to have come as far as it will
PATIENCE_S = {Trigger.SEPARATION: 25.0, Trigger.TRAFFIC: 120.0}  # before it seeks a way round
CHECK_S = 2.0
BETTER_GAP = 0.05
MOST_PUT_OFF = 3  # times, and then it takes the best way that there is


def find(watch: Watch) -> Refuge | None:
    desk, rest, telemetry = watch.desk, watch.rest(), watch.unit.vehicle.telemetry
    assert telemetry
    velocity_ms = np.array([telemetry.east_ms, telemetry.north_ms])
    points = np.vstack([watch.progress.position, rest.track.points[1:]])
    rest = replace(rest, track=replace(rest.track, points=points))
    return refuge(desk.airways, desk.situation(desk.now_s), rest, velocity_ms)


def rather_than(watch: Watch, way: Way) -> Refuge | None:
    """A refuge to make for before taking a way, if that is the safer."""
    if watch.aim >= Aim.DOWN or watch.put_off >= MOST_PUT_OFF:
        return None
    now_s, held = watch.desk.now_s, watch.unit.vehicle.held
    # An upload slows a drone or keeps it hovering, so one that is in a zone steps out first.
    soon_s = now_s + LEAD_S + lookout.UPON_IT_S
    inside = way.uploads and any(b.rule is Rule.ZONE and b.from_s < soon_s for b in way.breaches)
    met = [b for b in way.breaches if b.rule is Rule.SEPARATION and not is_minor(b, now_s)]
    if not (inside or (met and held and only_meetings(watch))):
        return None
    watch.put_off += 1
    if (place := find(watch)) is None:
        return None
    if inside:
        return place if len(place.steps) or not held else None
    return place if place.gap(Rule.SEPARATION) > min(b.gap for b in met) + BETTER_GAP else None


def only_meetings(watch: Watch) -> bool:
    return set(watch.concerns) <= set(PATIENCE_S)


def helps(watch: Watch, place: Refuge, concern: Concern) -> bool:
    """Whether it does better there than by flying on."""
    figures = concern.figures
    if concern.trigger in PATIENCE_S:
        gap = min(place.gap(Rule.SEPARATION), place.gap(Rule.KEEP_OUT))
        return gap > figures["share_of_separation"] + BETTER_GAP
    if watch.unit.diversion or watch.unit.vehicle.held:  # so it is not flying on as was judged
        return True
    if figures.get("share_of_margin") == 0 < place.gap(Rule.ZONE):  # it can still keep out
        return True
    return place.in_zone_s < figures.get("zone_left_in_s", math.inf)


def is_bound_for(standby: Standby, place: Refuge) -> bool:
    """To be told again would only make it stop and start."""
    ends = [*standby.steps[-1:], *place.steps[-1:]]
    return len(ends) == 2 and math.dist(*ends) < SAME_M and len(standby.steps) == len(place.steps)


def begin(watch: Watch, concerns: Sequence[Concern], place: Refuge) -> None:
    patience_s = max(PATIENCE_S.get(each.trigger, 0.0) for each in concerns)
    watch.standby = Standby(place, list(place.steps), place.reached_s + patience_s)
    # What it would have met by flying on says nothing of who may come at it there.
    watch.borne = {key: gap for key, gap in watch.borne.items() if key[0] not in lookout.GAPS}
    watch.borne |= {(b.rule, b.other): b.gap for b in place.breaches if b.rule in lookout.GAPS}
    watch.asked_s = watch.desk.now_s
    words = "stops and holds"
    if len(place.steps):
        stop, end = place.flight.track.points[[1, -1]]
        aside_m, up_m = math.dist(stop[:2], end[:2]), end[2] - stop[2]
        words = f"moves {aside_m:.0f} m aside" if aside_m > 1 else f"climbs {up_m:.0f} m"
        words += " and holds"
    onward = describe(watch.flight.destination, len(watch.flight.track.drops) - watch.drops_made)
    rejected = [
        Rejected(Answer.CARRY_ON, onward, concerns[0].cause),
        Rejected(Answer.REROUTE, onward, "a new route may take too long to upload"),
    ]
    breaches = [b for b in place.breaches if b.rule is not Rule.KEEP_OUT or b.gap < ROOMY]
    watch.record(concerns, Answer.HOLD, words, Severity.WARNING, rejected, breaches)
    _step(watch, watch.standby)


def goes_on(watch: Watch, standby: Standby) -> bool:
    """See it along its steps. False once its concerns should be answered."""
    now_s, vehicle = watch.desk.now_s, watch.unit.vehicle
    if vehicle.busy:
        return True
    if not vehicle.held or watch.aim >= Aim.DOWN:
        return False
    telemetry = vehicle.telemetry
    assert telemetry
    moving = math.hypot(telemetry.east_ms, telemetry.north_ms) > STOPPED_MS
    if (moving or standby.steps) and now_s < standby.place.reached_s + LATE_S:
        near = standby.steps and math.dist(watch.progress.position, standby.steps[0]) < ARRIVED_M
        if near and not moving:  # in braking, it may pass through the place that it is to go to
            del standby.steps[0]
            if standby.steps:
                _step(watch, standby)
        else:
            way_on.send(watch, standby)
        return True
    if now_s >= standby.until_s or not only_meetings(watch):
        return False
    if now_s < standby.checked_s + CHECK_S:
        return True
    standby.checked_s = now_s
    if clear := lookout.is_clear(watch, watch.desk.situation(now_s)):
        cause = "the other aircraft has passed"
        watch.concerns = {trigger: Concern(trigger, cause) for trigger in list(watch.concerns)[:1]}
    return not clear


def _step(watch: Watch, standby: Standby) -> None:
    to = None
    if standby.steps:
        lat, lon = watch.desk.operation.world.projection.to_lat_lon(standby.steps[0][:2])
        to = Waypoint(float(lat), float(lon), float(standby.steps[0][2]), STEP_MS)
    watch.unit.vehicle.hold(to)
