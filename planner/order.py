"""One parcel to one address."""

import math
import zlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Order:
    """Times are POSIX seconds, and infinite where the order sets no limit."""

    id: str  # names it in plans, where no two orders share one
    lat: float
    lon: float
    weight_kg: float
    ready_s: float = -math.inf  # the parcel can be loaded
    not_before_s: float = -math.inf
    due_s: float = math.inf
    urgent: bool = False
    value: float = 1.0
    hub: str | None = None  # any hub when None
    most_aboard_s: float = math.inf  # from leaving the hub to the release
    source: str = ""  # the file or feed that it came from
    source_id: str = ""  # its id there, if another source had taken that name

    @property
    def key(self) -> tuple[str, str]:
        """What makes it the same order, however it is amended or named."""
        return self.source, self.source_id or self.id

    @property
    def named_by_place(self) -> bool:
        """Whether it came from a file with no ids."""
        return self.key[1].startswith(place_id(self.lat, self.lon))

    def named(self, name: str) -> "Order":
        _, own_id = self.key
        return replace(self, id=name, source_id="" if name == own_id else own_id)

    def named_apart(self, taken: Collection[str]) -> "Order":
        """Under its own id if that is free, and else with a number after it: `o7~2`."""
        name = own_id = self.key[1]
        number = 1
        while name in taken:
            number += 1
            name = f"{own_id}~{number}"
        return self.named(name)


def place_id(lat: float, lon: float) -> str:
    """A short name for a position, the same in every run."""
    return f"p{zlib.crc32(b'%.6f,%.6f' % (lat, lon)) >> 8:06x}"


def merged(orders: Iterable[Order]) -> list[Order]:
    """The orders of several sources as one list, in which no two share an id."""
    by_id: dict[str, Order] = {}
    for order in orders:
        named = order.named_apart(by_id)
        by_id[named.id] = named
    return list(by_id.values())
