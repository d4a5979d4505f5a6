"""Watch each drone's telemetry against its flight, and change the flight when it must.

The drone in trouble is answered first, with a diversion; the fleet is replanned after.
An autopilot's failsafe or a pilot is never overridden.
"""

import math
import time
from dataclasses import dataclass

import numpy as np

from firmware_bridge.events import Failed
from firmware_bridge.telemetry import Telemetry
from fleet.decisions import Command
from fleet.desk import Desk
from fleet.flight_plan import route_of
from fleet.flight_review import breaches_ahead
from fleet.unit import Unit
from fleet.view import OrderState, Severity
from planner.diversion import Diversion, divert
from planner.flight import Flight, Track
from planner.validator import Rule, Violation

SUDDEN_LOSS = 0.05  # of the battery, between two looks: no flying explains that
CHARGE_NOISE = 0.02  # a forecast must worsen by this much to count, so that plans do not flap
RELEASE_S = 25.0  # this close to a release it is finished first, or nobody could say if it was
REVIEW_S = 5.0  # between tries to find a way round a new zone


@dataclass
class _Watch:
    charge: float = -math.inf  # at the last look: on the ground, or forecast for the landing
    flying: bool = False
    least_charge: float = 0.0  # a forecast below this calls for a diversion
    recall: str = ""  # why it must come back without delivering more
    silent: bool = False


@dataclass
class _Review:
    """Of a flight that was cleared against other zones than the present ones."""

    due_s: float
    alarmed: bool = False
    way_out: Track | None = None  # the best that there was, though it starts in the zone


