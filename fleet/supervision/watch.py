"""Read one drone's telemetry, keep its flight true to it, and raise what calls for an answer.

A concern is raised once. It waits here until it can be answered, and what it rules out stays
ruled out for the rest of the flight, so no answer is ever taken back.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from firmware_bridge.telemetry import Telemetry
from fleet.decisions import Answer, Decision, Rejected, Trigger
from fleet.desk import Desk
from fleet.supervision.battery import Gauge, Voltmeter
from fleet.supervision.concern import Concern, Debounce
from fleet.supervision.health import BLIND, Health
from fleet.supervision.progress import Progress
from fleet.supervision.wind import Anemometer
from fleet.unit import SILENCE_S, Unit
from fleet.view import Severity
from maps.arrays import Floats
from planner.diversion import Aim, Refuge, in_wind, is_minor
from planner.diversion.choice import MEETINGS
from planner.flight import Flight
from planner.operation import Pad
from planner.validator import Rule, Violation

CHARGE_NOISE = 0.02  # a forecast must worsen by this much to count
SHORT_S = 3.0
OFF_TRACK_M, OFF_TRACK_S = 30.0, 5.0
OVERSHOOT_M = 300.0  # more, until it has joined a new route or come back from a hold
JOINED_S = 10.0
CLIMBING_MS = 0.3
BEHIND_S = 60.0  # each time that it loses this much more, the fleet is replanned
BIAS_STEP = 0.03  # plans are told of no smaller change


@dataclass
class Standby:
    """A hold of Roost's own."""

    place: Refuge
    steps: list[Floats]  # still to be reached
    until_s: float  # when it stops waiting for other aircraft to pass
    checked_s: float = -math.inf
    routed: bool = False  # its way on has been weighed while it steps


