from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from planner.hours import edges_s, in_hours, spans
from planner.planning import morning
from planner.validator import Rule, validate
from tests.town import NOON, order, plan_for, town


def open_during(*texts):
    return town(hours=tuple(span for text in texts for span in spans(text)))


def test_hours_follow_the_local_clock_across_midnight_and_summer_time():
    zurich = ZoneInfo("Europe/Zurich")
    operation = replace(open_during("Sat - Sunday 22.00-6:00"), timezone=zurich)
    saturday, sunday, monday = (datetime(2027, 3, day, tzinfo=zurich) for day in (27, 28, 29))
    moments = [(saturday, 5), (saturday, 22), (sunday, 5), (sunday, 6), (monday, 5), (monday, 22)]
    times_s = [day.replace(hour=hour).timestamp() for day, hour in moments]
    assert [in_hours(operation, each) for each in times_s] == [0, 1, 1, 0, 1, 0]
    assert sorted(edges_s(operation, times_s[0], times_s[3] + 1)) == [times_s[1], times_s[3]]


@pytest.mark.parametrize("text", ["", "7-21", "07:00-25:00", "Mun 07:00-09:00", "09:00-09:00"])
def test_unreadable_hours_are_refused_with_an_example(text):
    with pytest.raises(ValueError, match="write it like"):
        spans(text)


def test_nothing_is_planned_or_cleared_to_take_off_outside_them():
    operation = open_during("12:20-13:10")
    orders = [order("a", 900, due_min=60), order("early", 900, due_min=15)]
    plan = plan_for(operation, orders)
    (flight,) = plan.flights
    assert flight.start_s == pytest.approx(NOON + 20 * 60, abs=1)
    assert plan.unserved == {"early": "it is outside the operating hours"}
    too_soon = flight.starting(NOON + 19 * 60, flight.battery_start_wh)
    (violation,) = validate(operation, morning(operation, orders, NOON), [too_soon])
    assert violation.rule is Rule.HOURS


def test_a_track_that_one_drone_flies_in_time_is_not_lent_to_another_after_closing():
    operation = town(drones=2, hours=tuple(spans("11:00-12:01")))
    plan = plan_for(operation, [order(f"o{n}", 3000 + 5 * n, -2000, kg=2.7) for n in range(2)])
    assert plan.flights and all(in_hours(operation, flight.start_s) for flight in plan.flights)
