"""Three drones on ArduCopter SITL over Zurich's hills, with every kind of fault.

    python -m tests.benchmarks.sitl BINARY SHARED [--day NAME]... [--story]

SHARED is the folder of public data. Prints a line of JSON for each day, from the true tracks.
"""

import argparse
import json
import math
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import numpy as np
import shapely

from app.options import timed_fault
from fleet.sim.record import Record
from fleet.sim.scenario import Scenario, fly
from fleet.sim.simulation import Simulation
from fleet.site_file import LoadedSite, load_site
from planner.flight import Flight

START_S = datetime.fromisoformat("2027-03-01T08:00+01:00").timestamp()
FIRST_FLIGHTS_S = 120.0
NEARBY_M = 3000.0
COLUMN_M = 10.0  # round a pad or an address, where a track may be low

# For how long each day launches, and its faults.
DAYS = {
    "delivery": (math.inf, ["battery:d1:240"]),
    "link-wind-release": (FIRST_FLIGHTS_S, ["link:d1:60", "wind:d2:40", "release:d3:10"]),
    "gps-motor-pilot": (FIRST_FLIGHTS_S, ["gps:d1:60", "motor:d2:60", "pilot:d3:40"]),
    "sag-gauge-sensor": (FIRST_FLIGHTS_S, ["sag:d1:60", "gauge:d2:60", "sensor:d3:60"]),
    "reboot-zone-cancel": (420.0, ["zone:d1:60", "reboot:d2:10", "cancel:d2:60"]),
    "site-traffic-pad": (FIRST_FLIGHTS_S, ["site:d1:60", "traffic:d2:40", "pad:d3:200"]),
    "charger": (FIRST_FLIGHTS_S, ["charger:d1:60"]),
}


class Timed(Simulation):
    """Notes each flight as it was launched, and whether anything changed it."""

    def __init__(self, site: LoadedSite, binary: Path) -> None:
        self.launched: list[Flight] = []
        self.changed: set[tuple[str, float]] = set()
        super().__init__(site.operation, site.orders, START_S, 0, autopilot=binary, tlog=True)

    def advance(self) -> None:
        super().advance()
        for unit in self.station.desk.units.values():
            last = next((f for f in reversed(self.launched) if f.drone.id == unit.id), None)
            if (
                unit.flight
                and unit.flight.origin
                and not (last and last.track is unit.flight.track)
            ):
                self.launched.append(unit.flight)
            elif last and (unit.diversion or unit.failsafe or unit.vehicle.held):
                self.changed.add((unit.id, last.start_s))


def time_errors(simulation: Timed) -> Iterator[float]:
    """Percent over the plan, from the order to arm until the motors have stopped."""
    names = list(simulation.copters)
    for flight in simulation.launched:
        own = (each for each in simulation.record.landings if names[each.copter] == flight.drone.id)
        landing = next(each for each in own if each.time_s > flight.start_s)
        if not ((flight.drone.id, flight.start_s) in simulation.changed or landing.excused):
            yield round(100 * ((landing.time_s - flight.start_s) / flight.track.duration_s - 1), 1)


def margins(record: Record, site: LoadedSite) -> dict[str, float]:
    """How near the true tracks came to each rule, leaving out what is excused."""
    operation, samples = record.operation, record.samples()
    to_xy = operation.world.projection.to_xy
    stops = [pad for each in operation.sites.values() for pad in each.pads]
    stops += [to_xy(order.lat, order.lon) for order in site.orders]
    judged = ~samples.excused
    xy, agl_m = samples.xy[judged], (samples.alt_amsl_m - samples.ground_m)[judged]
    cruising = np.linalg.norm(xy[:, None] - stops, axis=2).min(axis=1) > COLUMN_M
    alt_m, ground_m = samples.alt_amsl_m[judged], samples.ground_m[judged]
    room_m, gaps_m = operation.rules.zone_vertical_margin_m, [math.inf]
    for zone in operation.world.zones.near(shapely.MultiPoint(xy), NEARBY_M):
        level = alt_m > zone.floor.amsl_m(ground_m) - room_m
        level &= alt_m < zone.ceiling.amsl_m(ground_m) + room_m
        gaps_m += shapely.distance(zone.shape, shapely.points(xy[level])).tolist()
    return {
        "lowest_m": round(agl_m[cruising].min(), 1),
        "highest_m": round(agl_m.max(), 1),
        "nearest_zone_m": round(min(gaps_m), 1),
    }


def uetliberg(folder: Path, shared: Path) -> LoadedSite:
    shutil.copytree(Path(__file__).with_name("uetliberg"), folder, dirs_exist_ok=True)
    path = folder / "roost.toml"
    path.write_text(path.read_text().replace("SHARED", str(shared.absolute())))
    return load_site(path, time.time())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--day", action="append", choices=DAYS)
    parser.add_argument("--story", action="store_true", help="print the events too")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        site = uetliberg(Path(folder), arguments.shared)
    for name in arguments.day or DAYS:
        launch_for_s, texts = DAYS[name]
        faults = [timed_fault(text, site.operation.drones) for text in texts]
        simulation = Timed(site, arguments.binary)
        day = fly(simulation, Scenario(START_S, 0, launch_for_s, faults))
        for event in day.events if arguments.story else ():
            print(f"{event.time_s - START_S:6.0f} {event.text}", file=sys.stderr)
        figures = {
            **{key: count for key, count in day.verdict.counts.items() if count},
            "min_landing_charge": round(day.verdict.min_landing_charge, 2),
            "time_errors_percent": list(time_errors(simulation)),
            **margins(simulation.record, site),
        }
        print(json.dumps({"day": name, **figures, "store": str(day.store)}), flush=True)


if __name__ == "__main__":
    main()
