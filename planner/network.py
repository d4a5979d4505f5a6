"""The legs between a day's sites and orders, priced for each aircraft type and time band.

Every order has legs to and from every site, and to the nearest orders whose times let
them share a sortie. A site is priced at its middle pad, with an allowance for the furthest.
A network that follows another prices only the legs that are new, or that a zone may have moved.
"""

from collections.abc import Sequence
from copy import copy

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from maps.airspace import Airspace, Paths
from maps.arrays import Bools, Floats, Ints
from maps.path_book import PathBook, touched
from planner.airways import Airways, thinnest_kg_m3
from planner.hazards import BAR, Hazard, bars
from planner.hours import in_hours
from planner.motion import add_columns, pace
from planner.operation import Aircraft, Site
from planner.order import Order
from planner.outlook import ROUGH, Extremes
from planner.search.leg_index import LegIndex, leg_between
from planner.search.problem import CLOSED, LEG, Records

NEIGHBOURS = 48
POINTS_AT_ONCE = 12_000  # of paths being priced, each of which takes some 30 numbers meanwhile
METRES_PER_SECOND_APART = 0.4  # how orders far apart in time count as far apart in place
PAD_DETOUR_S = 4.0  # a path from another pad can meet other terrain
PAD_DETOUR_HEADWAY = 0.7  # of the airspeed, as the way to another pad may be upwind


