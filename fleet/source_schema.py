"""The `[sources]` and `[[permits]]` of a site file.

Wherever a source is wanted, a path or a URL alone is short for a table with only that in it.
"""

import math
from contextlib import suppress
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Annotated, Any, Literal

from dateutil.parser import isoparse
from pydantic import BeforeValidator, Field, field_validator, model_validator

from fleet.toml_tables import Name, NonNegative, Number, Positive, Table
from maps.feeds import is_url, public_name
from maps.zones import Permit

OPEN_METEO = "open-meteo"
HTTP_NAME = r"^[A-Za-z0-9_.-]+$"
URL_KEYS = ("every_s", "token_env", "token_header", "token_param")


class SourceTable(Table):
    path: Name | None = None
    url: Name | None = None
    name: Name | None = None
    every_s: Annotated[Number, Field(ge=1)] | None = None
    max_age_h: Positive | None = None
    token_env: Name | None = None
    token_header: Annotated[str, Field(pattern=HTTP_NAME)] | None = None
    token_param: Annotated[str, Field(pattern=HTTP_NAME)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _expand(cls, source: Any) -> Any:
        if not isinstance(source, str):
            return source
        return {"url" if is_url(source) else "path": source}

    @model_validator(mode="after")
    def _keys_suit_the_place(self) -> "SourceTable":
        if bool(self.path) == self.is_remote:
            raise ValueError("give either a path or a url")
        if self.path and is_url(self.path):
            raise ValueError("the path is a URL; call it url")
        if self.path and (extra := [key for key in URL_KEYS if getattr(self, key)]):
            raise ValueError(f"{extra[0]} is for a url; remove it")
        if self.url and not is_url(self.url):
            raise ValueError("write the url in full, starting with https://")
        if self.token_header and self.token_param:
            raise ValueError("give either token_header or token_param")
        if (self.token_header or self.token_param) and not self.token_env:
            raise ValueError("add token_env, the environment variable that holds the token")
        return self

    @property
    def is_remote(self) -> bool:
        return bool(self.url)

    @property
    def label(self) -> str:
        return self.name or self.path or public_name(self.url or "")


class OrdersTable(SourceTable):
    default_weight_kg: Positive | None = None


class ZonesTable(SourceTable):
    may_be_empty: Annotated[bool, Field(strict=True)] = False


class ForecastTable(SourceTable):
    """A file, a URL, or a service. A service's `url` is that of the operator's own server."""

    service: Literal["open-meteo"] | None = None

    @property
    def is_remote(self) -> bool:
        return bool(self.url or self.service)

    @property
    def label(self) -> str:
        return self.service if self.service and not (self.name or self.url) else super().label


class ConstantWindTable(Table):
    speed_ms: NonNegative
    from_deg: Annotated[Number, Field(ge=0, le=360)]
    gust_ms: NonNegative | None = None
    temperature_c: Annotated[Number, Field(ge=-60, le=60)] | None = None


def _says(value: object, word: str) -> bool:
    return isinstance(value, str) and value.strip().lower() == word


def _listed(value: object) -> object:
    return [value] if isinstance(value, str | dict) else value


class SourcesTable(Table):
    orders: Annotated[list[OrdersTable], BeforeValidator(_listed)]
    default_weight_kg: Positive | None = None
    zones: Annotated[list[ZonesTable], BeforeValidator(_listed)]
    terrain: Annotated[list[SourceTable], BeforeValidator(_listed)]  # empty for flat ground
    wind: ConstantWindTable | ForecastTable

    @field_validator("terrain", mode="before")
    @classmethod
    def _flat_is_written_out(cls, terrain: object) -> object:
        if terrain == []:
            raise ValueError('lists no files; for level ground write terrain = "flat"')
        return [] if _says(terrain, "flat") else terrain

    @field_validator("wind", mode="plain")
    @classmethod
    def _one_kind_of_wind(cls, wind: object) -> ConstantWindTable | ForecastTable:
        # Chosen here, so that a fault is told for the kind that was meant and not for both.
        if isinstance(wind, list):
            raise ValueError("takes one source; remove the brackets")
        if isinstance(wind, dict) and wind.keys().isdisjoint(ForecastTable.model_fields):
            return ConstantWindTable.model_validate(wind)
        table = {"service": OPEN_METEO} if _says(wind, OPEN_METEO) else wind
        return ForecastTable.model_validate(table)


class PermitTable(Table):
    zone: Name
    source: Name | None = None
    start: datetime | date | None = Field(None, alias="from")
    until: datetime | date

    @field_validator("start", "until", mode="plain")
    @classmethod
    def _is_a_time(cls, when: object) -> date:
        if isinstance(when, str):
            with suppress(ValueError):
                when = isoparse(when) if ":" in when else date.fromisoformat(when)
        if not (isinstance(when, date) and 1970 < when.year < 3000):
            raise ValueError("write a date or a time, like 2027-03-31 or 2027-03-31T18:00:00")
        return when

    def permit(self, timezone: tzinfo) -> Permit:
        """A date is the whole day. Of an hour that the clocks repeat, neither doubt is used."""
        start_s = max(_readings_s(self.start, timezone, 0)) if self.start else -math.inf
        return Permit(self.zone, start_s, min(_readings_s(self.until, timezone, 1)))


def _readings_s(when: date, timezone: tzinfo, days_on: int) -> list[float]:
    if not isinstance(when, datetime):
        when = datetime.combine(when + timedelta(days_on), time())
    return [when.replace(tzinfo=when.tzinfo or timezone, fold=n).timestamp() for n in (0, 1)]
