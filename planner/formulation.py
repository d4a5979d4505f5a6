"""State a situation as a routing problem, and read the search's answer as hops to schedule."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from planner.flight import Flight, Situation, Stand
from planner.network import Network
from planner.operation import Drone, Pad, SiteKind
from planner.order import Order
from planner.search.problem import DRONE, NOBODY, NODE, PLENTY, Problem, Records, Terms
from planner.search.routes import Routes

# Prizes rank the aims: any urgent order above all others, and any order above energy.
LEAST_PRIZE_WH = 1e4
MOST_PRIZE_WH = 1e6
URGENT_PRIZE_WH = 1e9
PIN_WH = 4 * URGENT_PRIZE_WH  # so that no other drone is worth giving a pinned order to
URGENT_WAIT_FACTOR = 10
TIGHT_WH_PER_S = 0.3  # what a flight pays for each second of slack that it lacks
SPARE_CHARGE = 0.01  # planned on top of the reserve, as aircraft report whole percents


@dataclass(frozen=True)
class Hop:
    """A flight as the search sees it: between sites, with no pad and no track yet."""

    destination: str
    aboard: tuple[Order, ...]
    drops: int
    takeoff_s: float


def formulate(
    network: Network, situation: Situation, drones: Sequence[Drone], previous: Iterable[Flight] = ()
) -> Problem:
    """Taking an order away from the drone that had it in the `previous` flights has a price."""
    rules, nodes = network.airways.operation.rules, _nodes(network, situation, drones)
    number = {drone.id: d for d, drone in enumerate(drones)}
    for flight in previous:
        for order, _ in flight.deliveries:
            if flight.drone.id in number and order.id in network.node_of:
                node = nodes[network.node_of[order.id]]
                node["drone"], node["change_wh"] = number[flight.drone.id], rules.change_wh
    fleet = _drones(network, situation, drones)
    for order in situation.orders:
        if order.id in situation.pins:
            node, d = nodes[network.node_of[order.id]], number.get(situation.pins[order.id], NOBODY)
            node["drone"], node["change_wh"] = d, PIN_WH
            if d == NOBODY:
                node["prize"] = 0
            else:  # the search tries only one of several idle drones that are exactly alike
                fleet[d]["reserve_wh"] += 1e-6 * (d + 1)
    return Problem(
        len(network.sites),
        nodes,
        fleet,
        network.leg_index,
        network.legs,
        network.airways.band_edges_s,
        network.neighbours,
        Terms(
            most_airborne=rules.most_airborne or PLENTY,
            comfortable_slack_s=60.0 * rules.slack_min,
            tight_wh_per_s=TIGHT_WH_PER_S,
        ),
    )


def wh_per_value(orders: Iterable[Order]) -> float:
    """What a unit of these orders' values adds to their prizes."""
    return MOST_PRIZE_WH / _most_value(orders)


def _most_value(orders: Iterable[Order]) -> float:
    return max((order.value for order in orders), default=0) or 1


def _nodes(network: Network, situation: Situation, drones: Sequence[Drone]) -> Records:
    operation = network.airways.operation
    nodes = np.zeros(len(network.xy), NODE)
    working = {drone.id for drone in drones}
    kept = {drone.home for drone in operation.drones.values()}
    kept |= {stand.pad for name, stand in situation.stands.items() if name not in working}
    kept |= {Pad(site.id, n) for site in network.sites for n in site.closed}
    kept_at = Counter(pad.site for pad in kept)
    for node, site in zip(nodes, network.sites, strict=False):
        node["loads"] = site.kind is SiteKind.HUB
        node["spare_pads"] = len(site.pads) - kept_at[site.id]
        node["charge_wh_per_s"] = site.charger_w / 3600
        node["swaps"], node["swap_s"] = site.swap_s is not None, site.swap_s or 0
        node["loading_s"] = site.loading_s

    def enter(order: Order) -> np.void:
        node: np.void = nodes[network.node_of[order.id]]
        node["weight_kg"], node["hub"], node["due_s"] = order.weight_kg, NOBODY, math.inf
        node["not_before_s"] = max(order.ready_s, order.not_before_s, situation.now_s)
        urgency = URGENT_WAIT_FACTOR if order.urgent else 1
        node["wait_wh_per_s"] = urgency * operation.rules.wait_wh_per_min / 60
        return node

    # A parcel already aboard is flown late if it must be, and has no prize, so it is never moved.
    for stand in (situation.stands[drone.id] for drone in drones):
        for order in stand.to_deliver:
            enter(order)["due_s"] = order.due_s if order in stand.punctual else math.inf
    most_value = _most_value(situation.orders)
    for order in situation.orders:
        node = enter(order)
        node["ready_s"], node["due_s"] = order.ready_s, order.due_s
        node["prize"] = LEAST_PRIZE_WH + MOST_PRIZE_WH * order.value / most_value
        node["prize"] += URGENT_PRIZE_WH * order.urgent
        node["most_aboard_s"] = order.most_aboard_s if order.most_aboard_s < math.inf else 0
        if order.hub is not None:
            node["hub"] = list(operation.sites).index(order.hub)
    return nodes


def _drones(network: Network, situation: Situation, drones: Sequence[Drone]) -> Records:
    rules, sites = network.airways.operation.rules, [site.id for site in network.sites]
    records = np.zeros(len(drones), DRONE)
    for record, drone in zip(records, drones, strict=True):
        aircraft, stand = drone.aircraft, situation.stands[drone.id]
        record["aircraft"] = network.aircraft.index(aircraft)
        record["origin"], record["home"] = sites.index(stand.pad.site), sites.index(drone.home.site)
        record["parcels"], record["battery_wh"] = aircraft.parcels, aircraft.battery_wh
        record["payload_kg"] = aircraft.payload_kg + 1e-9  # sums of decimal weights round up
        record["reserve_wh"] = (rules.reserve + SPARE_CHARGE) * aircraft.battery_wh
        record["taper_wh"] = (1 - aircraft.taper_from) * aircraft.battery_wh
        record["turnaround_s"], record["earliest_s"] = rules.turnaround_s, situation.now_s
        record["landed_s"], record["landed_wh"] = stand.landed_s, stand.battery_wh
        record["returned_kg"] = sum(order.weight_kg for order in stand.aboard) * stand.returning
        # Legs are priced by type, so a thirsty drone is given a smaller battery instead.
        for field in ("battery_wh", "reserve_wh", "taper_wh", "landed_wh"):
            record[field] /= stand.thirst
    return records


def read_hops(network: Network, routes: Routes, d: int, stand: Stand) -> list[Hop]:
    sites, itinerary = len(network.sites), routes.itinerary(d)
    hops = []
    for flight in routes.flights[d, : routes.days[d]["flights"]]:
        first = end = int(flight["first"])
        while itinerary[end] >= sites:
            end += 1
        aboard = tuple(map(network.order_at, itinerary[first:end]))
        if stand.returning and first == 1:
            aboard = stand.aboard
        destination = network.sites[flight["destination"]].id
        hops.append(
            Hop(destination, aboard, int(flight["last"]) - first, float(flight["takeoff_s"]))
        )
    return hops


def order_nodes(network: Network, orders: Iterable[Order]) -> list[int]:
    return [network.node_of[order.id] for order in orders]
