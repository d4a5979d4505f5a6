"""The station's own faults: being killed, a full disk, a stepped clock and a rival."""

import time
from dataclasses import replace

import pytest

from firmware_bridge.route import Action
from firmware_bridge.sim.faults import Fault
from fleet.decisions import Closure, Command
from fleet.errors import FleetError
from fleet.linked import LinkedStation, Pace
from fleet.supervision.watch import Watch
from fleet.view import OrderState
from maps.zones import Zones
from tests.benchmarks.restarts import HARM, Fuse, Killed, Trial
from tests.station_site import write_site
from tests.town import order, zone


def aloft_for(trial, seconds):
    def until(station):
        flight = station.desk.units["d1"].flight
        return flight and trial.take_offs and station.desk.now_s > flight.start_s + seconds

    return until


def texts(trial):
    return " | ".join(event.text for event in trial.simulation.station.desk.events)


def unharmed(counts):
    return [counts[kind] for kind in HARM] == [0] * len(HARM)


@pytest.mark.parametrize("seed", range(2))
def test_kills_at_random_moments_lose_nothing(seed):
    trial = Trial(seed, drones=2, orders=3)
    counts = trial.fly(kills=2)
    assert counts["kills"] and unharmed(counts), (counts, texts(trial))


def test_a_launch_that_was_on_record_but_never_armed_is_not_taken_for_a_flight(monkeypatch):
    def die(*_):
        raise Killed

    trial = Trial(0, drones=1, orders=1)
    with monkeypatch.context() as patch:
        patch.setattr(trial.simulation.crew, "load", die)
        assert trial.run(Fuse())
    trial.stay_down(600)
    assert unharmed(trial.fly(kills=0)) and trial.take_offs == 1


def test_a_flight_is_read_back_and_the_operators_word_still_stands():
    def instruct(station):
        station.desk.pins["o0"], station.desk.units["d2"].excluded = "d1", True
        station.desk.units["d2"].thirst = 1.2
        station.close_place(Closure("depot", charger=True))
        return aloft_for(trial, 15)(station)

    trial = Trial(0, drones=2, orders=1)
    trial.run(Fuse(), instruct)
    trial.stay_down(3)
    assert unharmed(trial.fly(kills=0)) and trial.take_offs == 1
    assert "d1 is followed again" in texts(trial) and "doubt" not in texts(trial)
    desk = trial.simulation.station.desk
    assert desk.units["d2"].excluded and desk.operation.sites["depot"].charger_w == 0
    assert desk.units["d2"].thirst == 1.2


@pytest.mark.parametrize("whose", ["operator", "roost"])
def test_only_the_operators_hold_outlasts_a_restart(whose):
    def stop(station):
        desk = station.desk
        if aloft_for(trial, 30)(station) and not desk.decisions:
            if whose == "operator":
                station.command(Command.HOLD, "d1")
            else:
                world = replace(desk.operation.world, zones=Zones([zone("z", 600, -99, 700, 99)]))
                station.change_world(desk.airways.changed(world, desk.now_s))
        return desk.units["d1"].vehicle.held

    trial = Trial(0, drones=1, orders=1)
    trial.orders = [order("o0", 1500)]
    trial.run(Fuse(), stop)
    until_s = trial.simulation.now_s + 30
    trial.run(Fuse(), lambda station: station.desk.now_s > until_s)
    vehicle = trial.simulation.station.desk.units["d1"].vehicle
    assert vehicle.route and vehicle.held == (whose == "operator")


def test_a_return_that_had_not_reached_the_drone_is_sent_again_after_a_restart():
    def recall_unheard(station):
        if aloft_for(trial, 30)(station):
            if station.desk.units["d1"].heard(station.desk.now_s):
                trial.simulation.copters["d1"].silence_s = 3
            else:
                told.append(station.command(Command.RETURN, "d1"))
        return len(told) == 2

    trial, told = Trial(0, drones=1, orders=1), []
    trial.orders = [order("o0", 1500)]
    trial.run(Fuse(), recall_unheard)
    trial.run(Fuse(), lambda station: not station.desk.store.flying)
    assert "without delivering o0" in texts(trial) and "o0 unloaded" in texts(trial)


