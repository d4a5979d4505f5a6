import math
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from maps.schedule import Period
from maps.wind import ConstantWind
from maps.zones import Limit
from planner.flight import Stand
from planner.operation import Pad
from planner.planning import Planner, morning
from planner.validator import validate
from tests.town import BUDGET, COURIER, NOON, order, plan_for, site, stops, town, zone


def test_one_order_takes_the_time_and_energy_worked_by_hand():
    (flight,) = plan_for(town(), [order("a", 3200, kg=0.0)]).flights
    cruise_s, columns_s = 2 * 3200 / 16, (45 + 65) / 3 + (35 + 55) / 2 + 2 * 10 / 0.5
    assert 0 < flight.track.duration_s - cruise_s - columns_s < 45  # starts, stops and spooling
    power_w = 1200 * 1.03 * 1.012 * 1.015  # the margin, the air at 260 m, and drag in the cruise
    climbs_wh = 10 * 9.81 * (45 + 65) / 3600
    flying_wh = power_w * flight.track.duration_s / 3600
    assert flight.track.energy_wh == pytest.approx(flying_wh + climbs_wh, rel=0.01)


def test_headwind_slows_the_way_out_and_hastens_the_way_back():
    (flight,) = plan_for(town(wind=ConstantWind(6, 90)), [order("a", 3200)]).flights
    assert set(flight.track.speed_ms) == {10.0, 22.0}
    assert flight.track.speed_ms[1] == 10.0


def test_neighbours_share_a_sortie_and_the_heavy_parcel_goes_first():
    orders = [order("light", 3000, 300, kg=0.1), order("heavy", 3000, -300, kg=2.9)]
    assert stops(plan_for(town(), orders)) == "heavy light depot"


@pytest.mark.parametrize(("parcels", "kg", "flights"), [(3, 1.0, 1), (1, 0.5, 3), (3, 1.6, 3)])
def test_slots_and_payload_limit_a_sortie(parcels, kg, flights):
    orders = [order(name, 2000, 200 * n, kg=kg) for n, name in enumerate("abc")]
    plan = plan_for(town(aircraft=replace(COURIER, parcels=parcels)), orders)
    assert (len(plan.flights), plan.unserved) == (flights, {})


def test_a_far_order_is_reached_through_a_chain_of_chargers():
    chargers = [site("near", "charger", 17_000), site("far", "charger", 34_000)]
    plan = plan_for(town(sites=chargers), [order("a", 41_000)])
    assert stops(plan) == "near far a far near depot"
    assert min(flight.battery_end_wh for flight in plan.flights) >= 200


def test_drones_take_turns_on_a_single_pad():
    operation = town(2, [site("mast", "charger", 17_000, pads=1)])
    plan = plan_for(operation, [order(n, 22_000, kg=2.0, due_min=180) for n in "ab"])
    first, second = sorted(
        (flights[0].start_s, flights[-1].start_s)
        for drone in operation.drones
        for flights in [[flight for flight in plan.flights if flight.drone.id == drone]]
    )
    assert not plan.unserved
    assert first[1] < second[0]


def test_an_order_is_loaded_at_its_own_hub():
    operation = town(sites=[site("annex", "hub", 2000)])
    assert stops(plan_for(operation, [order("a", 500, hub="annex")])) == "annex a depot"


def test_ready_and_not_before_are_waited_for_on_the_ground():
    orders = [
        order("a", 1000, ready_min=30, due_min=60),
        order("b", -1000, not_before_s=NOON + 7200),
    ]
    plan = plan_for(town(), orders)
    (a, _), (b, b_s) = (flight.deliveries[0] for flight in plan.flights)
    assert (a.id, b.id) == ("a", "b")
    assert plan.flights[0].start_s == NOON + 1800
    assert 0 <= b_s - NOON - 7200 < 30


@pytest.mark.parametrize("favour", [{"urgent": True, "value": 0.1}, {"value": 2.0}])
def test_when_only_one_order_fits_the_one_that_matters_is_served(favour):
    orders = [order("plain", 5000, due_min=8), order("favoured", -5500, due_min=8, **favour)]
    plan = plan_for(town(), orders)
    assert stops(plan) == "favoured depot"
    assert plan.unserved == {"plain": "no drone that can reach it is free to deliver by 12:08"}


