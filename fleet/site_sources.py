"""A site's sources, and the orders and the world that they add up to.

Only what a changed source feeds is made again.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from itertools import compress
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

import shapely

from fleet.errors import InputError, suggest
from fleet.order_file import OrderFile, Rejection, read_orders
from fleet.site_checks import ground_faults, repeats
from fleet.site_schema import SiteFile
from fleet.site_zones import with_own_zones
from fleet.source_opener import SourceOpener
from fleet.source_schema import ConstantWindTable, OrdersTable, ZonesTable
from maps.errors import MapError
from maps.feeds import Feed
from maps.projection import Bounds, Projection
from maps.sources import LocalFile, Source, SourceStatus
from maps.terrain_files import open_tile
from maps.weather_files import read_weather
from maps.wind import ConstantWind, Wind
from maps.world import World, load_world
from maps.zone_files import read_zone_file
from maps.zone_notes import remarks_on
from maps.zones import Zone, ZoneFile, Zones, permitted
from planner.operation import Site, SiteKind
from planner.order import Order, merged

MOST_ZONES = 50_000  # of one source, within reach. Every 10,000 take some 200 MB to plan round


class SiteSources:
    world: World
    _published: Zones

    def __init__(
        self,
        path: Path,
        file: SiteFile,
        sites: Collection[Site],
        projection: Projection,
        bounds: Bounds,
    ) -> None:
        self._file, self._sites, self._projection, self._bounds = file, sites, projection, bounds
        self._terrain_faults: list[str] = []
        tables, open_ = file.sources, SourceOpener(path, projection, bounds).open
        self._orders = [open_("orders", t, partial(self._read_orders, t)) for t in tables.orders]
        self._zones = [open_("zones", t, partial(self._read_zones, t)) for t in tables.zones]
        self._terrain = [open_("terrain", t, self._check_tile) for t in tables.terrain]
        self._all: list[Source[Any]] = [*self._orders, *self._zones, *self._terrain]
        self._weather: Source[Wind] | Wind
        if isinstance(tables.wind, ConstantWindTable):
            self._weather = ConstantWind(**tables.wind.model_dump())
        else:
            self._weather = open_("wind", tables.wind, partial(read_weather, projection=projection))
            self._all.append(self._weather)
        for name, _, _ in repeats((source.status.name, source) for source in self._orders):
            raise InputError(f"{path}: sources.orders: two are called {name}; give each a name")

    def load(self, now_s: float) -> None:
        self._ask(now_s)
        for source in self._all:
            source.require(now_s)
        tiles = [source.path for source in self._terrain] or None
        self.world = self._load_world(self._applying(), tiles)
        self._lay_zones(self.world.zones)

    def refresh(self, now_s: float) -> bool:
        """Whether anything has changed."""
        changed = self._ask(now_s)
        if "zones" in changed:
            self._lay_zones(self._load_world(self._applying(), None).zones)
        if "terrain" in changed:
            self._renew_terrain()
        if "wind" in changed:
            self.world = replace(self.world, wind=self._wind)
        return bool(changed)

    @property
    def statuses(self) -> list[SourceStatus]:
        return [source.status for source in self._all]

    @property
    def orders(self) -> list[Order]:
        return merged(order for source in self._orders for order in source.value.orders)

    @property
    def rejected(self) -> list[Rejection]:
        return [bad for source in self._orders for bad in source.value.rejected]

    @property
    def notes(self) -> list[str]:
        files: list[Source[Any]] = [*self._orders, *self._zones]
        about_files = [f"{file.status.name}: {note}" for file in files for note in file.value.notes]
        return [
            *self.permit_faults(),
            *self._terrain_faults,
            *self.world.terrain.remarks,
            *(f"wind: {remark}" for remark in self._wind.remarks),
            *about_files,
            *remarks_on(self.world.zones),
        ]

    def permit_faults(self) -> Iterator[str]:
        for number, table in enumerate(self._file.permits):
            place, permit = f"permits[{number}]", table.permit(self._file.timezone)
            if permit.end_s <= permit.start_s:
                yield f"{place}.until: is before from; correct one of them"
            holders = [source.status.name for source in self._holders(table.zone, table.source)]
            if len(holders) > 1:
                yield (
                    f"{place}.zone: {' and '.join(holders)} each have a zone {table.zone!r}; "
                    f'say which, as source = "{holders[0]}"'
                )
            elif not holders:
                names = [source.status.name for source in self._zones]
                if table.source and table.source not in names:
                    yield f"{place}.source: unknown source; {suggest(table.source, names)}"
                yield (
                    f"{place}.zone: there is no zone {table.zone!r}; "
                    "roost inspect zones gives the ids at a point"
                )

    def _holders(self, zone_id: str, name: str | None) -> list[Source[ZoneFile]]:
        return [
            source
            for source in self._zones
            if name in (None, source.status.name)
            and any(zone.id == zone_id for zone in source.value.zones)
        ]

    def _load_world(self, zones: list[Zone], tiles: list[Path] | None) -> World:
        pads_xy = [pad for site in self._sites for pad in site.pads]
        return load_world(self._projection, self._bounds, zones, tiles, self._wind, pads_xy)

    def _applying(self) -> list[Zone]:
        """Every zone, less its permits. A permit that fits zones in two sources opens neither."""
        zones = {source: list(source.value.zones) for source in self._zones}
        for table in self._file.permits:
            if len(holders := self._holders(table.zone, table.source)) == 1:
                permit = table.permit(self._file.timezone)
                zones[holders[0]] = permitted(zones[holders[0]], [permit])
        return [zone for each in zones.values() for zone in each]

    def _renew_terrain(self) -> None:
        """Tiles that read well alone may still be unusable together, or leave out a pad."""
        tiles = [source.path for source in self._terrain]
        try:
            terrain = self._load_world([], tiles).terrain
            faults = list(ground_faults(self._sites, terrain))
            if terrain.unseen_m > self.world.terrain.unseen_m:
                faults.append("it is coarser, and needs more clearance; restart to fly on it")
        except MapError as error:
            faults = [str(error)]
        self._terrain_faults = [f"the new terrain is not used: {fault}" for fault in faults[:1]]
        if not faults:
            self.world = replace(self.world, terrain=terrain)
            self._lay_zones(self._published)

    def _lay_zones(self, published: Zones) -> None:
        """With the site's own, whose obstacles stand on the terrain now in use."""
        self._published = published
        self.world = with_own_zones(self._file, replace(self.world, zones=published))

    @property
    def _wind(self) -> Wind:
        return self._weather.value if isinstance(self._weather, Source) else self._weather

    def _ask(self, now_s: float) -> set[str]:
        """The kinds of source that have changed. Feeds wait side by side."""
        changed: list[Source[Any]] = [
            s for s in self._all if isinstance(s, LocalFile) and s.refresh(now_s)
        ]
        if feeds := [s for s in self._all if isinstance(s, Feed) and s.is_due(now_s)]:
            with ThreadPool(len(feeds)) as pool:  # whose threads do not hold up an exit
                fresh = pool.map(lambda feed: feed.refresh(now_s), feeds)
            changed += compress(feeds, fresh)
        return {source.status.kind for source in changed}

    def _read_orders(self, table: OrdersTable, path: Path) -> OrderFile:
        file = self._file
        hubs = [site.id for site in file.sites if site.kind is SiteKind.HUB]
        weight_kg = table.default_weight_kg or file.sources.default_weight_kg
        near = file.sites[0].pads[0]
        found = read_orders(path, file.timezone, hubs, near, weight_kg, table.label)
        if found.rejected and not found.orders:
            first, *others = found.rejected
            more = f" (and all {len(others)} other rows are bad too)" if others else ""
            raise InputError(f"{path}, row {first.row}: {first.reason}{more}")
        return found

    def _read_zones(self, table: ZonesTable, path: Path) -> ZoneFile:
        found = read_zone_file(path)
        if not (found.zones or table.may_be_empty):
            raise MapError(f"{path}: holds no zones; if that can be right, set may_be_empty = true")
        if len(found.zones) > MOST_ZONES:
            area = shapely.box(*self._projection.window_deg(self._bounds))
            near = shapely.intersects(area, [zone.shape for zone in found.zones]).sum()
            if near > MOST_ZONES:
                raise MapError(
                    f"{path}: {near:,} zones are within the fleet's reach, over the limit of "
                    f"{MOST_ZONES:,}; merge those that overlap, or split the site"
                )
        return found

    def _check_tile(self, path: Path) -> object:
        """Reading the part that is wanted shows that it is all there."""
        tile = open_tile(path, self._projection)
        if window := tile.window(self._bounds):
            tile.read(*window)
        return tile
