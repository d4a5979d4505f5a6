"""A site's sources: several of them, at URLs, under permits, and as they change."""

import json
from dataclasses import replace
from datetime import datetime
from unittest.mock import Mock
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pyogrio
import pytest
import shapely

from fleet.control.notices import Notices
from fleet.errors import InputError
from fleet.plan_view import TemporaryZone
from fleet.site_file import SiteWatcher
from maps import open_meteo
from maps.airspace import Airspace
from maps.envelope import Envelope
from maps.projection import Projection
from tests.fleet.test_site_file import NOW_S, ORDERS, SITE
from tests.maps.test_geotiff import geotiff

WIND = "{ speed_ms = 4, from_deg = 250 }"
HOUR_S = 3600

pytestmark = pytest.mark.filterwarnings("ignore:Use `@` matmul")  # which affine 2 lacks


def zones_json(*ids):
    ring = [[8.52, 47.32], [8.53, 47.32], [8.53, 47.33], [8.52, 47.32]]
    area = {"type": "Polygon", "coordinates": [ring]}
    features = [{"type": "Feature", "properties": {"id": each}, "geometry": area} for each in ids]
    return json.dumps({"type": "FeatureCollection", "features": features})


def forecast_json(speed_ms):
    hourly = {"time": [NOW_S, NOW_S + HOUR_S]}
    hourly |= {"wind_speed_80m": [speed_ms] * 2, "wind_direction_80m": [270] * 2}
    units = {"wind_speed_80m": "m/s", "wind_direction_80m": "°"}
    return json.dumps({"latitude": 47.3, "longitude": 8.5, "hourly": hourly, "hourly_units": units})


def tile(height_m):
    return np.full((1201, 1201), height_m, ">i2").tobytes()


def knoll(path, step_m, rise_m):
    """A slope round the depot, with one raised sample some ten samples to the east."""

    def raise_one(_, heights_m):
        heights_m += 3000
        heights_m[100, 110] += rise_m

    geotiff(path, step=step_m, centre=Projection(47.3, 8.5), edit=raise_one)


def stale(site, now_s):
    return "".join(source.stale(now_s) or "" for source in site.sources)


def zone_ids(site):
    return [zone.id for zone in site.operation.world.zones]


@pytest.fixture
def watch(tmp_path):
    def watch(more="", orders='"orders.csv"', zones="[]", terrain='"flat"', wind=WIND):
        text = SITE.replace('"orders.csv"', orders).replace("zones = []", f"zones = {zones}")
        text = text.replace('"flat"', terrain).replace(WIND, wind)
        (tmp_path / "roost.toml").write_text(text + more)
        return SiteWatcher(tmp_path / "roost.toml")

    (tmp_path / "orders.csv").write_text(ORDERS)
    (tmp_path / "zones.json").write_text(zones_json("A", "B"))
    return watch


def test_two_sources_may_use_one_id_and_places_take_the_default_weight(watch, tmp_path):
    (tmp_path / "places.csv").write_text("id,lat,lon\no1,47.32,8.5\n")
    site = watch(orders='["orders.csv", { path = "places.csv", default_weight_kg = 0.4 }]')
    orders = site.load(NOW_S).orders
    assert [order.key for order in orders] == [("orders.csv", "o1"), ("places.csv", "o1")]
    assert len({order.id for order in orders}) == 2
    assert [order.weight_kg for order in orders] == [1.2, 0.4]


def test_only_what_has_changed_is_new(watch, tmp_path):
    watcher = watch(zones='"zones.json"')
    first = watcher.poll(NOW_S)
    assert watcher.poll(NOW_S + 1) is None
    (tmp_path / "orders.csv").write_text(ORDERS + "o2,47.3,8.52,1\n")
    second = watcher.poll(NOW_S + 2)
    assert (len(second.orders), second.operation is first.operation) == (2, True)
    (tmp_path / "zones.json").write_text(zones_json("C"))
    third = watcher.poll(NOW_S + 3)
    assert zone_ids(third) == ["C"]
    assert third.operation.world.terrain is first.operation.world.terrain
    assert third.operation.world.wind is first.operation.world.wind


