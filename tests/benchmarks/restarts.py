"""Kill a simulated station at random moments, start another on its store, and count the harm.

    python -m tests.benchmarks.restarts [--trials 200] [--seed 0]

A kill strikes at a random time, or just before or after a commit, or between two frames on the
radio, or around the order to arm. What was not committed is gone. The aircraft fly on for 1 s to
10 min before the next station starts. Harm is judged from the aircraft's true state.
"""

import argparse
import json
import random
from collections import Counter
from contextlib import closing

from sqlmodel import select

from firmware_bridge.codec import Codec, mavlink
from fleet.sim.simulation import BUDGET, TICKS_PER_SECOND, Simulation
from fleet.station import Station
from fleet.store.database import reading
from fleet.store.store import Store
from fleet.store.tables import EventRow, FlightRow
from fleet.view import OrderState
from tests.town import NOON, PROJECTION, order, town

LONGEST_S = 3 * 3600
STARTS = (mavlink.MAV_CMD_COMPONENT_ARM_DISARM, mavlink.MAV_CMD_MISSION_START)
MOMENTS = {"second": 300, "commit": 150, "frame": 900, "start": 8}  # at most, before the kill
DOWN_S = (1, 3, 10, 30, 90, 600)
HARM = ("lost", "delivered_twice", "wrongly_recorded", "unrecorded_launches", "failures", "errors")


class Killed(BaseException):
    """Which nothing in the station may catch."""


class Fuse:
    def __init__(self, kind=None, moments=0):
        self.kind, self._moments = kind, moments

    def burn(self, kind):
        self._moments -= kind == self.kind
        if self._moments < 0:
            self.kind, self._moments = None, 0
            raise Killed


class MortalStore(Store):
    def __init__(self, path, fuse):
        super().__init__(path, PROJECTION)
        self._fuse, self._dead = fuse, False

    def commit(self):
        if self._dead or not self.waiting:
            return True
        self._fuse.burn("commit")
        done = super().commit()
        self._fuse.burn("commit")
        return done

    def abandon(self):
        self._dead = True
        self.close()


class MortalLink:
    def __init__(self, link, fuse):
        self._link, self._fuse, self._codec = link, fuse, Codec(0, 0)
        self.read = link.read

    def write(self, data):
        starts = self._fuse.kind == "start" and any(
            getattr(message, "command", None) in STARTS for message in self._codec.decode(data)
        )
        self._fuse.burn("start" if starts else "frame")
        self._link.write(data)
        self._fuse.burn("start" if starts else "frame")


class Trial:
    def __init__(self, seed, drones=3, orders=6):
        self.dice = dice = random.Random(seed)
        self.orders = [
            order(f"o{n}", dice.choice((-1, 1)) * dice.uniform(300, 900), dice.uniform(-700, 700))
            for n in range(orders)
        ]
        self.operation, self.seed = town(drones), seed
        loss = dice.choice((0.0, 0.05))
        self.simulation = Simulation(self.operation, self.orders, NOON, seed, link_loss=loss)
        self.path = self.simulation.station.desk.store.path
        self.simulation.station.close()
        self.take_offs, self._airborne, self.counts = 0, set(), Counter()

    def fly(self, kills):
        for _ in range(kills):
            kind = self.dice.choice(list(MOMENTS))
            if not self.run(Fuse(kind, self.dice.randrange(MOMENTS[kind]))):
                break
            self.stay_down(self.dice.choice(DOWN_S))
        self.run(Fuse())
        return self.counts + self._harm()

    def run(self, fuse, until=lambda station: False):
        """A station's life. True if it was killed, which `until` may ask for too."""
        simulation, store = self.simulation, MortalStore(self.path, fuse)
        parts = (
            self.operation,
            self.orders,
            MortalLink(simulation.fleet.link, fuse),
            simulation.crew,
        )
        station = simulation.station = Station(*parts, store, simulation.now_s, BUDGET, self.seed)
        station.plan()
        with closing(station):
            try:
                while self._has_work(station):
                    if not station.launching and any(u.queue for u in station.desk.units.values()):
                        station.launch()
                    simulation.advance()
                    self._count_take_offs()
                    fuse.burn("second")
                    if until(station):
                        raise Killed
            except Killed:
                store.abandon()
                self.counts.update(kills=1, kills_in_flight=bool(self._airborne))
                return True
            fuse.kind = None
        return False

    def stay_down(self, seconds):
        simulation = self.simulation
        for _ in range(seconds):
            for tick in range(1, TICKS_PER_SECOND + 1):
                simulation.fleet.step(simulation.now_s + tick / TICKS_PER_SECOND)
            simulation.fleet.link.read()
            simulation.now_s += 1
            simulation.record.look(simulation.now_s)
            self._count_take_offs()

    def _has_work(self, station):
        desk = station.desk
        open_orders = any(entry.state is not OrderState.DELIVERED for entry in desk.ledger)
        return (open_orders or desk.store.flying) and desk.now_s < NOON + LONGEST_S

    def _count_take_offs(self):
        airborne = {name for name, copter in self.simulation.copters.items() if copter.airborne}
        self.take_offs += len(airborne - self._airborne)
        self._airborne = airborne

    def _harm(self):
        simulation, drones = self.simulation, self.operation.drones.values()
        released = Counter(each.id for drone in drones for each in simulation.crew.released(drone))
        states = {entry.order.id: entry.state for entry in simulation.station.desk.ledger}
        with reading(self.path) as session:
            rows = session.exec(select(FlightRow)).all()
            errors = session.exec(select(EventRow).where(EventRow.kind == "error")).all()
        launches = sum(bool(row.origin) and row.outcome != "aborted" for row in rows)
        return Counter(
            delivered=len(released),
            lost=sum(each.id not in released for each in self.orders),
            delivered_twice=sum(count > 1 for count in released.values()),
            wrongly_recorded=sum(
                (states[n] is OrderState.DELIVERED) != (n in released) for n in states
            ),
            unrecorded_launches=max(0, self.take_offs - launches),
            errors=len(errors),
            failures=len(simulation.verdict().failures),
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    total, bad = Counter(dict.fromkeys(HARM, 0)), {}
    for seed in range(options.seed, options.seed + options.trials):
        trial = Trial(seed)
        total.update(counts := trial.fly(kills=3))
        if any(counts[kind] for kind in HARM):
            bad[seed] = str(trial.path)
        else:
            trial.path.unlink()
    print(json.dumps({"trials": options.trials, **total, "bad_seeds": bad}))


if __name__ == "__main__":
    main()
