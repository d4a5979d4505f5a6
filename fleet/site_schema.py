"""The tables and keys of a site file, and what each must hold taken alone.

Unknown keys are refused, numbers are finite, and nothing that bears on safety has an implied
"none". Checks that span tables are in `site_checks`.
"""

from typing import Annotated
from zoneinfo import ZoneInfo

import shapely
from pydantic import BeforeValidator, Field, model_validator

from fleet.shift.terms import Terms
from fleet.source_schema import PermitTable, SourcesTable
from fleet.time_zones import time_zone_named
from fleet.toml_tables import Count, Fraction, Name, NonNegative, Number, Positive, Table
from planner.hours import spans
from planner.operation import Aircraft, Calibration, Rules, SiteKind

MAX_ENDURANCE_H = 5.0  # beyond any multicopter, so the sign of a wrong unit
TALLEST_M = 1000.0

IF_MISSING = {
    "zones": "list the zone files, or write zones = [] if there are none",
    "terrain": 'list the terrain files, or write terrain = "flat" for level ground',
    "wind": 'write wind = "open-meteo", a file, or a constant: { speed_ms = 4, from_deg = 250 }',
    "timezone": 'write it like timezone = "Europe/Zurich"',
    "until": "every permit expires; write it like until = 2027-03-31",
}


def _lat_lon(place: object) -> object:
    if not isinstance(place, list) or len(place) != 2:
        raise ValueError("write pads as [[latitude, longitude], ...], and a place as one pair")
    return place


def _hours(written: object) -> object:
    texts = written if isinstance(written, list) and written else [written]
    return [span for text in texts for span in spans(str(text))]


Latitude = Annotated[Number, Field(ge=-90, le=90)]
Longitude = Annotated[Number, Field(ge=-180, le=180)]
LatLon = Annotated[tuple[Latitude, Longitude], BeforeValidator(_lat_lon)]


def _listed(entries: object) -> object:
    return [entries] if isinstance(entries, str) else entries


def _file_name(name: object) -> object:
    if not isinstance(name, str):  # Said without the value, which may be the key.
        raise ValueError("write the name of a file that holds the key")
    return name


Connections = Annotated[tuple[Name, ...], BeforeValidator(_listed), Field(max_length=16)]


class LinksTable(Table):
    forward: Connections = ()
    signing_key_file: Annotated[Name | None, BeforeValidator(_file_name)] = None


class CalibrationTable(Table):
    fixed_w: NonNegative
    profile_w: NonNegative
    induced_w: NonNegative
    drag_m2: NonNegative
    climb_cost: NonNegative
    margin: Fraction
    fastest_ms: NonNegative
    lightest_kg: NonNegative
    heaviest_kg: NonNegative


class AircraftTable(Table):
    mass_kg: Positive
    payload_kg: Positive
    parcels: Annotated[Count, Field(ge=1)] = 1
    battery_wh: Positive
    hover_w: Positive
    rotors: Annotated[Count, Field(ge=1)]
    rotor_diameter_m: Positive
    airspeed_ms: Annotated[Positive, Field(le=60)]
    climb_ms: Positive
    descent_ms: Positive
    wind_limit_ms: NonNegative
    gust_limit_ms: NonNegative | None = Aircraft.gust_limit_ms
    rain_limit_mm_h: NonNegative = Aircraft.rain_limit_mm_h
    coldest_c: Annotated[Number, Field(ge=-60, le=60)] = Aircraft.coldest_c
    battery_health: Annotated[Positive, Field(le=1)] = Aircraft.battery_health
    taper_from: Annotated[Positive, Field(le=1)] = Aircraft.taper_from
    calibration: CalibrationTable | None = None

    def aircraft(self, name: str) -> Aircraft:
        calibration = Calibration(**self.calibration.model_dump()) if self.calibration else None
        return Aircraft(name, calibration=calibration, **self.model_dump(exclude={"calibration"}))

    @property
    def endurance_h(self) -> float:
        return self.battery_wh / self.hover_w

    @model_validator(mode="after")
    def _endurance_is_credible(self) -> "AircraftTable":
        if self.endurance_h > MAX_ENDURANCE_H:
            raise ValueError(
                f"would hover for {self.endurance_h:.0f} hours; "
                "give battery_wh in watt-hours and hover_w in watts"
            )
        return self


class SiteTable(Table):
    id: Name
    kind: SiteKind
    pads: Annotated[list[LatLon], Field(min_length=1)]
    charger_w: NonNegative = 0.0
    swap_s: Annotated[Number, Field(ge=1)] | None = None
    loading_s: NonNegative = 0.0

    @model_validator(mode="after")
    def _power_suits_kind(self) -> "SiteTable":
        if self.kind is SiteKind.CHARGER and not self.charger_w and not self.swap_s:
            raise ValueError("a charger needs power; set charger_w, in watts per pad, or swap_s")
        if self.kind is SiteKind.ALTERNATE and (self.charger_w or self.swap_s):
            raise ValueError(
                'an alternate does not charge; remove charger_w and swap_s, or make it a "charger"'
            )
        return self