def test_a_track_goes_round_a_zone_but_under_one_with_a_high_floor():
    wall = zone("wall", 1000, -500, 1200, 500)
    (round_it,) = plan_for(town(zones=[wall]), [order("a", 3000)]).flights
    (under,) = plan_for(town(zones=[replace(wall, floor=Limit(120))]), [order("a", 3000)]).flights
    assert shapely.LineString(round_it.track.points[:, :2]).distance(wall.shape) >= 50
    assert under.track.length_m == pytest.approx(6000, abs=1)


def test_an_order_waits_for_its_zone_to_end():
    show = zone("show", 2500, -500, 3500, 500, periods=(Period(NOON - 60, NOON + 3600),))
    (flight,) = plan_for(town(zones=[show]), [order("a", 3000, due_min=180)]).flights
    assert 3600 < flight.start_s - NOON <= 4500


@pytest.mark.parametrize(
    ("unservable", "reason"),
    [
        (order("x", 1100), "inside zone wall"),
        (order("x", 970), "within 55 m of zone wall"),
        (order("x", 500, kg=3.5), "weighs 3.5 kg, and no drone in service carries over 3"),
        (order("x", -20_000), "out of battery range, 20.0 km from the nearest charger (depot)"),
        (order("x", 900_000), "out of battery range, 900.0 km from the nearest charger (depot)"),
        (order("x", 500, due_min=-5), "was due at 2027-06-01 11:55, which has passed"),
        (order("x", -8000, due_min=3), "cannot be reached by 12:03"),
        (order("x", 500, ready_min=3000), "cannot leave before this plan ends at 2027-06-02 12:00"),
        (order("x", 0, 5000), "no way from a hub round the zones"),
    ],
)
def test_each_unserved_order_names_its_own_reason(unservable, reason):
    moat = shapely.Point(0, 5000).buffer(900).difference(shapely.Point(0, 5000).buffer(700))
    zones = [zone("wall", 1000, -500, 1200, 500), replace(zone("moat", 0, 0, 1, 1), shape=moat)]
    plan = plan_for(town(zones=zones), [unservable, order("fine", -500)])
    assert plan.unserved == {"x": reason}


def test_nothing_launches_into_too_much_wind():
    plan = plan_for(town(wind=ConstantWind(11, 0)), [order("a", 500)])
    assert plan.unserved == {"a": "the wind, 11.0 m/s, is over the aircraft's limit of 10 m/s"}


@pytest.mark.parametrize(("slack_min", "flights"), [(0, 1), (40, 2)])
def test_an_order_waits_to_share_a_sortie_only_if_that_leaves_it_slack(slack_min, flights):
    orders = [order("a", 2000, due_min=45), order("b", 2100, ready_min=30)]
    assert len(plan_for(town(slack_min=slack_min), orders).flights) == flights


def test_a_day_without_orders_is_an_empty_plan():
    plan = plan_for(town(), [])
    assert (plan.flights, plan.unserved) == ([], {})


def test_orders_at_one_address_are_all_served():
    plan = plan_for(town(), [order(name, 1000) for name in "abc"])
    assert (len(plan.flights), plan.unserved) == (1, {})


def test_a_parcel_aboard_stays_with_its_drone_even_when_late():
    operation = town(2, [site("mast", "charger", 9000)])
    parcel, waiting = order("aboard", 500, due_min=-10), order("waiting", 8000)
    situation = morning(operation, [waiting], NOON)
    situation.stands["d2"] = Stand(Pad("mast", 0), NOON, 220.0, (parcel,))
    plan = Planner(operation, [parcel, waiting], NOON).plan(situation, BUDGET, 0)
    assert (stops(plan, "d1"), stops(plan, "d2")) == ("waiting depot", "aboard depot")


@pytest.mark.parametrize(("due_min", "way"), [(120, "a depot"), (14, "a near depot")])
def test_a_parcel_aboard_is_kept_on_time_by_charging_after_its_drop_and_not_before(due_min, way):
    operation = town(1, [site("near", "charger", 9000)])
    parcel = order("a", 12_500, due_min=due_min)
    situation = morning(operation, [], NOON)
    situation.stands["d1"] = Stand(Pad("near", 0), NOON, 200.0, (parcel,))
    plan = Planner(operation, [parcel], NOON).plan(situation, BUDGET, 0)
    assert stops(plan) == way and plan.flights[0].deliveries[0][1] <= parcel.due_s


