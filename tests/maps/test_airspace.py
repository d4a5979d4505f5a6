from dataclasses import replace

import numpy as np
import pytest
import shapely

from maps.airspace import Airspace, Envelope
from maps.path_book import PathBook
from maps.projection import Projection
from maps.schedule import Period
from maps.terrain import Terrain
from maps.wind import ConstantWind
from maps.world import load_world
from maps.zones import Limit, Reference, Zone
from tests.maps.builders import BOUNDS, airspace_of, box_zone, terrain_of

WEST, EAST = (-2000, 0), (2000, 0)
BLOCK = (-500, -500, 500, 500)
WALL = (-100, -4000, 100, 4000)


def path(airspace, origin=WEST, destination=EAST):
    return airspace.paths([origin], [destination])[0]


def line(points):
    return shapely.LineString(points[:, :2])


def height_m(points, x):
    return np.interp(x, points[:, 0], points[:, 2])


def amsl(height_m):
    return Limit(height_m, Reference.AMSL)


def test_open_ground_is_crossed_straight_and_low():
    assert path(airspace_of()) == pytest.approx(np.array([[*WEST, 45], [*EAST, 45]]))


def test_the_way_back_is_the_same_path_one_lane_higher():
    hills = terrain_of(lambda x, y: 400 + 80 * np.sin(x / 300))
    there, back = airspace_of(box_zone(*BLOCK), terrain=hills).paths([WEST, EAST], [EAST, WEST])
    assert back[::-1] - there == pytest.approx(np.tile([0, 0, 20], (len(there), 1)))


def test_a_path_to_where_it_starts_is_one_point():
    assert path(airspace_of(), EAST, EAST) == pytest.approx(np.array([[*EAST, 45]]))


def test_no_pairs_give_no_paths():
    assert len(airspace_of().paths(np.empty((0, 2)), np.empty((0, 2)))) == 0
    assert airspace_of().obstruction(np.empty((0, 2))) == []


def test_a_zone_is_passed_on_its_nearer_side_with_few_bends():
    zone = box_zone(-500, -500, 500, 900)
    points = path(airspace_of(zone))
    assert points[:, 1].max() == 0
    assert 55 <= line(points).distance(zone.shape) < 59
    assert line(points).length == pytest.approx(1000 + 2 * np.hypot(1500, 555), rel=0.002)
    assert len(points) == 4


@pytest.mark.parametrize(("gap_m", "passable"), [(120, True), (105, False)])
def test_a_gap_must_hold_both_margins_and_allowances(gap_m, passable):
    zones = box_zone(-100, gap_m / 2, 100, 4000), box_zone(-100, -4000, 100, -gap_m / 2)
    assert len(path(airspace_of(*zones))) == (2 if passable else 0)


def test_a_hole_is_open_but_cut_off():
    ring = replace(box_zone(*BLOCK), shape=shapely.box(*BLOCK) - shapely.box(-300, -300, 300, 300))
    paths = airspace_of(ring).paths([(0, 0), (0, 0), WEST], [(100, 0), EAST, (400, 0)])
    assert [len(each) for each in paths] == [2, 0, 0]


def test_a_closed_sky_has_no_paths():
    airspace = airspace_of(box_zone(-9000, -9000, 9000, 9000))
    assert len(path(airspace)) == 0


@pytest.mark.parametrize(("opens_s", "points"), [(3599, 0), (3601, 2)])
def test_a_zone_counts_if_it_opens_within_the_span(opens_s, points):
    assert len(path(airspace_of(box_zone(*WALL, periods=(Period(opens_s),))))) == points


def test_a_zone_from_120_m_up_changes_nothing():
    airspace = airspace_of(box_zone(-9000, -9000, 9000, 9000, floor=Limit(120)))
    assert path(airspace, EAST, WEST) == pytest.approx(path(airspace_of(), EAST, WEST))
    assert airspace.obstruction([EAST]) == [None]


def test_a_low_floor_presses_the_upper_lane_down():
    points = path(airspace_of(box_zone(*WALL, floor=Limit(70))), EAST, WEST)
    assert points[:, 2].max() == pytest.approx(52)


