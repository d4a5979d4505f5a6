"""Load a site file and everything that it points to.

What comes back is consistent: every name refers to something, every drone has a pad of its own,
and every pad stands on known ground. Anything else raises one `InputError`, for the first fault
found. Nothing is written beside the file.
"""

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import tomli
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from fleet.errors import InputError, suggest
from fleet.order_file import read_orders
from fleet.site_schema import SiteFile
from fleet.text_file import read_text
from maps.errors import MapError
from maps.projection import Bounds, Projection
from maps.wind import ConstantWind
from maps.world import World, load_world
from maps.zone_files import read_zones
from planner.operation import Aircraft, Drone, Operation, Pad, Rules, Site, SiteKind
from planner.order import Order

MAX_MB = 1
MIN_REACH_M = 5_000.0
MAX_SPREAD_M = 200_000.0  # of pads from the first, beyond which one flat map distorts

_IF_MISSING = {
    "zones": "list the zone files, or write zones = [] if there are none",
    "terrain": 'list the terrain files, or write terrain = "flat" for level ground',
    "wind": "write it like wind = { speed_ms = 4, from_deg = 250 }",
    "timezone": 'write it like timezone = "Europe/Zurich"',
}


def load_site(path: Path) -> tuple[Operation, list[Order]]:
    file = _parse(path)
    _refuse(path, _naming_faults(file))
    projection = Projection(*file.sites[0].pads[0])
    sites = _sites(file, projection)
    _refuse(path, _layout_faults(sites.values()))
    orders = _orders(path, file)
    world = _world(path, file, projection, sites.values())
    _refuse(path, _ground_faults(sites.values(), world))
    rules = Rules(**file.rules.model_dump())
    return Operation(file.name, file.timezone, world, sites, _drones(file), rules), orders


def _parse(path: Path) -> SiteFile:
    try:
        document = tomli.loads(read_text(path, MAX_MB))
    except tomli.TOMLDecodeError as error:
        raise InputError(f"{path}: {error}; correct the TOML there") from None
    try:
        return SiteFile.model_validate(document)
    except ValidationError as error:
        fault = error.errors()[0]
        place = _place(document, fault["loc"]) or "top level"
        raise InputError(f"{path}: {place}: {_explain(fault)}") from None


def _place(document: Any, location: Sequence[int | str]) -> str:
    """A dotted key such as `drones[d1].pad`, naming entries by their id where they have one."""
    place, node = "", document
    for step in location:
        if isinstance(step, str):
            node = node.get(step) if isinstance(node, dict) else None
            place += f".{step}"
        elif isinstance(node, list):
            node = node[step]
            place += f"[{node.get('id', step) if isinstance(node, dict) else step}]"
    return place.removeprefix(".")


def _explain(fault: ErrorDetails) -> str:
    if fault["type"] == "missing":
        return f"missing; {_IF_MISSING.get(str(fault['loc'][-1]), 'add this key')}"
    if fault["type"] == "value_error":
        return str(fault["ctx"]["error"])
    if fault["type"] == "too_short":
        return "is empty; add at least one"
    return f"{fault['msg'].removeprefix('Input ')}, not {fault['input']!r:.60}"


def _refuse(path: Path, faults: Iterator[str]) -> None:
    if fault := next(faults, None):
        raise InputError(f"{path}: {fault}")


def _repeats(uses: Iterable[tuple[Hashable, object]]) -> Iterator[tuple[Hashable, object, object]]:
    """Each thing that is used again, with its first user and the later one."""
    users: dict[Hashable, object] = {}
    for thing, user in uses:
        if thing in users:
            yield thing, users[thing], user
        users.setdefault(thing, user)


def _naming_faults(file: SiteFile) -> Iterator[str]:
    for table, entries in (("sites", file.sites), ("drones", file.drones)):
        for name, _, _ in _repeats((entry.id, entry) for entry in entries):
            yield f"{table}: two have the id {name!r}; rename one"
    if not any(site.kind is SiteKind.HUB for site in file.sites):
        yield 'sites: there is nowhere to load parcels; give one kind = "hub"'
    pad_count = {site.id: len(site.pads) for site in file.sites}
    for drone in file.drones:
        place = f"drones[{drone.id}]"
        if drone.aircraft not in file.aircraft:
            remedy = suggest(drone.aircraft, file.aircraft)
            yield f"{place}.aircraft: unknown aircraft {drone.aircraft!r}; {remedy}"
        if drone.site not in pad_count:
            yield f"{place}.site: unknown site {drone.site!r}; {suggest(drone.site, pad_count)}"
        elif drone.pad > (last := pad_count[drone.site] - 1):
            yield f"{place}.pad: {drone.site} has no pad {drone.pad}; use 0 to {last}, or add a pad"
    for sysid, first, second in _repeats((drone.sysid, drone.id) for drone in file.drones):
        yield f"drones[{second}].sysid: {first} has sysid {sysid} too; give each drone its own"
    for pad, first, second in _repeats((Pad(d.site, d.pad), d.id) for d in file.drones):
        yield f"drones[{second}].pad: {first} stands on {pad} too; give each drone its own"


