"""One parcel to one address."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Order:
    """Times are POSIX seconds, and infinite where the order sets no limit."""

    id: str
    lat: float
    lon: float
    weight_kg: float
    ready_s: float = -math.inf  # the parcel can be loaded
    not_before_s: float = -math.inf
    due_s: float = math.inf
    urgent: bool = False
    value: float = 1.0
    hub: str | None = None  # any hub when None
