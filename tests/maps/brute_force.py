"""Shortest ways by plain shapely and scipy, sharing nothing with the roadmap."""

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from maps.envelope import TRACKING_M, Envelope
from maps.zones import Zone
from tests.maps.builders import BOUNDS, airspace_of, random_shape

MARGIN_M = Envelope().zone_margin_m + TRACKING_M


def shortest_m(shapes, bounds, places, margin_m=MARGIN_M, **corners):
    """Between every two places, by testing the line between every two vertices.

    `corners` says how shapely draws the margin. By default it is round, with 64 chords to a circle.
    """
    closed = shapely.union_all([shape.buffer(margin_m, **corners) for shape in shapes])
    open_ground = shapely.box(*bounds) - closed
    nodes = np.vstack([places, np.unique(shapely.get_coordinates(open_ground), axis=0)])
    leeway = open_ground.buffer(0.01, join_style="mitre")
    shapely.prepare(leeway)
    pairs = np.column_stack(np.triu_indices(len(nodes), 1))
    batches = np.array_split(pairs, len(pairs) // 100_000 + 1)
    seen = np.vstack([b[shapely.covers(leeway, shapely.linestrings(nodes[b]))] for b in batches])
    lengths_m = np.linalg.norm(nodes[seen[:, 0]] - nodes[seen[:, 1]], axis=1)
    graph = coo_array((lengths_m, seen.T), shape=(len(nodes), len(nodes)))
    return dijkstra(graph, directed=False, indices=range(len(places)))[:, : len(places)]


def small_case_m(seed, zones, margin_m=MARGIN_M):
    """Among 20 random places: the shortest ways, the paths, and those before bends are merged."""
    rng = np.random.default_rng(seed)
    shapes = [random_shape(rng, within_m=1200) for _ in range(zones)]
    airspace = airspace_of(*(Zone("", "", shape) for shape in shapes))
    places = rng.uniform(-1500, 1500, (200, 2))
    places = places[[why is None for why in airspace.obstruction(places)]][:20]
    i, j = np.triu_indices(len(places), 1)
    paths = airspace.paths(places[i], places[j])
    flown_m = np.where(paths.counts, paths.total(paths.runs_m()), np.inf)
    exact_m = shortest_m(shapes, BOUNDS, places, margin_m)
    return exact_m[i, j], flown_m, airspace.distances_m(places)[i, j]
