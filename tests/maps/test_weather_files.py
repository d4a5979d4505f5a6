import json
import math
from datetime import datetime
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest

from maps import weather_files
from maps.errors import MapError
from maps.open_meteo import request_url, sample_points
from maps.projection import Projection
from maps.weather_files import read_weather
from maps.wind import KNOT_MS
from tests.town import NOON, PROJECTION
from tests.weather import response, uniform

HERE, HOUR = (0, 0), 3600


@pytest.fixture
def read(tmp_path):
    def read(document, encoding="utf-8"):
        text = document if isinstance(document, str) else json.dumps(document, ensure_ascii=False)
        (tmp_path / "wind.json").write_text(text, encoding)
        return read_weather(tmp_path / "wind.json", PROJECTION)

    return read


def report(**fields):
    return {
        "icaoId": "EDXX",
        "lat": 50,
        "lon": 10,
        "obsTime": NOON,
        "wdir": 270,
        "wspd": 9,
    } | fields


def reading(wind, agl_m=10, time_s=NOON, xy=HERE):
    east, north = wind.velocity_ms(xy, agl_m, time_s)
    from_deg = round(math.degrees(math.atan2(-east, -north)), 2) % 360
    return pytest.approx((math.hypot(east, north), from_deg), abs=0.01)


def test_air_moves_away_from_the_direction_given(read):
    assert read(uniform(2, 60)).velocity_ms(HERE, 50, NOON) == pytest.approx([-(3**0.5), -1])


@pytest.mark.parametrize(("unit", "value"), [("km/h", 20.16), ("kn", 10.886), ("mp/h", 12.527)])
def test_speeds_are_read_in_their_own_unit(read, unit, value):
    document = response(windspeed_10m=value, winddirection_10m=90)
    document["hourly_units"]["windspeed_10m"] = unit
    assert reading(read(document)) == (5.6, 90)


def test_fahrenheit_inches_and_surface_pressure(read):
    document = uniform([1, 1], 0, temperature_2m=50, precipitation=0.1, surface_pressure=989.45)
    document["hourly_units"] |= {"temperature_2m": "°F", "precipitation": "inch"}
    conditions = read(document).conditions(HERE, NOON)
    assert conditions[1:4] == pytest.approx((2.54, 10, 1013.25), abs=0.01)
    assert conditions.density_kg_m3(200) == pytest.approx(98945 / 287.05 / 283.15, rel=1e-4)
    assert np.isnan(conditions.gust_ms)


def test_wind_is_a_vector_between_times_heights_and_places(read):
    between = (10 * math.cos(math.radians(10)), 0)
    assert reading(read(uniform(10, [350, 10])), time_s=NOON + HOUR / 2) == between
    assert reading(read([uniform(10, 350, (-4000, 0)), uniform(10, 10, (4000, 0))])) == between
    levels = {"wind_direction_10m": 350, "wind_direction_160m": 10}
    assert reading(read(response(wind_speed_10m=10, wind_speed_160m=10, **levels)), 40) == between


def test_surface_wind_is_scaled_up_by_more_than_the_textbook_law(read):
    wind = read(response(wind_speed_10m=4, wind_direction_10m=180))
    assert 4 * 12 ** (1 / 7) < wind.velocity_ms(HERE, 120, NOON)[1] < 4 * 3
    assert reading(wind, 0) == (4, 180)


def test_gusts_and_rain_belong_to_the_hour_before_their_time(read):
    wind = read(uniform(1, 0, wind_gusts_10m=[2, 14, 3], precipitation=[0, 5, 0]))
    conditions = wind.conditions(HERE, NOON + np.array([0, 1, HOUR, HOUR + 1]))
    assert conditions.gust_ms == pytest.approx([2, 14, 14, 3])
    assert conditions.rain_mm_h == pytest.approx([0, 5, 5, 0])


