"""Something about a flight that calls for an answer, and the wait that tells it from noise."""

import math
from dataclasses import dataclass, field

from fleet.decisions import Trigger
from planner.diversion import Aim


@dataclass(frozen=True)
class Concern:
    trigger: Trigger
    cause: str  # follows "because"
    figures: dict[str, float] = field(default_factory=dict)
    aim: Aim = Aim.DELIVER
    pressing: bool = False  # it ends a hold, and breaks off a descent
    urgent: bool = False  # it cannot wait for an upload

    @property
    def weight(self) -> tuple[Aim, bool, bool]:
        return self.aim, self.urgent, self.pressing


class Debounce:
    """A condition counts only once it has held without a break for some time."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._since_s = seconds, math.inf

    def holds(self, condition: bool, now_s: float) -> bool:
        self._since_s = min(self._since_s, now_s) if condition else math.inf
        return now_s - self._since_s >= self._seconds
