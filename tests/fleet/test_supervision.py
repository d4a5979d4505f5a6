"""The supervisor's answers, on a station that flies simulated aircraft."""

import random
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from firmware_bridge.autopilots.arducopter import LINK_TIMEOUT_S
from firmware_bridge.sim.faults import Fault
from firmware_bridge.telemetry import Status
from fleet.decisions import Answer, Closure, Command, Trigger
from fleet.errors import FleetError
from fleet.supervision.battery import Gauge, Voltmeter
from fleet.supervision.watch import Watch
from maps.wind import ConstantWind
from planner.operation import Pad
from tests.fleet.supervised_day import HOME, SINGLE
from tests.town import COURIER, NOON, PROJECTION, order, site, town


def test_noise_and_spikes_in_the_percentage_are_not_believed():
    dice, gauge, true, step = random.Random(0), Gauge(), 1.0, 0.0004
    for second in range(1500):
        true -= 1.15 * step
        spike = 0.3 * (second % 97 == 50)
        assert gauge.read(round(true + dice.uniform(-0.02, 0.02) - spike, 2), step) is None
        assert second < 20 or gauge.charge == pytest.approx(true, abs=0.02)
    assert gauge.bias == pytest.approx(1.15, abs=0.05)
    concerns = [gauge.read(round(true - 0.1, 2), step) for _ in range(10)]
    assert [each.cause[:25] for each in concerns if each] == ["its battery suddenly lost"]
    assert gauge.bias == pytest.approx(1.15, abs=0.05)


def test_a_bias_from_before_a_restart_is_believed_until_flying_says_otherwise():
    gauge = Gauge()
    gauge.recall(1.2)
    assert gauge.bias == pytest.approx(1.2)
    for second in range(2000):
        gauge.read(round(1 - 0.0004 * second, 2), 0.0004)
    assert gauge.bias < 1.05


def test_a_decision_is_stored_with_its_figures_and_the_choices_rejected(fly):
    day = fly(town(), [order("a", 3000)], (Fault.BATTERY, 40))
    day.land()
    (decision,) = day.desk.decisions.values()
    assert decision.sentence.startswith("d1 returns to depot pad 0 without delivering a (landing")
    assert decision.cause in [f"its battery suddenly lost {percent}%" for percent in (32, 33)]
    assert decision.figures["landing_charge"] == pytest.approx(day.copter.charge, abs=0.03)
    assert decision.rejected[0].answer is Answer.CARRY_ON
    assert len(day.station.supervisor.diversion_ms) == len(day.station.supervisor.turn_s) == 1
    day.desk.save()
    with closing(sqlite3.connect(day.desk.store.path)) as connection:
        assert connection.execute("select event from decisions").fetchall() == [(decision.event,)]
    day.station.acknowledge(decision.event)
    assert decision.event not in day.desk.alerts and day.desk.alerts


def test_a_thirsty_drone_is_turned_once_while_still_half_full_and_its_bias_is_kept(fly):
    day = fly(town(), [order("a", 9000)])
    day.copter.appetite = 1.5
    day.until(lambda: day.answers)
    assert day.copter.charge > 0.7
    day.land()
    assert day.answers == [(Trigger.BATTERY, Answer.RETURN)]
    assert day.desk.situation(day.desk.now_s).stands["d1"].thirst > 1.2


@pytest.mark.parametrize(
    ("fault", "trigger"),
    [(Fault.GAUGE, Trigger.BATTERY), (Fault.SAG, Trigger.BATTERY), (Fault.SENSOR, Trigger.FAULT)],
)
def test_a_faulty_drone_comes_back_and_is_grounded(fly, fault, trigger):
    day = fly(None, None, (fault, 30))
    assert day.land()["delivered"] == 0
    assert (day.answers, day.unit.pad) == ([(trigger, Answer.RETURN)], HOME)
    assert day.unit.defect


