"""Keep the mission of a piloted drone fit to be handed back to.

The pilot may hand back while the link is down, and the old mission may by then lead through a
zone or to a closed pad. So whenever they hold it still, its concerns are answered with a route
that waits aboard. The aircraft stays the pilot's: its mode is never changed.
"""

import math

from firmware_bridge.telemetry import Telemetry
from fleet.decisions import Answer
from fleet.supervision import answering, standing_by
from fleet.supervision.health import BLIND
from fleet.supervision.watch import Watch
from planner.diversion import Aim

RETRY_S = 2.0
MOST_STAGED = 4  # on a flight. Each lengthens the mission, which must keep room for later routes


def follow(watch: Watch, telemetry: Telemetry) -> None:
    """From each new place, the way to its next waypoint is another."""
    if _is_moving(telemetry):
        watch.reconsider()


def prepare(watch: Watch) -> None:
    due = watch.desk.now_s >= watch.staged_s + RETRY_S and watch.staged < MOST_STAGED
    if not (due and _is_ready(watch)) or standing_by.only_meetings(watch):
        return
    watch.staged_s, concerns = watch.desk.now_s, list(watch.concerns.values())
    diversion = answering.weigh(watch, concerns)
    # Landing is the pilot's to decide, and until a release is judged, the next parcel is unknown.
    unsure = watch.unit.vehicle.releasing and diversion.way.flight.track.drops
    if diversion.way.answer is not Answer.LAND and not unsure:
        watch.concerns, watch.staged = {}, watch.staged + 1
        answering.act(watch, concerns, diversion)


def _is_ready(watch: Watch) -> bool:
    unit, telemetry = watch.unit, watch.unit.vehicle.telemetry
    if not (telemetry and watch.seen and unit.failsafe) or unit.vehicle.busy or unit.diversion:
        return False
    located = BLIND.isdisjoint(telemetry.faults) and not telemetry.duplicate
    flying = not (telemetry.on_ground or telemetry.failsafe or watch.health.fallen)
    return located and flying and not _is_moving(telemetry) and watch.aim < Aim.DOWN


def _is_moving(telemetry: Telemetry) -> bool:
    speed_ms = math.hypot(telemetry.east_ms, telemetry.north_ms, telemetry.up_ms)
    return speed_ms > standing_by.STOPPED_MS
