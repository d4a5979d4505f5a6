"""Weigh one drone's concerns, tell the vehicle, and put the decision on record.

An autopilot's failsafe or a pilot is never overridden. A release that is under way is
finished first, or nobody could say whether the parcel had left.
"""

import math
from collections.abc import Sequence

from fleet.decisions import Answer, Trigger
from fleet.flight_plan import escape_from_here, route_of
from fleet.supervision.concern import Concern
from fleet.supervision.health import BLIND
from fleet.supervision.watch import CHARGE_NOISE, Watch
from fleet.supervision.wording import action
from fleet.view import Severity
from planner.diversion import LEAD_S, Aim, Diversion, Predicament, divert, least_charge
from planner.flight import Flight
from planner.operation import Pad
from planner.validator import Rule

DESCENT_S = 25.0  # this near a release or a landing, only a pressing concern breaks it off
COMMITTED_S = 10.0  # and this near, nothing does
BRAKING_MS_PER_S = 5.0  # of speed, for each second of its track that it takes to stop in
MOST_FAILURES = 3  # and then it gives up its drops, for a route that is short or aboard already

UNHEARD = "it is not heard"
TAKING_OFF, CHANGING = "it is taking off", "it is changing course"
RELEASING, HOLDING = "it is releasing a parcel", "it is holding"
BRIEF = (TAKING_OFF, CHANGING, RELEASING, HOLDING)


def hindrance(watch: Watch, pressing: bool) -> str:
    """Why it cannot be told anything just now."""
    unit, progress, telemetry = watch.unit, watch.progress, watch.unit.vehicle.telemetry
    if not (telemetry and unit.heard(watch.desk.now_s)):
        return UNHEARD
    if unit.failsafe or "battery failsafe" in telemetry.faults:
        return "its autopilot or a pilot has control"
    if not BLIND.isdisjoint(telemetry.faults) or telemetry.duplicate:
        return "its position is not known"
    if not watch.seen:
        return UNHEARD
    if watch.health.fallen:
        return "it has fallen"
    if watch.landing:
        return "it is landing"
    if not (watch.aloft and telemetry.in_mission):
        return TAKING_OFF
    if unit.vehicle.busy or unit.diversion:
        return CHANGING
    if unit.vehicle.held:
        return HOLDING if watch.told_to_hold and not pressing else ""
    near_s = COMMITTED_S if pressing else DESCENT_S
    near = progress.release_in_s(watch.drops_made) < near_s and not _has_left_its_drop(watch)
    if near or unit.vehicle.releasing:
        return RELEASING
    return "it is landing" if progress.track.duration_s - progress.elapsed_s < near_s else ""


def is_overtaken(watch: Watch) -> bool:
    """Whether the route on its way to the drone is no longer worth waiting for."""
    sent = watch.unit.diversion
    if not (sent and sent.destination and any(c.pressing for c in watch.concerns.values())):
        return False
    return watch.aim >= (Aim.RETURN if sent.track.drops else Aim.DOWN) > watch.sent_for


def weigh(
    watch: Watch,
    concerns: Sequence[Concern],
    most_drops: int | None = None,
    may_upload: bool = True,
    stepping: Flight | None = None,
) -> Diversion:
    """`stepping` is the rest of its flight, if its first leg is a step that it is to finish."""
    desk, unit, rest = watch.desk, watch.unit, stepping or watch.rest()
    if len(rest.aboard) < len(unit.aboard):  # its next drop would get a parcel that is not its own
        most_drops = 0
    elif most_drops is None:
        recalled = (n for n, order in enumerate(rest.aboard) if desk.ledger.recalled(order))
        most_drops = 0 if watch.failures >= MOST_FAILURES else next(recalled, None)
    predicament = Predicament(
        rest,
        max([watch.aim, *(each.aim for each in concerns)]),
        most_drops,
        taken=_taken(watch),
        escapes={} if stepping else _escapes(watch, rest),
        uploads_fail=watch.failures > 0,
        may_upload=may_upload,
        stray=watch.stray or _has_left_its_drop(watch),
        lead_s=float(rest.track.elapsed_s[1]) if stepping else _lead_s(watch),
        energy_bias=watch.energy_bias,
        wind_error_ms=watch.anemometer.error_ms,
        doubted_wh=watch.voltmeter.doubt * unit.drone.aircraft.battery_wh * (watch.aim < Aim.DOWN),
    )
    return divert(desk.airways, desk.situation(desk.now_s), predicament)