class Network:
    def __init__(
        self,
        airways: Airways,
        orders: Sequence[Order],
        earlier: "Network | None" = None,
        most_neighbours: int = NEIGHBOURS,
    ) -> None:
        operation = airways.operation
        self.airways, self.orders = airways, list(orders)
        self.sites = list(operation.sites.values())
        self.aircraft = airways.aircraft
        self.node_of = {order.id: len(self.sites) + i for i, order in enumerate(orders)}
        middles, spread_m = zip(*map(_middle_pad, self.sites), strict=True)
        self.xy = np.concatenate([middles, airways.address_xy(orders)])
        self._spread_m = np.concatenate([spread_m, np.zeros(len(orders))])

        # By airspace and node: why an aircraft cannot descend there.
        airspaces = dict.fromkeys(airways.airspaces)
        self.obstructions = {each: self._obstructions(each, earlier) for each in airspaces}
        usable = np.array([None in why for why in zip(*self.obstructions.values(), strict=True)])
        self.neighbours = self._neighbours(usable, most_neighbours)
        pairs = self._pairs(usable)
        numbers = 1 + np.arange(len(pairs))
        self.leg_index = LegIndex.of_pairs(len(self.xy), pairs[:, 0], pairs[:, 1], numbers)
        self.legs = np.zeros((len(self.aircraft), len(airways.airspaces), 1 + len(pairs)), LEG)
        self.legs["seconds"] = self.legs["wh"] = CLOSED
        self.bars = np.zeros(self.legs.shape, BAR)  # why the weather closes a leg, if it does
        self._reach_m = np.zeros(1 + len(pairs))  # of any way that was weighed for each leg
        stale = np.arange(len(pairs))
        if earlier and airways.prices_like(earlier.airways):
            stale = np.flatnonzero(~self._inherit(earlier, pairs))
        book = PathBook(*self.xy[pairs[stale].T])
        for airspace in self.obstructions:
            paths = book.paths(airspace)
            shares = 1 + len(paths.points) // POINTS_AT_ONCE
            for some in np.array_split(np.arange(len(stale)), shares):
                self._price(airspace, pairs, stale[some], paths.take(some))
            self._reach_m[1 + stale] = np.maximum(self._reach_m[1 + stale], book.reach_m)

    def order_at(self, node: int) -> Order:
        return self.orders[node - len(self.sites)]

    def standing_in(self, orders: Sequence[Order]) -> "Network":
        """For other orders, each with the legs of the nearest of these. It has no neighbours."""
        network, sites = copy(self), len(self.sites)
        nearest = KDTree(self.xy[sites:]).query(self.airways.address_xy(orders))[1]
        nodes = np.concatenate([np.arange(sites), sites + nearest])
        network.orders, network.xy = list(orders), self.xy[nodes]
        network.node_of = {order.id: sites + i for i, order in enumerate(orders)}
        network.leg_index = LegIndex.of_table(self.leg_index.table(nodes))
        network.neighbours = np.zeros((len(nodes), 0), np.int32)
        return network

    def _nodes_in(self, earlier: "Network") -> Ints:
        """The node that stood at the same place as each of these; -1 where there was none."""

        def places(network: Network) -> list[tuple[float, ...]]:
            return list(map(tuple, np.column_stack([network.xy, network._spread_m]).tolist()))

        nodes = {place: node for node, place in enumerate(places(earlier))}
        return np.array([nodes.get(place, -1) for place in places(self)])

    def _obstructions(self, airspace: Airspace, earlier: "Network | None") -> list[str | None]:
        if earlier is None or airspace not in earlier.obstructions:
            return airspace.obstruction(self.xy)
        known = earlier.obstructions[airspace]
        return [
            known[node] if node >= 0 else airspace.obstruction(xy)[0]
            for node, xy in zip(self._nodes_in(earlier).tolist(), self.xy, strict=True)
        ]

    def _inherit(self, earlier: "Network", pairs: Ints) -> Bools:
        """Copy the legs whose prices still hold, and say which they are."""
        airways, before = self.airways, earlier.airways
        nodes = self._nodes_in(earlier)[pairs]
        old = np.where((nodes >= 0).all(axis=1), leg_between(earlier.leg_index, *nodes.T), 0)
        # Where they share an outlook, each band lies within one of the earlier bands.
        bands = [before.band_at(from_s + 1) for from_s in airways.band_edges_s[:-1]]
        holds = old > 0
        airspaces = [before.airspaces[band] for band in bands]
        for then, now in set(zip(airspaces, airways.airspaces, strict=True)):
            holds &= ~touched(self.xy[pairs.T], earlier._reach_m[old], then, now)
        legs, old = 1 + np.flatnonzero(holds), old[holds]
        for band, old_band in enumerate(bands):  # all at once would copy the tables twice over
            self.legs[:, band, legs] = earlier.legs[:, old_band, old]
            self.bars[:, band, legs] = earlier.bars[:, old_band, old]
        self._reach_m[legs] = earlier._reach_m[old]
        return holds

    def _neighbours(self, usable: Bools, most: int) -> NDArray[np.int32]:
        nodes = len(self.sites) + np.flatnonzero(usable[len(self.sites) :])
        count = min(most, len(nodes))
        neighbours = np.repeat(np.arange(len(self.xy), dtype=np.int32)[:, None], count, axis=1)
        if count:
            start_s = self.airways.band_edges_s[0]
            orders = map(self.order_at, nodes.tolist())
            opens_s = np.array([max(each.ready_s, each.not_before_s, start_s) for each in orders])
            places = np.column_stack([self.xy[nodes], opens_s * METRES_PER_SECOND_APART])
            # Among orders at one address the nearest need not be the order itself.
            nearest = nodes[KDTree(places).query(places, range(1, count + 1))[1]]
            own = nearest == nodes[:, None]
            others = np.take_along_axis(nearest, np.argsort(own, axis=1, kind="stable"), axis=1)
            neighbours[nodes, 1:] = others[:, :-1]
        return neighbours

    def _pairs(self, usable: Bools) -> Ints:
        nodes, sites = np.arange(len(self.xy)), np.arange(len(self.sites))
        partners = np.column_stack([self.neighbours, np.tile(sites, (len(nodes), 1))])
        one, other = np.repeat(nodes, partners.shape[1]), partners.ravel()
        wanted = (one != other) & usable[one] & usable[other]
        one, other = one[wanted], other[wanted]
        both_ways = np.sort([one * len(nodes) + other, other * len(nodes) + one], axis=None)
        both_ways = both_ways[np.diff(both_ways, prepend=-1) > 0]  # `unique` is far slower
        return np.column_stack(np.divmod(both_ways, len(nodes)))

    def _price(self, airspace: Airspace, pairs: Ints, legs: Ints, paths: Paths) -> None:
        clear = np.array([why is None for why in self.obstructions[airspace]])
        open_ = np.flatnonzero(clear[pairs[legs]].all(axis=1) & (paths.counts > 0))
        if not len(open_):
            return
        legs, paths = legs[open_], paths.take(open_)
        ground_m = airspace.world.terrain.ground_m(self.xy)[pairs[legs]]
        points, offsets = add_columns(paths.points, paths.offsets, *ground_m.T)
        spread_m = self._spread_m[pairs[legs]].sum(axis=1)
        exposure = self.airways.outlook.along(points, offsets, ROUGH)
        for band, each in enumerate(self.airways.airspaces):
            if not in_hours(self.airways.operation, self.airways.band_edges_s[band]):
                self.bars["hazard"][:, band, 1 + legs] = Hazard.HOURS
            elif each is airspace:
                weather = self.airways.band_weather(exposure, band)
                density = thinnest_kg_m3(points, weather)
                for number, aircraft in enumerate(self.aircraft):
                    priced = self._priced(aircraft, points, offsets, weather, density, spread_m)
                    self.legs[number, band, 1 + legs], self.bars[number, band, 1 + legs] = priced

    def _priced(
        self,
        aircraft: Aircraft,
        points: Floats,
        offsets: Ints,
        weather: Extremes,
        density: Floats,
        spread_m: Floats,
    ) -> tuple[Records, Records]:
        """The legs, and what bars those that are closed."""
        barred, priced = bars(aircraft, weather, offsets), np.zeros(len(spread_m), LEG)
        priced["seconds"] = priced["wh"] = CLOSED
        if barred["hazard"].all():
            return priced, barred
        timing, firsts = pace(aircraft, points, offsets, weather), offsets[:-1]
        seconds = np.add.reduceat(timing.seconds, firsts)
        if (stalled := np.isinf(seconds) & (barred["hazard"] == Hazard.NONE)).any():
            barred["hazard"][stalled] = Hazard.HEADWIND
            barred["figure"][stalled] = np.maximum.reduceat(weather.wind_ms, firsts)[stalled]
        timing.seconds[np.isinf(timing.seconds)] = 0
        payloads_kg = np.array([[0.0], [aircraft.payload_kg]])
        wh = self.airways.charges_wh(aircraft, timing, density, weather, payloads_kg)

        detour_s = spread_m / (PAD_DETOUR_HEADWAY * aircraft.airspeed_ms)
        detour_s += PAD_DETOUR_S * (spread_m > 0)
        empty_wh, laden_wh = np.add.reduceat(wh, firsts, axis=1) * (1 + detour_s / seconds)
        open_ = barred["hazard"] == Hazard.NONE
        priced["seconds"] = np.where(open_, seconds + detour_s, CLOSED)
        priced["wh"] = np.where(open_, empty_wh, CLOSED)
        # Energy is convex in payload, so its chord errs on the safe side.
        priced["wh_per_kg"] = np.where(open_, (laden_wh - empty_wh) / aircraft.payload_kg, 0)
        return priced, barred


def _middle_pad(site: Site) -> tuple[Floats, float]:
    """The pad from which the furthest other is nearest, and how far that is."""
    pads = np.array(site.pads)
    furthest_m = np.linalg.norm(pads[:, None] - pads, axis=2).max(axis=1)
    return pads[furthest_m.argmin()], float(furthest_m.min())
