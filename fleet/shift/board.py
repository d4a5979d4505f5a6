"""Go or no-go, and the rest of the shift screen."""

import math
from collections.abc import Iterable, Iterator

from fleet.shift import forecast
from fleet.shift.words import listed
from fleet.shift_view import Board, DutyView, PermitView, TaskState, WeatherHour
from fleet.station import Station
from fleet.view import Severity
from maps.errors import MapError
from maps.zones import Permit
from planner.hours import in_hours

WEATHER_S = 60.0  # for which a look at the forecast is kept
WEATHER_NOTICE_S = 3 * 3600.0
PERMITS_SHOWN_S = 7 * 24 * 3600.0
PERMIT_NOTICE_S = 2 * 3600.0


class Overview:
    def __init__(self, station: Station) -> None:
        self._station, self._desk, self._shift = station, station.desk, station.shift
        self._looked: object = None
        self._present: WeatherHour | None = None

    def duty(self) -> DutyView:
        duty, tasks = self._shift.duty, self._shift.tasks.current
        who = duty.operator, duty.opened_s, duty.offered, list(duty.crew)
        late = sum(task.state is TaskState.LATE for task in tasks)
        return DutyView(self._desk.terms.manual, *who, next(self._no_go(), ""), len(tasks), late)

    def board(self, permits: Iterable[Permit]) -> Board:
        desk, no_go = self._desk, list(self._no_go())
        hours = forecast.hours_ahead(desk.operation, desk.now_s)
        ending = [each for each in _last_of(permits) if each.until_s - desk.now_s > 0]
        ending = [each for each in ending if each.until_s - desk.now_s < PERMITS_SHOWN_S]
        return Board(
            not no_go,
            no_go,
            [*self._cautions(), *self._coming(hours, ending)],
            hours,
            self._shift.parcels_out(),
            {unit.id: unit.defect for unit in desk.units.values() if unit.defect},
            ending,
            self._shift.duty.notes,
        )

    def _no_go(self) -> Iterator[str]:
        desk = self._desk
        yield from self._station.hindrances()
        if not in_hours(desk.operation, desk.now_s):
            yield "it is outside the operating hours"
        if (present := self._weather()) is None:
            yield "the forecast does not cover this time"
        elif present.bars_all:
            yield present.bars
        units = desk.units.values()
        fit = [u for u in units if u.heard(desk.now_s) and not (u.defect or u.excluded)]
        if not fit:
            yield "no drone is heard and in service"
        elif all(map(desk.too_windy, fit)):
            yield "the wind measured aloft is over every aircraft's limit"

    def _cautions(self) -> Iterator[str]:
        desk, tasks = self._desk, self._shift.tasks.current
        if alarms := sum(each.severity is Severity.ALARM for each in desk.alerts.values()):
            yield f"{alarms} unacknowledged alarm{'s' * (alarms > 1)}"
        if late := dict.fromkeys(task.drone for task in tasks if task.state is TaskState.LATE):
            yield f"the crew is late with {listed(list(late))}"
        if silent := [unit.id for unit in desk.units.values() if not unit.heard(desk.now_s)]:
            yield f"nothing is heard from {listed(silent)}"
        if troubled := [source.name for source in self._station.intake.sources if source.trouble]:
            yield f"{listed(troubled)} cannot be read"

    def _coming(self, hours: list[WeatherHour], permits: list[PermitView]) -> Iterator[str]:
        desk, clock = self._desk, self._desk.operation.clock
        soon = [each for each in hours if each.from_s < desk.now_s + WEATHER_NOTICE_S]
        stopped = self._present and self._present.bars_all
        if not stopped and (bad := next((each for each in soon if each.bars), None)):
            yield f"{'this hour' if bad is hours[0] else 'from ' + clock(bad.from_s)}, {bad.bars}"
        if hours and len(hours) == len(soon):
            ends_s = desk.operation.world.wind.covered_until_s(desk.now_s)
            yield f"the forecast ends at {clock(ends_s)}"
        for permit in permits:
            if permit.until_s < desk.now_s + PERMIT_NOTICE_S:
                yield f"the permit for {permit.zone} ends at {clock(permit.until_s)}"

    def _weather(self) -> WeatherHour | None:
        operation, now_s = self._desk.operation, self._desk.now_s
        if (looking := (id(operation.world.wind), now_s // WEATHER_S)) != self._looked:
            self._looked = looking
            try:
                self._present = forecast.weather(operation, now_s, now_s)
            except MapError:
                self._present = None
        return self._present


def _last_of(permits: Iterable[Permit]) -> list[PermitView]:
    """A permit that another follows without a gap does not expire."""
    ends_s: dict[str, list[float]] = {}
    for permit in sorted(permits, key=lambda each: each.start_s):
        own = ends_s.setdefault(permit.zone_id, [])
        before_s = own.pop() if own and permit.start_s <= own[-1] else -math.inf
        own.append(max(before_s, permit.end_s))
    views = (PermitView(zone, end_s) for zone, own in ends_s.items() for end_s in own)
    return sorted(views, key=lambda each: each.until_s)
