"""The official Swiss zones over a real SRTM tile."""

import pytest

from maps.airspace import Airspace, Envelope
from maps.projection import Projection
from maps.wind import ConstantWind
from maps.world import load_world
from maps.zone_files import read_zone_file

SWISS_ZONES = "data/airspace/ed318_switzerland_2025-03.json"
AIRPORT, STATION = (47.4581, 8.5481), (47.3779, 8.5403)
THALWIL, UETLIBERG = (47.2950, 8.5640), (47.3495, 8.4914)


def test_zurich_is_open_under_its_control_zone(shared):
    projection = Projection(*STATION)
    files = read_zone_file(shared / SWISS_ZONES).zones, [shared / "data/terrain/N47E008.hgt"]
    world = load_world(projection, (-15e3, -15e3, 15e3, 15e3), *files, ConstantWind(0, 0))
    airspace = Airspace(world, Envelope(), 1.8e9, 1.8e9 + 3600)
    airport, station, thalwil, uetliberg = (
        projection.to_xy(*place) for place in (AIRPORT, STATION, THALWIL, UETLIBERG)
    )
    assert world.terrain.ground_m([airport, uetliberg]) == pytest.approx([414, 848], abs=15)
    assert airspace.obstruction([airport, station]) == ["inside zone LSZH001", None]
    paths = airspace.paths([station] * 3, [thalwil, uetliberg, airport])
    assert [len(points) > 0 for points in paths] == [True, True, False]
