"""Manifests, approvals and the crew's tasks."""

from dataclasses import replace

import pytest

from firmware_bridge.sim.faults import Fault
from fleet.control.schedule import planned_sorties
from fleet.errors import FleetError
from fleet.shift_view import DropPoint, Fate, Step
from fleet.unit import UNFIT, Chore
from fleet.view import OrderState
from tests.fleet.shift.rehearsal import TERMS, swapping
from tests.town import COURIER, NOON, order, site, town

PAIR = [order("a", 300), order("b", 300, 200)]


def names(parcels):
    return [each.id for each in parcels]


def test_no_replan_touches_a_load_that_has_begun_even_across_a_restart(rehearse):
    day = rehearse(PAIR)
    unit, (first, second) = day.carrier("a"), day.open_tasks()
    day.do(second)
    day.control.approve_all("Anna")
    day.station.intake.take_orders([replace(PAIR[0], id="rush", urgent=True)])
    day.replan()
    assert day.desk.situation(NOON).pins == {"a": unit.id, "b": unit.id}
    day.restart()
    day.wait(130)
    unit = day.desk.units[unit.id]
    assert names(unit.queue[0].aboard) == [first.order, second.order] and not unit.flight
    assert f"load {first.order} on {unit.id}, slot 1" in day.alerts
    with pytest.raises(FleetError, match="goes in slot 1"):
        day.shift.loading.load(unit, first.order, 2, "Anna")
    with pytest.raises(FleetError, match="Wrong parcel: rush"):
        day.shift.loading.scan(unit, "rush", "Anna")

    assert day.shift.loading.scan(unit, f"]C0{first.order.upper()}\r", "Anna").to_load == []
    handled_s = day.desk.now_s
    day.until(lambda: unit.flight, 60)
    assert unit.flight.start_s >= handled_s + TERMS.stand_clear_s


def test_parcels_behind_a_cancelled_one_must_come_off_before_they_fly(rehearse):
    day = rehearse(PAIR, town(1))
    first, second = day.open_tasks()
    day.do(second)
    day.station.intake.cancel(first.order)
    day.replan()
    assert [(t.step, t.order) for t in day.open_tasks()] == [(Step.UNLOAD, second.order)]
    assert day.state(second.order) == "aboard" and "Unload" in day.alerts
    day.shift.loading.scan(day.desk.units["d1"], second.order, "Anna")
    day.replan()
    assert [(t.step, t.order, t.slot) for t in day.open_tasks()] == [(Step.LOAD, second.order, 1)]


def test_an_approval_grows_old_and_the_operator_is_warned_before_the_order_is_late(rehearse):
    day = rehearse([order("a", 300, due_min=8)], town(1), replace(TERMS, approval_s=60))
    day.control.approve_all("Anna")
    day.wait(62)
    assert "has grown old" in day.alerts and "will be late" not in day.alerts
    day.do(*day.open_tasks())
    day.until(lambda: "a (due 12:08) will be late unless d1 leaves by 12:0" in day.alerts)
    assert day.desk.now_s < NOON + 180
    day.until(lambda: "will be about 1 min late" in day.alerts)
    assert day.desk.now_s < NOON + 8 * 60 and not day.desk.store.flying


def test_one_approval_covers_the_relaunch_once_the_drone_is_charged_and_unplugged(
    rehearse, monkeypatch
):
    small = replace(COURIER, battery_wh=220.0)
    day = rehearse([order("far", 2600)], town(1, [site("mast", "charger", 1800)], aircraft=small))
    unit = day.send_off("far")
    day.until(lambda: unit.pad)
    charge, leaves_s = unit.battery_wh, unit.queue[0].start_s
    day.wait(150)
    assert (unit.pad.site, unit.battery_wh, unit.flight) == ("mast", charge, None)
    assert "Late at mast: plug in d1" in day.alerts and unit.queue[0].start_s > leaves_s + 45
    day.do(*day.open_tasks())
    day.restart()
    unit = day.desk.units["d1"]
    day.until(day.open_tasks)
    day.until(lambda: "Late at mast: unplug d1" in day.alerts, 60)
    day.wait(70)
    assert unit.flight is None and unit.queue[0].start_s < day.desk.now_s + 120
    assert day.log.count("Late at mast: unplug d1") == 1
    loads, load, handled_s = [], unit.vehicle.load, day.desk.now_s
    monkeypatch.setattr(unit.vehicle, "load", lambda plan: (loads.append(plan), load(plan)))
    day.do(*day.open_tasks())
    day.until(lambda: unit.flight, 90)
    assert unit.flight.start_s >= handled_s + TERMS.stand_clear_s
    assert loads, "it armed with no preflight since it was handled"


