"""What stands between a vehicle and a safe flight, and how to mend it."""

from dataclasses import dataclass

from firmware_bridge.route import Release


@dataclass(frozen=True)
class Needs:
    """What the plans assume of an aircraft. A rate of zero is not checked."""

    climb_ms: float = 0.0
    descent_ms: float = 0.0
    release: Release = Release.PLACE


@dataclass(frozen=True)
class Finding:
    problem: str
    remedy: str
    changes: tuple[tuple[str, float], ...] = ()  # The parameter values that are the remedy.

    def __str__(self) -> str:
        return f"{self.problem}: {self.remedy}"
