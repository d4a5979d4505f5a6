"""Find one aircraft's flights in logs of any format, for `planner.calibration` to fit.

A log that cannot be read is an error. One that holds no usable flight is set aside, with the
reason. Where a log does not say, the payload is none, which can only overstate power.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from firmware_bridge.logs.formats import read_autopilot_log
from firmware_bridge.logs.recording import LogError, Recording, Series
from fleet import log_store
from fleet.errors import InputError
from fleet.log_csv import read_csv_log
from maps.arrays import Floats
from maps.atmosphere import SEA_LEVEL_HPA, density_kg_m3
from planner.calibration.flights import FlownFlight
from planner.energy import Segments
from planner.operation import Aircraft

MAX_MB = 1000
SEGMENT_S = 5.0  # long enough that a barometer's noise does not pass for climbing
FLYING_POWER = 0.3  # of a log's usual power; idling rotors draw less
LONGEST_GAP_S = 6.0
SHORTEST_FLIGHT_S = 30.0
HIGHEST_M = 10_000.0
LOWEST_FLIGHT_M = 5.0  # any lower, the ground's cushion flatters the rotors


@dataclass
class Logbook:
    """The flights of one type of aircraft, gathered log by log."""

    aircraft: Aircraft
    sysids: Mapping[str, int]  # of the drones of this type
    payloads_kg: Mapping[str, float] = field(default_factory=dict)  # by label or file name
    payload_kg: float = 0.0  # of any other flight
    temperature_c: float = math.nan
    real: bool = False  # some of its drones are
    flights: list[FlownFlight] = field(default_factory=list)
    set_aside: list[tuple[str, str]] = field(default_factory=list)  # a name and the reason
    _seen: set[tuple[float, float, float]] = field(default_factory=set)

    def read(self, path: Path) -> None:
        opening = _opening(path)
        if opening.startswith(log_store.MAGIC):
            self._read_store(path)
            return
        try:
            recordings = read_autopilot_log(path, opening)
        except LogError as error:
            raise InputError(f"{path}: {error}; download it again, or leave it out") from None
        if recordings is None:
            self._read_csv(path)
        else:
            self._add_vehicles(path, recordings)

    def _read_store(self, path: Path) -> None:
        stored = list(log_store.read_store(path, self.sysids, self.real))
        for each in stored:
            speed_ms = each.run_m / np.diff(each.time_s)
            segments = self._segments(each.time_s, each.altitude_m, speed_ms)
            # The gauge reads a share of what the pack really holds.
            used_j = np.array([each.used_wh * 3600 * self.aircraft.battery_health])
            flight = FlownFlight(f"{path.name} {each.number}", segments, each.payload_kg, used_j)
            self._keep(flight, each.time_s[0])
        if not stored:
            self.set_aside.append((path.name, f"no {self.aircraft.name} flew a whole flight"))

    def _read_csv(self, path: Path) -> None:
        logs = list(read_csv_log(path, self.aircraft))
        for label, recording, payload_kg in logs:
            if not len(payload_kg.time_s):
                payload_kg = self._stated_payload(label, path)
            self._add(f"{path.name} {label}".strip(), recording, payload_kg)
        if not logs:
            self.set_aside.append((path.name, "it has no rows"))

    def _add_vehicles(self, path: Path, recordings: Sequence[Recording]) -> None:
        for recording in recordings:
            name = path.name if len(recordings) == 1 else f"{path.name} system {recording.sysid}"
            if len(recordings) == 1 or recording.sysid in self.sysids.values():
                self._add(name, recording, self._stated_payload("", path))
            else:
                self.set_aside.append((name, f"no {self.aircraft.name} has that sysid"))

    def _stated_payload(self, label: str, path: Path) -> Series:
        names = (name for name in (label, path.name, path.stem) if name in self.payloads_kg)
        return Series.of([0.0], [next((self.payloads_kg[n] for n in names), self.payload_kg)])

    def _add(self, name: str, recording: Recording, payload_kg: Series) -> None:
        if reason := _why_unusable(recording):
            self.set_aside.append((name, reason))
            return
        spans = list(_powered_spans(recording.power_w))
        faults = {span: _why_no_flight(recording, *span) for span in spans}
        flown = [span for span in spans if not faults[span]]
        if not flown:
            self.set_aside.append((name, faults[max(spans, key=lambda span: span[1] - span[0])]))
        for number, (start_s, end_s) in enumerate(flown, start=1):
            edges_s = np.linspace(start_s, end_s, 1 + round((end_s - start_s) / SEGMENT_S))
            seconds = np.diff(edges_s)
            speed_ms = recording.speed_ms.integrals(edges_s) / seconds
            flight = FlownFlight(
                name if len(flown) == 1 else f"{name} ({number})",
                self._segments(edges_s, recording.altitude_m.at(edges_s), speed_ms),
                payload_kg.at(edges_s[:-1] + seconds / 2),
                recording.power_w.integrals(edges_s),
            )
            self._keep(flight, start_s)

    def _segments(self, edges_s: Floats, altitude_m: Floats, speed_ms: Floats) -> Segments:
        middle_m = (altitude_m[1:] + altitude_m[:-1]) / 2
        air_kg_m3 = density_kg_m3(middle_m, np.array(self.temperature_c), np.array(SEA_LEVEL_HPA))
        return Segments(np.diff(edges_s), np.diff(altitude_m), speed_ms, air_kg_m3)

    def _keep(self, flight: FlownFlight, start_s: float) -> None:
        """A copy of a flight would vouch for it when it is held out."""
        mark = start_s, flight.duration_s, flight.measured_wh
        if mark in self._seen:
            self.set_aside.append((flight.name, "it repeats another flight"))
        else:
            self._seen.add(mark)
            self.flights.append(flight)


def _opening(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_MB * 1_000_000:
            raise InputError(f"{path}: larger than the limit of {MAX_MB} MB; check the path")
        with path.open("rb") as file:
            return file.read(len(log_store.MAGIC))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from error


def _why_unusable(recording: Recording) -> str:
    power_w = recording.power_w
    if len(power_w.time_s) < 2 or power_w.values.max() <= 0:
        return "it has no battery current; fit or enable a current sensor"
    if min(len(recording.altitude_m.time_s), len(recording.speed_ms.time_s)) < 2:
        return "it has no altitude or no speed"
    if (step_s := np.median(np.diff(power_w.time_s))) > LONGEST_GAP_S:
        return f"its samples are {step_s:g} s apart; if they are not, name the column time_ms"
    return ""


def _powered_spans(power_w: Series) -> Iterator[tuple[float, float]]:
    # Weighted by itself, the mean is not dragged down by hours on the ground.
    drawn_w = np.maximum(power_w.values, 0.0)
    on_s = power_w.time_s[drawn_w >= FLYING_POWER * np.average(drawn_w, weights=drawn_w)]
    for span_s in np.split(on_s, 1 + np.flatnonzero(np.diff(on_s) > LONGEST_GAP_S)):
        yield float(span_s[0]), float(span_s[-1])


def _why_no_flight(recording: Recording, start_s: float, end_s: float) -> str:
    if end_s - start_s < SHORTEST_FLIGHT_S:
        return f"it is never under power for {SHORTEST_FLIGHT_S:.0f} s"
    for time_s, _ in (recording.altitude_m, recording.speed_ms):
        inside_s = time_s[(start_s < time_s) & (time_s < end_s)]
        if np.diff(inside_s, prepend=start_s, append=end_s).max() > LONGEST_GAP_S:
            return "its position has gaps"
    if recording.power_w.integrals(np.arange(start_s, end_s, SEGMENT_S)).min() <= 0:
        return "its current runs backwards in flight"
    altitude_m = recording.altitude_m.at(np.arange(start_s, end_s))
    if np.abs(altitude_m).max() > HIGHEST_M:
        return "its altitudes are not in metres"
    if altitude_m.max() - altitude_m[0] < LOWEST_FLIGHT_M:
        return f"it never climbs {LOWEST_FLIGHT_M:.0f} m, out of ground effect"
    return ""