def test_one_offset_holds_across_a_clock_change(read):
    document = uniform([1, 2, 3, 4], 90) | {"timezone": "Europe/Berlin", "utc_offset_seconds": 3600}
    document["hourly"]["time"] = [f"2027-03-28T0{hour}:00" for hour in (1, 2, 3, 4)]
    summer_s = datetime.fromisoformat("2027-03-28T04:00+02:00").timestamp()
    assert reading(read(document), time_s=summer_s) == (3, 90)


def test_cover_ends_where_wind_turns_null_though_gusts_run_on(read):
    wind = read(uniform([3, 4, None, None], 90, wind_gusts_10m=8))
    assert wind.span_s == (NOON, NOON + HOUR)
    for time_s in (NOON - 1, NOON + HOUR + 1):
        with pytest.raises(MapError, match="covers 2027-06-01 12:00 UTC to 2027-06-01 13:00 UTC"):
            wind.velocity_ms(HERE, 50, time_s)


def test_a_short_gap_is_bridged_and_a_long_one_is_not(read):
    wind = read(uniform([2, None, 4, None, None, None, 9], 90))
    assert reading(wind, time_s=NOON + HOUR) == (3, 90)
    assert wind.covered_until_s(NOON) == NOON + 2 * HOUR
    assert reading(wind, time_s=NOON + 6 * HOUR) == (9, 90)
    with pytest.raises(MapError, match="has no wind for 2027-06-01 16:00"):
        wind.conditions(HERE, NOON + 4 * HOUR)


def test_a_place_that_has_run_out_takes_its_neighbours_wind(read):
    wind = read([uniform([2, None], 90), uniform([5, 6], 90, (9000, 0))])
    assert (reading(wind), reading(wind, time_s=NOON + HOUR)) == ((2, 90), (6, 90))


def test_a_later_model_fills_in_for_an_earlier(read):
    first = {"wind_speed_10m_icon_d2": [2, None], "wind_direction_10m_icon_d2": [90, None]}
    wind = read(response(**first, wind_speed_10m_gfs=7, wind_direction_10m_gfs=180))
    assert (reading(wind), reading(wind, time_s=NOON + HOUR)) == ((2, 90), (7, 180))


def test_a_variable_wind_is_not_calm(read):
    wind = read([report(wdir="VRB", wgst=23)])
    assert np.hypot(*wind.velocity_ms(HERE, 10, NOON)) == pytest.approx(9 * KNOT_MS)
    conditions = wind.conditions(HERE, NOON)
    assert (conditions.gust_ms, conditions.variable) == pytest.approx((23 * KNOT_MS, 1))


def test_a_variable_wind_does_not_cancel_its_neighbour(read):
    wind = read([report(wdir="VRB", lon=9.9), report(wdir=180, lon=10.1)])
    assert reading(wind) == (9 * KNOT_MS, 180)


def test_a_report_stands_for_two_hours(read):
    wind = read([report(obsTime=NOON, wxString="-SHRA BR"), report(obsTime=NOON - HOUR, wspd=1)])
    assert reading(wind, time_s=NOON + 2 * HOUR) == (9 * KNOT_MS, 270)
    assert wind.conditions(HERE, NOON + 60).rain_mm_h == 2.5
    with pytest.raises(MapError, match="has no wind for"):
        wind.velocity_ms(HERE, 10, NOON + 2 * HOUR + 1)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(read, encoding):
    assert reading(read(uniform(3, 45), encoding)) == (3, 45)


@pytest.mark.parametrize(
    ("document", "words"),
    [
        ({"error": True, "reason": "Minutely API request limit exceeded"}, "limit exceeded"),
        (uniform(3, 0, (80_000, 0)), "is for somewhere else.* 80 km from 50.000, 10.000"),
        (uniform([None, None], 0), "has no wind speed"),
        (uniform([3, -999], 0), r"wind_speed_10m\[1\] cannot be -999"),
        (uniform([3, 4, 5], [0, 0]), "has 2 values for 3 times"),
        (uniform(3, 0) | {"hourly_units": {}}, "must give wind_speed_10m as km/h or"),
        (response(temperature_2m=3), "ask for hourly=wind_speed_10m"),
        ([report(wspd=None)], "has no wind speed"),
        ([report(), report(wdir="W")], r"report 2 \(EDXX\): wdir cannot be 'W'"),
        ([], "lists no places"),
        ({"type": "Feature"}, "not weather that Roost reads"),
        (json.dumps(uniform(3, 0))[:-9], "is not JSON"),
        pytest.param("[" * 100_000, "is not JSON", id="nested"),
    ],
)
def test_bad_files_are_refused_with_the_cause(read, document, words):
    with pytest.raises(MapError, match=rf"wind\.json: .*{words}"):
        read(document)


