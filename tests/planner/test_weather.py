"""Planning in weather that changes. Hours count from the town's noon."""

from dataclasses import replace

import numpy as np
import pytest

from maps.errors import MapError
from maps.forecast import Forecast
from maps.metar import read_stations
from maps.wind import ConstantWind
from planner.airways import SLIP_S, Airways
from planner.diversion import Aim, Predicament, divert
from planner.flight import Flight, Situation
from planner.network import Network
from planner.operation import Calibration, Pad
from planner.planning import morning
from planner.search.leg_index import leg_between
from planner.search.problem import CLOSED
from planner.validator import Rule, validate
from tests.town import COURIER, NOON, PROJECTION, order, plan_for, town
from tests.weather import forecast, uniform, unsettled_response

HOME = Pad("depot", 0)
FITTED = replace(COURIER, calibration=Calibration(50, 300, 850, 0.1, 1.5, 0.05, 16, 0, 3))


def only_flight(wind, parcel):
    (flight,) = plan_for(town(wind=wind), [parcel]).flights
    return flight


def out_and_back_s(flight):
    out_s = flight.track.elapsed_s[flight.track.drops[0]]
    return out_s, flight.track.duration_s - out_s


def broken(operation, flight):
    situation = morning(operation, flight.aboard, NOON)
    return {violation.rule for violation in validate(operation, situation, [flight])}


def test_a_flight_takes_the_wind_of_its_own_hour():
    wind = forecast(uniform(6, [90, 90, 270, 270, 270, 270]))
    early = out_and_back_s(only_flight(wind, order("a", 4000, due_min=30)))
    late = out_and_back_s(only_flight(wind, order("a", 4000, ready_min=130)))
    assert early[0] - late[0] == pytest.approx(4000 / 10 - 4000 / 22, abs=15)
    assert late[1] - early[1] == pytest.approx(4000 / 10 - 4000 / 22, abs=15)


def test_the_way_back_takes_a_later_wind_than_the_way_out():
    rising = forecast(uniform([0, 9, 9, 9], 0))
    speeds_ms = only_flight(rising, order("a", 0, -5000, due_min=12)).track.speed_ms
    assert speeds_ms.max() == 16 and 12 < speeds_ms.min() < 14  # 9 m/s an hour, for 20 minutes


def test_crosswind_costs_time():
    calm, cross = (only_flight(ConstantWind(ms, 0), order("a", 4000)) for ms in (0, 9.6))
    lost_s = 8000 / 12.75 - 8000 / 16
    assert cross.track.duration_s - calm.track.duration_s == pytest.approx(lost_s, abs=10)


def test_a_variable_wind_is_against_both_ways():
    report = {"lat": 50, "lon": 10, "obsTime": NOON, "wdir": "VRB", "wspd": 4}
    wind = Forecast("metar", read_stations([report], []), PROJECTION, [])
    assert only_flight(wind, order("a", 3000)).track.speed_ms.max() < 12.5


def test_cold_thin_air_and_forecast_error_each_cost_energy():
    def used_wh(wind):
        return only_flight(wind, order("a", 4000)).track.energy_wh

    mild_wh = used_wh(ConstantWind(0, 0, temperature_c=14))
    assert used_wh(ConstantWind(0, 0, temperature_c=-5)) > 1.1 * mild_wh
    assert used_wh(ConstantWind(0, 0, temperature_c=40)) > 1.03 * mild_wh
    assert 1.04 < used_wh(forecast(uniform([0] * 4, 0, temperature_2m=14))) / mild_wh < 1.07


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        ({"speed_ms": [12, 12, 12, 3, 3, 3]}, "the wind, 12.0 m/s, is over the aircraft's limit"),
        ({"wind_gusts_10m": [15, 15, 15, 5, 5, 5]}, "gusts of 15.0 m/s are over"),
        ({"precipitation": [2, 2, 2, 0, 0, 0]}, "rain of 2.0 mm/h is over"),
        ({"temperature_2m": [-15, -15, -15, 0, 0, 0]}, "the cold, -15.0 °C, is below"),
    ],
)
def test_bad_weather_is_waited_out_or_given_as_the_reason(bad, reason):
    operation = town(wind=forecast(uniform(**{"speed_ms": 3, "from_deg": 0, **bad})))
    plan = plan_for(operation, [order("soon", 2000, due_min=30), order("later", 2000)])
    assert list(plan.unserved) == ["soon"] and plan.unserved["soon"].startswith(reason)
    (flight,) = plan.flights
    assert 2 <= (flight.start_s - NOON) / 3600 < 2.6
    assert Rule.WEATHER in broken(operation, flight.starting(NOON, 800))


