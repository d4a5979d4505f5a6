"""Put a small simulated day through bursts of commands, faults and restarts, and check it.

    python -m tests.benchmarks.chaos [--days 100] [--seed 0] [--tell]

The random faults of `roost simulate` wait for a moment at which there is an answer. These strike
at any moment, so only what must hold whatever happens is checked, and not the zones.
"""

import argparse
import math
import random
from contextlib import suppress
from dataclasses import replace

import numpy as np

from firmware_bridge.sim.faults import Fault
from fleet.decisions import Closure, Command, Trigger
from fleet.entry import CLOSED
from fleet.errors import FleetError
from fleet.sim.simulation import BUDGET, Simulation
from fleet.station import Station
from maps.zones import Zones
from tests.benchmarks.restarts import Fuse, MortalStore, Trial
from tests.town import NOON, order, site, town, zone

HARM = ("aircraft_lost", "orders_unaccounted", "separation_losses")
FAULTS = (Fault.LINK, Fault.LINK, Fault.BATTERY, Fault.RELEASE, Fault.REBOOT, Fault.PILOT)
KEPT = "it did not release"  # as is supposed of a parcel that is back from a drop left in doubt
GROUNDS = {Fault.BATTERY: "its battery suddenly lost", Fault.RELEASE: KEPT, Fault.PILOT: KEPT}
SETTLING_S = 2400  # after the last event, by when the day must be over
HEEDED_S = 30  # of being heard and in Roost's hands, by when an order must have had its effect
MOST_ANSWERS = 8  # for one drone within a minute