def test_a_failed_release_brings_the_other_parcels_back(fly):
    day = fly(town(), [order("a", 400), order("b", 1200)], (Fault.RELEASE, 5))
    assert day.land()["delivered"] == 0
    assert day.answers == [(Trigger.RELEASE, Answer.RETURN)]
    assert "did not release" in day.unit.defect


def test_a_parcel_too_light_to_weigh_is_in_doubt_if_its_drone_never_reaches_a_crew(fly):
    orders = [order("heavy", 300, kg=2.0, due_min=3), order("light", 900, kg=0.1)]
    day = fly(town(), orders)
    day.until(lambda: len(day.unit.aboard) == 1)
    day.simulation.inject(Fault.RELEASE, "d1")
    day.until(lambda: not day.unit.aboard)
    day.run(50)
    day.simulation.inject(Fault.GPS, "d1")
    day.land()
    assert [entry.state.value for entry in day.desk.ledger] == ["delivered", "doubtful"]


def test_a_parcel_whose_address_has_changed_is_not_dropped(fly):
    day = fly()
    day.run(20)
    day.station.intake.take_orders([order("a", -700)])
    assert day.land()["delivered"] == 0
    assert day.answers == [(Trigger.ORDER, Answer.RETURN)]


def test_a_measured_wind_over_the_limit_ends_the_flight_and_stops_launches(fly):
    day = fly(town(wind=ConstantWind(7, 0)), None, (Fault.WIND, 20))
    day.land()
    assert day.answers == [(Trigger.WEATHER, Answer.RETURN)]
    day.run(150)
    assert day.unit.queue and not day.unit.flight


def test_plans_allow_for_a_measured_wind_until_it_is_old_news(fly):
    day = fly(town(wind=ConstantWind(4, 0)), [order("a", 900)], (Fault.WIND, 20))
    assert day.land()["delivered"] == 1
    thirst = day.desk.situation(day.desk.now_s).stands["d1"].thirst
    assert thirst == pytest.approx((16**2 - 4**2) / (16**2 - 9**2), abs=0.04)
    day.run(305)
    assert day.desk.windage == 1


def test_a_new_forecast_gives_a_flight_new_speeds(fly):
    day = fly()
    day.run(30)
    day.change(wind=ConstantWind(6, 90))
    assert day.land()["delivered"] == 1
    assert day.answers == [(Trigger.WEATHER, Answer.REROUTE)]


def test_a_drone_whose_hold_a_pilot_ended_unheard_can_be_told_again(fly):
    day = fly(town(), [order("a", 3000)], (Fault.LINK, 50), (Fault.PILOT, 55))
    day.run(40)
    day.station.command(Command.HOLD, "d1")
    day.run(80)
    day.station.command(Command.RETURN, "d1")
    assert day.land()["delivered"] == 0 and day.unit.pad == HOME


def test_after_a_silence_nothing_is_decided_until_the_drone_has_said_where_it_is(fly, monkeypatch):
    day = fly(town(), [order("a", 3000)], (Fault.LINK, 30))
    day.run(40)
    day.station.command(Command.RETURN, "d1")
    with monkeypatch.context() as patch:
        patch.setattr(Status, "_locate", lambda *_: None)
        day.run(60)
        assert day.unit.heard(day.desk.now_s) and not day.answers
    day.land()
    assert (day.answers, day.unit.defect) == ([(Trigger.OPERATOR, Answer.RETURN)], "")


def test_a_falling_drone_is_grounded_and_is_not_said_to_carry_on(fly):
    day = fly(None, None, (Fault.MOTOR, 40))
    assert day.land()["excused"] == 1
    assert day.unit.defect.startswith("it was seen falling") and not day.answers


def test_a_parked_drone_is_given_time_to_start_its_sensors_after_a_reboot(fly):
    day = fly(None, [order("a", 200)], (Fault.REBOOT, 10))
    day.land()
    day.until(lambda: day.unit.vehicle.telemetry.reboots)
    day.copter.inject(Fault.GPS)
    day.copter.inject(Fault.SENSOR)
    day.run(25)
    assert len(day.unit.vehicle.telemetry.faults) == 2 and not day.unit.defect
    day.run(15)
    assert day.unit.defect == "compass failed"


