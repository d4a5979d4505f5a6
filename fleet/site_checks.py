"""Faults that span the tables of a site file. Each is a place and a remedy."""

import math
from collections.abc import Hashable, Iterable, Iterator

import shapely

from fleet.errors import suggest
from fleet.site_schema import SiteFile
from maps.relief import FINE_M
from maps.terrain import Terrain
from planner.operation import Pad, Rules, Site, SiteKind

MAX_SPREAD_M = 200_000.0  # of pads from the first, beyond which one flat map distorts
_FINER = f"use terrain with heights at most {FINE_M:.0f} m apart, such as SRTM"


def repeats(uses: Iterable[tuple[Hashable, object]]) -> Iterator[tuple[Hashable, object, object]]:
    """Each thing that is used again, with its first user and the later one."""
    users: dict[Hashable, object] = {}
    for thing, user in uses:
        if thing in users:
            yield thing, users[thing], user
        users.setdefault(thing, user)


def naming_faults(file: SiteFile) -> Iterator[str]:
    for table, entries in (("sites", file.sites), ("drones", file.drones)):
        for name, _, _ in repeats((entry.id, entry) for entry in entries):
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
    for sysid, first, second in repeats((drone.sysid, drone.id) for drone in file.drones):
        yield f"drones[{second}].sysid: {first} has sysid {sysid} too; give each drone its own"
    for pad, first, second in repeats((Pad(d.site, d.pad), d.id) for d in file.drones):
        yield f"drones[{second}].pad: {first} stands on {pad} too; give each drone its own"


def _pads(sites: Iterable[Site]) -> list[tuple[tuple[float, float], str]]:
    """Every pad's position, and its place in the file."""
    return [(xy, f"sites[{s.id}].pads[{n}]") for s in sites for n, xy in enumerate(s.pads)]


def layout_faults(sites: Iterable[Site]) -> Iterator[str]:
    pads = _pads(sites)
    for xy, place in pads:
        if not math.hypot(*xy) <= MAX_SPREAD_M:
            yield (
                f"{place}: more than {MAX_SPREAD_M / 1000:.0f} km from {pads[0][1]}; "
                "check that both are [latitude, longitude]"
            )
    for _, first, second in repeats(pads):
        yield f"{second}: in the same place as {first}; give each pad its surveyed position"


def ground_faults(sites: Iterable[Site], terrain: Terrain) -> Iterator[str]:
    for xy, place in _pads(sites):
        if math.isnan(terrain.ground_m(xy)):
            yield (
                f"{place}: the terrain has no height there; check that the pad is "
                "[latitude, longitude], or add its tile to sources.terrain"
            )
        elif terrain.unseen_m and not shapely.intersects_xy(terrain.coverage, *xy):
            yield f"{place}: the terrain there is too coarse to assure ground clearance; {_FINER}"


def clearance_faults(rules: Rules, terrain: Terrain) -> Iterator[str]:
    if rules.ceiling_m - rules.clearance_m - terrain.unseen_m < rules.vertical_separation_m:
        yield (
            f"sources.terrain: so coarse that it adds {terrain.unseen_m:g} m to the clearance, "
            f"which leaves no room under ceiling_m = {rules.ceiling_m:g}; {_FINER}"
        )
