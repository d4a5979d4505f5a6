"""Keeps the picture up to date by polling the station. Nothing else waits for it."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from time import monotonic
from typing import NamedTuple

from app.client import NoAnswerError, StationClient, StationError
from app.console.picture import Picture, Settings
from fleet.plan_view import Profile

POLL_S = 0.5
DETAIL_S = 2.0  # how often a detail on screen is fetched while the plan stands still
STALE_S = 2.0
KEPT_EVENTS = 2000


class Wants(NamedTuple):
    """The details on screen. Each is named as in the picture and in the client."""

    details: frozenset[str]
    sortie: str | None  # whose profile


class Feed:
    def __init__(self, client: StationClient, settings: Settings) -> None:
        self.picture: Picture | None = None
        self.refusal = ""  # why the last poll failed, if the station said
        self._client, self._settings = client, settings
        self._heard_at_s = 0.0
        self._lost = False  # then the next to answer may be another station, with its own numbering
        self._fetched: dict[str, tuple[object, float]] = {}
        self._hurry = asyncio.Event()

    @property
    def age_s(self) -> float:
        return monotonic() - self._heard_at_s

    @property
    def stale(self) -> bool:
        return self.age_s > STALE_S

    def hurry(self) -> None:
        self._hurry.set()

    async def run(self, wants: Callable[[], Wants], on_news: Callable[[], None]) -> None:
        while True:
            self._hurry.clear()
            try:
                picture = await self._poll()
                self._heard_at_s, self.refusal, self._lost = monotonic(), "", False
                await self._fetch_details(picture, wants())
            except StationError as error:
                self._lost |= isinstance(error, NoAnswerError)
                self.refusal = "" if isinstance(error, NoAnswerError) else str(error)
            on_news()
            with suppress(asyncio.TimeoutError):
                await asyncio.wait_for(self._hurry.wait(), POLL_S)

    async def _poll(self) -> Picture:
        picture = self.picture
        known = [] if picture is None or self._lost else picture.events
        snapshot = await self._client.snapshot(known[-1].number if known else 0)
        if picture and known and snapshot.time_s < picture.snapshot.time_s:  # a replay went back
            known, snapshot = [], await self._client.snapshot(0)
        if picture is None:
            picture = self.picture = Picture(self._settings, await self._client.chart(), snapshot)
        elif picture.chart.revision != snapshot.chart_revision or self._lost:
            picture.chart = await self._client.chart()
        picture.revision += snapshot != picture.snapshot or known is not picture.events
        picture.snapshot = snapshot
        picture.events = (known + snapshot.events)[-KEPT_EVENTS:] if snapshot.events else known
        return picture

    async def _fetch_details(self, picture: Picture, wants: Wants) -> None:
        for detail in sorted(wants.details):
            version = picture.snapshot.plan_revision, detail == "profile" and wants.sortie
            had, at_s = self._fetched.get(detail, (None, 0.0))
            if had == version and monotonic() - at_s < DETAIL_S:
                continue
            self._fetched[detail] = version, monotonic()
            fetch = getattr(self._client, detail)
            setattr(
                picture, detail, await (self._profile(wants) if detail == "profile" else fetch())
            )
            picture.revision += 1

    async def _profile(self, wants: Wants) -> Profile | None:
        try:
            return await self._client.profile(wants.sortie) if wants.sortie else None
        except StationError:  # a new plan has done away with that sortie
            return None