class Supervisor:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._reviews: dict[Unit, _Review] = {}
        self._watches = {unit: _Watch() for unit in desk.units.values()}
        self.diversion_ms: list[float] = []

    def tick(self) -> None:
        for unit, watch in self._watches.items():
            if self._is_heard(unit, watch) and (telemetry := unit.vehicle.telemetry):
                self._look(unit, watch, telemetry)
        for unit, review in list(self._reviews.items()):
            if self._desk.now_s >= review.due_s and not unit.diversion:
                self._review(unit, review)

    def review(self) -> None:
        """The world has changed under the flights in the air."""
        for unit in self._watches:
            if unit.flight:
                review = self._reviews.setdefault(unit, _Review(0.0))
                review.due_s, review.way_out = self._desk.now_s, None

    def recall(self, unit: Unit, cause: str) -> None:
        self._watches[unit].recall = cause

    def refusal(self, unit: Unit, command: Command) -> str:
        """Why the operator's command cannot be carried out; empty if it can."""
        if unit.flight is None:
            return "it is not flying"
        return "" if command is Command.RETURN else "its autopilot offers no such command"

    def command(self, unit: Unit, command: Command) -> None:
        self.recall(unit, f"the operator said to {command.value}")

    def diverted(self, unit: Unit) -> None:
        desk, flight = self._desk, unit.diversion
        assert flight
        unit.flight, unit.diversion = flight, None
        landing_charge = flight.battery_end_wh / unit.drone.aircraft.battery_wh
        least_charge = min(landing_charge, desk.operation.rules.reserve) - CHARGE_NOISE
        self._watches[unit] = _Watch(flying=True, least_charge=least_charge)
        unit.queue.clear()
        for order in flight.carried_on:
            if order in unit.aboard:
                reason = f"aboard {unit.id}, which was diverted"
                desk.ledger.move(order, OrderState.ABOARD, unit.id, reason=reason)
        desk.store.end_flight(unit.id, "diverted", desk.now_s, unit.battery_wh)
        desk.store.start_flight(flight)
        desk.replan(f"{unit.id} was diverted")

    def failed(self, unit: Unit, event: Failed) -> None:
        """The cause is still there, so the next look tries again."""
        unit.diversion = None
        text = f"{unit.id} is still on its old route: {event.reason}"
        self._desk.log("diversion failed", text, unit, Severity.ALARM)

    def _is_heard(self, unit: Unit, watch: _Watch) -> bool:
        heard = unit.heard(self._desk.now_s)
        if heard == watch.silent and unit.vehicle.telemetry:
            watch.silent = not heard
            if heard:
                self._desk.log("link", f"{unit.id} is heard again", unit)
            else:
                onward = "; it flies on along its mission" if unit.flight else ""
                self._desk.log("link", f"{unit.id} has gone silent{onward}", unit, Severity.WARNING)
        return heard

    def _look(self, unit: Unit, watch: _Watch, telemetry: Telemetry) -> None:
        desk, flight = self._desk, unit.flight
        if watch.flying != (flight is not None):
            least_charge = desk.operation.rules.reserve - CHARGE_NOISE
            watch = self._watches[unit] = _Watch(flying=not watch.flying, least_charge=least_charge)
        if telemetry.faults:
            desk.ground(unit, ", ".join(telemetry.faults))
        if flight and not telemetry.in_mission:
            self._yield_control(unit, telemetry)
            return

        charge = telemetry.charge
        if flight:
            flight = unit.flight = self._tracked(unit, flight, telemetry)
            charge = flight.battery_end_wh / unit.drone.aircraft.battery_wh
        if watch.charge - charge > SUDDEN_LOSS:
            desk.ground(unit, f"its battery suddenly lost {watch.charge - charge:.0%}")
            watch.recall = "its battery cannot be trusted"
        watch.charge = charge
        if flight and not unit.vehicle.busy and not telemetry.faults:
            if watch.recall:
                self._divert(unit, flight, watch, watch.recall)
            elif charge < watch.least_charge:
                self._divert(unit, flight, watch, f"it would land with {charge:.0%}")

    def _yield_control(self, unit: Unit, telemetry: Telemetry) -> None:
        if telemetry.armed and not telemetry.on_ground and not unit.vehicle.busy:
            if not unit.failsafe:
                text = (
                    f"{unit.id} left its mission for {telemetry.mode}; Roost will not override it"
                )
                self._desk.log("failsafe", text, unit, Severity.ALARM)
            unit.failsafe = True
            self._desk.ground(unit, f"it left its mission for {telemetry.mode}")

    def _tracked(self, unit: Unit, flight: Flight, telemetry: Telemetry) -> Flight:
        """The flight, with the start and the charge that would put the drone where it is."""
        xy = self._desk.operation.world.projection.to_xy(telemetry.lat, telemetry.lon)
        position = np.append(xy, telemetry.alt_amsl_m)
        elapsed_s = flight.track.elapsed_at_s(position, unit.vehicle.waypoint + 1)
        battery_wh = unit.battery_wh + flight.track.used_at_wh(elapsed_s)
        return flight.starting(telemetry.position_s - elapsed_s, battery_wh)

    def _review(self, unit: Unit, review: _Review) -> None:
        """Until the rest of its flight keeps the zone rule, look for a way that does."""
        desk, flight = self._desk, unit.flight
        ahead = breaches_ahead(desk.operation, desk.situation(desk.now_s), flight) if flight else []
        trespass = next((each for each in ahead if each.rule is Rule.ZONE), None)
        if flight is None or trespass is None or flight.track is review.way_out:
            del self._reviews[unit]
            return
        best = None if (hindrance := self._hindrance(unit)) else self._best_way(unit, flight)
        if best and _is_way_round(best, ahead):
            review.way_out = best.flight.track
            self._send(unit, best, f"its route {trespass.detail}")
        elif not review.alarmed:
            review.alarmed = True
            text = f"{trespass}, and flies on: {hindrance or 'no way keeps clear of it'}"
            desk.log("breach", text, unit, Severity.ALARM)
        review.due_s = desk.now_s + REVIEW_S

    def _hindrance(self, unit: Unit) -> str:
        """Why it cannot be sent another way just now."""
        telemetry = unit.vehicle.telemetry
        if not (telemetry and unit.heard(self._desk.now_s)):
            return "it is not heard"
        if unit.vehicle.busy:
            return "it is taking off"
        return "" if telemetry.in_mission and not telemetry.faults else "it cannot be commanded"

    def _divert(self, unit: Unit, flight: Flight, watch: _Watch, cause: str) -> None:
        if (best := self._best_way(unit, flight)) is None:
            return
        way, releases = best.flight, len(_releases_s(unit, flight))
        if way.destination == flight.destination and len(way.track.drops) == releases:
            watch.recall, watch.least_charge = "", watch.charge - CHARGE_NOISE
            text = f"{unit.id} carries on, though {cause}: no other way is better"
            self._desk.log("diversion", text, unit, Severity.WARNING)
        else:
            self._send(unit, best, cause)

    def _best_way(self, unit: Unit, flight: Flight) -> Diversion | None:
        """None while a release or the landing is too near to interrupt."""
        desk, began_s = self._desk, time.perf_counter()
        if min([*_releases_s(unit, flight), flight.end_s]) - desk.now_s < RELEASE_S:
            return None
        taken = {
            pad
            for other in desk.units.values()
            if other is not unit
            for pad in (other.pad, *(f.destination for f in (other.flight, other.diversion) if f))
            if pad
        }
        situation, done = desk.situation(desk.now_s), len(flight.aboard) - len(unit.aboard)
        best = divert(desk.airways, situation, flight, done, taken, not self._watches[unit].recall)
        self.diversion_ms.append(1000 * (time.perf_counter() - began_s))
        return best

    def _send(self, unit: Unit, best: Diversion, cause: str) -> None:
        desk, way = self._desk, best.flight
        unit.diversion = way
        unit.vehicle.divert(route_of(way, desk.operation.world.projection))
        desk.log("diversion", _explain(way, cause), unit, Severity.ALARM)
        for breach in best.breaches:
            desk.log("breach", f"{breach}: no way keeps every rule", unit, Severity.ALARM)


def _releases_s(unit: Unit, flight: Flight) -> list[float]:
    return [at_s for order, at_s in flight.deliveries if order in unit.aboard]


def _is_way_round(way: Diversion, ahead: list[Violation]) -> bool:
    """Whether it keeps clear of zones or leads to a pad, and breaks no new, graver rule."""
    borne = {each.rule for each in ahead} - (set() if way.flight.destination else {Rule.ZONE})
    return all(each.rule > Rule.ZONE or each.rule in borne for each in way.breaches)


def _explain(way: Flight, cause: str) -> str:
    where = f"diverts to {way.destination}" if way.destination else "lands where it is"
    charge = way.battery_end_wh / way.drone.aircraft.battery_wh
    kept = ", ".join(order.id for order in way.carried_on)
    load = f" and {kept} aboard" if kept else ""
    return f"{way.drone.id} {where} because {cause}; it will land with {charge:.0%}{load}"