def act(watch: Watch, concerns: Sequence[Concern], diversion: Diversion) -> None:
    desk, unit, way = watch.desk, watch.unit, diversion.way
    vehicle, rules = unit.vehicle, desk.operation.rules
    least = least_charge(rules, watch.aim, len(way.flight.track.drops))
    watch.least_charge = min(way.charge, least) - CHARGE_NOISE
    watch.borne = {(each.rule, each.other): each.gap for each in way.breaches}
    watch.answered, watch.asked_s, watch.told_to_hold = list(concerns), desk.now_s, False
    _record(watch, concerns, diversion)
    if way.answer is Answer.CARRY_ON:
        watch.put_off = 0
        if vehicle.held:
            vehicle.resume()
        else:
            watch.answered = []
        return
    unit.diversion, watch.sent_for = way.flight, watch.aim
    desk.save()  # so that a station which dies now knows what the vehicle may be flying
    if way.answer is Answer.LAND:
        vehicle.land()
    elif way.escape is not None:
        vehicle.escape(way.escape)
    else:
        send = vehicle.stage if vehicle.piloted else vehicle.divert
        send(route_of(way.flight, desk.operation.world.projection))


def _has_left_its_drop(watch: Watch) -> bool:
    """Resumed from higher up, the autopilot would give up its descent short of the ground."""
    return watch.unit.heading_for in watch.flight.track.drops and watch.progress.is_beside


def _lead_s(watch: Watch) -> float:
    telemetry = watch.unit.vehicle.telemetry
    if telemetry and (watch.unit.vehicle.held or watch.unit.vehicle.piloted):
        speed_ms = math.hypot(telemetry.east_ms, telemetry.north_ms)
        return 0.0 if watch.progress.is_beside else speed_ms / BRAKING_MS_PER_S
    return LEAD_S


def _taken(watch: Watch) -> set[Pad]:
    others = (unit for unit in watch.desk.units.values() if unit is not watch.unit)
    return {pad for other in others for pad in other.pads}


def _escapes(watch: Watch, rest: Flight) -> dict[int, Flight]:
    desk, unit = watch.desk, watch.unit
    off_route = watch.progress.is_beside or unit.vehicle.piloted
    if off_route or len(unit.vehicle.escapes) != len(unit.escapes):
        return {}
    # One whose branch is still ahead would leave it deaf to other concerns until it got there.
    numbers = [n for n, each in enumerate(unit.escapes) if each.leaves_at <= unit.heading_for]
    ways = {n: escape_from_here(desk.airways, unit, n, desk.now_s) for n in numbers}
    return {
        number: way.starting(rest.start_s, rest.battery_start_wh)
        for number, way in ways.items()
        if way
    }


def _record(watch: Watch, concerns: Sequence[Concern], diversion: Diversion) -> None:
    unit, way, severity = watch.unit, diversion.way, Severity.ALARM
    if all(each.trigger is Trigger.OPERATOR for each in concerns):
        severity = Severity.INFO
    elif way.answer in (Answer.CARRY_ON, Answer.REROUTE):
        severity = Severity.WARNING
    words = action(way, watch.flight, unit.vehicle.held)
    if unit.vehicle.piloted:
        words += " once its pilot hands it back"
    told = watch.aim is Aim.LAND  # so to land off a pad is no choice of Roost's
    grounds = diversion.rejected, [b for b in way.breaches if not (told and b.rule is Rule.OFF_PAD)]
    watch.record(concerns, way.answer, words, severity, *grounds, landing_charge=way.charge)
