"""Load a site file and everything that it points to, and follow those sources as they change.

What comes back is consistent: every name refers to something, every drone has a pad of its own,
every pad stands on known ground, and no source is too old to trust. Anything else raises one
`InputError`, for the first fault found. Nothing is written beside the file.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fleet.errors import InputError
from fleet.order_file import Rejection
from fleet.shift.terms import USUAL, Terms
from fleet.site_checks import clearance_faults, ground_faults, layout_faults, naming_faults
from fleet.site_schema import IF_MISSING, SiteFile
from fleet.site_sources import SiteSources
from fleet.site_zones import own_zone_faults
from fleet.store.learned import claim_learned
from fleet.store.places import site_key
from fleet.toml_tables import read_table
from maps.errors import MapError
from maps.projection import Bounds, Projection
from maps.sources import SourceStatus
from maps.zones import Permit
from planner.operation import Drone, Operation, Pad, Rules, Site
from planner.order import Order

MIN_REACH_M = 5_000.0


@dataclass(frozen=True)
class LoadedSite:
    operation: Operation
    orders: list[Order]
    rejected: list[Rejection]
    sources: list[SourceStatus]
    notes: list[str]
    """What was repaired or assumed in the area of operations."""
    terms: Terms = USUAL
    permits: Sequence[Permit] = ()


def load_site(path: Path, now_s: float) -> LoadedSite:
    """`now_s` is the wall clock's time, whatever time is being planned or simulated."""
    return SiteWatcher(path).load(now_s)


class SiteWatcher:
    """Follows a site's sources. The site file itself is read once."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = file = read_table(path, SiteFile, IF_MISSING)
        self._refuse(naming_faults(file))
        projection = Projection(*file.sites[0].pads[0])
        self._sites = _sites(file, projection)
        self._refuse(layout_faults(self._sites.values()))
        sites = self._sites.values()
        self._sources = SiteSources(path, file, sites, projection, _bounds(file, sites))
        self._site: LoadedSite | None = None
        self._unclaimed: list[str] = []

    def load(self, now_s: float) -> LoadedSite:
        """The site as it first is. Blocks on the network, and raises if it is unfit to fly."""
        file, sources = self._file, self._sources
        try:
            sources.load(now_s)
        except MapError as error:
            raise InputError(str(error)) from error
        self._refuse(sources.permit_faults())
        terrain, rules = sources.world.terrain, Rules(**file.rules.model_dump())
        self._refuse(ground_faults(self._sites.values(), terrain))
        self._refuse(clearance_faults(rules, terrain))
        self._refuse(own_zone_faults(file, sources.world))
        rules = replace(rules, clearance_m=rules.clearance_m + terrain.unseen_m)
        self._unclaimed = list(claim_learned(self._path, file.name))
        parts = sources.world, self._sites, _drones(file), rules, site_key(self._path)
        self._site = self._describe(Operation(file.name, file.timezone, *parts))
        return self._site

    def poll(self, now_s: float) -> LoadedSite | None:
        """Ask the sources that are due, and give the site if they or their status have changed.

        Whatever has not changed keeps its identity: the operation, its world, and the world's
        zones, terrain and wind. The first call loads the site if need be; later ones never raise.
        """
        if (before := self._site) is None:
            return self.load(now_s)
        changed = self._sources.refresh(now_s)
        if not changed and self._sources.statuses == before.sources:
            return None
        operation, world = before.operation, self._sources.world
        if world is not operation.world:
            operation = replace(operation, world=world)
        self._site = self._describe(operation)
        return self._site

    def _describe(self, operation: Operation) -> LoadedSite:
        file, found = self._file, self._sources
        sourced = found.orders, found.rejected, found.statuses, found.notes + self._unclaimed
        permits = [table.permit(file.timezone) for table in file.permits]
        return LoadedSite(operation, *sourced, file.shift.terms, permits)

    def _refuse(self, faults: Iterator[str]) -> None:
        if fault := next(faults, None):
            raise InputError(f"{self._path}: {fault}")


def _sites(file: SiteFile, projection: Projection) -> dict[str, Site]:
    sites = {}
    for site in file.sites:
        pads = (projection.to_xy(lat, lon) for lat, lon in site.pads)
        points = tuple((float(x), float(y)) for x, y in pads)
        sites[site.id] = Site(
            site.id, site.kind, points, site.charger_w, site.swap_s, site.loading_s
        )
    return sites


def _drones(file: SiteFile) -> dict[str, Drone]:
    aircraft = {name: table.aircraft(name) for name, table in file.aircraft.items()}
    return {
        drone.id: Drone(drone.id, aircraft[drone.aircraft], drone.sysid, Pad(drone.site, drone.pad))
        for drone in file.drones
    }


def _bounds(file: SiteFile, sites: Iterable[Site]) -> Bounds:
    """As far as any aircraft could fly out and back, so a stray order never inflates the map."""
    ranges_m = (kind.endurance_h * 3600 * kind.airspeed_ms for kind in file.aircraft.values())
    reach_m = max(MIN_REACH_M, max(ranges_m) / 2)
    xs, ys = zip(*(xy for site in sites for xy in site.pads), strict=True)
    return min(xs) - reach_m, min(ys) - reach_m, max(xs) + reach_m, max(ys) + reach_m
