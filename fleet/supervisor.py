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
from fleet.desk import Desk
from fleet.unit import Unit, route_of
from fleet.view import OrderState, Severity
from planner.airways import Airways
from planner.diversion import divert
from planner.flight import Flight

SUDDEN_LOSS = 0.05  # of the battery, between two looks: no flying explains that
CHARGE_NOISE = 0.02  # a forecast must worsen by this much to count, so that plans do not flap
RELEASE_S = 25.0  # this close to a release it is finished first, or nobody could say if it was


@dataclass
class _Watch:
    charge: float = -math.inf  # at the last look: on the ground, or forecast for the landing
    flying: bool = False
    least_charge: float = 0.0  # a forecast below this calls for a diversion
    recall: str = ""  # why it must come back without delivering more
    silent: bool = False


class Supervisor:
    def __init__(self, desk: Desk, airways: Airways) -> None:
        self._desk, self._airways = desk, airways
        self._watches = {unit: _Watch() for unit in desk.units.values()}
        self.diversion_ms: list[float] = []

    def tick(self) -> None:
        for unit, watch in self._watches.items():
            if self._is_heard(unit, watch) and (telemetry := unit.vehicle.telemetry):
                self._look(unit, watch, telemetry)

    def recall(self, unit: Unit, cause: str) -> None:
        self._watches[unit].recall = cause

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

    def _divert(self, unit: Unit, flight: Flight, watch: _Watch, cause: str) -> None:
        desk, began_s = self._desk, time.perf_counter()
        releases_s = [at_s for order, at_s in flight.deliveries if order in unit.aboard]
        if min([*releases_s, flight.end_s]) - desk.now_s < RELEASE_S:
            return
        taken = {
            pad
            for other in desk.units.values()
            if other is not unit
            for pad in (other.pad, *(f.destination for f in (other.flight, other.diversion) if f))
            if pad
        }
        situation, done = desk.situation(desk.now_s), len(flight.aboard) - len(unit.aboard)
        best = divert(self._airways, situation, flight, done, taken, not watch.recall)
        self.diversion_ms.append(1000 * (time.perf_counter() - began_s))

        way = best.flight
        if way.destination == flight.destination and len(way.track.drops) == len(releases_s):
            watch.recall, watch.least_charge = "", watch.charge - CHARGE_NOISE
            text = f"{unit.id} carries on, though {cause}: no other way is better"
            desk.log("diversion", text, unit, Severity.WARNING)
            return
        unit.diversion = way
        unit.vehicle.divert(route_of(way, desk.operation.world.projection))
        desk.log("diversion", _explain(way, cause), unit, Severity.ALARM)
        for breach in best.breaches:
            desk.log("breach", f"{breach}: no way keeps every rule", unit, Severity.ALARM)


def _explain(way: Flight, cause: str) -> str:
    where = f"diverts to {way.destination}" if way.destination else "lands where it is"
    charge = way.battery_end_wh / way.drone.aircraft.battery_wh
    kept = ", ".join(order.id for order in way.carried_on)
    load = f" and {kept} aboard" if kept else ""
    return f"{way.drone.id} {where} because {cause}; it will land with {charge:.0%}{load}"