@pytest.mark.parametrize("damage", ["", zones_json("A")[:-20], zones_json(), None])
def test_a_damaged_file_keeps_its_zones_until_they_are_too_old(watch, tmp_path, damage):
    watcher, file = watch(zones='{ path = "zones.json", max_age_h = 2 }'), tmp_path / "zones.json"
    watcher.load(NOW_S)
    file.unlink() if damage is None else file.write_text(damage)
    site = watcher.poll(NOW_S + 60)
    assert zone_ids(site) == ["A", "B"]
    assert not stale(site, NOW_S + HOUR_S)
    assert "the zones is 3 h old" in stale(site, NOW_S + 3 * HOUR_S)
    file.write_text(zones_json("A"))
    assert not stale(watcher.poll(NOW_S + 3 * HOUR_S), NOW_S + 3 * HOUR_S)


@pytest.mark.parametrize(("may_be_empty", "left"), [("false", ["A"]), ("true", [])])
def test_a_feed_is_emptied_only_if_the_site_allows_it(watch, publisher, may_be_empty, left):
    publisher.serve(zones_json("A"))
    watcher = watch(zones=f'{{ url = "{publisher.url}/z", may_be_empty = {may_be_empty} }}')
    watcher.load(NOW_S)
    publisher.serve(zones_json())
    assert zone_ids(watcher.poll(NOW_S + 300)) == left


def test_too_many_zones_within_reach_leave_the_last_copy_in_use(watch, publisher, monkeypatch):
    monkeypatch.setattr("fleet.site_sources.MOST_ZONES", 1)
    publisher.serve(zones_json("A"))
    watcher = watch(zones=f'"{publisher.url}/z"')
    watcher.load(NOW_S)
    publisher.serve(zones_json("A", "B"))
    site = watcher.poll(NOW_S + 300)
    assert zone_ids(site) == ["A"]
    assert any("2 zones are within the fleet's reach" in str(s.trouble) for s in site.sources)


def test_a_confirmation_renews_the_age_and_nothing_else(watch, publisher):
    publisher.serve(zones_json("A"), ETag='"1"')
    watcher = watch(zones=f'"{publisher.url}/z"')
    first = watcher.load(NOW_S)
    publisher.serve(status=304)
    later = watcher.poll(NOW_S + 30 * HOUR_S)
    assert later.operation is first.operation and not stale(later, NOW_S + 30 * HOUR_S)


def test_a_site_loads_on_the_last_good_copy_for_a_day(watch, publisher):
    zones = f'"{publisher.url}/z"'
    publisher.serve(zones_json("A"))
    watch(zones=zones).load(NOW_S)
    publisher.serve(status=503)
    assert zone_ids(watch(zones=zones).load(NOW_S + 23 * HOUR_S)) == ["A"]
    with pytest.raises(InputError, match=r"/z: HTTP 503.*25 h old.*max_age_h"):
        watch(zones=zones).load(NOW_S + 25 * HOUR_S)


def test_terrain_at_a_url_is_replaced_only_by_terrain_that_is_usable(watch, publisher):
    publisher.serve(tile(400))
    watcher = watch(terrain=f'{{ url = "{publisher.url}/srtm/N47E008.hgt?v=2", every_s = 60 }}')
    watcher.load(NOW_S)
    answers = [(tile(500)[:-2], 400), (tile(-32768), 400), (tile(500), 500)]
    for minute, (body, ground_m) in enumerate(answers, start=1):
        publisher.serve(body)
        world = watcher.poll(NOW_S + 60 * minute).operation.world
        assert world.terrain.ground_m((0, 0)) == ground_m


def test_a_tile_out_of_range_is_no_fault(watch, tmp_path):
    for name in ("N47E008.hgt", "N47E010.hgt"):
        (tmp_path / name).write_bytes(tile(400))
    site = watch(terrain='["N47E008.hgt", "N47E010.hgt"]').load(NOW_S)
    assert site.operation.world.terrain.ground_m((0, 0)) == 400