def test_a_parcel_in_a_field_waits_for_a_persons_word_and_its_drone_for_a_sign_off(rehearse):
    day = rehearse([order("a", 600)])
    name = day.send_off("a").id
    day.wait(35)
    with pytest.raises(FleetError, match="is flying"):
        day.shift.settling.settle("a", Fate.LOST, "Anna")
    day.simulation.inject(Fault.GPS, name)
    day.until(lambda: not day.desk.store.flying)
    day.restart()
    day.wait(30)
    assert day.desk.units[name].defect and day.state("a") == "aboard"
    with pytest.raises(FleetError, match=f"First unload or settle: a aboard {name}"):
        day.shift.close("Anna")

    day.shift.settling.settle("a", Fate.LOST, "Anna", "taken by a passer-by")
    day.shift.settling.replace("a", "Anna")
    day.restart()
    with pytest.raises(FleetError, match="replaced by a-R"):
        day.shift.settling.replace("a", "Anna")
    day.until(lambda: day.state("a-R") == "planned")
    assert day.carrier("a-R").id != name and day.desk.units[name].defect
    with pytest.raises(FleetError, match="Wrong parcel: a is lost"):
        day.shift.loading.scan(day.carrier("a-R"), "a", "Anna")
    fates = [(p.order, p.state, p.replacement) for p in day.shift.close("Anna").parcels]
    assert fates == [("a", "lost", "a-R"), ("a-R", "planned", "")]
    with pytest.raises(FleetError, match="No shift is open"):
        day.control.approve_all("Anna")


def test_an_address_snaps_to_its_point_and_keeps_to_its_hours(rehearse):
    near, door = order("a", 300, 20, due_min=90), order("door", 300)
    day = rehearse([near, order("b", 300, 40)], town(1), points=False)
    points, ledger = day.shift.drop_points, day.desk.ledger
    points.confirm(DropPoint("door", door.lat, door.lon, hours="Tue 14:00-15:00"), "Anna")
    day.replan()
    assert ledger["a"].reason == "drop point door is closed until Tue 14:00"
    assert "no confirmed drop point is within 30 m" in ledger["b"].reason

    hours = "11:00-12:03, Tue 12:30-13:00"
    points.confirm(DropPoint("door", door.lat, door.lon, hours=hours), "Anna")
    day.restart()
    day.station.intake.take_orders([near])
    ledger = day.desk.ledger
    day.until(lambda: (ledger["a"].delivery_s or 0) > NOON + 180)
    assert NOON + 1800 <= ledger["a"].delivery_s < NOON + 3600
    assert (ledger["a"].order.lat, ledger["a"].asked) == (door.lat, near)
    assert "amended" not in day.log and "can fly in time after all" in day.log


def test_a_drone_on_its_way_to_a_point_that_is_withdrawn_brings_the_parcel_back(rehearse):
    day = rehearse([order("a", 900)], town(1))
    unit = day.send_off("a")
    day.wait(25)
    day.shift.drop_points.withdraw("at a", "Anna")
    day.until(lambda: unit.pad)
    assert day.simulation.copters["d1"].releases == []
    assert {task.step for task in day.open_tasks()} == {Step.UNLOAD, Step.PLUG_IN}


def test_an_order_that_gets_its_point_and_still_cannot_fly_is_told_of_again(rehearse):
    heavy = order("a", 300, kg=9)
    day = rehearse([heavy], town(1), points=False)
    day.shift.drop_points.confirm(DropPoint("door", heavy.lat, heavy.lon), "Anna")
    day.replan()
    assert "a cannot fly: no confirmed" in day.alerts and "a cannot fly: weighs 9" in day.alerts


def test_nothing_arms_on_an_old_reading_of_its_battery(rehearse, monkeypatch):
    def deaf(message, now_s):
        if message.get_type() != "SYS_STATUS":
            receive(message, now_s)

    day = rehearse([order("a", 300)], town(1))
    unit = day.desk.units["d1"]
    receive = unit.vehicle.receive
    monkeypatch.setattr(unit.vehicle, "receive", deaf)
    day.wait(31)
    day.do(*day.open_tasks())
    day.control.approve_all("Anna")
    day.wait(40)
    assert unit.flight is None and day.desk.ready(unit)
    monkeypatch.undo()
    day.until(lambda: unit.flight, 15)


