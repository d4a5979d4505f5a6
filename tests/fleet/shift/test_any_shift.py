"""Whatever people do and whatever breaks, in any order.

The machine keeps its own account of what was approved and confirmed, and judges each take-off of
a simulated aircraft, and each parcel's true place, by that.

    ROOST_SHIFTS=500 pytest tests/fleet/shift/test_any_shift.py -s    # a long run, with new seeds
"""

import os
from collections import Counter
from contextlib import suppress
from dataclasses import replace

from hypothesis import HealthCheck, Phase, note, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from firmware_bridge.sim.faults import Fault
from fleet.control.schedule import planned_sorties
from fleet.decisions import Command
from fleet.entry import AT_HUB
from fleet.errors import FleetError
from fleet.shift_view import DropPoint, Fate, Step
from fleet.view import OrderState as State
from tests.fleet.shift.rehearsal import TERMS, Rehearsal, swapping
from tests.town import COURIER, order, site, town

SHIFTS = int(os.environ.get("ROOST_SHIFTS", 0))
APPROVAL_S = 120.0
PLACES = [(250, 0), (250, 150), (-250, 0), (-200, 200), (0, 250), (100, -300)]
ORDERS = [order(name, *xy) for name, xy in zip("abcdef", PLACES, strict=True)]
PAIRS = replace(COURIER, parcels=2)
FAR = order("far", 2600)  # on a small battery, by way of the charger
TOWNS = [
    (town(2, aircraft=PAIRS), ORDERS),
    (swapping(town(2, aircraft=PAIRS), 30.0), ORDERS),
    (
        town(2, [site("mast", "charger", 1800)], aircraft=replace(COURIER, battery_wh=220.0)),
        [*ORDERS[:2], FAR],
    ),
]
FAULTS = [Fault.RELEASE, Fault.BATTERY, Fault.GPS, Fault.LINK, Fault.MOTOR, Fault.REBOOT]
SLIPS = {  # and the steps that each leaves out
    "none": (),
    "approval": (),
    "dawdle": (),
    "load": (Step.LOAD,),
    "unload": (Step.UNLOAD,),
    "power": (Step.SWAP, Step.PLUG_IN, Step.UNPLUG),
}

slips = st.sampled_from(list(SLIPS))
drones = st.sampled_from(["d1", "d2"])
picks = st.integers(0, 11)
seen = Counter()


