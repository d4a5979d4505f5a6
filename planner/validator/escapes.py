"""What makes a track an escape from a flight: it starts on it, and reaches a free pad.

Every flight is its own first escape, since it holds its pad from take-off and lands with more
than the emergency reserve. These checks are for the others that it carries.
"""

from collections.abc import Collection

import numpy as np

from planner.flight import Flight
from planner.operation import Operation, Pad
from planner.validator.tracks import check_track
from planner.validator.violation import Rule, Violation
from planner.validator.weather import check_weather

ASIDE_M = 1.0
ROUNDING_WH = 1e-3


def check_escape(
    operation: Operation, flight: Flight, escape: Flight, taken: Collection[Pad]
) -> list[Violation]:
    """Every rule that the escape would break, but for separation: traffic will have moved."""
    violations = [*check_track(operation, escape), *check_weather(operation, escape)]
    elapsed_s = escape.start_s - flight.start_s
    if np.linalg.norm(flight.track.at(elapsed_s) - escape.track.points[0]) > ASIDE_M:
        violations.append(Violation(Rule.FLYABLE, escape, "has an escape that is off its track"))
    left_wh = flight.battery_start_wh - flight.track.used_at_wh(elapsed_s)
    if escape.battery_start_wh > left_wh + ROUNDING_WH:
        violations.append(Violation(Rule.FLYABLE, escape, "counts on charge that it will not have"))
    if escape.destination in taken:
        violations.append(Violation(Rule.PAD, escape, f"needs {escape.destination}, which is held"))
    return violations
