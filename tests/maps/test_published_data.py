"""The official Swiss zones, the standard's own examples and a real SRTM tile."""

import pytest
import shapely

from maps.airspace import Airspace, Envelope
from maps.errors import MapError
from maps.projection import Projection
from maps.wind import ConstantWind
from maps.world import load_world
from maps.zone_files import read_zones

SWISS_ZONES = "data/airspace/ed318_switzerland_2025-03.json"
AIRPORT, STATION = (47.4581, 8.5481), (47.3779, 8.5403)
THALWIL, UETLIBERG = (47.2950, 8.5640), (47.3495, 8.4914)


def test_every_swiss_zone_is_read_and_one_is_repaired(shared):
    zones = read_zones(shared / SWISS_ZONES)
    assert len(zones) == 1179
    assert [zone.id for zone in zones if zone.remarks] == ["VBS_8-0"]
    airport = shapely.Point(AIRPORT[::-1])
    found = {zone.id for zone in zones if zone.shape.covers(airport)}
    assert found == {"LSZH001", "LSZH003", "CTR0015"}


@pytest.mark.parametrize(
    ("name", "volumes"), [("Collection", 3), ("GeoZone_2_Layers", 2), ("GeoZone_Circle", 1)]
)
def test_the_standards_examples_are_read(shared, name, volumes):
    zones = read_zones(shared / f"data/airspace/samples/ed318_Example_{name}.json")
    assert [zone.remarks for zone in zones] == [()] * volumes


@pytest.mark.parametrize("name", ["ed269_bulgaria_2026-07.json", "openair_switzerland_2016.txt"])
def test_other_formats_are_refused(shared, name):
    with pytest.raises(MapError, match="ED-318"):
        read_zones(shared / "data/airspace" / name)


def test_zurich_is_open_under_its_control_zone(shared):
    projection = Projection(*STATION)
    files = read_zones(shared / SWISS_ZONES), [shared / "data/terrain/N47E008.hgt"]
    world = load_world(projection, (-15e3, -15e3, 15e3, 15e3), *files, ConstantWind(0, 0))
    airspace = Airspace(world, Envelope(), 1.8e9, 1.8e9 + 3600)
    airport, station, thalwil, uetliberg = (
        projection.to_xy(*place) for place in (AIRPORT, STATION, THALWIL, UETLIBERG)
    )
    assert world.terrain.ground_m([airport, uetliberg]) == pytest.approx([414, 848], abs=15)
    assert airspace.obstruction([airport, station]) == ["inside zone LSZH001", None]
    paths = airspace.paths([station] * 3, [thalwil, uetliberg, airport])
    assert [len(points) > 0 for points in paths] == [True, True, False]