class AnyShift(RuleBasedStateMachine):
    day = None

    @initialize(which=st.sampled_from(range(len(TOWNS))), slip=slips, drone=drones)
    def begin(self, which, slip, drone):
        operation, orders = TOWNS[which]
        self.day = Rehearsal(orders, operation, replace(TERMS, approval_s=APPROVAL_S))
        self.points = {(each.lat, each.lon) for each in orders}
        self.approved = {}  # when each ends, by drone and the stops that are left
        self.confirmed = {name: set() for name in operation.drones}
        self.airborne, self.jammed = set(), set()
        self.launches = {}  # each drone's flight that the station has begun, and why it may not
        self.work(slip, drone, 25)

    def teardown(self):
        if self.day:
            note(self.day.log.replace(" | ", "\n"))
            self.day.close()
            self.day.desk.store.path.unlink()

    # People

    @rule(slip=slips, drone=drones, seconds=st.sampled_from([150, 20, 70]))
    def work(self, slip, drone, seconds):
        """Do all that is needed, but for one slip with one drone."""
        if not self.day.shift.duty.operator:
            self.day.shift.duty.open("Anna")
        self.wait(5)
        planned = planned_sorties(self.day.desk).items()
        self.approve_these([n for n, (s, _) in planned if (slip, drone) != ("approval", s.drone)])
        if slip == "dawdle":
            self.wait(int(APPROVAL_S))
        tasks = self.day.open_tasks()
        skipped = [task for task in tasks if task.drone == drone and task.step in SLIPS[slip]][-1:]
        for task in tasks:
            if task not in skipped:
                self.do(task)
        self.wait(seconds)

    @rule(slip=slips, drone=drones)
    def work_when_they_are_back(self, slip, drone):
        for _ in range(30):
            self.wait(10 if self.day.desk.store.flying else 0)
        self.work(slip, drone, 70)

    @rule(seconds=st.sampled_from([100, 1, 5, 200]))
    def wait(self, seconds):
        for _ in range(seconds):
            self.day.advance()
            self.watch_the_station()
            self.watch_the_pads()
            self.look_under_the_drones()

    @rule(pick=picks)
    def do_a_task(self, pick):
        if tasks := self.day.open_tasks():
            self.do(tasks[pick % len(tasks)])
            self.wait(15)

    @rule(drone=drones, pick=picks, off=st.booleans())
    def handle_any_parcel(self, drone, pick, off):
        loading, unit = self.day.shift.loading, self.day.desk.units[drone]
        with suppress(FleetError):
            done = (loading.unload if off else loading.scan)(unit, self.name(pick), "Anna")
            (self.confirmed[drone].add if done.slot else self.confirmed[drone].remove)(done.order)

    @rule(pick=picks)
    def approve(self, pick):
        if names := list(planned_sorties(self.day.desk)):
            self.approve_these([names[pick % len(names)]])
            self.wait(15)

    @rule(what=st.sampled_from(["hold", "return", "land", "close", "hand over"]), drone=drones)
    def take_charge(self, what, drone):
        day = self.day
        with suppress(FleetError):
            if what in ("return", "land"):
                day.station.command(Command(what), drone)
            elif what == "hand over":
                day.shift.duty.take("Ben", force=True)
            elif what == "hold":
                day.station.hold()
                self.approved.clear()
            else:
                parcels = day.shift.close("Anna").parcels
                assert {each.order for each in parcels} >= {o.id for o in day.desk.ledger.at_hubs()}
                assert not any(map(self.carried, self.confirmed))
                self.approved.clear()

    @rule(
        what=st.sampled_from(["cancel", "pin", "move", "withdraw", "add", "exclude"]),
        pick=picks,
        drone=drones,
    )
    def change_the_work(self, what, pick, drone):
        day, ledger = self.day, self.day.desk.ledger
        asked, points = ledger[self.name(pick)].asked, day.shift.drop_points
        with suppress(FleetError):
            if what == "cancel":
                day.station.intake.cancel(asked.id)
            elif what == "pin":
                day.control.pin(asked.id, drone)
            elif what == "move":
                day.station.intake.take_orders([replace(asked, lat=asked.lat + 0.0001 * pick)])
            elif what == "add":
                day.station.intake.take_orders([replace(asked, id=f"n{len(ledger)}", source_id="")])
            elif what == "exclude":
                day.control.exclude(drone, not day.desk.units[drone].excluded)
            elif point := points.nearest(asked):
                points.withdraw(point.name, "Anna")
                self.points.remove((point.lat, point.lon))
            else:
                points.confirm(DropPoint(f"by {asked.lat} {asked.lon}", asked.lat, asked.lon), "A")
                self.points.add((asked.lat, asked.lon))

    @rule(again=st.booleans())
    def close_the_faults(self, again):
        """Truthfully, as somebody who has gone to look."""
        day, desk = self.day, self.day.desk
        for entry in list(desk.ledger):
            name, unit = entry.order.id, desk.units.get(entry.drone)
            down = entry.state is State.ABOARD and unit.pad is None
            if entry.state is State.DOUBTFUL or down:
                fate = Fate.DELIVERED if self.places(name) == ["address"] else Fate.RECOVERED
                with suppress(FleetError):
                    day.shift.settling.settle(name, fate, "Anna")
                    self.confirmed[unit.id].discard(name)
                    seen["settled"] += 1
                    if again:
                        day.shift.settling.replace(name, "Anna")
        for unit in (unit for unit in desk.units.values() if unit.defect):
            with suppress(FleetError):
                day.station.sign_off(unit.id)

    def look_under_the_drones(self):
        desk = self.day.desk
        for drone in self.jammed - desk.store.flying.keys():
            for name in self.carried(drone):
                if desk.ledger[name].state is State.DELIVERED:
                    self.day.shift.settling.settle(name, Fate.RECOVERED, "Anna")
                    seen["found aboard"] += 1

    # Faults

    @rule(fault=st.sampled_from(FAULTS), drone=drones)
    def break_something(self, fault, drone):
        self.day.simulation.inject(fault, drone)
        self.jammed |= {drone} if fault is Fault.RELEASE else set()
        self.wait(20)

    @rule(down_s=st.sampled_from([0, 5, 100]))
    def restart(self, down_s):
        def word():
            units = self.day.desk.units.values()
            held = [(u.defect, u.chore, u.cable, [o.id for o in u.aboard]) for u in units]
            return held, self.day.shift.duty.operator, self.day.shift.drop_points.points

        before = word()
        self.day.restart(down_s, self.watch_the_pads)
        assert word() == before
        seen["restarts"] += 1
        self.wait(8)

    # What must hold

    def watch_the_station(self):
        """Judge a flight when it is begun, and hold that against it if it really leaves."""
        now_s = self.day.desk.now_s
        for unit in self.day.desk.units.values():
            flight, (row, _) = unit.flight, self.launches.get(unit.id, (None, None))
            if flight and flight.origin and self.day.desk.store.flying[unit.id] != row:
                wrongs = list(self.wrongs(unit, flight, now_s))
                self.launches[unit.id] = self.day.desk.store.flying[unit.id], wrongs
        assert not [event for event in self.day.desk.events if event.kind == "error"]

    def wrongs(self, unit, flight, now_s):
        drops = [each for each, _ in flight.deliveries]
        flown = (flight.origin.site, *(each.id for each in drops), flight.destination.site)
        fitting = [k for k in self.approved if k[0] == unit.id and k[1][: len(flown)] == flown]
        covering = [key for key in fitting if self.approved[key] >= now_s - 1]
        if not covering:
            yield f"{flown} is not approved"
        for key in covering[:1]:
            del self.approved[key]
            if len(rest := key[1][len(flown) - 1 :]) > 1:
                self.approved[unit.id, rest] = float("inf")
                seen["relaunches approved"] += 1
        if self.carried(unit.id) != [each.id for each in flight.aboard]:
            yield f"it carries {self.carried(unit.id)}, and not {flight.aboard}"
        if not self.confirmed[unit.id].issuperset(self.carried(unit.id)):
            yield "its load is not confirmed"
        if not self.points.issuperset((each.lat, each.lon) for each in drops):
            yield "it is bound for an unconfirmed point"
        if unit.defect or unit.chore or unit.plugged or not self.day.shift.duty.operator:
            yield "it is grounded or unserviced, or nobody is on duty"

    def watch_the_pads(self):
        airborne = {name for name, each in self.day.simulation.copters.items() if each.airborne}
        for name in airborne - self.airborne:
            row, wrongs = self.launches.get(name, (None, None))
            assert wrongs == [], (name, wrongs)
            self.launches[name] = row, ["it has taken off twice on one launch"]
            seen["launches"] += 1
        self.airborne = airborne

    @invariant()
    def every_parcel_is_in_exactly_one_place(self):
        if not self.day:
            return
        desk = self.day.desk
        for entry in desk.ledger:
            name, aboard = entry.order.id, [f"aboard {entry.drone}"]
            holders = [u.id for u in desk.units.values() for o in u.aboard if o.id == name]
            slots = [u.id for u in desk.units.values() if entry.order in u.manifest]
            assert holders == [entry.drone] * (entry.state is State.ABOARD), entry
            assert len([each for each in slots if desk.at_hub(desk.units[each])]) <= 1
            if entry.state in AT_HUB | {State.CANCELLED, State.RECOVERED}:
                claims = [[]]
            elif entry.state is State.DELIVERED:
                # A station that took over in mid-flight cannot weigh it, and takes its word.
                claims = [["address"], *[aboard] * (entry.drone in self.jammed)]
            elif entry.state is State.DOUBTFUL or entry.drone in desk.store.flying:
                claims = [aboard, ["address"]]  # the report of a drop may be on its way
            else:
                claims = [aboard]
            assert self.places(name) in claims, entry

    # The truth

    def carried(self, drone):
        drone = self.day.operation.drones[drone]
        return [each.id for each in self.day.simulation.crew.find_aboard(drone)]

    def places(self, name):
        crew, fleet = self.day.simulation.crew, self.day.operation.drones.values()
        found = ["address" for d in fleet for each in crew.released(d) if each.id == name]
        return found + [f"aboard {d.id}" for d in fleet for n in self.carried(d.id) if n == name]

    def name(self, pick):
        names = [entry.order.id for entry in self.day.desk.ledger]
        return names[pick % len(names)]

    def do(self, task):
        with suppress(FleetError):
            self.day.do(task)
            if task.step is Step.LOAD:
                self.confirmed[task.drone].add(task.order)
            elif task.step is Step.UNLOAD:
                self.confirmed[task.drone].remove(task.order)

    def approve_these(self, names):
        planned, now_s = planned_sorties(self.day.desk), self.day.desk.now_s
        with suppress(FleetError):
            self.day.control.approve(names, "Anna")
            for sortie, _ in map(planned.get, names):
                self.approved[sortie.drone, tuple(sortie.stops)] = now_s + APPROVAL_S


def test_nothing_launches_unapproved_or_unconfirmed_and_each_parcel_is_in_one_place():
    terms = settings(
        max_examples=SHIFTS or 14,
        stateful_step_count=40 if SHIFTS else 14,
        derandomize=not SHIFTS,
        phases=[Phase.generate],  # shrinking would take minutes, and the log tells the story
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(AnyShift, settings=terms)
    print(dict(seen))
    assert seen["launches"] >= 5 and seen["restarts"]