@pytest.mark.parametrize(
    ("wind", "path", "key"),
    [
        ('"open-meteo"', "/free/v1/forecast", None),
        ('{ service = "open-meteo", token_env = "KEY" }', "/paid/v1/forecast", ["k3y"]),
        ('{ service = "open-meteo", url = "SERVER/own" }', "/own/v1/forecast", None),
    ],
)
def test_open_meteo_is_asked_and_followed(watch, publisher, monkeypatch, wind, path, key):
    monkeypatch.setattr(open_meteo, "FREE_SERVER", f"{publisher.url}/free")
    monkeypatch.setattr(open_meteo, "CUSTOMER_SERVER", f"{publisher.url}/paid")
    monkeypatch.setenv("KEY", "k3y")
    watcher = watch(wind=wind.replace("SERVER", publisher.url))
    for number, speed_ms in enumerate((3, 6)):
        publisher.serve(forecast_json(speed_ms))
        forecast = watcher.poll(NOW_S + 900 * number).operation.world.wind
        assert forecast.velocity_ms((0, 0), 80, NOW_S) == pytest.approx([speed_ms, 0], abs=1e-3)
    asked = urlsplit(publisher.requests[0].path)
    assert (asked.path, parse_qs(asked.query).get("apikey")) == (path, key)


def test_a_permit_opens_one_zone_for_whole_local_days(watch):
    permit = '[[permits]]\nzone = "A"\nfrom = 2027-03-01\nuntil = "2027-03-02"\n'
    permitted, other = watch(permit, zones='"zones.json"').load(NOW_S).operation.world.zones
    days = ("02-28T23:59", "03-01T00:01", "03-02T23:59", "03-03T00:01")
    times_s = [datetime.fromisoformat(f"2027-{day}+01:00").timestamp() for day in days]
    assert [permitted.active(each, each) for each in times_s] == [True, False, False, True]
    assert all(other.active(each, each) for each in times_s)


def test_a_permit_for_a_withdrawn_zone_does_not_hold_back_new_zones(watch, tmp_path):
    watcher = watch('[[permits]]\nzone = "A"\nuntil = 2027-03-02\n', zones='"zones.json"')
    watcher.load(NOW_S)
    (tmp_path / "zones.json").write_text(zones_json("C"))
    site = watcher.poll(NOW_S + 1)
    assert zone_ids(site) == ["C"]
    assert "there is no zone 'A'" in site.notes[0]


@pytest.mark.parametrize(
    ("permit", "message"),
    [
        ('zone = "Z"\nuntil = 2027-03-02', "permits[0].zone: there is no zone 'Z'"),
        ('zone = "A"', "permits[0].until: missing; every permit expires"),
        ('zone = "A"\nuntil = "03/02/2027"', "write a date or a time"),
        ('zone = "A"\nfrom = 2027-03-04\nuntil = 2027-03-02', "is before from"),
        ('zone = "B"\nuntil = 2027-03-02', "each have a zone 'B'; say which"),
        ('zone = "B"\nsource = "mor.json"\nuntil = 2027-03-02', "did you mean 'more.json'"),
    ],
)
def test_a_doubtful_permit_is_refused(watch, tmp_path, permit, message):
    (tmp_path / "more.json").write_text(zones_json("B"))
    with pytest.raises(InputError, match=r"roost\.toml: ") as refusal:
        watch(f"[[permits]]\n{permit}", zones='["zones.json", "more.json"]').load(NOW_S)
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("zones", '{ path = "zones.json", token_env = "T" }', "token_env is for a url"),
        ("zones", '{ url = "http://127.0.0.1/z", token = "x" }', "did you mean 'token_env'"),
        ("zones", '{ url = "http://127.0.0.1/z", token_env = "UNSET_" }', "is not set"),
        ("zones", "{ max_age_h = 1 }", "either a path or a url"),
        ("orders", '["orders.csv", "orders.csv"]', "give each a name"),
        ("wind", '"openmeteo"', 'or write wind = "open-meteo"'),
        ("wind", '{ service = "windy" }', "sources.wind.service: should be 'open-meteo'"),
    ],
)
def test_a_source_that_is_written_wrongly(watch, key, value, message):
    with pytest.raises(InputError, match=rf"roost\.toml: sources\.{key}") as refusal:
        watch(**{key: value})
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    ("step_m", "rise_m", "clearance_m", "avoided"),
    [(90, 80, 30, False), (250, 19.5, 50, False), (250, 80, 60, True), (400, 9.5, 40, False)],
)
def test_coarse_terrain_is_allowed_for(watch, tmp_path, step_m, rise_m, clearance_m, avoided):
    knoll(tmp_path / "dem.tif", step_m, rise_m)
    operation = watch(terrain='"dem.tif"').load(NOW_S).operation
    assert operation.rules.clearance_m == clearance_m
    summit = 10.5 * step_m, -0.5 * step_m
    reasons = Airspace(operation.world, Envelope(), NOW_S, NOW_S).obstruction(summit)
    assert reasons == ["the terrain data there is too coarse" if avoided else None]


