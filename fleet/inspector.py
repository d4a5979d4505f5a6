"""Preflight for every drone on a pad, so that the operator sees findings before approving.

A simulated vehicle's parameters are put right unasked. A real one's are changed only by `mend`.
"""

import math

from firmware_bridge.preflight import Needs
from fleet.desk import Desk
from fleet.errors import FleetError
from fleet.unit import UNFIT, Unit
from fleet.view import Severity
from maps.world import World

RECHECK_S = 10.0  # while something is wrong
SETTLING_S = 30.0  # a fix or a gauge may take this long, and is no news until then


class Inspector:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._due_s = dict.fromkeys(desk.units.values(), -math.inf)
        self._unfit_s: dict[Unit, float] = {}  # since when; infinite once the operator is told
        for unit in desk.units.values():
            aircraft = unit.drone.aircraft
            unit.vehicle.needs = Needs(
                aircraft.climb_ms, aircraft.descent_ms, cruise_ms=aircraft.airspeed_ms
            )
        self._serve(desk.operation.world)

    def tick(self) -> None:
        now_s, world = self._desk.now_s, self._desk.operation.world
        if world.terrain is not self._served:
            self._serve(world)
        for unit, due_s in self._due_s.items():
            refused = due_s == math.inf and unit.findings  # by a load or a launch
            if (now_s >= due_s or refused) and self._is_idle(unit):
                self._due_s[unit] = now_s + RECHECK_S
                if unit.simulated and any(finding.changes for finding in unit.findings):
                    unit.vehicle.configure()
                else:
                    unit.vehicle.check()

    def checked(self, unit: Unit) -> None:
        desk, unit.checked = self._desk, True
        if not unit.findings:
            self._due_s[unit] = math.inf
            self._unfit_s.pop(unit, None)
            if unit.defect == UNFIT:
                unit.defect = ""
                desk.log("preflight", f"{unit.id} now passes preflight", unit)
                desk.replan(f"{unit.id} is back in service")
            return
        first = unit not in self._unfit_s
        self._due_s[unit] = desk.now_s + (0 if first else RECHECK_S)
        if desk.now_s - self._unfit_s.setdefault(unit, desk.now_s) >= SETTLING_S:
            self._unfit_s[unit] = math.inf
            for finding in unit.findings:
                desk.log("preflight", f"{unit.id}: {finding}", unit, Severity.WARNING)
        if self._unfit_s[unit] == math.inf:
            desk.ground(unit, UNFIT)

    def mend(self, unit: Unit) -> None:
        """Write the parameters that the findings ask for. This is the operator's word."""
        changes = [f"{name} = {value:g}" for f in unit.findings for name, value in f.changes]
        if not changes:
            raise FleetError(f"{unit.id} has no parameters that preflight asks to change.")
        if not self._is_idle(unit):
            raise FleetError(f"{unit.id} is flying, silent or busy; try again when it is parked.")
        self._desk.log("preflight", f"Setting on {unit.id}: {', '.join(changes)}", unit)
        unit.vehicle.configure()

    def _is_idle(self, unit: Unit) -> bool:
        telemetry = unit.vehicle.telemetry
        parked = unit.flight is None and telemetry is not None and not telemetry.armed
        return parked and unit.heard(self._desk.now_s) and not unit.vehicle.busy

    def _serve(self, world: World) -> None:
        """A new function for new terrain, since answers are cached by the function."""
        terrain, projection = world.terrain, world.projection

        def ground_m(lat: float, lon: float) -> float:
            return float(terrain.ground_m(projection.to_xy(lat, lon)))

        self._served = terrain
        for unit in self._due_s:
            unit.vehicle.terrain = ground_m