class DroneTable(Table):
    id: Name
    aircraft: Name
    sysid: Annotated[Count, Field(ge=1, le=254)]  # MAVLink keeps 0 for broadcast; we are 255
    site: Name
    pad: Annotated[Count, Field(ge=0)]
    link: Connections = ()
    simulated: bool = False


class RulesTable(Table):
    zone_margin_m: NonNegative = Rules.zone_margin_m
    zone_vertical_margin_m: NonNegative = Rules.zone_vertical_margin_m
    clearance_m: Positive = Rules.clearance_m
    ceiling_m: Positive = Rules.ceiling_m
    separation_m: Positive = Rules.separation_m
    vertical_separation_m: Positive = Rules.vertical_separation_m
    reserve: Fraction = Rules.reserve
    emergency_reserve: Fraction = Rules.emergency_reserve
    energy_margin: Fraction = Rules.energy_margin
    turnaround_s: NonNegative = Rules.turnaround_s
    most_airborne: Annotated[Count, Field(ge=1, le=1000)] | None = None
    hours: Annotated[tuple[tuple[int, int], ...] | None, BeforeValidator(_hours)] = None
    change_wh: NonNegative = Rules.change_wh
    wait_wh_per_min: NonNegative = Rules.wait_wh_per_min
    slack_min: NonNegative = Rules.slack_min

    @model_validator(mode="after")
    def _leave_room_to_fly(self) -> "RulesTable":
        if self.ceiling_m - self.clearance_m < self.vertical_separation_m:
            raise ValueError(
                f"no room to fly between clearance_m = {self.clearance_m:g} and "
                f"ceiling_m = {self.ceiling_m:g}; keep them at least vertical_separation_m "
                f"({self.vertical_separation_m:g}) apart"
            )
        if self.emergency_reserve > self.reserve:
            raise ValueError(
                f"emergency_reserve = {self.emergency_reserve:g} is above "
                f"reserve = {self.reserve:g}; lower it, or raise the reserve"
            )
        return self


class ShiftTable(Table):
    approval_min: Annotated[Number, Field(ge=1, le=720)] = Terms.approval_s / 60
    task_s: Annotated[Number, Field(ge=10, le=3600)] = Terms.task_s
    stand_clear_s: Annotated[Number, Field(ge=0, le=60)] = Terms.stand_clear_s
    snap_m: Annotated[Number, Field(ge=1, le=500)] = Terms.snap_m
    self_charging: bool = Terms.self_charging

    @property
    def terms(self) -> Terms:
        times_s = 60 * self.approval_min, self.task_s, self.stand_clear_s
        return Terms(False, *times_s, self.snap_m, self.self_charging)


class ObstacleTable(Table):
    id: Name
    at: LatLon
    height_m: Annotated[Positive, Field(le=TALLEST_M)]
    radius_m: Annotated[Number, Field(ge=1, le=1000)]


class CoverageTable(Table):
    at: LatLon | None = None
    radius_m: Annotated[Positive, Field(le=500_000)] | None = None
    polygon: Annotated[list[LatLon], Field(max_length=2000)] | None = None

    @model_validator(mode="after")
    def _is_one_shape(self) -> "CoverageTable":
        circle = self.at is not None and self.radius_m is not None and self.polygon is None
        outline = self.at is None and self.radius_m is None and len(self.polygon or ()) >= 3
        if not (circle or outline):
            raise ValueError("give at and radius_m, or else a polygon of three corners or more")
        if self.polygon and not shapely.Polygon(self.polygon).is_valid:
            raise ValueError("the polygon crosses itself; list its corners in order round the edge")
        return self


class SiteFile(Table):
    name: Name
    timezone: Annotated[ZoneInfo, BeforeValidator(time_zone_named)]
    sources: SourcesTable
    aircraft: Annotated[dict[str, AircraftTable], Field(min_length=1)]
    sites: Annotated[list[SiteTable], Field(min_length=1)]
    drones: Annotated[list[DroneTable], Field(min_length=1)]
    permits: tuple[PermitTable, ...] = ()
    obstacles: tuple[ObstacleTable, ...] = ()
    coverage: Annotated[list[CoverageTable], Field(min_length=1)] | None = None
    shift: ShiftTable = ShiftTable()
    links: LinksTable = LinksTable()
    rules: RulesTable = RulesTable()
