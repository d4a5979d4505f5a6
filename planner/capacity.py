"""How many orders one plan takes on, so that no order file can fill the station's memory."""

from collections.abc import Sequence

from planner.airways import Airways
from planner.hazards import BAR
from planner.network import NEIGHBOURS
from planner.order import Order
from planner.search.problem import LEG

MOST_ORDERS = 20_000
MOST_BYTES = 2.5e9  # for the legs
PATH_BYTES = 500  # of a leg, while it is priced


def most_orders(airways: Airways) -> int:
    """Each has legs to and from every site, with a price for each aircraft type and band."""
    sites, prices = len(airways.operation.sites), len(airways.aircraft) * len(airways.airspaces)
    legs = MOST_BYTES / (PATH_BYTES + prices * (LEG.itemsize + BAR.itemsize)) - sites**2
    return max(1, min(MOST_ORDERS, int(legs / (2 * sites + NEIGHBOURS))))


def beyond_capacity(airways: Airways, orders: Sequence[Order], now_s: float) -> dict[str, str]:
    """The reason for each order that is left to a later plan. The most pressing are kept."""

    def lenience(order: Order) -> tuple[bool, bool, float, float]:
        opens_s = max(order.ready_s, order.not_before_s)
        return order.due_s < now_s, not order.urgent, order.due_s, opens_s

    if len(orders) <= (most := most_orders(airways)):
        return {}
    reason = f"a plan here takes on at most {most:,} orders, and the others are more pressing"
    return {order.id: reason for order in sorted(orders, key=lenience)[most:]}
