"""What dispatch shows of itself. Light, so that a console can read it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Edge:
    """`weight` is `value - cost + ends - leaves`, in the unit of orders' values."""

    drone: str
    chosen: bool
    takeoff_s: float
    value: float
    cost_wh: float  # energy, and the site's prices for waiting and for changing a plan
    cost: float  # the same
    ends: float  # what the drone is worth if it takes the order, discounted to now
    leaves: float  # and if it does not
    weight: float


@dataclass(frozen=True)
class Explanation:
    order: str
    urgent: bool
    learned: bool  # if not, no state is worth anything
    edges: list[Edge]  # the chosen one first, then by weight. Waiting weighs nothing


@dataclass(frozen=True)
class Hexagon:
    cell: str  # its H3 index
    position: tuple[float, float]  # of its centre
    worth: float


@dataclass(frozen=True)
class ValueMap:
    time_s: float
    charge: float
    radius_m: float  # to a hexagon's furthest corner
    hexagons: list[Hexagon]  # none without learned values; of a table, only those that it has seen