def test_a_wind_that_leaves_no_headway_is_given_as_the_reason():
    operation = town(wind=ConstantWind(9, 90), aircraft=replace(COURIER, airspeed_ms=10))
    assert "leaves no headway" in plan_for(operation, [order("a", 500)]).unserved["a"]


def test_the_plan_ends_with_the_forecast():
    operation = town(wind=forecast(uniform([3, 3, 3], 0)))
    plan = plan_for(operation, [order("a", 2000), order("b", 2000, ready_min=150)])
    reason = "the forecast ends at 2027-06-01 14:00, so nothing takes off after 13:26"
    assert plan.unserved == {"b": reason}
    assert broken(operation, plan.flights[0].starting(NOON + 7100, 800)) == {Rule.WEATHER}
    with pytest.raises(MapError, match="has no wind for 2027-06-01 11:00"):
        Airways(operation, NOON - 3600, NOON + 3600)


def test_nothing_launches_on_a_forecast_that_is_about_to_end():
    plan = plan_for(town(wind=forecast(uniform([3], 0))), [order("a", 2000)])
    assert plan.unserved["a"].startswith("the forecast ends at 2027-06-01 12:00")


@pytest.mark.parametrize(("seed", "aircraft"), [(0, COURIER), (1, COURIER), (2, FITTED)])
def test_tracks_hold_through_a_slip_and_cost_no_more_than_their_legs(seed, aircraft):
    dice = np.random.default_rng(seed)
    places = dice.uniform(-9000, 9000, (5, 2))
    wind = forecast(*(unsettled_response(dice, 8, xy, strongest_ms=9) for xy in places))
    operation = town(wind=wind, aircraft=aircraft)
    operation = replace(operation, world=replace(operation.world, bounds=(-9e3, -9e3, 9e3, 9e3)))
    orders = [order(f"o{n}", *dice.uniform(-4000, 4000, 2), kg=2.0) for n in range(6)]
    airways = Airways(operation, NOON, NOON + 6 * 3600)
    network, flown = Network(airways, orders), 0
    for node, parcel in enumerate(orders, 1):
        for takeoff_s in NOON + dice.uniform(0, 6 * 3600, 8):
            legs = network.legs[0, airways.band_at(takeoff_s)]
            out, back = (
                legs[leg_between(network.leg_index, 0, node)],
                legs[leg_between(network.leg_index, node, 0)],
            )
            if max(out["wh"], back["wh"]) >= CLOSED:
                continue
            slot, flown = airways.slot_at(takeoff_s), flown + 1
            track = airways.track(aircraft, slot, network.xy[[0, node, 0]], [parcel])
            assert track.duration_s <= out["seconds"] + back["seconds"] + 0.01
            assert track.energy_wh <= out["wh"] + 2 * out["wh_per_kg"] + back["wh"] + 0.01
            for start_s in (slot.from_s, slot.until_s + SLIP_S):
                flight = Flight(operation.drones["d1"], HOME, HOME, (parcel,), track, start_s, 800)
                assert broken(operation, flight) <= {Rule.RESERVE}
    assert flown > 15


@pytest.mark.parametrize(
    ("response", "destination"),
    [
        (uniform([11] * 3, 0, precipitation=9), HOME),
        (uniform([3], 0), HOME),  # the forecast has run out
        (uniform([25] * 3, 0), None),
    ],
)
def test_a_diversion_comes_down_in_any_weather(response, destination):
    flight = only_flight(ConstantWind(0, 0), order("a", 4000))
    airways = Airways(town(wind=forecast(response)), NOON, NOON + 7200)
    rest = replace(flight, origin=None, track=flight.track.after(200), start_s=NOON + 200)
    way = divert(airways, Situation(NOON + 200, [], {}), Predicament(rest, Aim.RETURN)).way
    assert way.flight.destination == destination and np.isfinite(way.flight.end_s)
    assert Rule.WEATHER in {breach.rule for breach in way.breaches}