@pytest.mark.parametrize(
    ("step_m", "rules", "message"),
    [(400, "", "too coarse to assure"), (250, "[rules]\nceiling_m = 60", "leaves no room")],
)
def test_terrain_too_coarse_to_allow_for_is_refused(watch, tmp_path, step_m, rules, message):
    knoll(tmp_path / "dem.tif", step_m, 80)
    with pytest.raises(InputError, match=message):
        watch(rules, terrain='"dem.tif"').load(NOW_S)


def test_coarse_terrain_under_fine_terrain_costs_nothing(watch, tmp_path):
    knoll(tmp_path / "dem.tif", 100.5, 80)
    (tmp_path / "N47E008.hgt").write_bytes(tile(400))
    assert watch(terrain='["dem.tif", "N47E008.hgt"]').load(NOW_S).operation.rules.clearance_m == 30


def test_a_running_site_keeps_its_terrain_if_the_new_needs_more_clearance(watch, tmp_path):
    knoll(tmp_path / "dem.tif", 90, 20)
    watcher = watch(terrain='"dem.tif"')
    before = watcher.load(NOW_S)
    knoll(tmp_path / "dem.tif", 250, 20)
    after = watcher.poll(NOW_S + 1)
    assert after.operation.world.terrain is before.operation.world.terrain
    assert "it is coarser" in after.notes[0]


def test_a_site_that_states_no_default_weight_gets_none(watch, tmp_path):
    (tmp_path / "orders.csv").write_text("id,lat,lon\no1,47.32,8.5\n")
    with pytest.raises(InputError, match="default_weight_kg"):
        watch().load(NOW_S)


def test_a_change_to_a_shapefiles_attributes_alone_is_noticed(watch, tmp_path):
    def write(stem, name):
        outline, names = [shapely.box(8.52, 47.32, 8.53, 47.33).wkb], [np.array([name], object)]
        more = {"geometry_type": "Polygon", "crs": "EPSG:4326"}
        pyogrio.raw.write(tmp_path / stem, np.array(outline, object), names, ["name"], **more)

    write("zones.shp", "old")
    write("other.shp", "new")
    watcher = watch(zones='"zones.shp"')
    assert zone_ids(watcher.load(NOW_S)) == ["old"]
    (tmp_path / "other.dbf").replace(tmp_path / "zones.dbf")
    assert zone_ids(watcher.poll(NOW_S + 1)) == ["new"]


def test_an_obstacle_rises_with_the_ground_that_it_stands_on(watch, tmp_path):
    def tops_m(world):
        return [zone.ceiling.height_m for zone in notices.over(world).zones]

    (tmp_path / "N47E008.hgt").write_bytes(tile(400))
    crane = '[[obstacles]]\nid = "crane"\nat = [47.31, 8.5]\nradius_m = 40\nheight_m = 60\n'
    watcher = watch(crane, terrain='"N47E008.hgt"')
    before = watcher.load(NOW_S).operation.world
    desk = Mock(now_s=NOW_S, **{"store.kept": {}, "operation.world": before})
    notices = Notices(desk, Mock())
    notices.add_zone(TemporaryZone(47.3, 8.51, 10, height_m=30))
    assert tops_m(before) == [460, 430]

    (tmp_path / "new.hgt").write_bytes(tile(500))
    (tmp_path / "new.hgt").replace(tmp_path / "N47E008.hgt")
    after = watcher.poll(NOW_S + 1).operation.world
    assert tops_m(after) == [560, 530]
    assert tops_m(replace(after, terrain=before.terrain))[1] == 430
