"""The operator's temporary zones and permits, laid over the published zones.

They are checkpointed as they are given, so that a restarted station flies by them from the start.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import shapely

from fleet.desk import Desk
from fleet.errors import FleetError, InputError, UnknownError, suggest
from fleet.plan_view import TemporaryZone
from fleet.shift.words import listed
from fleet.site_schema import TALLEST_M
from fleet.site_zones import is_physical, round_about, top_of
from fleet.view import Chart, ZoneView
from maps.schedule import Period
from maps.world import World
from maps.zones import UNLIMITED, Limit, Permit, Zone, Zones, permitted

MOST_ZONES = 200
RADII_M = (1.0, 50_000.0)
LONGEST_MIN = 366 * 24 * 60.0


class Notices:
    def __init__(self, desk: Desk, published: Callable[[], Zones]) -> None:
        self._desk, self._published = desk, published
        self._zones: dict[str, dict[str, Any]]  # a `TemporaryZone` and its `end_s`, by id
        self._permits: dict[str, float]  # when each ends, by zone
        self._count, self._zones, self._permits = desk.store.kept.get("notices", (0, {}, {}))
        self._laid: tuple[World, Zones] | None = None  # a world, and what its zones became

    @property
    def permits(self) -> list[Permit]:
        return [Permit(name, -math.inf, end_s) for name, end_s in self._permits.items()]

    def add_zone(self, zone: TemporaryZone) -> str:
        _check_zone(zone, self._desk.operation.world)
        now_s = self._desk.now_s
        current = {name: old for name, old in self._zones.items() if old["end_s"] > now_s}
        if len(current) >= MOST_ZONES:
            raise FleetError(f"There are {MOST_ZONES} temporary zones; remove one first.")
        end_s = math.inf if zone.minutes is None else _end_s(zone.minutes, now_s)
        self._count += 1
        name = f"TEMP-{self._count}"
        self._change(current | {name: vars(zone) | {"end_s": end_s}}, self._permits)
        return name

    def remove_zone(self, name: str) -> None:
        """By its id, or else by the name that it was given."""
        gone = name if name in self._zones else self._id_of(name)
        self._change({k: v for k, v in self._zones.items() if k != gone}, self._permits)

    def add_permit(self, name: str, minutes: float) -> None:
        now_s = self._desk.now_s
        if is_physical(name):
            raise FleetError(f"No permit can open {name}; change the site file.")
        titles = {zone.name for zone in self._published() if zone.id == name}
        if not titles:
            raise UnknownError(f"No published zone near the site has the id {name!r}.")
        if len(titles) > 1:
            raise FleetError(f"Several zones have the id {name}; give the permit in the site file.")
        self._change(self._zones, self._permits | {name: _end_s(minutes, now_s)})

    def remove_permit(self, name: str) -> None:
        if name not in self._permits:
            raise UnknownError(f"No permit for {name!r} was recorded at this station.")
        self._change(self._zones, {k: v for k, v in self._permits.items() if k != name})

    def over(self, world: World) -> World:
        """Its zones keep their identity until they, the ground or the notices change."""
        if not (self._zones or self._permits):
            return world
        if self._laid is None or not _same_map(self._laid[0], world):
            temporary = [_zone(name, fields, world) for name, fields in self._zones.items()]
            self._laid = world, Zones([*permitted(world.zones, self.permits), *temporary])
        return replace(world, zones=self._laid[1])

    def mark(self, chart: Chart) -> Chart:
        def marked(zone: ZoneView) -> ZoneView:
            temporary, until_s = zone.id in self._zones, self._permits.get(zone.id)
            marks = temporary or until_s is not None
            return replace(zone, temporary=temporary, permit_until_s=until_s) if marks else zone

        return replace(chart, zones=list(map(marked, chart.zones)))

    def _id_of(self, name: str) -> str:
        current = {k: v["name"] for k, v in self._zones.items() if v["end_s"] > self._desk.now_s}
        ids = [k for k, title in current.items() if title and title.casefold() == name.casefold()]
        if not ids:
            known = [*current, *filter(None, current.values())]
            remedy = suggest(name, known) if known else "there are none"
            raise UnknownError(f"{name!r} is not a temporary zone; {remedy}")
        if len(ids) > 1:
            raise FleetError(f"{listed(ids)} are each called {name!r}; give the id.")
        return ids[0]

    def _change(self, zones: dict[str, dict[str, Any]], permits: dict[str, float]) -> None:
        self._zones, self._permits, self._laid = zones, permits, None
        self._desk.store.keep("notices", (self._count, zones, permits))


def _same_map(old: World, new: World) -> bool:
    return old.zones is new.zones and old.terrain is new.terrain


def _check_zone(zone: TemporaryZone, world: World) -> None:
    if not RADII_M[0] <= zone.radius_m <= RADII_M[1]:
        raise InputError("A zone's radius is from {:,.0f} to {:,.0f} m.".format(*RADII_M))
    if len(zone.name) > 100 or not zone.name.isprintable():
        raise InputError("A zone's name is one line of 100 characters at most.")
    ceiling_m = math.inf if zone.ceiling_m is None else zone.ceiling_m
    if not 0 <= zone.floor_m < ceiling_m:
        raise InputError("A zone's floor is 0 or more, and below its ceiling.")
    if zone.height_m is not None:
        if zone.ceiling_m is not None or zone.floor_m:
            raise InputError("An obstacle has a height, and no floor or ceiling.")
        if not 0 < zone.height_m <= TALLEST_M:
            raise InputError(f"An obstacle's height is above 0, and {TALLEST_M:,.0f} m at most.")
    on_earth = abs(zone.lat) <= 90 and abs(zone.lon) <= 180
    area = shapely.box(*world.bounds)
    if not (on_earth and area.dwithin(_centre(zone.lat, zone.lon, world), zone.radius_m)):
        raise InputError(f"{zone.lat}, {zone.lon} is outside the area flown; give latitude first.")


def _end_s(minutes: float, now_s: float) -> float:
    if not 0 < minutes <= LONGEST_MIN:
        raise InputError("Give a number of minutes above 0, and for a year at most.")
    return now_s + 60 * minutes


def _centre(lat: float, lon: float, world: World) -> shapely.Point:
    return shapely.Point(world.projection.to_xy(lat, lon))


def _zone(name: str, fields: dict[str, Any], world: World) -> Zone:
    place = fields["lat"], fields["lon"]
    shape = round_about(world, place, fields["radius_m"])
    ceiling = UNLIMITED if fields["ceiling_m"] is None else Limit(fields["ceiling_m"])
    if height_m := fields.get("height_m"):
        ceiling = top_of(world, place, height_m)
    periods = (Period(end_s=fields["end_s"]),)
    return Zone(name, fields["name"] or name, shape, Limit(fields["floor_m"]), ceiling, periods)