def cruising(then=lambda station: None):
    """A trial whose station dies in mid-flight, just after `then`."""
    trial = Trial(0, drones=1, orders=1)
    trial.orders = [order("o0", 1500)]
    trial.run(Fuse(), lambda s: aloft_for(trial, 40)(s) and (then(s), s.desk.save()))
    return trial


def restart_for(trial, seconds):
    until_s = trial.simulation.now_s + seconds
    trial.run(Fuse(), lambda station: station.desk.now_s > until_s)
    return trial.simulation.station.desk.units["d1"]


def test_a_hold_that_had_not_reached_the_drone_is_sent_after_a_restart():
    trial = cruising(lambda station: station.command(Command.HOLD))
    assert restart_for(trial, 15).vehicle.held


def test_a_landing_that_had_not_reached_the_drone_becomes_the_soonest_pad():
    trial = cruising(lambda station: station.command(Command.LAND))
    assert not restart_for(trial, 15).flight.deliveries


def test_a_command_to_all_names_those_that_are_not_yet_followed():
    trial = cruising()
    trial.run(Fuse(), lambda station: not station.command(Command.RETURN))
    assert "d1 cannot return: it is not yet followed" in texts(trial)


@pytest.mark.parametrize("drained", [False, True])
def test_charge_that_is_lost_while_the_station_is_down_is_noticed(drained):
    trial = cruising()
    if drained:
        trial.simulation.copters["d1"].inject(Fault.BATTERY)
    trial.stay_down(150)
    assert ("suddenly lost" in restart_for(trial, 15).defect) == drained


def test_no_parcel_is_loaded_before_its_flight_is_on_record():
    trial = Trial(0, drones=1, orders=1)
    crew, recorded = trial.simulation.crew, []
    load = crew.load

    def check_and_load(*parcels):
        desk = trial.simulation.station.desk
        recorded.append(bool(desk.store.flying) and not desk.store.waiting)
        load(*parcels)

    crew.load = check_and_load
    trial.run(Fuse(), aloft_for(trial, 5))
    assert recorded == [True]


def test_a_drone_that_is_found_in_flight_has_a_charge_from_the_first(monkeypatch):
    trial = Trial(0, drones=1, orders=1)
    trial.run(Fuse(), aloft_for(trial, 15))
    monkeypatch.setattr(Watch, "_check_battery", lambda *_: None)
    trial.run(Fuse(), aloft_for(trial, 30))
    assert 0 < trial.simulation.station.desk.units["d1"].flight.battery_end_wh < 800


def test_a_parcel_that_left_unseen_waits_for_the_operator_where_no_crew_can_look():
    trial = Trial(0, drones=1, orders=1)
    trial.simulation.crew.find_aboard = lambda drone: None
    trial.run(Fuse(), aloft_for(trial, 15))
    trial.stay_down(400)
    trial.run(Fuse(), lambda station: not station.desk.store.flying)
    station = trial.simulation.station
    assert station.desk.ledger["o0"].state is OrderState.DOUBTFUL
    with pytest.raises(FleetError, match="what became of o0"):
        station.sign_off("d1")


def test_a_full_disk_stops_launches_but_not_supervision_and_loses_no_record():
    def fill_and_recall(station):
        desk, file = station.desk, station.desk.store._file
        if not stages and aloft_for(trial, 15)(station):
            file.execute("PRAGMA max_page_count=1")
            desk.log("test", "x" * 20_000)
            stages.append(station.command(Command.RETURN, "d1"))
        elif len(stages) == 1 and not desk.store.flying:
            stages.append(desk.now_s)
        elif len(stages) == 2 and desk.now_s > stages[1] + 200:
            stages.append((trial.take_offs, desk.store.trouble, desk.ledger["o0"].state))
            file.execute("PRAGMA max_page_count=1000000")
        return len(stages) == 3 and not desk.store.trouble

    trial, stages = Trial(0, drones=1, orders=1), []
    trial.run(Fuse(), fill_and_recall)
    assert stages[2] == (1, "database or disk is full", OrderState.PLANNED)
    assert unharmed(trial.fly(kills=0))
    assert "Records cannot be written" in texts(trial) and "o0 unloaded" in texts(trial)


