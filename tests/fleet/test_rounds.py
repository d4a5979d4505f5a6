"""Dispatch in a whole station, with simulated aircraft."""

import shutil
from contextlib import closing, nullcontext
from threading import current_thread

import pytest

from fleet.decisions import Closure
from fleet.errors import FleetError
from fleet.shift.deadlines import Deadlines
from fleet.sim.simulation import BUDGET, Simulation
from fleet.station import Station
from fleet.store.store import Store
from fleet.view import OrderState
from planner.dispatch.adopted import adopt, folder_of
from planner.dispatch.window import WAITS
from planner.operation import Pad
from tests.town import NOON, PROJECTION, order
from tests.two_hubs import two_hubs, worth

TOWN = two_hubs(name="Rounds")


@pytest.fixture
def day():
    with closing(Simulation(TOWN, [], NOON, seed=0)) as simulation:
        simulation.station.plan()
        run(simulation, 4)
        yield simulation
    shutil.rmtree(folder_of(TOWN.key), ignore_errors=True)


def run(simulation, seconds, until=lambda: False):
    station = simulation.station
    for _ in range(seconds):
        if not station.launching and any(unit.queue for unit in station.desk.units.values()):
            station.launch()
        simulation.advance()
        if until():
            break


def story(simulation, kind):
    return [event.text for event in simulation.station.desk.events if event.kind == kind]


def test_new_orders_are_collected_into_one_round_which_an_urgent_one_starts_at_once(day):
    for name in "abc":
        day.station.intake.take_orders([order(name, 900, ready_min=30)])
        run(day, 2)
    assert len(story(day, "plan")) == 1
    run(day, 4)
    assert story(day, "plan")[1:] == ["Replanned (the orders changed): 3 to deliver, 0 unserved"]
    day.station.intake.take_orders([order("now", 500, urgent=True)])
    run(day, 3)
    assert day.station.desk.ledger["now"].state == "planned"


def test_an_order_that_waits_by_choice_says_so_and_goes_at_its_last_call(day):
    adopt(TOWN.key, worth(50))
    day.station.intake.take_orders([order("cheap", -400, due_min=9, value=0.1)])
    ledger = day.station.desk.ledger
    run(day, 60)
    assert (ledger["cheap"].state, ledger["cheap"].reason) == ("waiting", WAITS)
    Deadlines(day.station.desk).tick(planning=False)
    (warning,) = story(day, "deadline")
    assert "may be missed" in warning
    run(day, 500, lambda: ledger["cheap"].state == "delivered")
    assert ledger["cheap"].state == "delivered" and ledger["cheap"].delivery_s < NOON + 540


def test_a_moved_drone_flies_to_its_new_home_keeps_it_and_goes_back_at_night(day):
    adopt(TOWN.key, worth(5, 8))
    day.station.plan()
    run(day, 400, lambda: day.station.unit("d1").pad == Pad("east", 0))
    assert story(day, "dispatch")[0].startswith("d1 moves to east pad 0, where it is worth")

    day.station.close_place(Closure("east", 2))
    day.station.close()
    store = Store(day.station.desk.store.path, PROJECTION)
    day.station = Station(TOWN, [], day.fleet.link, day.crew, store, day.now_s, BUDGET, 0)
    with closing(day.station):
        day.station.reopen_place(Closure("east", 2))
        unit = day.station.unit("d1")
        run(day, 20)
        assert unit.pad == unit.drone.home == Pad("east", 0) and not unit.queue

        adopt(TOWN.key, worth(0))
        day.station.plan()
        run(day, 500, lambda: unit.pad == Pad("depot", 0))
        assert unit.drone == TOWN.drones["d1"] and unit.pad == Pad("depot", 0)
        assert not story(day, "error")
        counts = day.verdict().counts
        assert not any(counts[name] for name in ("off_pad_landings", "separation_losses"))


def test_damaged_values_are_told_of_once_and_done_without(day):
    adopt(TOWN.key, worth(50))
    (folder_of(TOWN.key) / "table.npz").unlink()
    for name in "ab":
        day.station.intake.take_orders([order(name, 900, ready_min=30, value=0.1)])
        run(day, 7)
        assert day.station.desk.ledger[name].state == "planned"
    assert len(story(day, "dispatch")) == 1


def test_values_are_loaded_in_the_planners_thread(day, monkeypatch):
    threads = []
    monkeypatch.setattr("fleet.rounds.values_for", lambda _: threads.append(current_thread().name))
    day.station.plan()
    run(day, 4)
    assert threads and all(name.startswith("planner") for name in threads)


@pytest.mark.parametrize("room", [True, False])
def test_an_order_that_has_left_is_explained_while_there_is_room(day, monkeypatch, room):
    monkeypatch.setattr("fleet.rounds.KEPT_BYTES", 1e6 * room)
    station, rounds = day.station, day.station.replanner.rounds
    station.intake.take_orders([order("first", 2500)])
    run(day, 120, lambda: station.desk.ledger["first"].state is OrderState.ABOARD)
    station.intake.take_orders([order("second", 600)])
    run(day, 10)
    assert rounds.that_weighed("second").explain("second").edges
    with nullcontext() if room else pytest.raises(FleetError, match="no plan has it in hand"):
        assert rounds.that_weighed("first").explain("first").edges
