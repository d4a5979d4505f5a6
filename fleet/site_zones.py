"""What a site states of its own surroundings: masts and cranes, and where its radio reaches.

Each becomes a zone, so routes, escapes, diversions and the validator all keep to it.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from fleet.site_schema import CoverageTable, SiteFile
from maps.envelope import TRACKING_M
from maps.world import World
from maps.zones import UNLIMITED, Limit, Reference, Zone, Zones

NO_RADIO, OBSTACLE = "NO-RADIO", "OBSTACLE-"
SIDES = 32
COVERAGE_SIDES = 64
BEYOND_M = 2000.0  # the area of operations, where an aircraft may yet stray

Place = tuple[float, float]


def is_physical(zone_id: str) -> bool:
    """Whether it stands for something that no permit can lift."""
    return zone_id == NO_RADIO or zone_id.startswith(OBSTACLE)


def round_about(world: World, place: Place, radius_m: float) -> BaseGeometry:
    """A polygon whose sides hold the circle."""
    centre = shapely.Point(world.projection.to_xy(*place))
    return centre.buffer(radius_m / math.cos(math.pi / SIDES), SIDES // 4)


def top_of(world: World, place: Place, height_m: float) -> Limit:
    """Above sea level: a jib is no lower where the ground falls away beneath it."""
    ground_m = float(world.terrain.ground_m(world.projection.to_xy(*place)))
    return UNLIMITED if math.isnan(ground_m) else Limit(ground_m + height_m, Reference.AMSL)


def with_own_zones(file: SiteFile, world: World) -> World:
    own = [
        Zone(
            OBSTACLE + each.id,
            each.id,
            round_about(world, each.at, each.radius_m),
            ceiling=top_of(world, each.at, each.height_m),
        )
        for each in file.obstacles
    ]
    if file.coverage:
        area = shapely.box(*world.bounds).buffer(BEYOND_M, join_style="mitre")
        if not (silent := area.difference(_covered(file.coverage, world))).is_empty:
            own.append(Zone(NO_RADIO, "Outside radio coverage", silent))
    return replace(world, zones=Zones([*world.zones, *own])) if own else world


def own_zone_faults(file: SiteFile, world: World) -> Iterator[str]:
    area = shapely.box(*world.bounds).buffer(BEYOND_M)
    for each in file.obstacles:
        if not area.intersects(round_about(world, each.at, each.radius_m)):
            remedy = "check that it is [latitude, longitude], or remove it"
            yield f"obstacles[{each.id}].at: is outside the area flown; {remedy}"
    if file.coverage:
        margin_m = file.rules.zone_margin_m + TRACKING_M
        heard = _covered(file.coverage, world).buffer(-margin_m)
        for site in file.sites:
            for number, pad in enumerate(site.pads):
                if not heard.covers(shapely.Point(world.projection.to_xy(*pad))):
                    yield (
                        f"sites[{site.id}].pads[{number}]: is not {margin_m:g} m inside the radio "
                        "coverage; widen that, and check that places are [latitude, longitude]"
                    )


def _covered(tables: list[CoverageTable], world: World) -> BaseGeometry:
    """A circle's polygon lies within it."""
    to_xy, parts = world.projection.to_xy, list[BaseGeometry]()
    for each in tables:
        if each.at and each.radius_m:
            parts.append(shapely.Point(to_xy(*each.at)).buffer(each.radius_m, COVERAGE_SIDES // 4))
        else:
            parts.append(shapely.Polygon(to_xy(*np.array(each.polygon).T)))
    return shapely.union_all(parts)
