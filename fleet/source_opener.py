"""From a site file's entry for a source to the file or feed that it means."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from fleet.errors import InputError
from fleet.source_schema import ForecastTable, SourceTable
from maps import open_meteo
from maps.errors import MapError
from maps.feeds import Feed
from maps.projection import Bounds, Projection
from maps.sources import HOUR_S, POLICIES, LocalFile, Policy, Source, T
from maps.tokens import Token
from maps.zone_files import files_of

TRIES_BEFORE_STALE = 4

_NOT_FILES = {
    "zones": ", or write zones = [] if there are none",
    "terrain": ', or write terrain = "flat" for level ground',
    "wind": ', or write wind = "open-meteo"',
}


@dataclass(frozen=True)
class SourceOpener:
    site_path: Path
    projection: Projection
    bounds: Bounds

    def open(self, kind: str, table: SourceTable, read: Callable[[Path], T]) -> Source[T]:
        """Nothing is read or fetched yet."""
        policy = _policy(POLICIES[kind], table)
        try:
            if table.path:
                return LocalFile(self._file(kind, table.path), table.label, policy, read, files_of)
            url, token = self._address(table)
            return Feed(url, policy, read, token, table.label)
        except MapError as error:
            raise InputError(f"{self.site_path}: sources.{kind}: {error}") from None

    def _file(self, kind: str, name: str) -> Path:
        path = self.site_path.parent / name.replace("\\", "/")
        if not path.is_file():
            raise MapError(
                f"there is no file {path}; correct the path, which is relative to the site file"
                + _NOT_FILES.get(kind, "")
            )
        return path

    def _address(self, table: SourceTable) -> tuple[str, Token | None]:
        token = None
        if table.token_env:
            token = Token.from_environment(table.token_env, table.token_header, table.token_param)
        if not (isinstance(table, ForecastTable) and table.service):
            return table.url or "", token
        if token and not (token.header or token.parameter):
            token = replace(token, parameter="apikey")
        # The key stays out of the URL, which the feed keeps; it is added to each request.
        server = table.url or (open_meteo.CUSTOMER_SERVER if token else open_meteo.FREE_SERVER)
        points = open_meteo.sample_points(self.projection, self.bounds)
        return open_meteo.request_url(points, server=server), token


def _policy(usual: Policy, table: SourceTable) -> Policy:
    max_age_s = table.max_age_h * HOUR_S if table.max_age_h else usual.max_age_s
    every_s = table.every_s or min(usual.every_s, max_age_s / TRIES_BEFORE_STALE)
    return replace(usual, every_s=every_s, max_age_s=max_age_s)
