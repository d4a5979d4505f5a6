"""What is followed of one drone all day: its link, its battery, and who is in control."""

import math

from firmware_bridge.telemetry import Telemetry
from fleet.arrivals import pad_at
from fleet.decisions import Answer, Trigger
from fleet.desk import Desk
from fleet.supervision import handback, intent
from fleet.supervision.battery import Gauge, Voltmeter
from fleet.supervision.concern import Concern, Debounce
from fleet.supervision.health import BLIND, FAULTY_S
from fleet.supervision.watch import Watch
from fleet.unit import Unit
from fleet.view import Severity

BOOT_S = 60.0
LOOK_S = 1.5  # at the most, should its battery not be reported
PARKED_LOOK_S = 1.0
BOOTING_S = 30.0  # for its sensors to start. Preflight keeps it down meanwhile.
OVERDUE_S = 300.0  # a silent drone is missing this long after it should have landed


class Attendant:
    def __init__(self, desk: Desk, unit: Unit) -> None:
        self._desk, self._unit = desk, unit
        self._gauge, self._voltmeter = Gauge(), Voltmeter()
        self._watch: Watch | None = None
        self._seen: tuple[float, bool, tuple[str, ...]] = (math.nan, False, ())
        self._looked_s, self._booted_s = -math.inf, math.inf
        self._faulty = Debounce(FAULTY_S)
        self._silent, self._reboots = False, 0

    @property
    def watch(self) -> Watch | None:
        """For as long as the drone has a flight."""
        unit = self._unit
        if unit.flight is None:
            if self._watch and unit.defect:  # what a faulty flight taught says nothing of the next
                self._gauge = Gauge()
            self._watch = unit.shadow = None
        elif self._watch is None:
            self._gauge.recall(unit.thirst)
            self._watch = Watch(self._desk, unit, self._gauge, self._voltmeter)
            intent.recall(self._watch)
        return self._watch

    def look(self) -> None:
        """At once if there is news, and so about once a second."""
        now_s = self._desk.now_s
        if self._unit.flight is None and abs(now_s - self._looked_s) < PARKED_LOOK_S:
            return
        if (telemetry := self._unit.vehicle.telemetry) is None or not self._is_heard():
            return
        seen = telemetry.battery_s, telemetry.in_mission, telemetry.faults
        if seen == self._seen and abs(now_s - self._looked_s) < LOOK_S:
            return
        fresh = telemetry.battery_s != self._seen[0]
        self._seen, self._looked_s = seen, now_s
        self._check_reboots(telemetry)
        if watch := self.watch:
            self._check_control(watch, telemetry)
            watch.look(telemetry, fresh)
        else:
            self._look_on_the_ground(telemetry, fresh)

    def _is_heard(self) -> bool:
        desk, unit = self._desk, self._unit
        heard = unit.heard(desk.now_s)
        if heard and self._silent:
            desk.log("link", f"{unit.id} is heard again", unit)
        elif not (heard or self._silent):
            way = (
                "holds, and will take its return path"
                if unit.vehicle.held
                else "flies on along its mission"
            )
            onward = f"; it {way}" if unit.flight and not unit.failsafe else ""
            desk.log("link", f"{unit.id} has gone silent{onward}", unit, self._unless_swapping())
        elif not heard and unit.flight and desk.now_s > unit.flight.end_s + OVERDUE_S:
            desk.ground(unit, f"it is missing, and was bound for {unit.flight.destination}")
        self._silent = not heard
        return heard

    def _look_on_the_ground(self, telemetry: Telemetry, fresh: bool) -> None:
        """A position that is not yet known is left to preflight, which waits for it."""
        now_s, faults = self._desk.now_s, [each for each in telemetry.faults if each not in BLIND]
        self._booted_s = min(self._booted_s, now_s)
        if self._faulty.holds(bool(faults) and now_s > self._booted_s + BOOTING_S, now_s):
            self._desk.ground(self._unit, ", ".join(faults))
        if fresh and telemetry.on_ground:
            self._voltmeter.rest(telemetry)
            if concern := self._gauge.read(telemetry.charge, None):
                self._desk.ground(self._unit, concern.cause)

    def _check_reboots(self, telemetry: Telemetry) -> None:
        desk, unit = self._desk, self._unit
        if telemetry.reboots <= self._reboots:
            return
        self._reboots, self._booted_s = telemetry.reboots, desk.now_s
        desk.log("reboot", f"{unit.id}'s autopilot has restarted", unit, self._unless_swapping())
        # The news can come before that of its landing.
        pad = pad_at(desk.operation, telemetry.lat, telemetry.lon)
        if (watch := self.watch) and watch.aloft and not pad:
            desk.ground(unit, "its autopilot restarted in flight")
        else:
            self._gauge.forget_charge()

    def _unless_swapping(self) -> Severity:
        """A pack is changed with the power off, and its crew may confirm that before it boots."""
        unit = self._unit
        in_hand = not unit.flight and self._desk.now_s < unit.handled_s + BOOT_S
        return Severity.INFO if unit.swapping or in_hand else Severity.WARNING

    def _check_control(self, watch: Watch, telemetry: Telemetry) -> None:
        unit = self._unit
        if telemetry.in_mission and unit.failsafe:
            unit.failsafe = False
            watch.reconsider()
            watch.raise_(Concern(Trigger.FAILSAFE, "it has been handed back to its mission"))
        flying = telemetry.armed and not telemetry.on_ground
        if flying and not (telemetry.in_mission or unit.failsafe or unit.vehicle.busy):
            faulty = bool(telemetry.faults)
            who = "its autopilot's failsafe" if telemetry.failsafe else "a pilot or a failsafe"
            yield_control(watch, f"{who} has taken it into {telemetry.mode}", faulty)
        if unit.vehicle.piloted:
            handback.follow(watch, telemetry)
        adrift = unit.vehicle.held and not (unit.vehicle.busy or watch.told_to_hold)
        reviewed = watch.reviewed_start_s < math.inf  # which may find why it stopped
        if adrift and reviewed and not (watch.standby or watch.concerns):
            watch.raise_(Concern(Trigger.OFF_TRACK, "it has not left its hold"))


def yield_control(watch: Watch, cause: str, faulty: bool) -> None:
    unit, concern = watch.unit, Concern(Trigger.FAILSAFE, cause)
    unit.failsafe, watch.standby = True, None
    watch.hold_wanted = watch.told_to_hold = False
    action = "is left alone, and other drones are kept clear"
    watch.record([concern], Answer.CARRY_ON, action, Severity.ALARM)
    for waiting in (watch.concerns.get(each) for each in (Trigger.ZONE, Trigger.PAD)):
        if waiting:  # the pilot needs to be told, as the old mission may lead into it
            text = f"{unit.id} cannot be turned, though {waiting.cause}: {cause}"
            watch.desk.log("breach", text, unit, Severity.ALARM)
    if faulty:
        watch.desk.ground(unit, cause)