class Watch:
    """Over one flight, from its launch or adoption to its landing."""

    def __init__(self, desk: Desk, unit: Unit, gauge: Gauge, voltmeter: Voltmeter) -> None:
        assert unit.flight
        self.desk, self.unit, self.gauge, self.voltmeter = desk, unit, gauge, voltmeter
        self.anemometer, self.health = Anemometer(), Health(unit.drone.aircraft)
        self.origin = unit.flight.origin
        self.concerns: dict[Trigger, Concern] = {}  # not yet answered
        self.answered: list[Concern] = []  # by a request that the vehicle has yet to confirm
        self.ruling: Concern | None = None  # the gravest so far that has ruled out its drops
        self.sent_for = Aim.DELIVER  # its aim when it was last sent a route
        self.least_charge = desk.operation.rules.reserve - CHARGE_NOISE  # on landing
        self.borne: dict[tuple[Rule, str], float] = {}  # breaches already weighed, and their gaps
        self.hold_wanted = self.returning = self.stray = False
        self.told_to_hold = False  # by the operator, who alone ends it without cause
        self.told_at: Floats | None = None  # where it was at the operator's last command
        self.forsaken: Flight | None = None  # while it lands where it is: the route still aboard
        self.standby: Standby | None = None
        # Since it last changed route: ways put off for a refuge, and requests that failed.
        self.put_off = self.failures = 0
        self.staged = 0  # answers given under a pilot
        self.retry_s = self.asked_s = self.staged_s = -math.inf
        self.unpowered: Pad | None = None  # where a dead charger has been weighed already
        self._recalled = ""  # the first order aboard that must not be dropped
        self._aloft_from_s, self._unread_wh = math.inf, 0.0
        self._short, self._straying = Debounce(SHORT_S), Debounce(OFF_TRACK_S)
        self._located_s = math.inf
        self._too_windy = False
        self._breaches: list[str] = []  # by the last answer, which need no second alarm
        self.follow(unit.flight)
        if math.isnan(gauge.charge) and (telemetry := unit.vehicle.telemetry):  # found in flight
            gauge.read(telemetry.charge, None)

    def follow(self, flight: Flight) -> None:
        self.unit.flight, self.progress = flight, Progress(flight)
        self._priced_for = self.desk.operation.world.wind, (0.0, 0.0)
        self._leeway_m, self._joined = math.nan, Debounce(JOINED_S)
        self._told_end_s = flight.end_s
        self.reviewed_start_s = math.inf  # the world may have changed while it was sent

    def reconsider(self) -> None:
        """Have its flight validated afresh, whatever was borne before, meetings aside."""
        self.reviewed_start_s = math.inf
        self.borne = {key: gap for key, gap in self.borne.items() if key[0] in MEETINGS}

    @property
    def flight(self) -> Flight:
        assert self.unit.flight
        return self.unit.flight

    @property
    def aim(self) -> Aim:
        """A command to land stands only while it is being carried out."""
        if any(each.aim is Aim.LAND for each in (*self.concerns.values(), *self.answered)):
            return Aim.LAND
        return self.ruling.aim if self.ruling else Aim.DELIVER

    @property
    def landing(self) -> bool:
        return self.forsaken is not None

    @property
    def aloft(self) -> bool:
        return self._aloft_from_s < math.inf

    @property
    def seen(self) -> bool:
        """After a silence, the first thing that is heard is seldom its position."""
        now_s = self.desk.now_s
        return self.unit.heard(now_s) and now_s - self._located_s < SILENCE_S

    @property
    def drops_made(self) -> int:
        due = self.flight.aboard[: len(self.flight.track.drops)]
        aboard = {order.id for order in self.unit.aboard}
        return sum(order.id not in aboard for order in due)

    @property
    def charge(self) -> float:
        """What can be counted on."""
        return self.gauge.charge - self.voltmeter.doubt

    @property
    def energy_bias(self) -> float:
        return self.gauge.bias * self.progress.slowness

    @property
    def landing_charge(self) -> float:
        needed_wh = self.progress.left_wh * max(1.0, self.energy_bias)
        return self.charge - needed_wh / self.unit.drone.aircraft.battery_wh

    def rest(self) -> Flight:
        """The flight from here on. A drone that is silent is taken to have kept to it."""
        unit, now_s, flight = self.unit, self.desk.now_s, self.flight
        seen = self.seen and self.aloft
        track = self.progress.rest() if seen else flight.track.after(now_s - flight.start_s)
        if (made := self.drops_made + len(track.drops) - len(flight.track.drops)) > 0:
            track = track.after(track.elapsed_s[track.drops[made - 1]])  # since it was located
        aboard = flight.aboard[len(flight.track.drops) - len(track.drops) :]
        battery_wh = self.charge * unit.drone.aircraft.battery_wh
        return Flight(unit.drone, None, flight.destination, aboard, track, now_s, battery_wh)

    def raise_(self, concern: Concern | None) -> None:
        if concern:
            gravest = self.ruling.aim if self.ruling else Aim.RECHARGE
            if gravest < concern.aim < Aim.LAND:
                self.ruling = concern
            waiting = self.concerns.get(concern.trigger)
            if waiting is None or concern.weight >= waiting.weight:
                self.concerns[concern.trigger] = concern

    def record(
        self,
        concerns: Sequence[Concern],
        answer: Answer,
        action: str,
        severity: Severity,
        rejected: Sequence[Rejected] = (),
        breaches: Sequence[Violation] = (),
        **more_figures: float,
    ) -> None:
        figures = {
            "charge": self.charge,
            "landing_charge_unchanged": self.landing_charge,
            "energy_bias": self.energy_bias,
            "wind_error_ms": math.hypot(*self.anemometer.error_ms),
            **more_figures,
        }
        concerns = sorted(concerns, key=lambda each: each.weight, reverse=True)
        for concern in concerns:
            figures |= concern.figures
        decision = Decision(
            self.desk.next_event,
            self.desk.now_s,
            self.unit.id,
            concerns[0].trigger,
            ", and ".join(each.cause for each in concerns),
            answer,
            action,
            {name: round(float(n), 3) for name, n in figures.items() if math.isfinite(n)},
            list(rejected),
            [each.detail for each in breaches],
        )
        self.desk.decide(decision, severity)
        now_s = self.desk.now_s
        told, self._breaches = self._breaches, [str(b) for b in breaches if not is_minor(b, now_s)]
        for text in dict.fromkeys(each for each in self._breaches if each not in told):
            self.desk.log("breach", f"{text}: no way keeps every rule", self.unit, Severity.ALARM)

    def look(self, telemetry: Telemetry, battery_is_fresh: bool) -> None:
        if not telemetry.on_ground:
            self._aloft_from_s = min(self._aloft_from_s, self.desk.now_s)
        self._check_health(telemetry)
        # A parked drone seldom says where it is, so its last position can be from long before.
        placed = telemetry.position_s > self._aloft_from_s - SILENCE_S
        if placed and BLIND.isdisjoint(telemetry.faults):
            self._locate(telemetry)
            self._check_wind(telemetry)
        if battery_is_fresh:
            self._check_battery(telemetry)
        self._check_orders()
        self._forecast(telemetry)

    def _check_health(self, telemetry: Telemetry) -> None:
        health, world, now_s = self.health, self.desk.operation.world, self.desk.now_s
        self._ground(health.fall(telemetry, now_s))
        self._ground(health.faults(telemetry, now_s))
        if health.stricken:
            ground_m = world.terrain.ground_m(world.projection.to_xy(telemetry.lat, telemetry.lon))
            health.settle(telemetry.alt_amsl_m - float(ground_m), now_s)

    def _locate(self, telemetry: Telemetry) -> None:
        desk, unit, progress = self.desk, self.unit, self.progress
        xy = desk.operation.world.projection.to_xy(telemetry.lat, telemetry.lon).tolist()
        position, at_s = np.array([*xy, telemetry.alt_amsl_m]), telemetry.position_s
        if gap := at_s - self._located_s >= SILENCE_S:  # what could wait may now be urgent
            self.reviewed_start_s = math.inf
        self._located_s = at_s
        heading_for = min(unit.heading_for, len(progress.track.points) - 1)
        if not (under_way := telemetry.in_mission and not (unit.vehicle.held or self.landing)):
            progress.leave()
        # A pilot or a hold can make it climb from a drop with the parcel still aboard.
        been_down = unit.vehicle.releasing or (under_way and not progress.is_beside)
        released = been_down and telemetry.up_ms > CLIMBING_MS
        stretch_s = progress.locate(position, released, heading_for, self.drops_made, at_s)
        self._unread_wh += progress.predicted_wh(*stretch_s)
        if under_way and not (unit.vehicle.busy or gap):
            progress.time(*stretch_s)
        self._check_track(under_way)

    def _check_track(self, under_way: bool) -> None:
        now_s, progress = self.desk.now_s, self.progress
        if not under_way or math.isnan(self._leeway_m):  # a slow upload leaves it far on
            self._leeway_m = progress.aside_m + OVERSHOOT_M
        if self._joined.holds(under_way and not progress.is_beside, now_s):
            self._leeway_m = 0.0
        astray = progress.aside_m > OFF_TRACK_M + self._leeway_m
        was_stray, self.stray = self.stray, self._straying.holds(astray, now_s)
        if self.stray and not was_stray and self.aim < Aim.SHELTER:
            cause, figures = f"it is {progress.aside_m:.0f} m off its track", progress.aside_m
            self._ground(Concern(Trigger.OFF_TRACK, cause, {"aside_m": figures}, Aim.SHELTER, True))

    def _check_wind(self, telemetry: Telemetry) -> None:
        desk, anemometer = self.desk, self.anemometer
        anemometer.read(telemetry.wind, desk.operation.world, self.progress.position, desk.now_s)
        speed_ms, limit_ms = anemometer.speed_ms, self.unit.drone.aircraft.wind_limit_ms
        self.unit.wind_ms, self.unit.wind_s = speed_ms, desk.now_s
        if speed_ms > limit_ms and not self._too_windy:
            self._too_windy = True
            cause = f"it measures a wind of {speed_ms:.1f} m/s, over its limit of {limit_ms:g} m/s"
            self.raise_(Concern(Trigger.WEATHER, cause, {"wind_ms": speed_ms}, Aim.SHELTER, True))

    def _check_battery(self, telemetry: Telemetry) -> None:
        unit = self.unit
        predicted, self._unread_wh = self._unread_wh / unit.drone.aircraft.battery_wh, 0.0
        self._ground(self.gauge.read(telemetry.charge, predicted if self.aloft else None))
        aloft_s = self.desk.now_s - self._aloft_from_s
        self._ground(self.voltmeter.read(telemetry, self.gauge.charge, aloft_s))
        thirst = max(1.0, self.gauge.bias)
        if abs(thirst - unit.thirst) > BIAS_STEP and not unit.defect:
            if thirst > unit.thirst and unit.queue:
                self.desk.replan(f"{unit.id} uses {thirst - 1:.0%} more energy than predicted")
            unit.thirst = thirst

    def _check_orders(self) -> None:
        for order in self.flight.aboard[self.drops_made : len(self.flight.track.drops)]:
            if why := self.desk.ledger.recalled(order):
                if order.id != self._recalled:
                    self._recalled = order.id
                    self.raise_(Concern(Trigger.ORDER, why))
                return

    def _forecast(self, telemetry: Telemetry) -> None:
        """Set the flight's start and charge so that it ends when and how it now will."""
        desk, unit, progress = self.desk, self.unit, self.progress
        wind, error_ms = desk.operation.world.wind, self.anemometer.error_ms
        if wind is not self._priced_for[0] or error_ms != self._priced_for[1]:
            self._priced_for = wind, error_ms
            progress.priced = in_wind(desk.operation, self.flight, error_ms).track
        charge = self.landing_charge
        at_s = max(telemetry.position_s, min(self._aloft_from_s, desk.now_s))
        unit.flight = replace(
            self.flight,
            start_s=at_s - progress.elapsed_s + progress.rejoining_s,
            battery_start_wh=charge * unit.drone.aircraft.battery_wh + progress.track.energy_wh,
        )
        if self._short.holds(charge < self.least_charge, desk.now_s) and not unit.diversion:
            self.least_charge = charge - CHARGE_NOISE
            self.raise_(Concern(Trigger.BATTERY, self._why_short(charge), aim=Aim.RECHARGE))
        behind_s = unit.flight.end_s - self._told_end_s
        if behind_s > BEHIND_S and not (self.landing or unit.defect):
            self._told_end_s = unit.flight.end_s
            if telemetry.in_mission and not (unit.vehicle.held or unit.vehicle.busy):
                text = f"{unit.id} has lost {behind_s:.0f} s, and carries on"
                desk.log("schedule", text, unit, Severity.WARNING)
            desk.replan(f"{unit.id} is behind schedule")

    def _why_short(self, charge: float) -> str:
        cause = f"it would land with {charge:.0%}" if charge > 0 else "it would run out of charge"
        if (more := self.energy_bias - 1) >= BIAS_STEP:
            cause += f", using {more:.0%} more energy than predicted"
        if any(self.anemometer.error_ms):
            cause += f", in a wind {math.hypot(*self.anemometer.error_ms):.0f} m/s off the forecast"
        return cause

    def _ground(self, concern: Concern | None) -> None:
        if concern:
            self.desk.ground(self.unit, concern.cause)
            self.raise_(concern)