def test_a_low_zone_is_flown_over_but_not_descended_into():
    airspace = airspace_of(box_zone(*WALL, ceiling=Limit(50)))
    assert height_m(path(airspace), [-2000, -155, 155, 2000]) == pytest.approx(
        [45, 72, 72, 45], abs=4
    )
    assert airspace.obstruction([(0, 0)]) == ["inside zone Z"]


def test_layers_that_leave_no_room_between_them_are_an_obstacle():
    low, high = box_zone(*BLOCK, ceiling=Limit(50)), box_zone(*BLOCK, floor=Limit(80))
    assert line(path(airspace_of(low, high))).distance(low.shape) >= 55


def test_a_floor_above_sea_level_closes_only_the_high_ground():
    hill = terrain_of(lambda x, y: 400 + 200 * np.exp(-(x**2 + y**2) / 500**2))
    airspace = airspace_of(box_zone(-9000, -9000, 9000, 9000, floor=amsl(550)), terrain=hill)
    points = path(airspace)
    assert points[:, 2].max() <= 540
    assert 450 < np.abs(points[:, 1]).max() < 650
    assert airspace.obstruction([WEST, (0, 0)]) == [None, "inside zone Z"]


def test_a_ceiling_above_sea_level_leaves_the_hilltop_open():
    hill = terrain_of(lambda x, y: 400 + 200 * np.exp(-(x**2 + y**2) / 500**2))
    airspace = airspace_of(box_zone(-9000, -9000, 9000, 9000, ceiling=amsl(550)), terrain=hill)
    assert airspace.obstruction([WEST, (0, 0)]) == ["inside zone Z", None]
    assert len(path(airspace, (0, 0), (100, 0))) >= 2


def test_a_ridge_is_climbed_once_and_no_higher_than_needed():
    ridge = terrain_of(lambda x, y: np.maximum(0, 200 - np.abs(x) / 5))
    heights_m = path(airspace_of(terrain=ridge))[:, 2]
    assert 238 <= heights_m.max() <= 245.01
    assert np.abs(np.diff(heights_m)).sum() <= 400.01
    assert len(heights_m) <= 5


def test_a_shallow_valley_is_flown_across():
    valley = terrain_of(lambda x, y: np.where(np.abs(x) < 1000, 370, 400))
    assert path(airspace_of(terrain=valley))[:, 2] == pytest.approx([445, 445])


def test_unknown_ground_is_gone_round():
    terrain = terrain_of(
        lambda x, y: np.where((np.abs(x) < 450) & (np.abs(y) < 450), np.nan, 400),
        coverage=shapely.box(-3200, -3200, 3200, 3200) - shapely.box(*BLOCK),
    )
    airspace = airspace_of(terrain=terrain)
    assert line(path(airspace)).disjoint(shapely.box(*BLOCK))
    assert len(path(airspace, WEST, (0, 0))) == 0
    assert airspace.obstruction([(0, 0)]) == ["no terrain data there"]


def test_a_thin_envelope_is_still_flyable():
    heights_m = path(airspace_of(envelope=Envelope(30, 45)), EAST, WEST)[:, 2]
    assert len(heights_m) == 2
    assert (heights_m > 30).all() and (heights_m < 45).all()


def test_obstructions_are_in_an_operators_words():
    airspace = airspace_of(box_zone(*BLOCK, id="A"), box_zone(510, -9, 520, 9, id="B"))
    assert airspace.obstruction([(515, 0), (-552, 0), (-556, 0), (5000, 0)]) == [
        "inside zone B",
        "within 55 m of zone A",
        None,
        "outside the area of operations",
    ]


@pytest.mark.parametrize("origin", [(-550.1, 0), (-536, 536), (0, 556)])
def test_an_aircraft_inside_its_tracking_allowance_still_has_a_path(origin):
    zone = box_zone(*BLOCK)
    points = path(airspace_of(zone), origin)
    assert points[[0, -1], :2] == pytest.approx(np.array([origin, EAST]))
    assert line(points).distance(zone.shape) > 50


@pytest.mark.parametrize("origin", [(-549, 0), (0, 0), (3001, 0), (np.nan, 0)])
def test_there_is_no_path_from_where_the_rules_are_already_broken(origin):
    assert len(path(airspace_of(box_zone(*BLOCK)), origin)) == 0