def test_a_parcel_that_cannot_be_delivered_is_taken_back_to_the_hub():
    operation = town(1, [site("mast", "charger", 9000)], [zone("fair", 9900, -99, 10_100, 99)])
    parcel, waiting = order("aboard", 10_000, kg=3.0), order("waiting", -900)
    situation = morning(operation, [waiting], NOON)
    situation.stands["d1"] = Stand(Pad("mast", 0), NOON, 220.0, (parcel,))
    plan = Planner(operation, [parcel, waiting], NOON).plan(situation, BUDGET, 0)
    assert (stops(plan), plan.flights[0].carried_on) == ("depot waiting depot", (parcel,))


def test_a_drone_based_at_a_charger_delivers_what_it_has_before_it_loads_more():
    operation = town(1, [site("mast", "charger", 2000)])
    operation.drones["d1"] = replace(operation.drones["d1"], home=Pad("mast", 0))
    parcel, urgent = order("aboard", 9000), order("urgent", -500, urgent=True)
    situation = morning(operation, [urgent], NOON)
    situation.stands["d1"] = Stand(Pad("mast", 0), NOON, 800.0, (parcel,))
    plan = Planner(operation, [parcel, urgent], NOON).plan(situation, BUDGET, 0)
    assert stops(plan) == "aboard mast depot urgent mast"


def test_a_drone_that_cannot_get_home_stays_where_it_is():
    operation, orders = town(2, [site("field", "alternate", 9000)]), [order("a", 8000)]
    situation = morning(operation, orders, NOON)
    situation.stands["d1"] = Stand(Pad("field", 0), NOON, 220.0)
    plan = Planner(operation, orders, NOON).plan(situation, BUDGET, 0)
    assert (stops(plan, "d1"), stops(plan, "d2")) == ("", "a depot")


def random_day(seed):
    dice = np.random.default_rng(seed)
    sites = [site("mast", "charger", 9000, pads=1), site("annex", "hub", -3000, 2000, pads=1)]
    corners = dice.uniform(600, 6000, (3, 2)) * dice.choice([-1, 1], (3, 2))
    zones = [zone(f"z{n}", x, y, x + 400, y + 400) for n, (x, y) in enumerate(corners)]
    wind = ConstantWind(dice.uniform(0, 9), dice.uniform(0, 360))
    orders = [
        order(
            f"o{n}",
            *dice.normal((3000, 0), 5000),
            kg=dice.uniform(0.1, 2),
            ready_min=(ready := dice.uniform(0, 60)),
            due_min=ready + dice.choice([20, 90, math.inf]),
            hub=dice.choice([None, None, "depot", "annex"]),
        )
        for n in range(dice.integers(1, 30))
    ]
    return town(int(dice.integers(1, 6)), sites, zones, wind), orders


@given(st.integers(0, 10_000))
@settings(max_examples=25)
def test_any_day_is_planned_validly_with_every_order_accounted_for(seed):
    operation, orders = random_day(seed)
    plan = plan_for(operation, orders, seed)
    served = [each.id for flight in plan.flights for each, _ in flight.deliveries]
    assert sorted([*served, *plan.unserved]) == sorted(each.id for each in orders)
    assert not validate(operation, morning(operation, orders, NOON), plan.flights)
    for a, b in combinations(plan.flights, 2):
        times_s = np.arange(max(a.start_s, b.start_s), min(a.end_s, b.end_s), 0.25)
        gaps_m = a.track.at(times_s - a.start_s) - b.track.at(times_s - b.start_s)
        assert ((np.hypot(gaps_m[:, 0], gaps_m[:, 1]) >= 30) | (abs(gaps_m[:, 2]) >= 10)).all()


def test_a_seed_and_an_iteration_count_replay_exactly():
    first, second = (plan_for(*random_day(3), seed=7) for _ in range(2))
    assert first.flights
    assert [(f.drone, f.start_s, f.aboard) for f in first.flights] == [
        (f.drone, f.start_s, f.aboard) for f in second.flights
    ]


def test_a_drone_takes_parcels_back_to_its_hub_though_it_has_nothing_else_to_do():
    operation, recalled = town(sites=[site("mast", "charger", 3000)]), order("a", 5000)
    stand = Stand(Pad("mast", 0), NOON, 800.0, (recalled,), returning=True)
    situation = replace(morning(operation, [], NOON), stands={"d1": stand})
    (flight,) = Planner(operation, [recalled], NOON).plan(situation, BUDGET, 0).flights
    assert (flight.destination, flight.carried_on) == (Pad("depot", 0), (recalled,))
