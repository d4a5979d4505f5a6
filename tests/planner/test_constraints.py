"""Each limit that a site may set, on a day small enough to see what it must do."""

from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from planner.planning import Planner, morning
from planner.validator import Rule, validate
from tests.planner.test_search import crowded_day, scattered
from tests.town import BUDGET, COURIER, NOON, order, plan_for, site, stops, town

FAR = [order("a", 22_000)]
MAST = site("mast", "charger", 15_000, pads=1)


def ground_s(plan):
    return [later.start_s - earlier.end_s for earlier, later in pairwise(plan.flights)]


def broken(operation, orders, plan):
    violations = validate(operation, morning(operation, orders, NOON), plan.flights)
    return {violation.rule for violation in violations}


def test_a_stop_charges_only_for_what_the_next_flight_needs():
    plan = plan_for(town(sites=[MAST]), FAR)
    assert stops(plan) == "mast a mast depot"
    assert all(0.25 < flight.battery_end_wh / 800 < 0.3 for flight in plan.flights[1:])


def test_the_top_of_the_battery_takes_longer():
    orders, linear = (
        [order("a", 24_500)],
        town(sites=[MAST], aircraft=replace(COURIER, taper_from=1)),
    )
    quick, slow = plan_for(linear, orders), plan_for(town(sites=[MAST]), orders)
    above_knee_wh = slow.flights[1].battery_start_wh - 640
    assert ground_s(slow)[0] - ground_s(quick)[0] == pytest.approx(above_knee_wh * 1.5, abs=2)


def test_a_swap_takes_its_time_and_gives_a_full_pack():
    plan = plan_for(town(sites=[replace(MAST, charger_w=0.0, swap_s=150.0)]), FAR)
    assert ground_s(plan) == pytest.approx([150, 150], abs=20)
    assert [flight.battery_start_wh for flight in plan.flights] == [800] * 3


def test_a_second_drone_avoids_the_occupied_charger():
    operation = town(2, [MAST, site("barn", "charger", 15_000, 1500, pads=1)])
    plan = plan_for(operation, [order(name, 22_000, kg=2.0) for name in "ab"])
    assert {stops(plan, drone).split()[0] for drone in operation.drones} == {"mast", "barn"}


def test_loading_takes_its_time_for_each_parcel():
    operation, orders = town(), [order(name, 3000, ready_min=10) for name in "ab"]
    slow = replace(operation, sites={"depot": replace(operation.sites["depot"], loading_s=45.0)})
    assert plan_for(slow, orders).flights[0].start_s == NOON + 600 + 90
    assert broken(slow, orders, plan_for(operation, orders)) == {Rule.ORDER}


def test_a_parcel_with_a_limit_aboard_goes_first_or_not_at_all():
    heavy, sample = order("heavy", 3000, -900, kg=2.5), order("sample", 3000, 900, kg=0.1)
    unlimited, limited = plan_for(town(), [heavy, sample]), replace(sample, most_aboard_s=360)
    assert stops(unlimited) == "heavy sample depot"
    assert stops(plan_for(town(), [heavy, limited])) == "sample heavy depot"
    assert plan_for(town(), [replace(sample, most_aboard_s=120)]).unserved == {
        "sample": "cannot be reached within 2 min of leaving a hub"
    }
    flight = replace(unlimited.flights[0], aboard=(heavy, limited))
    assert broken(town(), [heavy, limited], replace(unlimited, flights=[flight])) == {Rule.ORDER}


def test_no_more_are_in_the_air_than_the_site_allows():
    orders = [order(f"o{n}", 2000, 900 * n, kg=2.0) for n in range(-3, 4)]
    capped, free = plan_for(town(4, most_airborne=2), orders), plan_for(town(4), orders)
    aloft = [sum(f.start_s <= g.start_s < f.end_s for f in capped.flights) for g in capped.flights]
    assert (max(aloft), capped.unserved) == (2, {})
    assert broken(town(4, most_airborne=2), orders, free) == {Rule.SEPARATION}


def test_a_replan_leaves_orders_with_their_drones_unless_it_pays():
    orders = scattered(5, 30, 8000)

    def moved(change_wh):
        operation = town(4, change_wh=change_wh)
        planner, situation = Planner(operation, orders, NOON), morning(operation, orders, NOON)
        first = planner.plan(situation, BUDGET.share(0.01), 0)
        second = planner.plan(situation, BUDGET, 1, first.flights)
        before, after = (
            {(o.id, f.drone.id) for f in plan.flights for o, _ in f.deliveries}
            for plan in (first, second)
        )
        return len(after - before)

    assert moved(1000) == 0 < moved(0)


@given(st.integers(0, 10_000))
@settings(max_examples=20)
def test_every_result_passes_the_validator_with_every_constraint_on(seed):
    operation, orders = crowded_day(seed, 14)
    plan = plan_for(operation, orders, seed)
    assert plan.flights
    assert broken(operation, orders, plan) == set()
