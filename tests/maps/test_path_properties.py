"""Paths in random worlds, checked by brute force."""

import numpy as np
import pytest
import shapely

from maps.corners import end_nodes, find_corners, grazes
from maps.edges import index_edges, is_clear
from maps.path_book import PathBook
from maps.sight import look_round, sight_among
from maps.zones import GROUND, UNLIMITED, Limit, Reference, Zone
from tests.maps.brute_force import small_case_m
from tests.maps.builders import BOUNDS, airspace_of, random_shape, terrain_of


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
def test_paths_are_within_half_a_percent_of_the_shortest(seed):
    exact_m, flown_m, unmerged_m = small_case_m(seed, zones=3)
    assert (exact_m - 0.01 <= unmerged_m).all() and (unmerged_m <= flown_m + 0.01).all()
    assert (flown_m <= exact_m * 1.005).all()
    assert (flown_m > exact_m + 1).any()


@pytest.mark.parametrize("seed", range(3))
def test_a_book_gives_the_same_paths_as_zones_come_and_go(seed):
    rng = np.random.default_rng(seed)
    terrain = terrain_of(lambda x, y: 450 + 150 * np.sin(x / 400) * np.cos(y / 500))
    zones = [Zone(str(i), "", random_shape(rng), *random_limits(rng)) for i in range(10)]
    origins = rng.uniform(-2900, 2900, (200, 2))
    destinations = origins + rng.normal(0, 900, origins.shape)
    book = PathBook(origins, destinations)
    for active in (zones[:8], zones[:9], zones[1:9], zones[1:9], zones[2:]):
        airspace = airspace_of(*active, terrain=terrain)
        kept, fresh = book.paths(airspace), airspace.paths(origins, destinations)
        assert np.array_equal(kept.offsets, fresh.offsets)
        assert kept.points == pytest.approx(fresh.points, abs=1e-6)


@pytest.mark.parametrize(("room", "size"), [("visibility._FIRST_ROOM", 1), ("paths._AT_ONCE", 70)])
def test_a_search_that_runs_short_of_room_finds_the_same_paths(monkeypatch, room, size):
    rng = np.random.default_rng(0)
    zones = [Zone(str(i), "", random_shape(rng)) for i in range(12)]
    origins, destinations = rng.uniform(-2900, 2900, (2, 300, 2))
    roomy = airspace_of(*zones).paths(origins, destinations)
    monkeypatch.setattr(f"maps.{room}", size)
    assert np.array_equal(airspace_of(*zones).paths(origins, destinations).points, roomy.points)


@pytest.mark.parametrize("seed", range(3))
def test_looking_round_misses_no_corner_that_testing_them_all_finds(seed):
    rng = np.random.default_rng(seed)
    dots = shapely.buffer(shapely.points(rng.uniform(-2900, 2900, (150, 2))), 110, quad_segs=2)
    ground = shapely.box(-3000, -3000, 3000, 3000) - shapely.union_all([*dots, random_shape(rng)])
    walls, corners = index_edges([ground]), find_corners(ground)
    nodes = np.vstack([corners.nodes, end_nodes(rng.uniform(-2900, 2900, (20, 2)))])
    sight, links = sight_among(walls, corners, nodes), np.zeros(len(nodes), np.int64)
    for node in [*rng.choice(len(corners.nodes), 40), *range(len(corners.nodes), len(nodes))]:
        steps = corners.nodes[:, 2:4] - nodes[node, 2:4]
        expected = [
            corner
            for corner, (dx, dy) in enumerate(steps.tolist())
            if grazes(nodes, node, dx, dy)
            and grazes(nodes, corner, dx, dy)
            and is_clear(walls, tuple(nodes[node, :2]), tuple(nodes[corner, :2]))
        ]
        assert sorted(links[: look_round(sight, node, links, 0)]) == expected