def test_a_fault_is_not_forgotten_when_a_failed_preflight_passes(rehearse):
    day = rehearse([], town(1))
    unit = day.desk.units["d1"]
    day.desk.ground(unit, UNFIT)
    day.desk.ground(unit, "compass failed")
    day.restart()
    day.until(lambda: day.desk.units["d1"].checked)
    assert day.desk.units["d1"].defect == "compass failed"


def test_a_parcel_on_a_drone_that_has_fallen_silent_is_told_of(rehearse):
    day = rehearse([order("a", 300, due_min=20)], town(1))
    day.do(*day.open_tasks())
    day.simulation.inject(Fault.LINK, "d1")
    day.wait(10)
    day.station.plan()
    day.replan()
    assert "a (due 12:20) has no delivery planned: aboard d1" in day.alerts
    day.until(lambda: "a can fly in time after all" in day.log, 90)


def test_each_gate_holds_a_launch_by_itself(rehearse):
    day = rehearse(PAIR, town(1))
    unit, loads = day.desk.units["d1"], day.open_tasks()
    day.control.approve_all("Anna")
    assert len(loads) == 2
    for task in loads:
        assert day.desk.approved(unit) and not day.desk.cleared(unit)
        day.do(task)
    assert day.desk.cleared(unit)
    for step in (Step.SWAP, Step.PLUG_IN):
        unit.chore = Chore(step, day.desk.now_s + 60, 0.5)
        assert not day.desk.cleared(unit)
        day.shift.tasks.confirm(unit, step, "Anna")
        assert day.desk.cleared(unit) is (step is Step.SWAP)
    day.shift.tasks.confirm(unit, Step.UNPLUG, "Anna")
    assert day.desk.cleared(unit)
    day.station.hold()
    assert not day.desk.cleared(unit)


def test_nothing_arms_beside_somebody_who_has_just_scanned_a_wrong_parcel(rehearse):
    day = rehearse([order("a", 300), order("heavy", 300, 200, kg=9)], town(1))
    unit = day.desk.units["d1"]
    day.do(*day.open_tasks())
    day.control.approve_all("Anna")
    for _ in range(60):
        with pytest.raises(FleetError, match="Wrong parcel: heavy"):
            day.shift.loading.scan(unit, "heavy", "Anna")
        day.advance()
    assert unit.flight is None
    day.until(lambda: unit.flight, 90)


def test_a_label_that_two_senders_have_used_confirms_neither_parcel(rehearse):
    theirs = order("7", 300, 200, source="grocer")
    day = rehearse([order("7", 300, source="chemist"), theirs], town(1), points=False)
    for entry in list(day.desk.ledger):
        point = DropPoint(entry.order.id, entry.order.lat, entry.order.lon)
        day.shift.drop_points.confirm(point, "Anna")
    day.replan()
    unit, loading = day.desk.units["d1"], day.shift.loading
    with pytest.raises(FleetError, match="7, 7~2 have the same label"):
        loading.scan(unit, "7", "Anna")
    assert unit.aboard == []
    loading.load(unit, "7", None, "Anna")
    assert loading.scan(unit, "7~2", "Anna").to_load == []


def test_a_drone_that_is_carried_back_to_a_pad_gets_its_swap(rehearse):
    day = rehearse([], swapping(town(1)))
    unit, copter = day.desk.units["d1"], day.simulation.copters["d1"]
    copter.energy_wh /= 2
    day.until(lambda: unit.vehicle.telemetry.charge < 0.6, 10)
    unit.pad = None
    day.desk.ground(unit, "it is down off a pad")
    day.until(lambda: unit.pad, 5)
    assert [task.step for task in day.open_tasks()] == [Step.SWAP]


def test_a_delivery_on_a_grippers_word_alone_is_still_known_as_such_after_a_restart(rehearse):
    day = rehearse([order("a", 300)], town(1))
    parcel = day.desk.ledger["a"].order
    for state in (OrderState.ABOARD, OrderState.DELIVERED):
        day.desk.ledger.move(parcel, state, "d1", day.desk.now_s)
    day.desk.units["d1"].unweighed = [parcel]
    day.restart()
    assert names(day.desk.units["d1"].unweighed) == ["a"]