def _pads(sites: Iterable[Site]) -> list[tuple[tuple[float, float], str]]:
    """Every pad's position, and its place in the file."""
    return [(xy, f"sites[{s.id}].pads[{n}]") for s in sites for n, xy in enumerate(s.pads)]


def _layout_faults(sites: Iterable[Site]) -> Iterator[str]:
    pads = _pads(sites)
    for xy, place in pads:
        if not math.hypot(*xy) <= MAX_SPREAD_M:
            yield (
                f"{place}: more than {MAX_SPREAD_M / 1000:.0f} km from {pads[0][1]}; "
                "check that both are [latitude, longitude]"
            )
    for _, first, second in _repeats(pads):
        yield f"{second}: in the same place as {first}; give each pad its surveyed position"


def _ground_faults(sites: Iterable[Site], world: World) -> Iterator[str]:
    for xy, place in _pads(sites):
        if math.isnan(world.terrain.ground_m(xy)):
            yield (
                f"{place}: the terrain has no height there; check that the pad is "
                "[latitude, longitude], or add its tile to sources.terrain"
            )


def _sites(file: SiteFile, projection: Projection) -> dict[str, Site]:
    sites = {}
    for site in file.sites:
        pads = (projection.to_xy(lat, lon) for lat, lon in site.pads)
        points = tuple((float(x), float(y)) for x, y in pads)
        sites[site.id] = Site(site.id, site.kind, points, site.charger_w)
    return sites


def _drones(file: SiteFile) -> dict[str, Drone]:
    aircraft = {name: Aircraft(name, **table.model_dump()) for name, table in file.aircraft.items()}
    return {
        drone.id: Drone(drone.id, aircraft[drone.aircraft], drone.sysid, Pad(drone.site, drone.pad))
        for drone in file.drones
    }


def _source(path: Path, key: str, name: str) -> Path:
    source = path.parent / name
    if not source.is_file():
        raise InputError(
            f"{path}: sources.{key}: there is no file {source}; "
            "correct the path, which is relative to the site file"
        )
    return source


def _orders(path: Path, file: SiteFile) -> list[Order]:
    source = _source(path, "orders", file.sources.orders)
    hubs = [site.id for site in file.sites if site.kind is SiteKind.HUB]
    found = read_orders(source, file.timezone, hubs, near=file.sites[0].pads[0])
    if found.rejected:
        first, *others = found.rejected
        more = f" (and {len(others)} more bad row{'s' * (len(others) > 1)})" if others else ""
        raise InputError(f"{source}, row {first.row}: {first.reason}{more}")
    return found.orders


def _world(path: Path, file: SiteFile, projection: Projection, sites: Iterable[Site]) -> World:
    sources = file.sources
    zones = [_source(path, "zones", name) for name in sources.zones]
    terrain = [_source(path, "terrain", name) for name in sources.terrain or []]
    wind = ConstantWind(sources.wind.speed_ms, sources.wind.from_deg)
    try:
        published = [zone for each in zones for zone in read_zones(each)]
        return load_world(projection, _bounds(file, sites), published, terrain or None, wind)
    except MapError as error:
        raise InputError(str(error)) from error


def _bounds(file: SiteFile, sites: Iterable[Site]) -> Bounds:
    """As far as any aircraft could fly out and back, so a stray order never inflates the map."""
    ranges_m = (kind.endurance_h * 3600 * kind.airspeed_ms for kind in file.aircraft.values())
    reach_m = max(MIN_REACH_M, max(ranges_m) / 2)
    xs, ys = zip(*(xy for xy, _ in _pads(sites)), strict=True)
    return min(xs) - reach_m, min(ys) - reach_m, max(xs) + reach_m, max(ys) + reach_m