def test_a_drone_whose_pad_is_blocked_is_lent_another(fly):
    operation = town()
    day = fly(replace(operation, sites={"depot": site("depot", "hub", 0.0, pads=2)}))
    day.run(30)
    day.station.close_place(Closure("depot", 0))
    assert day.land()["delivered"] == 1
    assert (day.answers, day.unit.pad) == ([(Trigger.PAD, Answer.REROUTE)], Pad("depot", 1))
    day.station.reopen_place(Closure("depot", 0))
    day.station.intake.take_orders([order("b", -300)])
    day.until(lambda: day.unit.flight)
    with pytest.raises(FleetError, match="did you mean 'depot'"):
        day.station.close_place(Closure("depo"))


def test_a_drone_bound_for_a_dead_charger_goes_to_another(fly):
    masts = [site("mast", "charger", 14_000), site("kiosk", "charger", 14_000, 3000)]
    day = fly(town(sites=masts), [order("far", 22_000)])
    day.run(30)
    day.station.close_place(Closure(day.unit.flight.destination.site, charger=True))
    day.run(10)
    assert day.answers == [(Trigger.PAD, Answer.CHARGE)]
    assert day.desk.operation.sites[day.unit.flight.destination.site].replenishes


def test_a_hold_lasts_until_it_is_resumed(fly):
    day = fly()
    with pytest.raises(FleetError, match="d1 cannot resume: it is not holding"):
        day.station.command(Command.RESUME, "d1")
    day.run(30)
    assert day.station.command(Command.HOLD) == ["d1"]
    day.run(15)
    held_xy = day.xy
    day.run(60)
    assert day.xy == pytest.approx(held_xy, abs=0.5) and not day.station.launching
    day.station.command(Command.RESUME)
    assert day.land()["delivered"] == 1
    assert day.answers == [(Trigger.OPERATOR, Answer.HOLD), (Trigger.OPERATOR, Answer.CARRY_ON)]


def test_a_long_silence_in_a_hold_is_followed_along_the_return_path(fly):
    day = fly()
    day.until(lambda: day.xy[0] > 300)
    day.station.command(Command.HOLD, "d1")
    day.run(5)
    day.copter.silence_s = LINK_TIMEOUT_S + 15
    day.until(lambda: day.unit.failsafe and day.unit.flight.origin is None)
    assert (day.unit.flight.destination, day.unit.flight.track.drops) == (HOME, ())
    assert day.land()["delivered"] == 0
    assert day.answers[1:] == [(Trigger.FAILSAFE, Answer.CARRY_ON)]


def test_a_reboot_between_flights_is_told_and_the_next_flight_goes_ahead(fly):
    day = fly(town(aircraft=SINGLE), [order("a", 400), order("b", -400)], (Fault.REBOOT, 10))
    day.land()
    day.until(lambda: day.copter.airborne)
    assert day.land()["delivered"] == 2
    assert [event.kind for event in day.desk.events].count("reboot") == 1


def test_a_hold_is_ended_while_the_drone_can_still_get_home(fly):
    day = fly(town(aircraft=replace(COURIER, battery_wh=200.0)), [order("a", 900)])
    day.run(40)
    day.station.command(Command.HOLD, "d1")
    assert day.land()["off_pad_landings"] == 0
    assert day.answers[1:] == [(Trigger.BATTERY, Answer.RETURN)]
    assert 0.15 < day.copter.charge < 0.25


@pytest.mark.parametrize(("command", "pad"), [(Command.RETURN, HOME), (Command.LAND, None)])
def test_the_operator_brings_a_drone_down(fly, command, pad):
    day = fly()
    day.run(40)
    day.station.command(command, "d1")
    assert day.land()["delivered"] == 0
    assert (day.unit.pad, len(day.answers), day.unit.failsafe) == (pad, 1, False)
    with pytest.raises(FleetError, match="it is not flying"):
        day.station.command(command, "d1")


