"""The places where an operator has confirmed that an aircraft may come down.

An order is flown to the nearest point, within that point's opening hours. Where people confirm
each step, an order with no point is not flown at all.
"""

import math
import re
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree
from sqlmodel import col, select

from fleet.desk import Desk
from fleet.errors import InputError, UnknownError
from fleet.shift.words import one_line
from fleet.shift_view import NO_POINT, ConfirmedPoint, DropPoint, Method
from fleet.store.tables import DropPointRow
from planner import hours
from planner.order import Order

MOST_POINTS = 20_000
MOST_SPANS = 14
SAME_M = 2.0
LAST_PLANNED_S = 120.0  # before closing. A drop is given up for good at half of this
LOOK_S = 20.0
UNDER_A_DEGREE_M = 100_000.0  # of latitude

Window = tuple[float, float]


class DropPoints:
    def __init__(self, desk: Desk) -> None:
        self._desk, self._looked_s = desk, desk.now_s
        self.points: dict[str, ConfirmedPoint] = {}
        for row in desk.store.read(select(DropPointRow).order_by(col(DropPointRow.id))):
            point = DropPoint(row.name, row.lat, row.lon, Method(row.method), row.hours, row.note)
            self.points[row.name] = ConfirmedPoint(point, row.operator, row.time_s)
            if row.withdrawn:
                del self.points[row.name]
        self._nearest: dict[tuple[float, float], DropPoint | None] = {}  # by address
        self._windows: dict[str, tuple[float, Window]] = {}
        self._index()
        desk.ledger.site_by(self)

    @property
    def in_force(self) -> bool:
        return self._desk.terms.manual or bool(self.points)

    def confirm(self, point: DropPoint, operator: str) -> None:
        """One of the same name is replaced."""
        point = self._checked(point)
        old = self.points.get(point.name)
        self.points[point.name] = ConfirmedPoint(point, operator, self._desk.now_s)
        self._resite_round(point, old.point if old else point)
        self._record(point, operator, withdrawn=False)

    def withdraw(self, name: str, operator: str) -> None:
        if name not in self.points:
            raise UnknownError(f"There is no drop point {name!r}.")
        point = self.points.pop(name).point
        self._resite_round(point, point)
        self._record(point, operator, withdrawn=True)

    def tick(self) -> None:
        """An order that has missed its point's hours moves on to the next."""
        desk = self._desk
        if self._timed and desk.now_s >= self._looked_s + LOOK_S:
            self._looked_s = desk.now_s
            if desk.ledger.resite():
                desk.replan("a drop point has closed")

    def nearest(self, order: Order) -> DropPoint | None:
        if not self.points:
            return None
        if (address := (order.lat, order.lon)) not in self._nearest:
            self._nearest[address] = self._within(*address, self._desk.terms.snap_m)
        return self._nearest[address]

    def name_for(self, order: Order) -> str:
        return point.name if (point := self.nearest(order)) else ""

    def place(self, order: Order, timed: bool = True) -> Order:
        if (point := self.nearest(order)) is None:
            return order
        order = replace(order, lat=point.lat, lon=point.lon)
        if not (point.hours and timed):
            return order
        opens_s, closes_s = self._window(point, self._soonest_s(order) + LAST_PLANNED_S)
        if opens_s > order.due_s:
            return order
        due_s = min(order.due_s, closes_s - LAST_PLANNED_S)
        return replace(order, not_before_s=max(order.not_before_s, opens_s), due_s=due_s)

    def objection(self, order: Order, at_s: float | None = None) -> str:
        """Why a placed order must not be dropped then, or as soon as it could be."""
        terms, point = self._desk.terms, self.nearest(order)
        if point is None or (point.lat, point.lon) != (order.lat, order.lon):
            return f"{NO_POINT} is within {terms.snap_m:g} m of the address" if terms.manual else ""
        if point.method is Method.WINCH:
            return f"drop point {point.name} needs a winch, and these flights set parcels down"
        if not point.hours:
            return ""
        at_s = self._soonest_s(order) if at_s is None else at_s
        opens_s, _ = self._window(point, at_s + LAST_PLANNED_S / 2)
        if opens_s <= at_s:
            return ""
        opens = self._desk.operation.clock(opens_s, "%a %H:%M")
        return f"drop point {point.name} is closed until {opens}"

    def _soonest_s(self, order: Order) -> float:
        return max(self._desk.now_s, order.not_before_s, order.ready_s)

    def _window(self, point: DropPoint, at_s: float) -> Window:
        """The opening that holds a time, or else the next."""
        asked_s, window = self._windows.get(point.hours, (math.inf, (0.0, 0.0)))
        if not min(asked_s, window[0]) <= at_s < window[1]:
            window = hours.opening(self._desk.operation, _spans(point.hours), at_s)
            self._windows[point.hours] = at_s, window
        return window

    def _within(self, lat: float, lon: float, reach_m: float) -> DropPoint | None:
        xy = self._desk.operation.world.projection.to_xy(lat, lon)
        if not np.isfinite(xy).all():
            return None
        gap_m, nearest = self._tree.query(xy)
        return self._listed[nearest] if gap_m <= reach_m else None

    def _index(self) -> None:
        self._listed = listed = [each.point for each in self.points.values()]
        lat, lon = [each.lat for each in listed], [each.lon for each in listed]
        xy = self._desk.operation.world.projection.to_xy(np.array(lat), np.array(lon))
        self._tree = KDTree(xy, balanced_tree=False)
        self._timed = any(each.hours for each in listed)

    def _resite_round(self, now: DropPoint, before: DropPoint) -> None:
        """A point bears only on the addresses about as far north as it is, or was."""
        reach_deg = self._desk.terms.snap_m / UNDER_A_DEGREE_M

        def is_level(lat: float) -> bool:
            return abs(lat - now.lat) <= reach_deg or abs(lat - before.lat) <= reach_deg

        self._index()
        for address in [each for each in self._nearest if is_level(each[0])]:
            del self._nearest[address]
        self._desk.ledger.resite(lambda order: is_level(order.lat))

    def _checked(self, point: DropPoint) -> DropPoint:
        world = self._desk.operation.world
        name, note = one_line(point.name, "A name", 64), one_line(point.note, "A note", 500, 0)
        point = replace(point, name=name, note=note, hours=one_line(point.hours, "Hours", 400, 0))
        if point.hours:
            _spans(point.hours)
        west, south, east, north = world.bounds
        x, y = world.projection.to_xy(point.lat, point.lon)
        if not (abs(point.lon) <= 180 and west < x < east and south < y < north):
            place = f"{point.lat}, {point.lon}"
            raise InputError(f"{place} is outside the area flown; give latitude first.")
        if (twin := self._within(point.lat, point.lon, SAME_M)) and twin.name != name:
            raise InputError(f"{twin.name} is there already; confirm it again under that name.")
        if name not in self.points and len(self.points) >= MOST_POINTS:
            raise InputError(f"There are {MOST_POINTS:,} drop points; withdraw one first.")
        return point

    def _record(self, point: DropPoint, operator: str, withdrawn: bool) -> None:
        desk, fields = self._desk, vars(point) | {"method": point.method.value}
        desk.store.add(
            DropPointRow, time_s=desk.now_s, operator=operator, withdrawn=withdrawn, **fields
        )
        text = f"{operator} {'withdrew' if withdrawn else 'confirmed'} drop point {point.name}"
        desk.log("drop point", text)
        desk.replan("the drop points changed")


def _spans(text: str) -> list[tuple[int, int]]:
    if len(parts := re.split("[,;]", text.strip(",; "))) > MOST_SPANS:
        raise InputError(f"Give at most {MOST_SPANS} spans of hours.")
    try:
        return [span for part in parts for span in hours.spans(part)]
    except ValueError as error:
        raise InputError(f"Hours: {error}.") from None
