"""Keep what a replay and a report need and no other part records: map, wind and tracks."""

import math
from collections import defaultdict
from dataclasses import asdict

from fleet import charts
from fleet.desk import Desk
from fleet.store.tables import ChartRow, ProfileRow, SampleRow, WindRow
from fleet.unit import Unit
from fleet.view import Chart, Phase, Point

FLYING_SAMPLE_S = 4.0
PARKED_SAMPLE_S = 60.0
WIND_S = 300.0
REDRAW_S = 6 * 3600.0  # as zones that were more than a day off come near
_LISTED = ("zones", "sites")


class Recorder:
    def __init__(self, desk: Desk, simulated: bool) -> None:
        self._desk, self._simulated = desk, simulated
        self._sampled: dict[str, tuple[float, Phase]] = {}
        self._wind_s = -math.inf
        self.trails: dict[str, list[Point]] = defaultdict(list)
        self._profiled = dict(desk.store.flying)
        self.chart: Chart
        self._draw(0, moved=True)

    def tick(self) -> None:
        desk, world = self._desk, self._desk.operation.world
        moved = world.zones is not self._drawn.zones or world.terrain is not self._drawn.terrain
        if moved or desk.now_s - self._drawn_s > REDRAW_S:
            self._draw(self.chart.revision + 1, moved)
        if desk.now_s - self._wind_s >= WIND_S and (wind := charts.wind_view(world, desk.now_s)):
            self._wind_s = desk.now_s
            desk.store.add(WindRow, time_s=desk.now_s, **vars(wind))
        for unit in desk.units.values():
            self._sample(unit)
            if (
                unit.flight
                and (row := desk.store.flying.get(unit.id))
                and row != self._profiled.get(unit.id)
            ):
                self._profiled[unit.id], points = row, charts.profile_of(unit.flight, world.terrain)
                desk.store.add(ProfileRow, flight_id=row, points=points)

    def _draw(self, revision: int, moved: bool) -> None:
        desk, operation = self._desk, self._desk.operation
        self._drawn, self._drawn_s = operation.world, desk.now_s
        chart = charts.chart(operation, desk.now_s, self._simulated, revision)
        if not moved and chart.zones == self.chart.zones:
            return
        self.chart = chart
        desk.store.add(
            ChartRow,
            time_s=desk.now_s,
            simulated=self._simulated,
            # `asdict` would copy every cell of the ground, and every corner.
            chart=vars(chart) | {part: [*map(vars, vars(chart)[part])] for part in _LISTED},
            drones={
                name: {"aircraft": drone.aircraft.name, "battery_wh": drone.aircraft.battery_wh}
                for name, drone in operation.drones.items()
            },
            rules=asdict(operation.rules),
        )

    def _sample(self, unit: Unit) -> None:
        desk, telemetry = self._desk, unit.vehicle.telemetry
        if telemetry is None:
            return
        phase = phase_of(desk, unit)
        last_s, last_phase = self._sampled.get(unit.id, (-math.inf, phase))
        every_s = FLYING_SAMPLE_S if unit.flight or unit.failsafe else PARKED_SAMPLE_S
        # All in the same second, so that they share a commit.
        if phase is last_phase and desk.now_s // every_s == last_s // every_s:
            return
        self._sampled[unit.id] = desk.now_s, phase
        world = desk.operation.world
        xy = world.projection.to_xy(telemetry.lat, telemetry.lon)
        ground_m = float(world.terrain.ground_m(xy))
        if unit.flight:
            self.trails[unit.id] += charts.points(xy[None])
        else:
            self.trails.pop(unit.id, None)
        desk.store.add(
            SampleRow,
            drone=unit.id,
            time_s=desk.now_s,
            flight_id=desk.store.flying.get(unit.id),
            lat=telemetry.lat,
            lon=telemetry.lon,
            alt_m=telemetry.alt_amsl_m,
            ground_m=ground_m if math.isfinite(ground_m) else 0.0,
            heading_deg=telemetry.heading_deg,
            charge=telemetry.charge,
            landing_charge=landing_charge(unit),
            phase=phase.value,
            mode=telemetry.mode,
            link_age_s=desk.now_s - telemetry.heard_s,
        )


def landing_charge(unit: Unit) -> float | None:
    """As the supervisor now predicts it."""
    flight = unit.flight
    return round(flight.battery_end_wh / unit.drone.aircraft.battery_wh, 3) if flight else None


def phase_of(desk: Desk, unit: Unit) -> Phase:
    telemetry = unit.vehicle.telemetry
    if unit.failsafe:
        return Phase.FAILSAFE
    if unit.flight:
        if unit.vehicle.held:
            return Phase.HOLDING
        if unit.diversion or unit.flight.origin is None:
            return Phase.DIVERTING
        return Phase.LAUNCHING if telemetry and not telemetry.armed else Phase.FLYING
    if unit.defect:
        return Phase.GROUNDED
    powered = unit.pad and desk.operation.sites[unit.pad.site].replenishes and not unit.chore
    return Phase.CHARGING if powered and telemetry and telemetry.charge < 1 else Phase.PARKED
