"""What stands between a vehicle and a safe flight, and how to mend it.

These are judgements only: nothing here talks to a vehicle.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from firmware_bridge.route import Release

Values = Mapping[str, float]  # Parameters by name.

# Where the autopilot's own battery failsafes act: below all that the station plans for.
LOW_CHARGE, CRITICAL_CHARGE = 0.10, 0.04

# A resting lithium cell's voltage over its full one, when nearly empty. Of the common
# chemistries, none holds more charge at a voltage than a straight line from here says.
_EMPTY_SHARE = 3.3 / 4.2
_CHARGE_TOLERANCE = 0.15


@dataclass(frozen=True)
class Needs:
    """What the plans assume of an aircraft. A rate of zero is not checked."""

    climb_ms: float = 0.0
    descent_ms: float = 0.0
    release: Release = Release.PLACE
    cruise_ms: float = 0.0


@dataclass(frozen=True)
class Finding:
    problem: str
    remedy: str
    changes: tuple[tuple[str, float], ...] = ()  # The parameter values that are the remedy.
    reboot: bool = False  # They take effect only at a start.

    def __str__(self) -> str:
        return f"{self.problem}: {self.remedy}"


@dataclass(frozen=True)
class Setting:
    """A parameter that flights rely on."""

    name: str
    value: float | None  # What to set it to; None if only the aircraft's builder can know.
    harm: str
    allows: Callable[[float], bool] | None = None  # Without it, only `value` will do.
    reboot: bool = False

    def finding(self, values: Values, firmware: str) -> Finding | None:
        found = values.get(self.name)
        if found is None:
            return Finding(f"it has no parameter {self.name}", f"install {firmware}")
        if self.allows(found) if self.allows else found == self.value:
            return None
        problem = f"{self.name} is {found:g}, so {self.harm}"
        then = ", then reboot" * self.reboot
        if self.value is None:
            return Finding(problem, f"set {self.name} for this aircraft{then}")
        remedy = f"set {self.name} to {self.value:g}{then}"
        return Finding(problem, remedy, ((self.name, self.value),), self.reboot)


def between(least: float, most: float) -> Callable[[float], bool]:
    return lambda value: least - 1e-6 <= value <= most + 1e-6  # Parameters are 32-bit floats.


def one_of(*allowed: float) -> Callable[[float], bool]:
    return lambda value: value in allowed


def bits(name: str, values: Values, harm: str, on: int = 0, off: int = 0) -> Setting:
    """Some bits of a mask. The others stay as the aircraft's owner set them."""
    return Setting(name, int(values.get(name, 0)) & ~off | on, harm)


def rates(per_ms: float, **rates_ms: float) -> Iterator[Setting]:
    """The speeds that a mission does not command, by their parameters' names."""
    for name, rate_ms in rates_ms.items():
        if value := rate_ms * per_ms:
            yield Setting(name, value, "it would not keep to its plan", _near(value))


def battery_finding(charge: float, voltage_v: float, full_pack_v: float) -> Finding | None:
    """Autopilots count charge down from full at each power-up, whatever the pack holds."""
    if not (full_pack_v and voltage_v):
        return None
    most = max(0.0, (voltage_v / full_pack_v - _EMPTY_SHARE) / (1 - _EMPTY_SHARE))
    if charge - most <= _CHARGE_TOLERANCE:
        return None
    return Finding(
        f"the battery reads {charge:.0%}, but {voltage_v:.1f} V means at most {most:.0%}",
        "fit a fully charged pack and restart the autopilot",
    )


def summary(findings: Iterable[Finding]) -> str:
    first, *others = findings
    return f"{first} (and {len(others)} more)" if others else str(first)


def _near(wanted: float) -> Callable[[float], bool]:
    return lambda value: math.isclose(value, wanted, rel_tol=0.02)