def in_line(fly, *faults):
    """Two drones on one way, the second some hundreds of metres behind the first."""
    orders = [order("a", 2000, -25), order("b", 2100, -25, ready_min=1)]
    day = fly(town(2, aircraft=SINGLE), [replace(o, due_s=NOON + 330) for o in orders], *faults)
    day.until(lambda: all(copter.airborne for copter in day.simulation.copters.values()))
    return day


def test_a_pilot_is_not_overridden_and_the_drone_behind_keeps_clear(fly):
    day = in_line(fly)
    day.run(40)
    copters = day.simulation.copters
    first, second = sorted(copters, key=lambda name: -copters[name].lon)
    for _ in range(3):
        day.simulation.inject(Fault.PILOT, first)
        day.run(28)
    with pytest.raises(FleetError, match="a pilot has control"):
        day.station.command(Command.RETURN, first)
    day.until(lambda: not any(unit.flight for unit in day.desk.units.values()))
    assert day.land()["delivered"] == 2
    assert Answer.HOLD in [d.answer for d in day.desk.decisions.values() if d.drone == second]


def test_a_drone_that_an_upload_has_slowed_is_not_run_into_from_behind(fly):
    day = in_line(fly)
    day.run(40)
    copters = day.simulation.copters
    first, second = sorted(copters, key=lambda name: -copters[name].lon)
    day.desk.units[first].escapes, day.simulation.fleet.link.delay_s = (), 1.0
    day.station.command(Command.RETURN, first)
    day.run(3)
    x, y = PROJECTION.to_xy(copters[first].lat, copters[first].lon)
    still = [each.track.points[-1, :2] for each in day.desk.units[first].airborne]
    assert any(np.allclose(xy, (x, y), atol=60) for xy in still)
    day.until(lambda: not any(unit.flight for unit in day.desk.units.values()))
    assert day.land()["delivered"] == 1 and copters[second].releases


def test_a_round_that_runs_long_leaves_the_other_drones_for_the_next(fly):
    day = in_line(fly)
    day.run(40)
    day.station.supervisor.longest_round_s = 0.0
    day.station.supervisor._scanned_s = day.desk.now_s
    day.station.command(Command.RETURN)
    day.station.tick(day.desk.now_s)
    assert len(day.answers) == 1
    day.run(2)
    assert [answer for _, answer in day.answers] == [Answer.RETURN] * 2


def test_an_error_in_watching_one_drone_leaves_the_other_supervised(fly, monkeypatch):
    def look(watch, *readings, **more):
        return 1 / 0 if watch.unit.id == "d1" else real(watch, *readings, **more)

    day, real = in_line(fly), Watch.look
    monkeypatch.setattr(Watch, "look", look)
    day.run(20)
    day.simulation.inject(Fault.BATTERY, "d2")
    day.run(10)
    assert [(each.drone, each.answer) for each in day.desk.decisions.values()][:1] == [
        ("d2", Answer.RETURN)
    ]
    assert [event.drone for event in day.desk.events if event.kind == "error"] == ["d1"]


def test_a_drone_that_is_off_its_track_is_brought_down(fly, monkeypatch):
    day = fly(town(), [order("a", 3000)])
    day.run(40)
    real = day.copter.fly
    monkeypatch.setattr(day.copter, "fly", lambda at, *rest: real(np.add(at, (0, 60, 0)), *rest))
    day.run(10)
    assert day.answers == [(Trigger.OFF_TRACK, Answer.RETURN)]
    assert day.unit.defect == "it is 60 m off its track"


def test_a_position_from_before_the_launch_does_not_date_the_flight(fly):
    day = fly()
    now_s, telemetry = day.desk.now_s, day.unit.vehicle.telemetry
    watch = Watch(day.desk, day.unit, Gauge(), Voltmeter())
    watch.look(replace(telemetry, on_ground=False, position_s=now_s - 20), battery_is_fresh=False)
    assert day.unit.flight.start_s == pytest.approx(now_s, abs=2)
