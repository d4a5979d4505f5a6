"""Many days to practise on, from a few that happened."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from maps.wind import ConstantWind
from planner.dispatch.practice import Day
from planner.operation import Operation
from planner.order import Order

JITTER_S = 600.0  # the spread of each order's shift in time
MOST_ADDRESSES = 250  # a ground has legs between all of them


def resampled(day: Day, wind: ConstantWind, dice: np.random.Generator, share: float = 1.0) -> Day:
    """Orders drawn with replacement, about `share` times as many, each a little sooner or later."""
    drawn = dice.integers(len(day.orders), size=max(1, dice.poisson(share * len(day.orders))))
    shifts_s = dice.normal(0, JITTER_S, len(drawn))
    orders = [
        replace(shifted(day.orders[number], by_s), id=f"o{name}")
        for name, (number, by_s) in enumerate(zip(drawn.tolist(), shifts_s.tolist(), strict=True))
    ]
    return Day(orders, day.placed_s[drawn] + shifts_s, day.weekday, wind)


def shifted(order: Order, by_s: float) -> Order:
    return replace(
        order,
        ready_s=order.ready_s + by_s,
        not_before_s=order.not_before_s + by_s,
        due_s=order.due_s + by_s,
    )


def addresses(days: Sequence[Day], dice: np.random.Generator) -> list[Order]:
    """A fair sample of the days' orders, for a ground."""
    orders = [order for day in days for order in day.orders]
    return [orders[number] for number in dice.permutation(len(orders))[:MOST_ADDRESSES]]


def usual_winds(operation: Operation) -> list[ConstantWind]:
    """Calm, and from each quarter at half of what the frailest aircraft can bear."""
    limit_ms = min(drone.aircraft.wind_limit_ms for drone in operation.drones.values())
    return [ConstantWind(0, 0), *(ConstantWind(limit_ms / 2, 90 * n) for n in range(4))]
