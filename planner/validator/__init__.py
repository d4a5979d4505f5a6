"""The one judge of whether flights may be flown.

It reads the final 3-D tracks against the zones and terrain themselves, and shares no
table, margin or shortcut with the code that made them.
"""

from collections import defaultdict
from collections.abc import Sequence

from planner.flight import Flight, Situation
from planner.operation import Operation, Rules
from planner.validator.crowding import check_count, check_keep_outs, check_pads, check_separation
from planner.validator.days import check_day, check_orders
from planner.validator.escapes import check_escape
from planner.validator.tracks import check_track
from planner.validator.violation import Rule, Violation
from planner.validator.weather import check_weather

__all__ = ["Rule", "Violation", "check_escape", "encounters", "validate"]


def validate(
    operation: Operation, situation: Situation, flights: Sequence[Flight]
) -> list[Violation]:
    """Every rule that the flights would break, given what is on the ground and in the air."""
    days: dict[str, list[Flight]] = defaultdict(list)
    violations: list[Violation] = []
    for flight in sorted(flights, key=lambda each: each.start_s):
        days[flight.drone.id].append(flight)
        violations += check_track(operation, flight)
        violations += check_weather(operation, flight)
    for day in days.values():
        violations += check_day(operation, situation, day)
    violations += check_orders(situation, flights)
    violations += check_pads(operation, situation, days)
    violations += check_count(operation.rules, situation.airborne, flights)
    return violations + encounters(operation.rules, situation, flights)


def encounters(rules: Rules, situation: Situation, flights: Sequence[Flight]) -> list[Violation]:
    """Only where the flights would come too close to other aircraft."""
    return [
        *check_separation(rules, situation.airborne, flights),
        *check_keep_outs(situation.keep_outs, flights),
    ]