def test_a_file_past_the_size_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(weather_files, "LARGEST_BYTES", 100)
    with pytest.raises(MapError, match="save fewer days"):
        read(uniform(3, 0))


@pytest.mark.parametrize(
    ("key", "server", "root"),
    [
        (None, None, "https://api.open-meteo.com"),
        ("k&y", None, "https://customer-api.open-meteo.com"),
        (None, "http://localhost:8080/", "http://localhost:8080"),
        (None, "http://localhost:8080/v1/forecast", "http://localhost:8080"),
    ],
)
def test_requests_go_to_the_free_paid_or_own_server(key, server, root):
    url = request_url([(47.5, 8.5), (-33.0, -70.25)], key, server)
    query = parse_qs(urlsplit(url).query)
    assert url.startswith(f"{root}/v1/forecast?latitude=47.500,-33.000&longitude=8.500,-70.250&")
    assert (query.get("apikey", [None]), query["timeformat"]) == ([key], ["unixtime"])


def test_sample_points_are_few_and_valid_across_the_date_line():
    points = np.array(sample_points(Projection(-17, 179.99), (-50e3, -2e3, 50e3, 2e3)))
    assert len(points) == 5 and points[:, 1].min() < 0 and (abs(points[:, 1]) <= 180).all()


@pytest.mark.parametrize(
    ("name", "place", "time_s", "agl_m", "expected"),
    [
        (
            "openmeteo_melbourne*",
            (-37.75, 144.875),
            1705406400,
            [10, 80, 120, 180],
            [13, 29.6, 37.1, 46.1],
        ),
        ("openmeteo_two*", (43.90158, 15.409091), 1749945600, 10, 10.9 * 1.852),
        (
            "openmeteo_kansas*",
            (39.301, -94.717),
            1782604800,
            [10, 520 - 311],
            [7.7 * 1.852, 9.9 * 1.852],
        ),
        ("metar_awc*", (39.2975, -94.7309), 1782658380, 10, 17 * 1.852),
    ],
)
def test_published_files_give_their_own_km_h(shared, name, place, time_s, agl_m, expected):
    (path,) = (shared / "data/wind").glob(name)
    wind_ms = read_weather(path, Projection(*place)).velocity_ms(HERE, agl_m, time_s)
    assert 3.6 * np.linalg.norm(wind_ms, axis=-1) == pytest.approx(expected, abs=0.01)


def test_a_published_file_of_twelve_patchy_models_covers_its_week(shared):
    path = shared / "data/wind/openmeteo_multi_model_veneto.json"
    assert len(read_weather(path, Projection(45.75, 12.75)).times_s) == 168
    with pytest.raises(MapError, match="somewhere else"):
        read_weather(path, Projection(47.37, 8.54))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_forecast_saved_on_windows_reads_the_same(tmp_path, encoding):
    hourly = {"time": [0], "wind_speed_80m": [5], "wind_direction_80m": [270]}
    units = {"wind_speed_80m": "m/s", "wind_direction_80m": "°"}
    response = {"latitude": 47, "longitude": 8, "hourly": hourly, "hourly_units": units}
    path = tmp_path / "wind.json"
    path.write_text(json.dumps(response, ensure_ascii=False), encoding)
    assert read_weather(path, Projection(47, 8)).velocity_ms((0, 0), 80, 0) == pytest.approx((5, 0))