def test_a_rejected_record_is_an_alarm_and_a_rejected_flight_does_not_leave():
    def reject_the_first_flight(station):
        if not trial.take_offs:
            station.desk.store._file.execute(
                "CREATE TEMP TRIGGER IF NOT EXISTS once BEFORE INSERT ON flights WHEN new.id = 1"
                " BEGIN SELECT RAISE(ABORT, 'not that one'); END"
            )
        return trial.take_offs

    trial = Trial(0, drones=1, orders=1)
    trial.run(Fuse(), reject_the_first_flight)
    desk = trial.simulation.station.desk
    alerts = " | ".join(event.text for event in desk.alerts.values())
    assert "not that one" in alerts and "it cannot be recorded" in alerts
    assert desk.store.flying == {"d1": 2} and not desk.store.trouble


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setattr("fleet.linked.rehearse", lambda: None)
    return write_site(tmp_path, link=f"{tmp_path}/radio", simulated=False)


def test_a_store_has_one_station_and_one_kind_of_aircraft(site, tmp_path):
    with LinkedStation(site, tmp_path / "a.db", None) as live:
        assert not live.chart().simulated
        with pytest.raises(FleetError, match="another station"):
            LinkedStation(site, tmp_path / "a.db", None)
    with pytest.raises(FleetError, match="records of real flights"):
        LinkedStation(site, tmp_path / "a.db", Pace())


def test_a_step_of_the_clock_is_taken_up_only_when_all_are_down(site, tmp_path, monkeypatch):
    live, wall = LinkedStation(site, tmp_path / "a.db", None), time.time
    unit = live._control.desk.units["d1"]
    unit.flight = "in the air"
    monkeypatch.setattr(time, "time", lambda: wall() - 3600)
    live._mind_the_clock()
    assert "clock" in live._hindrances and live._now_s == pytest.approx(wall(), abs=600)
    unit.flight = None
    live._mind_the_clock()
    with live:
        now = live.snapshot()
        assert "clock" not in live._hindrances
    assert now.time_s == pytest.approx(time.time(), abs=600)
    assert "stepped" in now.alerts[0].event.text and len(now.orders) == 1


@pytest.mark.parametrize("jammed", [False, True])
@pytest.mark.parametrize("in_descent", [False, True])
def test_a_drop_after_a_restart_is_still_weighed(jammed, in_descent):
    def under_way(station):
        vehicle = station.desk.units["d1"].vehicle
        if in_descent:
            return vehicle.route and vehicle.route[vehicle.waypoint].action is Action.DROP
        return aloft_for(trial, 25)(station)

    trial = Trial(0, drones=1, orders=1)
    trial.run(Fuse(), under_way)
    if jammed:
        trial.simulation.inject(Fault.RELEASE, "d1")
    trial.run(Fuse(), lambda station: not station.desk.units["d1"].aboard)
    desk = trial.simulation.station.desk
    assert desk.ledger["o0"].state is (OrderState.DOUBTFUL if jammed else OrderState.DELIVERED)
    assert ("by its weight" in texts(trial)) == jammed and not desk.units["d1"].unweighed


def test_a_parcel_that_left_just_before_a_pilot_and_a_restart_is_not_taken_to_be_aboard():
    trial = Trial(0, drones=1, orders=1)
    copter = trial.simulation.copters["d1"]
    trial.run(Fuse(), lambda _: copter.airborne and not copter.parcels)
    trial.simulation.inject(Fault.PILOT, "d1")
    trial.simulation.inject(Fault.SENSOR, "d1")  # so that it is given another route
    trial.run(Fuse(), lambda station: not station.desk.store.flying)
    assert trial.simulation.station.desk.ledger["o0"].state is OrderState.DELIVERED
