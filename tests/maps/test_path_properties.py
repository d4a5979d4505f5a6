"""Paths in random worlds, checked by brute force."""

import numpy as np
import pytest
import shapely
from scipy.sparse.csgraph import shortest_path

from maps.zones import GROUND, UNLIMITED, Limit, Reference, Zone
from tests.maps.builders import BOUNDS, airspace_of, terrain_of


def random_shape(rng):
    """A star, so that it has inlets as well as corners."""
    angles = np.linspace(0, 2 * np.pi, 7, endpoint=False) + rng.uniform(0, 0.8, 7)
    spokes = rng.uniform(80, 700, (7, 1)) * np.column_stack([np.cos(angles), np.sin(angles)])
    return shapely.Polygon(rng.uniform(-2500, 2500, 2) + spokes)


def random_limits(rng):
    above_ground, above_sea = (
        Limit(rng.uniform(20, 130)),
        Limit(rng.uniform(400, 650), Reference.AMSL),
    )
    choices = [(GROUND, UNLIMITED)]
    for limit in (above_ground, above_sea):
        choices += [(GROUND, limit), (limit, UNLIMITED), (limit, limit.raised(20))]
    return choices[rng.integers(len(choices))]


def rough_hills(rng):
    def height_m(x, y):
        return 450 + 90 * np.sin(x / 500) * np.cos(y / 700) + rng.normal(0, 8, x.shape)

    return terrain_of(height_m)


def every_two_metres(points):
    along_m = np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())
    at_m = np.append(np.arange(0, along_m[-1], 2), along_m)
    return np.column_stack([np.interp(at_m, along_m, column) for column in points.T])


@pytest.mark.parametrize("seed", range(8))
def test_paths_keep_the_rules_and_their_allowances_everywhere(seed):
    rng = np.random.default_rng(seed)
    terrain = rough_hills(rng)
    zones = [Zone(str(i), "", random_shape(rng), *random_limits(rng)) for i in range(14)]
    airspace = airspace_of(*zones, terrain=terrain)
    places = rng.uniform(-2900, 2900, (80, 2))
    places = places[[reason is None for reason in airspace.obstruction(places)]]
    origins, destinations = places[:30], places[-30:]
    paths = airspace.paths(origins, destinations)

    found = [i for i, points in enumerate(paths) if len(points)]
    assert len(found) >= 27
    for i in found:
        assert paths[i][[0, -1], :2] == pytest.approx(np.array([origins[i], destinations[i]]))
    assert np.array_equal(airspace.paths(origins[7], destinations[7])[0], paths[7])

    samples = np.vstack([every_two_metres(paths[i]) for i in found])
    xy, height_m = samples[:, :2], samples[:, 2]
    ground_m = terrain.ground_m(xy)
    assert shapely.intersects_xy(shapely.box(*BOUNDS), *xy.T).all()
    assert (height_m - ground_m).min() > 37.99
    assert (height_m - ground_m).max() < 112.01
    for zone in zones:
        beside = ~shapely.intersects_xy(zone.shape.buffer(54.9), *xy.T)
        under = height_m < zone.floor.amsl_m(ground_m) - 17.99
        over = height_m > zone.ceiling.amsl_m(ground_m) + 17.99
        assert (beside | under | over).all(), zone.id


@pytest.mark.parametrize("seed", range(3))
def test_paths_are_the_shortest_but_for_a_few_metres_at_each_bend(seed):
    rng = np.random.default_rng(seed)
    zones = [Zone(str(i), "", random_shape(rng)) for i in range(8)]
    closed = shapely.union_all([zone.shape.buffer(55, quad_segs=4) for zone in zones])
    open_ground = shapely.box(*BOUNDS) - closed
    places = rng.uniform(-2900, 2900, (20, 2))
    places = places[shapely.contains_xy(open_ground.buffer(-5), *places.T)]

    nodes = np.vstack([places, shapely.get_coordinates(open_ground)])
    lines = shapely.linestrings(np.stack(np.broadcast_arrays(nodes[:, None], nodes), axis=2))
    leeway = open_ground.buffer(0.01)
    shapely.prepare(leeway)
    lengths_m = np.where(shapely.covers(leeway, lines), shapely.length(lines), 0)
    shortest_m = shortest_path(lengths_m, indices=range(len(places)))

    i, j = np.triu_indices(len(places), 1)
    paths = airspace_of(*zones).paths(places[i], places[j])
    for points, least_m in zip(paths, shortest_m[i, j], strict=True):
        found_m = shapely.LineString(points).length if len(points) else np.inf
        assert least_m - 0.01 <= found_m <= least_m * 1.002 + 15 * (len(points) - 2)