class Chaos(Trial):
    def __init__(self, seed):
        self.dice = dice = random.Random(seed)
        drones = dice.choice((2, 3))
        sites = [site("mast", "charger", 500, 400, 1), site("field", "alternate", -400, -500)]
        self.operation, self.seed = town(drones, sites), seed
        self.orders = [order(f"o{n}", *self._address(), kg=0.9) for n in range(2 * drones + 1)]
        self.simulation = simulation = Simulation(self.operation, self.orders, NOON, seed)
        self.path = simulation.station.desk.store.path
        simulation.station.close()
        self.take_offs, self._airborne = 0, set()
        self.story, self.faults = [], []
        self._recalled = {}  # by order: for how long its drone could have been told
        self._commands = {}  # by drone: the last, and for how long it could have been carried out
        self._armed, self._stopped_s, self._landed_by_order = set(), math.inf, False
        self._excuses = [f"{name} is out of service: it is down" for name in self.operation.drones]
        self._start()

    @property
    def station(self):
        return self.simulation.station

    def play(self):
        """Returns what went wrong."""
        dice, air = self.dice, self.simulation.fleet.link
        air.loss, air.delay_s = dice.choice(((0, 0), (0.1, 0.1), (0.2, 0.5)))
        commands = [self._command] * 5 + [self._stop, self._cancel, self._cancel, self._move]
        events = [*commands, self._close, self._zone, *[self._restart] * 2, *[self._fault] * 4]
        for _ in range(3):
            self._run(dice.randrange(150))
            drone = dice.choice(list(self.operation.drones))
            for event in dice.choices(events, k=dice.randint(2, 4)):
                with suppress(FleetError):
                    event(drone)
                self._run(dice.choice((0, 0, 1, 2, 3, 5, 8, 13, 40)))
            self._stopped_s = math.inf
        self._settle()
        self._judge()
        self.station.close()
        return self.faults

    def _address(self):
        return self.dice.choice((-1, 1)) * self.dice.uniform(250, 700), self.dice.uniform(-350, 250)

    def _start(self):
        simulation, store = self.simulation, MortalStore(self.path, Fuse())
        parts = self.operation, self.orders, simulation.fleet.link, simulation.crew, store
        simulation.station = Station(*parts, simulation.now_s, BUDGET, self.seed)
        self.station.plan()

    def _tell(self, text):
        self.story.append((self.simulation.now_s, f"* {text}"))

    def _fail(self, text):
        self._tell(f"WRONG: {text}")
        self.faults.append(text)

    def _command(self, drone):
        command = self.dice.choice([*Command, Command.HOLD, Command.RESUME, Command.RETURN])
        whom = None if self.dice.random() < 0.2 else drone
        told = self.station.command(command, whom)
        self._tell(f"{command.value} {whom or 'all'}: {told}")
        self._commands |= {name: [command, 0, self.station.desk.next_event] for name in told}
        self._landed_by_order |= command is Command.LAND
        if whom is None and command is not Command.RESUME:
            self._stopped_s = min(self._stopped_s, self.simulation.now_s)

    def _stop(self, _):
        self._tell("stop launches")
        self.station.hold()
        self._stopped_s = min(self._stopped_s, self.simulation.now_s)

    def _parcel(self, drone):
        return self.dice.choice(self.station.unit(drone).aboard or self.orders)

    def _cancel(self, drone):
        self.station.intake.cancel(name := self._parcel(drone).id)
        self._recalled[name] = 0

    def _move(self, drone):
        moved = order(self._parcel(drone).id, *self._address(), kg=0.9)
        self._tell(f"move {moved.id}")
        self.orders = [moved if each.id == moved.id else each for each in self.orders]
        self.station.intake.take_orders(self.orders)

    def _close(self, drone):
        unit = self.station.unit(drone)
        pad = (unit.flight and unit.flight.destination) or unit.drone.home
        if not self.station.desk.closures:  # so that there is a pad for each
            self.station.close_place(Closure(pad.site, self.dice.choice((None, pad.number))))

    def _zone(self, drone):
        copter, desk = self.simulation.copters[drone], self.station.desk
        world = self.operation.world
        xy = world.projection.to_xy(copter.lat, copter.lon)
        x, y = xy = xy + self.dice.choice((0, 10, 20)) * np.array(copter.velocity[:2])
        if all(math.dist(xy, self.operation.pad_xy(pad)) > 250 for pad in self.operation.pads):
            self._tell(f"zone at {x:.0f}, {y:.0f}")
            new = zone(f"z{len(world.zones)}", x - 60, y - 60, x + 60, y + 60)
            world = replace(world, zones=Zones([*world.zones, new]))
            self.operation = replace(self.operation, world=world)
            self.station.change_world(desk.airways.changed(world, desk.now_s))

    def _fault(self, drone):
        self.simulation.inject(fault := self.dice.choice(FAULTS), drone)
        self._excuses.append(f"{drone} is out of service: {GROUNDS.get(fault)}")

    def _restart(self, _):
        self._excuses += [f"{name} is out of service: {KEPT}" for name in self.operation.drones]
        self.station.desk.save()  # as it does before it answers a console
        self.station.desk.store.abandon()
        self.station.close()
        self._tell(f"down for {(seconds := self.dice.choice((1, 3, 10, 40, 120)))} s")
        self.stay_down(seconds)
        self._recalled = dict.fromkeys(self._recalled, 0)
        self._start()

    def _run(self, seconds):
        for _ in range(seconds):
            station = self.station
            if self._stopped_s == math.inf and any(u.queue for u in station.desk.units.values()):
                station.launch()
            self.simulation.advance()
            for unit in station.desk.units.values():
                self._check(unit, self.simulation.copters[unit.id])

    def _check(self, unit, copter):
        telemetry, now_s = unit.vehicle.telemetry, self.simulation.now_s
        armed = self.simulation.fleet.link.autopilots[unit.drone.sysid]._state.armed
        if armed and unit.id not in self._armed and now_s > self._stopped_s + 5:
            self._fail(f"{unit.id} armed after launches were stopped")
        self._armed = self._armed | {unit.id} if armed else self._armed - {unit.id}
        heeds = bool(telemetry and telemetry.in_mission and unit.heard(now_s))
        for parcel in self.simulation.crew.find_aboard(unit.drone):
            if parcel.id in self._recalled:
                self._recalled[parcel.id] = (self._recalled[parcel.id] + 1) * heeds
        if not unit.flight and not unit.lost:
            self._commands.pop(unit.id, None)
        if told := self._commands.get(unit.id):
            told[1] = (told[1] + 1) * heeds
            if told[1] == 2 * HEEDED_S:
                self._check_command(unit, told[0], told[2])

    def _check_command(self, unit, command, since):
        since = [e for e in self.station.desk.events if e.number >= since and e.drone == unit.id]
        heeded = {
            Command.HOLD: unit.vehicle.held,
            Command.RESUME: not unit.vehicle.held,
            Command.RETURN: not (
                unit.vehicle.held or {*unit.aboard} & {o for o, _ in unit.flight.deliveries}
            ),
            Command.LAND: unit.vehicle.in_land_mode,
        }
        explained = ("diversion", "diversion failed", "failsafe", "hold", "command")
        if not (
            heeded[command]
            or any(e.kind in explained and "operator said" not in e.text for e in since)
        ):
            self._fail(f"{unit.id} did not {command.value}")

    def _settle(self):
        """The operator ends every hold and closure, and lets the day finish."""
        self._run(2 * HEEDED_S)
        self._commands.clear()
        desk, until_s = self.station.desk, self.simulation.now_s + SETTLING_S
        for closure in list(desk.closures):
            self.station.reopen_place(closure)
        while desk.now_s < until_s:
            for unit in desk.units.values():
                if desk.store.kept.get(f"intent {unit.id}", [False])[0]:
                    with suppress(FleetError):
                        self.station.command(Command.RESUME, unit.id)
            self._run(10)
            working = any(unit.flight or unit.lost or unit.queue for unit in desk.units.values())
            if not (working or self.station.replanner.busy):
                return
        self._fail("the day did not end")

    def _judge(self):
        desk, verdict = self.station.desk, self.simulation.verdict()
        harm = HARM if self._landed_by_order else (*HARM, "avoidable_off_pad_landings")
        self.faults += [
            f"{each.kind}: {each.who}" for each in verdict.failures if each.kind in harm
        ]
        self.faults += [event.text for event in desk.events if event.kind == "error"]
        groundings = (event.text for event in desk.events if event.kind == "fault")
        self.faults += [text for text in groundings if not text.startswith(tuple(self._excuses))]
        self.faults += ["a flight is left open"] * bool(desk.store.flying)
        for entry in desk.ledger:
            name = entry.order.id
            if entry.state not in CLOSED and not entry.reason:
                self.faults.append(f"{name} is left {entry.state.value} for no reason")
            if entry.state.value == "delivered" and self._recalled.get(name, 0) > HEEDED_S:
                self.faults.append(
                    f"{name} was dropped {self._recalled[name]} s after it was cancelled"
                )
        answers = [d for d in desk.decisions.values() if d.trigger is not Trigger.OPERATOR]
        for first in answers:
            soon = [
                d for d in answers if d.drone == first.drone and 0 <= d.time_s - first.time_s < 60
            ]
            if len(soon) > MOST_ANSWERS:
                self.faults.append(f"the answers for {first.drone} flap")
                break


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--tell", action="store_true", help="print all that happens")
    options = parser.parse_args()
    for seed in range(options.seed, options.seed + options.days):
        day = Chaos(seed)
        if faults := day.play():
            print(seed, faults, flush=True)
        if options.tell:
            events = [(event.time_s, event.text) for event in day.station.desk.events]
            for time_s, text in sorted([*events, *day.story], key=lambda each: each[0]):
                print(f"{time_s - NOON:6.1f} {text}")
        day.path.unlink()


if __name__ == "__main__":
    main()
