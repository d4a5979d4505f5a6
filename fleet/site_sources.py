"""A site's sources, and the orders and the world that they add up to.

Only what a changed source feeds is made again.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from fleet.errors import InputError, suggest
from fleet.order_file import OrderFile, Rejection, read_orders
from fleet.site_checks import repeats
from fleet.site_notes import world_notes
from fleet.site_schema import SiteFile
from fleet.source_schema import ConstantWindTable, OrdersTable, SourceTable, ZonesTable
from maps.errors import MapError
from maps.feeds import Feed
from maps.projection import Bounds, Projection
from maps.sources import HOUR_S, POLICIES, LocalFile, Source, SourceStatus, T
from maps.terrain_files import read_terrain
from maps.tokens import Token
from maps.wind import ConstantWind, Wind
from maps.world import World, load_world
from maps.zone_files import read_zone_file
from maps.zones import Zone, ZoneFile, permitted
from planner.operation import SiteKind
from planner.order import Order, merged


class SiteSources:
    world: World

    def __init__(self, path: Path, file: SiteFile, projection: Projection, bounds: Bounds) -> None:
        self._path, self._file, self._projection, self._bounds = path, file, projection, bounds
        tables = file.sources
        self._orders = [
            self._open("orders", t, partial(self._read_orders, t)) for t in tables.orders
        ]
        self._zones = [self._open("zones", t, partial(_read_zones, t)) for t in tables.zones]
        self._terrain = [self._open("terrain", t, self._check_tile) for t in tables.terrain]
        self._all: list[Source[Any]] = [*self._orders, *self._zones, *self._terrain]
        for name, _, _ in repeats((source.status.name, source) for source in self._orders):
            raise InputError(f"{path}: sources.orders: two are called {name}; give each a name")

    def load(self, now_s: float) -> None:
        self._ask(now_s)
        for source in self._all:
            source.require(now_s)
        tiles = [source.path for source in self._terrain] or None
        self.world = load_world(self._projection, self._bounds, self._applying(), tiles, self._wind)

    def refresh(self, now_s: float) -> bool:
        """Whether anything has changed."""
        changed = self._ask(now_s)
        if "zones" in changed:
            fresh = load_world(self._projection, self._bounds, self._applying(), None, self._wind)
            self.world = replace(self.world, zones=fresh.zones)
        if "terrain" in changed:
            tiles = [source.path for source in self._terrain]
            fresh = load_world(self._projection, self._bounds, [], tiles, self._wind)
            self.world = replace(self.world, terrain=fresh.terrain)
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
        return [*self.permit_faults(), *about_files, *world_notes(self.world)]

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

    def _applying(self) -> list[Zone]:
        """Every zone, less its permits. A permit that fits zones in two sources opens neither."""
        zones = {source: list(source.value.zones) for source in self._zones}
        for table in self._file.permits:
            if len(holders := self._holders(table.zone, table.source)) == 1:
                permit = table.permit(self._file.timezone)
                zones[holders[0]] = permitted(zones[holders[0]], [permit])
        return [zone for each in zones.values() for zone in each]

    @property
    def _wind(self) -> Wind:
        table = self._file.sources.wind
        if not isinstance(table, ConstantWindTable):
            raise InputError(f"{self._path}: sources.wind: forecasts are not supported")
        return ConstantWind(table.speed_ms, table.from_deg)

    def _ask(self, now_s: float) -> set[str]:
        """The kinds of source that have changed. Feeds wait side by side."""
        feeds = [source for source in self._all if isinstance(source, Feed)]
        with ThreadPoolExecutor() as pool:
            asked = {feed: pool.submit(feed.refresh, now_s) for feed in feeds}
            changed = [s for s in self._all if s not in asked and s.refresh(now_s)]
        changed += [feed for feed, answer in asked.items() if answer.result()]
        return {source.status.kind for source in changed}

    def _open(self, kind: str, table: SourceTable, read: Callable[[Path], T]) -> Source[T]:
        try:
            return open_source(kind, table, self._path.parent, read)
        except MapError as error:
            raise InputError(f"{self._path}: sources.{kind}: {error}") from None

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

    def _check_tile(self, path: Path) -> object:
        return read_terrain([path], self._projection, self._bounds)


def open_source(
    kind: str, table: SourceTable, folder: Path, read: Callable[[Path], T]
) -> Source[T]:
    policy = POLICIES[kind]
    max_age_s = table.max_age_h * HOUR_S if table.max_age_h else policy.max_age_s
    every_s = table.every_s or min(policy.every_s, max_age_s / 4)
    policy = replace(policy, every_s=every_s, max_age_s=max_age_s)
    if table.path:
        path = folder / table.path.replace("\\", "/")
        if not path.exists():
            raise MapError(f"there is no file {path}; paths are relative to the site file")
        return LocalFile(path, table.label, policy, read)
    token = None
    if table.token_env:
        token = Token.from_environment(table.token_env, table.token_header, table.token_param)
    return Feed(table.url or "", policy, read, token, table.label)


def _read_zones(table: ZonesTable, path: Path) -> ZoneFile:
    found = read_zone_file(path)
    if not (found.count or table.may_be_empty):
        raise MapError(f"{path}: holds no zones; if that can be right, set may_be_empty = true")
    return found
