"""Where a parcel is, and where it was bound, outlast a restart."""

from dataclasses import replace

import pytest

from fleet.control import orders
from fleet.control.comparison import Trial
from fleet.control.snapshots import order_views
from fleet.entry import OPERATORS
from fleet.shift.custody import Links
from fleet.shift_view import DropPoint
from fleet.unit import OFF_PAD
from planner.operation import Pad
from tests.fleet.shift.rehearsal import Rehearsal
from tests.town import NOON, PROJECTION, order, site, town


def two_hubs():
    """d1 lives at the depot, by the address, and d2 further off, at the annex."""
    operation = town(2, [site("annex", "hub", 1500)])
    away = replace(operation.drones["d2"], home=Pad("annex", 0))
    return replace(operation, drones={**operation.drones, "d2": away})


def leaves_from(day: Rehearsal):
    day.until(lambda: any(f.aboard for u in day.desk.units.values() for f in u.queue), 30)
    return [f.origin.site for u in day.desk.units.values() for f in u.queue if f.aboard]


def test_a_parcel_leaves_from_the_hub_where_it_was_unloaded(rehearse):
    day = rehearse([order("a", 300)], two_hubs())
    day.control.pin("a", "d2")
    day.replan()
    (load,) = day.open_tasks()
    assert load.site == "annex"
    day.do(load)
    day.shift.loading.unload(day.desk.units["d2"], "a", "Anna")
    day.control.pin("a", None)
    day.replan()
    assert leaves_from(day) == ["annex"]
    day.restart()
    assert leaves_from(day) == ["annex"] and "amended" not in day.log
    (shown,) = order_views([day.desk.ledger["a"]], PROJECTION, {}, Links())
    assert (shown.hub, shown.left_at) == (None, "annex")
    orders.edit(day.desk, "a", {"from": None}, OPERATORS)  # a van took it
    day.replan()
    assert leaves_from(day) == ["depot"]


def carry(day, name, xy):
    copter = day.simulation.copters[name]
    copter.lat, copter.lon = map(float, PROJECTION.to_lat_lon(xy))


@pytest.mark.parametrize("restarted", [False, True])
def test_a_drone_that_is_carried_to_another_pad_leaves_from_there(rehearse, restarted):
    day = rehearse([order("a", -300)], two_hubs())
    day.control.pin("a", "d2")
    day.replan()
    carry(day, "d2", (1507, 0))  # as a fix wanders
    day.wait(12)
    assert day.desk.units["d2"].pad == Pad("annex", 0) and not day.alerts
    carry(day, "d2", day.operation.pad_xy(Pad("depot", 1)))
    if restarted:
        day.restart()
    day.until(lambda: "d2 is on depot pad 1" in day.log, 15)
    assert leaves_from(day) == ["depot"]
    carry(day, "d2", (200, 200))
    day.until(lambda: day.desk.units["d2"].defect == OFF_PAD, 15)


def test_a_parcel_is_still_recalled_from_where_its_point_was_before_it_moved(rehearse):
    day = rehearse([order("a", 900)], town(1))
    day.send_off("a")
    day.wait(25)
    moved = order("a", 900, 20)
    day.shift.drop_points.confirm(DropPoint("at a", moved.lat, moved.lon), "Anna")
    day.restart()
    unit = day.desk.units["d1"]
    assert day.desk.ledger.recalled(*unit.aboard)
    day.until(lambda: unit.pad)
    assert day.simulation.copters["d1"].releases == [] and day.state("a") == "aboard"


def test_its_slot_is_kept_for_a_parcel_that_comes_off_at_one_of_two_hubs(rehearse):
    day = rehearse([order("a", 300), order("b", 300, 200)], two_hubs())
    day.control.exclude("d2", True)
    day.replan()
    first, second = day.open_tasks()
    day.do(first)
    day.do(second)
    day.shift.loading.unload(day.desk.units["d1"], first.order, "Anna")
    day.replan()
    assert [(task.order, task.slot) for task in day.open_tasks()] == [(first.order, 1)]
    day.do(first)
    day.restart()
    leaves_from(day)
    assert len(day.send_off("a").aboard) == 2


def test_an_order_has_waited_since_it_was_first_taken(rehearse):
    day = rehearse([order("a", 300)], points=False)
    day.restart(down_s=5)
    day.replan()
    assert day.desk.situation_to_plan(day.desk.now_s).taken_s["a"] <= NOON


def test_a_trial_still_counts_the_orders_that_wait_for_a_drop_point(rehearse):
    day = rehearse([order("a", 300)], points=False)
    tried = Trial(day.desk, 3, 0).result.result(120)
    assert (tried.before.unserved, tried.after.unserved, tried.changes) == (1, 1, [])


def test_a_file_that_has_been_moved_does_not_have_its_orders_flown_again(rehearse):
    day = rehearse([order(name, 300, source="a.csv") for name in "xy"], points=False)
    moved = [order("x", 300, source="in/a.csv"), order("y", 300, due_min=90, source="in/a.csv")]
    day.orders = moved
    day.restart()
    assert [entry.order.id for entry in day.desk.ledger] == ["x", "y", "y~2"]
    assert 'order x: it may be x from a.csv again; if so, give the source name = "a.csv"' in day.log
    day.station.intake.take_orders([order("x", 300, source="a.csv"), *moved])  # two senders
    assert day.state("x~2") == "waiting"
