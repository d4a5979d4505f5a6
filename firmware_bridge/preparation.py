"""Readying a parked vehicle: preflight, parameters, and loading all that a flight carries.

Parameters are read afresh for each flight, since another station may have changed them,
and are written only by `configure`.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

from firmware_bridge import parameters
from firmware_bridge.autopilots import Firmware, identify
from firmware_bridge.codec import Message, mavlink
from firmware_bridge.dialogue import PATIENCE_S, Dialogue, Exchange
from firmware_bridge.errors import RequestError
from firmware_bridge.fences import load_fences, load_rally
from firmware_bridge.layout import Mission
from firmware_bridge.preflight import Finding, Needs, battery_finding, summary
from firmware_bridge.route import FlightPlan
from firmware_bridge.telemetry import GPS_LOST, NO_ESTIMATE, Status, Telemetry
from firmware_bridge.terrain import TerrainServer
from firmware_bridge.transfer import still_holds, upload

SITL_ONLY = "SIM_SPEEDUP"  # A simulator that has this parameter does not carry real parcels.
_SITL_PROBES = 4  # Other autopilots do not answer, so an answer is not waited for.
_REBOOTS, _BOOT_S = 3, 30
_LEAST_SATELLITES = 6
_MOST_OFFSET_M = 30.0  # ArduPilot's own limit for shifting its terrain to match.
_MOST_DRIFT_M = 3.0
_MOST_OFF_PAD_M = 10.0
_OPEN_SKY = "give it a clear view of the sky, and wait"
_REMEDIES = {
    GPS_LOST: _OPEN_SKY,
    NO_ESTIMATE: _OPEN_SKY,
    "battery failsafe": "fit a charged pack and restart the autopilot",
}
_HEALTH_MESSAGES = (
    mavlink.MAVLINK_MSG_ID_GLOBAL_POSITION_INT,
    mavlink.MAVLINK_MSG_ID_SYS_STATUS,
    mavlink.MAVLINK_MSG_ID_GPS_RAW_INT,
)


class Preparation:
    def __init__(self, dialogue: Dialogue, status: Status, server: TerrainServer) -> None:
        self.findings: tuple[Finding, ...] = ()
        self.is_sitl = False
        self._reboots_due = 0  # In all, for the parameters that were written to take effect.
        self._dialogue, self._status, self._server = dialogue, status, server
        self._parameters: dict[str, parameters.Parameter] = {}

    def probe(self) -> None:
        """Ask what only a simulator answers."""
        for _ in range(0 if self.is_sitl else _SITL_PROBES):
            parameters.request(self._dialogue, SITL_ONLY)

    def overhear(self, parameter: Message) -> None:
        self.is_sitl |= parameter.param_id == SITL_ONLY

    def check(self, needs: Needs) -> Exchange[None]:
        """Bring `findings` up to date."""
        dialogue, firmware = self._dialogue, self._firmware
        for message_id in _HEALTH_MESSAGES:  # A parked vehicle reports seldom.
            dialogue.tell(mavlink.MAV_CMD_REQUEST_MESSAGE, message_id)
        self.probe()
        names = [setting.name for setting in firmware.settings(needs, {})]
        self._parameters = yield from parameters.read(dialogue, names, firmware.bytewise_integers)
        yield from dialogue.until(lambda: self._status.complete, PATIENCE_S)
        values = self._values
        wrong = (each.finding(values, firmware.name) for each in firmware.settings(needs, values))
        self.findings = tuple(finding for finding in (*self._health(), *wrong) if finding)

    def configure(self, needs: Needs) -> Exchange[None]:
        """Make the changes that the operator has seen, and no others."""
        if any(finding.reboot for finding in self.findings):
            self._reboots_due = self._status.reboots + 1
        bytewise = self._firmware.bytewise_integers
        for name, value in [change for finding in self.findings for change in finding.changes]:
            parameter = replace(self._parameters[name], value=value)
            yield from parameters.write(self._dialogue, name, parameter, bytewise)
        yield from self._reboot()
        yield from self.check(needs)

    def load(self, plan: FlightPlan, needs: Needs) -> Exchange[Mission]:
        dialogue, firmware = self._dialogue, self._firmware
        yield from self.check(replace(needs, release=plan.release))
        if self.findings:
            raise RequestError(summary(self.findings))
        mission = Mission.of(plan, firmware, self._offset_m())
        mission.fences = yield from load_fences(dialogue, firmware, plan.fences, plan.route[0])
        yield from load_rally(dialogue, plan.rally, mission.offset_m)
        yield from upload(dialogue, mission.items)
        if firmware.keeps_terrain and self._server.terrain:
            yield from self._server.confirm(self._passes_own_checks)
        return mission

    def clear_for_launch(self, mission: Mission) -> Exchange[None]:
        """Raise if its mission, health, place or altitude has changed since the load."""
        section = mission.sections[0]
        ends = min(section.items), max(section.waypoint_at)
        if not (yield from still_holds(self._dialogue, mission.items, ends)):
            raise RequestError("the mission aboard has been changed: load the flight again")
        self.findings = tuple(finding for finding in self._health() if finding)
        if self.findings:
            raise RequestError(summary(self.findings))
        # ArduCopter climbs where it stands, and would then fly a leg that nobody has validated.
        at = self._telemetry
        if at and (off_m := section.route[0].metres_from(at.lat, at.lon)) > _MOST_OFF_PAD_M:
            raise RequestError(f"it stands {off_m:.0f} m from its take-off: carry it to its pad")
        if (drift_m := abs(self._offset_m() - mission.offset_m)) > _MOST_DRIFT_M:
            raise RequestError(f"its altitude has drifted {drift_m:.0f} m: load the flight again")

    def _reboot(self) -> Exchange[None]:
        """Only the clock in its position reports proves that it has."""
        dialogue, position = self._dialogue, mavlink.MAVLINK_MSG_ID_GLOBAL_POSITION_INT
        for second in range(_REBOOTS * _BOOT_S):
            if self._is_rebooted():
                return
            if second % _BOOT_S == 0:
                dialogue.tell(mavlink.MAV_CMD_PREFLIGHT_REBOOT_SHUTDOWN, 1)
            dialogue.tell(mavlink.MAV_CMD_REQUEST_MESSAGE, position)
            yield from dialogue.until(self._is_rebooted, 1.0)

    def _is_rebooted(self) -> bool:
        return self._status.reboots >= self._reboots_due

    @property
    def _firmware(self) -> Firmware:
        return identify(self._status.autopilot)

    @property
    def _values(self) -> dict[str, float]:
        return {name: parameter.value for name, parameter in self._parameters.items()}

    @property
    def _telemetry(self) -> Telemetry | None:
        return self._status.telemetry(in_mission=False)

    def _passes_own_checks(self) -> bool:
        return (telemetry := self._telemetry) is not None and telemetry.prearm_ok

    def _offset_m(self) -> float:
        """How far above the terrain file's ground the autopilot believes its pad to be."""
        telemetry, terrain = self._telemetry, self._server.terrain
        if telemetry is None or terrain is None:
            return 0.0
        offset_m = telemetry.alt_amsl_m - terrain(telemetry.lat, telemetry.lon)
        return round(offset_m, 1) if math.isfinite(offset_m) else math.inf

    def _health(self) -> Iterator[Finding | None]:
        if (telemetry := self._telemetry) is None:
            yield Finding("it reports no position or no battery", "check its GPS and power module")
            return
        if not self._is_rebooted():
            yield Finding("some new parameters are not in effect", "restart the autopilot")
        for fault in telemetry.faults:
            if fault != "fence breached":  # The last flight's fence is about to be replaced.
                yield Finding(fault, _REMEDIES.get(fault, "have it inspected"))
        satellites = telemetry.satellites
        if telemetry.gps_fix and satellites is not None and satellites < _LEAST_SATELLITES:
            yield Finding(f"it sees only {satellites} satellites", _OPEN_SKY)
        full_pack_v = self._firmware.full_pack_v(self._values)
        yield battery_finding(telemetry.charge, telemetry.voltage_v, full_pack_v)
        if math.isinf(offset_m := self._offset_m()):
            yield Finding("it stands outside the terrain file", "carry it to a pad")
        elif abs(offset_m) > _MOST_OFFSET_M:
            yield Finding(
                f"its altitude is {offset_m:+.0f} m off the terrain file",
                "check that the file's heights are above sea level, and restart the autopilot",
            )