def test_a_steep_hill_is_gone_round_both_ways():
    hill = terrain_of(lambda x, y: 400 + 400 * np.exp(-(x**2 + y**2) / 500**2))
    there, back = airspace_of(terrain=hill).paths([WEST, EAST], [EAST, WEST])
    assert there[:, 2].max() < 500 and line(there).length < 4700
    assert back[::-1, :2] == pytest.approx(there[:, :2])


def test_a_ridge_is_crossed_at_its_pass_unless_a_zone_closes_it():
    ridge = terrain_of(lambda x, y: np.maximum(0, 400 - np.abs(x)) * (np.abs(y - 1000) > 400))
    assert path(airspace_of(terrain=ridge))[:, 2].max() < 100
    closed = airspace_of(box_zone(-100, 500, 100, 1500), terrain=ridge)
    assert path(closed)[:, 1] == pytest.approx(0)


def test_a_low_hill_is_not_worth_going_round():
    hill = terrain_of(lambda x, y: 400 + 60 * np.exp(-(x**2 + y**2) / 900**2))
    assert path(airspace_of(terrain=hill))[:, 1] == pytest.approx(0)


def test_a_new_zone_touches_only_the_paths_near_it():
    flat, old = Terrain.flat(), box_zone(-100, 2000, 100, 2500)
    book = PathBook([WEST, (-500, 2200)], [EAST, (500, 2200)])
    book.paths(airspace_of(old, terrain=flat))
    reread = box_zone(-100, 2000, 100, 2500, periods=(Period(-1),))
    assert not book.touched_by(airspace_of(reread, terrain=flat)).any()
    changed = airspace_of(reread, box_zone(*BLOCK), terrain=flat)
    assert book.touched_by(changed).tolist() == [True, False]
    assert book.touched_by(airspace_of(old, terrain=Terrain.flat(5))).all()


@pytest.mark.parametrize("centre", [(0, 180), (-16.8, -179.999), (78.2, 15.6), (-89.99, 0)])
def test_a_zone_is_gone_round_anywhere_on_earth(centre):
    projection, block = Projection(*centre), shapely.box(*BLOCK)
    lat, lon = projection.to_lat_lon(shapely.get_coordinates(block.segmentize(20)))
    zone = Zone("Z", "", shapely.Polygon(np.column_stack([projection.unwrap(lon), lat])))
    world = load_world(projection, BOUNDS, [zone], None, ConstantWind(0, 0))
    found = line(path(Airspace(world, Envelope(), 0, 1)))
    assert found.distance(block) >= 55
    assert found.length == pytest.approx(line(path(airspace_of(box_zone(*BLOCK)))).length, abs=2)


def test_a_long_leg_does_not_miss_a_small_zone_beside_its_line_in_degrees():
    projection = Projection(60, 10)
    ends = projection.to_xy(60, [9.82, 10.18])
    lat, lon = projection.to_lat_lon(ends.mean(axis=0))  # 14 m north of the parallel
    zone = Zone("Z", "", shapely.Point(lon, lat).buffer(2e-5))
    world = load_world(projection, (-11e3, -3e3, 11e3, 3e3), [zone], None, ConstantWind(0, 0))
    found = path(Airspace(world, Envelope(zone_margin_m=0), 0, 1), *ends)
    assert line(found).distance(shapely.Point(ends.mean(axis=0))) > 6


def test_paths_stay_in_a_keep_in_area():
    allowed = shapely.box(8.47, 47.48, 8.53, 47.52) - shapely.box(8.495, 47.49, 8.505, 47.6)
    projection, outside = Projection(47.5, 8.5), shapely.box(-180, -90, 180, 90) - allowed
    world = load_world(projection, BOUNDS, [Zone("K", "", outside)], None, ConstantWind(0, 0))
    airspace = Airspace(world, Envelope(), 0, 1)
    assert projection.to_plane(allowed).buffer(-54.9).covers(line(path(airspace)))
    assert airspace.obstruction([(0, 0), WEST]) == ["inside zone K", None]
