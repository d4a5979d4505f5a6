import json

import pytest
from lxml import etree

from tests.app.test_cli import AT, SITE

NAME = "<b>&a"


@pytest.fixture
def export(roost, tmp_path):
    (tmp_path / "orders.csv").write_text(f"id,lat,lon,weight_kg\n{NAME},50.02,10,2\nb,50,10.02,2\n")
    (tmp_path / "roost.toml").write_text(SITE.replace('"d1"', '"../d 1"'))

    def call(name):
        site, to = tmp_path / "roost.toml", tmp_path / "out" / name
        status, out, err = roost("plan", site, *AT, "--seconds", 0, "--json", "--export", to)
        return json.loads(out) if status == 0 else err, sorted(to.parent.glob("*"))

    return call


def lon_lat_alt(flight):
    return [[lon, lat, alt] for _, lat, lon, alt in flight["track"]]


def test_geojson_holds_the_plan_that_was_printed(export):
    plan, (file,) = export("day.geojson")
    features = json.loads(file.read_text())["features"]
    shapes = {each["properties"]["name"]: each["geometry"]["coordinates"] for each in features}
    assert shapes["../d 1 flight 2"] == lon_lat_alt(plan["flights"][1])
    assert shapes[NAME] == [10, 50.02, 0]
    assert (plan["files"], file.stat().st_mode & 0o077) == ([str(file)], 0)


def test_kml_is_at_true_heights_and_keeps_names_as_text(export):
    plan, (file,) = export("day.KML")
    root = etree.parse(file)
    line = root.find(".//{*}LineString")
    points = [list(map(float, p.split(","))) for p in line.findtext("{*}coordinates").split()]
    assert points == lon_lat_alt(plan["flights"][0])
    assert line.findtext("{*}altitudeMode") == "absolute"
    assert NAME in [name.text for name in root.iter("{*}name")]


def test_each_flight_is_a_mission_in_a_file_of_its_own(export):
    plan, files = export("day.plan")
    assert [file.name for file in files] == ["day-d-1-1.plan", "day-d-1-2.plan"]
    for flight, file in zip(plan["flights"], files, strict=True):
        mission = json.loads(file.read_text())["mission"]
        assert mission["plannedHomePosition"] == flight["track"][0][1:]
        places = [item["params"][4:6] for item in mission["items"]]
        assert all(point[1:3] in places for point in flight["track"])
    assert export("text.waypoints")[1][-1].read_text().startswith("QGC WPL 110")


def test_an_unknown_format_is_refused(export):
    message, files = export("day.gpx")
    assert (".geojson, .kml, .plan, .waypoints" in message, files) == (True, [])
