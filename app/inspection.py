"""What the `roost inspect` commands share: the source in question, and the point asked about."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from app import options
from app.source_report import troubles, warn
from fleet.errors import InputError
from maps.feeds import Feed, is_url, public_name
from maps.sources import POLICIES, T
from maps.tokens import Token


@dataclass(frozen=True)
class Subject:
    location: str
    token_env: str | None
    as_json: bool

    @property
    def is_feed(self) -> bool:
        return is_url(self.location)

    @property
    def name(self) -> str:
        return public_name(self.location) if self.is_feed else self.location

    def read(self, kind: str, reader: Callable[[Path], T]) -> T:
        if not self.is_feed:
            return reader(Path(self.location))
        token = Token.from_environment(self.token_env) if self.token_env else None
        feed = Feed(self.location, POLICIES[kind], reader, token, shelf="inspected")
        now_s = time.time()
        feed.refresh(now_s)
        value = feed.require(now_s)
        warn(troubles([feed.status], now_s))
        return value


@dataclass(frozen=True)
class Probe:
    lat: float
    lon: float
    agl_m: float
    time_s: float
    timezone: ZoneInfo

    @classmethod
    def of(cls, point: str | None, agl_m: float | None, at: str | None, timezone: str) -> "Probe":
        if point is None or agl_m is None:
            raise InputError("give both --point and --agl, like --point 47.3779,8.5403 --agl 60")
        if not 0 <= agl_m <= options.HIGHEST_M:
            raise InputError(f"--agl: {agl_m:g} is not a height above the ground; give metres")
        zone = options.time_zone(timezone)
        return cls(*options.lat_lon("--point", point), agl_m, options.moment_s(at, zone), zone)

    def __str__(self) -> str:
        when = stamp(self.time_s, self.timezone)
        return f"{self.lat}, {self.lon} at {self.agl_m:g} m above the ground, {when}"


def stamp(time_s: float, timezone: ZoneInfo) -> str:
    return datetime.fromtimestamp(time_s, timezone).strftime("%Y-%m-%d %H:%M %Z")


def print_json(answer: dict[str, Any]) -> None:
    print(json.dumps(answer, allow_nan=False))