def test_a_scan_is_refused_if_the_slots_have_changed_since_the_manifest_was_read(rehearse):
    day = rehearse(PAIR, town(1, slack_min=0))
    first, second = (task.order for task in day.open_tasks())
    later = replace(day.desk.ledger[first].asked, not_before_s=NOON + 400)
    sooner = replace(day.desk.ledger[second].asked, due_s=NOON + 390)
    day.orders = [later, sooner]
    day.restart()
    unit, loading = day.desk.units["d1"], day.shift.loading
    day.until(lambda: names(loading.wanted(unit)) == [second, first], 30)
    for name, slot in ((first, 2), (second, 1)):
        for _ in range(2):  # the scanner reads it twice
            with pytest.raises(FleetError, match=f"{name} now goes in slot {slot} of d1"):
                loading.scan(unit, name, "Anna")
        assert name not in names(unit.aboard) and f"{name} now goes in slot" in day.alerts
        day.wait(3)
        assert loading.scan(unit, name, "Anna").slot == slot


def test_a_rising_charge_is_taken_for_a_cable_that_has_to_come_off(rehearse):
    day = rehearse([order("a", 300)], town(1))
    unit = day.desk.units["d1"]
    unit.chore = Chore(Step.PLUG_IN, day.desk.now_s + 60, 0.5)
    day.replan()
    assert "d1 is charging" in day.log and unit.plugged


def test_a_pad_needs_no_unplugging_and_a_cable_taken_off_too_soon_must_go_back(rehearse):
    day = rehearse([order("a", 300)], town(1))
    day.desk.terms = replace(day.desk.terms, self_charging=True)
    unit, tasks = day.desk.units["d1"], day.shift.tasks
    unit.chore = Chore(Step.PLUG_IN, day.desk.now_s + 60, 0.5)
    day.replan()
    assert "d1 is charging" in day.log
    with pytest.raises(FleetError, match="no task to unplug"):
        tasks.confirm(unit, Step.UNPLUG, "Anna")
    tasks.confirm(unit, Step.PLUG_IN, "Anna")  # it was a cable after all
    tasks.confirm(unit, Step.UNPLUG, "Anna")
    day.simulation.copters["d1"].energy_wh *= 0.2
    day.until(lambda: Step.PLUG_IN in [task.step for task in day.open_tasks()], 30)


def test_approving_a_repeat_does_not_approve_the_sortie_that_it_repeats(rehearse):
    day = rehearse([order("a", 300)], town(1))
    unit = day.desk.units["d1"]
    unit.queue.append(unit.queue[0])
    _, repeat = planned_sorties(day.desk)
    with pytest.raises(FleetError, match="approve it once that has left"):
        day.control.approve([repeat], "Anna")
    assert not day.desk.approved(unit)
    day.control.approve_all("Anna")
    assert day.desk.approved(unit)


def test_a_drone_stays_on_its_cable_until_shortly_before_a_later_flight(rehearse):
    day = rehearse([order("a", 300, ready_min=7)], town(1))
    unit = day.desk.units["d1"]
    day.shift.tasks.confirm(unit, Step.PLUG_IN, "Anna")
    day.replan()
    day.do(*day.open_tasks())
    day.control.approve_all("Anna")
    (listed,) = (task for task in day.shift.tasks.all() if task.step is Step.UNPLUG)
    assert listed.state == "later" and listed.leaves_s >= NOON + 420
    day.until(day.open_tasks)
    assert day.desk.now_s == pytest.approx(listed.due_s - TERMS.task_s, abs=2)
    day.do(*day.open_tasks())
    day.until(lambda: unit.flight, 60)
    assert unit.flight.start_s < listed.leaves_s + 10


def test_whoever_unloads_a_jammed_parcel_is_told_to_settle_it(rehearse):
    day = rehearse([order("a", 300, kg=2)], town(1))
    day.simulation.inject(Fault.RELEASE, "d1")
    unit = day.send_off("a")
    day.until(lambda: not unit.flight)
    with pytest.raises(FleetError, match=r"a is in doubt\. .* settle it as recovered"):
        day.shift.loading.unload(unit, "a", "Anna")


def test_an_alert_gives_the_day_of_a_due_time_that_is_not_today_s(rehearse):
    day = rehearse([order("a", 300, due_min=23 * 60)], town(1), points=False)
    day.wait(2)
    assert f"a (due {day.operation.clock(NOON + 86_400, '%d%b')} 11:00) cannot fly" in day.alerts
