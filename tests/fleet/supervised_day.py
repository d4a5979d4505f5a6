"""A station that flies simulated aircraft, from the moment that d1 is in the air."""

import math
from dataclasses import replace

from fleet.sim.mishaps import Mishaps, TimedFault
from fleet.sim.simulation import Simulation
from maps.schedule import ALWAYS, Period
from planner.operation import Pad
from tests.town import COURIER, NOON, PROJECTION

HOME = Pad("depot", 0)
SINGLE = replace(COURIER, parcels=1)
HARM = ["aircraft_lost", "zone_incursions", "separation_losses", "orders_unaccounted"]


class Day:
    def __init__(self, operation, orders, *faults):
        self.simulation = simulation = Simulation(operation, orders, NOON, seed=0)
        self.station, self.desk = simulation.station, simulation.station.desk
        self.copter, self.unit = simulation.copters["d1"], self.desk.units["d1"]
        self._mishaps = Mishaps(simulation, 0, [TimedFault(kind, "d1", s) for kind, s in faults])
        self.station.plan()
        self.until(lambda: self.unit.queue)
        self.station.launch()
        self.until(lambda: self.copter.airborne)

    def run(self, seconds):
        for _ in range(seconds):
            self.simulation.advance()
            self._mishaps.tick()

    def until(self, condition):
        while not condition():
            assert self.desk.now_s < NOON + 3000, [event.text for event in self.desk.events]
            self.run(1)

    def land(self):
        """Fly until d1 is down, and give the referee's counts."""
        self.until(lambda: not self.unit.flight)
        counts = self.simulation.verdict().counts
        assert [counts[name] for name in HARM] == [0] * len(HARM)
        assert not [event.text for event in self.desk.events if event.kind == "error"]
        return counts

    def change(self, **parts):
        """The referee is told of new zones too."""
        world, record = replace(self.desk.operation.world, **parts), self.simulation.record
        from_now, known = (Period(self.desk.now_s, math.inf),), {each.id for each in record.zones}
        for zone in (each for each in world.zones if each.id not in known):
            sudden = replace(zone, periods=from_now) if zone.periods is ALWAYS else zone
            record.sudden_zones.append(sudden)
        self.station.change_world(self.desk.airways.changed(world, self.desk.now_s))

    @property
    def xy(self):
        return PROJECTION.to_xy(self.copter.lat, self.copter.lon)

    @property
    def answers(self):
        return [(each.trigger, each.answer) for each in self.desk.decisions.values()]
