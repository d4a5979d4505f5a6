"""What the operator tells the supervisor, and what the supervisor puts on record.

Plain data with no heavy imports, as clients read it too.
"""

from dataclasses import dataclass, field
from enum import Enum

from planner.answers import Answer, Rejected

__all__ = ["Answer", "Closure", "Command", "Decision", "Rejected", "Trigger"]


class Command(str, Enum):
    HOLD = "hold"  # hover where it is, for as long as the battery allows
    RESUME = "resume"
    RETURN = "return"  # home round the zones, with no more drops
    LAND = "land"  # straight down where it is


@dataclass(frozen=True)
class Closure:
    """A whole site, one of its pads, or only its power."""

    site: str
    pad: int | None = None
    charger: bool = False

    def __str__(self) -> str:
        if self.charger:
            return f"the charger at {self.site}"
        return self.site if self.pad is None else f"{self.site} pad {self.pad}"


class Trigger(str, Enum):
    BATTERY = "battery"
    FAULT = "fault"
    RELEASE = "release"
    OFF_TRACK = "off track"
    FAILSAFE = "failsafe"
    WEATHER = "weather"
    ZONE = "zone"
    TERRAIN = "terrain"
    PAD = "pad"
    SEPARATION = "separation"
    TRAFFIC = "traffic"
    ORDER = "order"
    OPERATOR = "operator"


@dataclass(frozen=True)
class Decision:
    event: int  # the number of the event that told of it
    time_s: float
    drone: str
    trigger: Trigger
    cause: str  # what happened
    answer: Answer
    action: str  # what Roost did
    figures: dict[str, float] = field(default_factory=dict)  # each name ends in its unit
    rejected: list[Rejected] = field(default_factory=list)
    breaches: list[str] = field(default_factory=list)  # rules that even this answer breaks

    @property
    def sentence(self) -> str:
        return f"{self.drone} {self.action}, because {self.cause}"
