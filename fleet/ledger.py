"""Where every order is.

An order is its source plus its id, keeps the name that it was first given, and is never removed.

Orders that closed long ago are left to an archive. Iterating leaves them out, and asking for one
by its name or its key brings it back.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Protocol

from fleet.entry import AT_HUB, CLOSED, NEXT, WRITTEN_OFF, Entry
from fleet.errors import FleetError, UnknownError
from fleet.view import OrderState as State
from planner.dispatch.window import WAITS
from planner.flight import Flight, Plan
from planner.order import Order

KEPT_H = 24  # for which a closed order stays in memory, and on screen


@dataclass(frozen=True)
class Import:
    added: list[str] = field(default_factory=list)
    amended: list[str] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)  # each with its reason
    left: set[tuple[str, str]] = field(default_factory=set)  # the keys of those

    def refuse(self, order: Order, reason: str) -> None:
        source, own_id = order.key
        self.refused.append(f"{source}{', ' * bool(source)}order {own_id}: {reason}")
        self.left.add(order.key)


class Archive(Protocol):
    """Each gives one entry or none."""

    def named(self, order_id: str) -> list[Entry]: ...
    def keyed(self, key: tuple[str, str]) -> list[Entry]: ...

    def twins(self, order: Order) -> list[Entry]:
        """Of its source and at its place, with an id if it has none, or the other way round."""


class Siting(Protocol):
    """Where and when aircraft may come down."""

    @property
    def in_force(self) -> bool: ...

    def place(self, order: Order, timed: bool = True) -> Order: ...
    def name_for(self, order: Order) -> str: ...
    def objection(self, order: Order) -> str: ...


class Ledger:
    def __init__(
        self,
        orders: Iterable[Order],
        recorded: Iterable[Entry] = (),
        archive: Archive | None = None,
    ) -> None:
        self._archive = archive
        self._siting: Siting | None = None
        self._entries = {entry.order.id: entry for entry in recorded}
        self._changed: dict[str, Entry] = {}
        self._at_hubs: list[Order] | None = None  # every look at the traffic asks for them
        self._latest = {entry.order.key: entry.order for entry in self}  # as it was last given
        self._revised = dict.fromkeys(self._entries, 0)  # the revision of each, oldest first
        self.revision = 0  # counts changes
        self.open = sum(entry.state not in CLOSED for entry in self)
        self.cancelling: set[str] = set()  # cancelled too late to keep them at the hub
        self.before_edit: dict[str, Order] = {}  # what its source says of an order edited here
        self.left_at: dict[str, str] = {}  # by order: the hub where a person unloaded its parcel
        self.take(orders)

    def __iter__(self) -> Iterator[Entry]:
        return iter(self._entries.values())

    def __getitem__(self, order_id: str) -> Entry:
        if (entry := self.get(order_id)) is None:
            raise KeyError(order_id)
        return entry

    def __len__(self) -> int:
        return len(self._entries)

    def get(self, order_id: str) -> Entry | None:
        if order_id not in self._entries and self._archive:
            self._recall(self._archive.named(order_id))
        return self._entries.get(order_id)

    def require(self, order_id: str) -> Entry:
        """For a name that a client gave."""
        if (entry := self.get(order_id)) is None:
            raise UnknownError(f"There is no order {order_id!r}.")
        return entry

    def find(self, key: tuple[str, str]) -> Entry | None:
        if key not in self._latest and self._archive:
            self._recall(self._archive.keyed(key))
        return self._entries[known.id] if (known := self._latest.get(key)) else None

    def namesakes(self, order: Order) -> Iterator[Order]:
        """Those of any source that have its id, as they were last given."""
        taken: set[str] = set()
        while entry := self.get(order.named_apart(taken).id):
            taken.add(entry.order.id)
            yield self.before_edit.get(entry.order.id) or self.latest(entry.order)

    def since(self, revision: int) -> list[Entry]:
        """The entries that have changed after that revision, oldest first."""
        newest = takewhile(lambda name: self._revised[name] > revision, reversed(self._revised))
        return [self._entries[name] for name in newest][::-1]

    def recalled(self, order: Order) -> str:
        """Why a parcel that is aboard must not be dropped, if it must not."""
        if order.id in self.cancelling:
            return f"{order.id} was cancelled"
        entry = self[order.id]
        if entry.state in WRITTEN_OFF:
            return f"{order.id} was written off"
        latest, asked = self._latest.get(order.key, order), entry.given or order
        if (latest.lat, latest.lon) != (asked.lat, asked.lon):
            return f"{order.id} has moved"
        return f"for {order.id}, {why}" if (why := self.objection(order)) else ""

    @property
    def sited(self) -> bool:
        return self._siting is not None and self._siting.in_force

    def objection(self, order: Order) -> str:
        """Why no aircraft may come down with it, if none may."""
        return self._siting.objection(order) if self._siting else ""

    def latest(self, order: Order) -> Order:
        return self._latest[order.key]

    def site_by(self, siting: Siting) -> None:
        """Parcels that have left their hub get no hours, as those could only be later ones."""
        self._siting = siting
        for entry in [each for each in self if each.state not in CLOSED]:
            self._put(self._placed(entry, timed=entry.state in AT_HUB))

    def leave_at(self, order_id: str, hub: str) -> None:
        """From now on it can leave only from there, whichever hub was asked for."""
        self.left_at[order_id] = hub
        if (entry := self[order_id]).state in AT_HUB:
            self._put(self._placed(entry))

    def bind(self, order_id: str, lat: float, lon: float, point: str) -> None:
        """Where a parcel aboard was bound before a restart, wherever the points are now."""
        entry, asked = self[order_id], self[order_id].asked
        order = replace(asked, lat=lat, lon=lon, hub=self.left_at.get(order_id, asked.hub))
        self._put(replace(entry, order=order, given=None if order == asked else asked, point=point))

    def resite(self, which: Callable[[Order], bool] = lambda _: True) -> bool:
        """Whether that has changed any order."""
        before = self.revision
        for entry in [each for each in self if which(each.asked) and each.state in AT_HUB]:
            self._put(self._placed(entry))
        return self.revision != before

    def fits(self, flight: Flight) -> bool:
        """Whether a planned flight's orders are still as they were when it was planned."""
        for order in flight.aboard:
            entry = self[order.id]
            if entry.order != order or entry.state not in (State.PLANNED, State.ABOARD):
                return False
        return not any(self.recalled(order) for order, _ in flight.deliveries)

    def at_hubs(self) -> list[Order]:
        if self._at_hubs is None:
            self._at_hubs = [entry.order for entry in self if entry.state in AT_HUB]
        return self._at_hubs.copy()

    def take(self, orders: Iterable[Order]) -> Import:
        """Add the orders that are new, and amend those that have changed and are not loaded."""
        outcome = Import()
        # A file that gains or loses its ids would otherwise have every order flown again.
        places = {(o.source, o.lat, o.lon, o.named_by_place): o for o in self._latest.values()}
        for order in orders:
            if known := self.find(order.key):
                self._amend(order.named(known.order.id), outcome)
            elif twin := places.get(
                (order.source, order.lat, order.lon, not order.named_by_place)
            ) or self._archived_twin(order):
                reason = f"it may be {twin.id} again, as the file has gained or lost its ids"
                outcome.refuse(order, reason)
            else:
                outcome.added.append(self.add(order).order.id)
        return outcome

    def add(self, order: Order) -> Entry:
        """An order whose key is new."""
        named = order.named_apart(self._entries)
        while self.get(named.id):  # the archive had that name
            named = order.named_apart(self._entries)
        self._latest[order.key] = named
        self._put(self._placed(Entry(named)))
        return self._entries[named.id]

    def edit(self, order: Order, hub_given: bool = False) -> None:
        """The edit stands until the order's source changes it too.

        A hub that is given, or changed, is where somebody has taken the parcel.
        """
        old = self[order.id]
        if old.state not in AT_HUB:
            raise FleetError(f"{order.id} is {old.state.value}, so it can no longer be changed.")
        if moved := order.id in self.left_at and (hub_given or order.hub != old.asked.hub):
            del self.left_at[order.id]
        if order != old.asked or moved:
            self.before_edit.setdefault(order.id, old.asked)
            self._latest[order.key] = order
            self._put(self._placed(Entry(order)))

    def cancel(self, order_id: str) -> None:
        """At once at a hub. A parcel that has left is cancelled when it is unloaded."""
        old = self[order_id]
        if old.state in CLOSED - {State.CANCELLED}:
            raise FleetError(f"{order_id} is {old.state.value}, so it cannot be cancelled.")
        if old.state in AT_HUB:
            self._put(Entry(old.asked, State.CANCELLED))
        elif old.state is not State.CANCELLED:
            self.cancelling.add(order_id)
            self._put(replace(old, reason="cancelled after it was loaded"))

    def move(
        self,
        order: Order,
        state: State,
        drone: str | None = None,
        delivery_s: float | None = None,
        reason: str = "",
    ) -> None:
        old = self[order.id]
        if old.state in WRITTEN_OFF:  # an aircraft that was given up for lost has turned up
            return
        if state not in NEXT[old.state]:
            raise FleetError(f"{order.id} is {old.state.value}, so it cannot be {state.value}")
        if order.id in self.cancelling and state not in (State.ABOARD, State.DOUBTFUL):
            self.cancelling.remove(order.id)
            state = State.CANCELLED if state in AT_HUB else state
        entry = Entry(old.order, state, drone, delivery_s, reason, old.given, old.point)
        if old.state not in AT_HUB and (state in AT_HUB or state is State.CANCELLED):
            # Back at a hub, it takes any amendment that came too late for its flight.
            entry = self._placed(replace(entry, order=self.latest(old.order), given=None))
        self._put(entry)

    def found_aboard(self, order: Order, drone: str) -> None:
        """A crew has the parcel in sight, whatever the aircraft reported."""
        old = self[order.id]
        self._put(Entry(old.order, State.ABOARD, drone, given=old.given, point=old.point))

    def doubt_delivery(self, order: Order, reason: str) -> None:
        """Only the operator ends a doubt, so this cannot have it flown twice."""
        self._put(replace(self[order.id], state=State.DOUBTFUL, reason=reason))

    def follow(self, plan: Plan) -> None:
        """Orders that have moved on or changed while the plan was being made are left alone."""
        for flight in plan.flights:
            for order, at_s in flight.deliveries:
                entry = self[order.id]
                if entry.state in AT_HUB and entry.order == order:
                    self.move(order, State.PLANNED, flight.drone.id, at_s)
                elif entry.state is State.ABOARD and entry.drone == flight.drone.id:
                    self.move(order, State.ABOARD, entry.drone, at_s)
        for order_id, reason in plan.unserved.items():
            if self[order_id].state in AT_HUB:
                state = State.WAITING if reason == WAITS else State.UNSERVED
                self.move(self[order_id].order, state, reason=reason)

    def touch(self, order_id: str) -> None:
        """Count it as changed, for clients."""
        self.revision += 1
        self._revised.pop(order_id, None)
        self._revised[order_id] = self.revision

    def take_changes(self) -> list[Entry]:
        changed, self._changed = self._changed, {}
        return list(changed.values())

    def keep_only(self, names: Collection[str]) -> None:
        """Leave the other closed orders to the archive, which must have them as they now are."""
        for entry in [e for e in self if e.state in CLOSED and e.order.id not in names]:
            del self._entries[entry.order.id], self._latest[entry.order.key]
            self._revised.pop(entry.order.id, None)

    def _recall(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            self._entries[entry.order.id], self._latest[entry.order.key] = entry, entry.order
            self._at_hubs = None

    def _archived_twin(self, order: Order) -> Order | None:
        twins = self._archive.twins(order) if self._archive else []
        return twins[0].order if twins else None

    def _amend(self, order: Order, outcome: Import) -> None:
        if order == self.before_edit.get(order.id):
            return
        self.before_edit.pop(order.id, None)
        entry, self._latest[order.key] = self._entries[order.id], order
        if order == entry.asked:
            return
        if entry.state in AT_HUB:
            self._put(self._placed(Entry(order)))
            outcome.amended.append(order.id)
        else:
            reason = (
                f"it has changed, but is already {entry.state.value}; a new order needs a new id"
            )
            outcome.refuse(order, reason)

    def _placed(self, entry: Entry, timed: bool = True) -> Entry:
        if self._siting is None:
            return entry
        asked = entry.asked
        order, point = self._siting.place(asked, timed), self._siting.name_for(asked)
        if hub := self.left_at.get(order.id):
            order = replace(order, hub=hub)
        return replace(entry, order=order, given=None if order == asked else asked, point=point)

    def _put(self, entry: Entry) -> None:
        if entry != (old := self._entries.get(entry.order.id)):
            self.open += (entry.state not in CLOSED) - bool(old and old.state not in CLOSED)
            self._entries[entry.order.id] = self._changed[entry.order.id] = entry
            self._at_hubs = None
            self.touch(entry.order.id)
        if entry.state in CLOSED:
            self.left_at.pop(entry.order.id, None)
