"""A broken rule, and how much it matters."""

from dataclasses import dataclass
from enum import IntEnum

from planner.flight import Flight


class Rule(IntEnum):
    """Gravest first: when no escape keeps them all, the later ones give way."""

    FLYABLE = 0  # within the aircraft's limits, with charge left on landing
    TERRAIN = 1
    PAD = 2
    SEPARATION = 3
    ZONE = 4
    CEILING = 5
    OFF_PAD = 6
    RESERVE = 7
    WEATHER = 8  # an aircraft that is already in it must still come down
    ORDER = 9


@dataclass(frozen=True)
class Violation:
    rule: Rule
    flight: Flight
    detail: str

    def __str__(self) -> str:
        return f"{self.flight.drone.id} {self.detail}"
