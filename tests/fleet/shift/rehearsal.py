"""A simulated day whose crew does only what the test confirms."""

from dataclasses import replace

import pytest

from fleet.control.control import Control
from fleet.shift.terms import Terms
from fleet.shift_view import DropPoint, Step, TaskState
from fleet.sim.simulation import BUDGET, TICKS_PER_SECOND, Simulation
from fleet.site_file import LoadedSite
from fleet.station import Station
from fleet.store.store import Store
from tests.town import NOON, town

TERMS = Terms(manual=True, task_s=30.0, stand_clear_s=5.0)


def swapping(operation, swap_s=60.0):
    depot = replace(operation.sites["depot"], charger_w=0.0, swap_s=swap_s)
    return replace(operation, sites={**operation.sites, "depot": depot})


def restart(simulation, operation, orders, down_s=0, step=lambda: None):
    """Stop the station, let the aircraft fly on, and start another on its store."""
    desk = simulation.station.desk
    simulation.station.close()
    for _ in range(down_s):
        for tick in range(1, TICKS_PER_SECOND + 1):
            simulation.fleet.step(simulation.now_s + tick / TICKS_PER_SECOND)
        simulation.fleet.link.read()
        simulation.now_s += 1
        step()
    store = Store(desk.store.path, operation.world.projection)
    parts = operation, orders, simulation.fleet.link, simulation.crew, store
    simulation.station = Station(*parts, simulation.now_s, BUDGET, 0, terms=desk.terms)
    simulation.station.desk.replan("the station started")


class Rehearsal:
    def __init__(self, orders, operation=None, terms=TERMS, points=True):
        self.operation, self.orders = operation or town(2), orders
        self.simulation = Simulation(self.operation, orders, NOON, seed=0, terms=terms)
        self.simulation.refereed = False
        self._serve()
        self.shift.duty.open("Anna")
        for each in orders if points else ():
            self.shift.drop_points.confirm(DropPoint(f"at {each.id}", each.lat, each.lon), "Anna")
        self.replan()

    def close(self):
        self.station.close()

    def restart(self, down_s=0, step=lambda: None):
        restart(self.simulation, self.operation, self.orders, down_s, step)
        self._serve()

    def advance(self):
        self.simulation.advance()
        self.control.tick()

    def wait(self, seconds):
        for _ in range(seconds):
            self.advance()

    def until(self, done, within_s=900):
        for _ in range(within_s):
            if done():
                return
            self.advance()
        pytest.fail(f"It did not happen: {self.log}")

    def replan(self):
        self.advance()
        self.until(lambda: not self.station.replanner.busy)

    @property
    def log(self):
        return " | ".join(event.text for event in self.desk.events)

    @property
    def alerts(self):
        return " | ".join(event.text for event in self.desk.alerts.values())

    def state(self, name):
        return self.desk.ledger[name].state.value

    def carrier(self, name):
        return self.desk.units[self.desk.ledger[name].drone]

    def open_tasks(self):
        waiting = (TaskState.OPEN, TaskState.LATE)
        return [task for task in self.shift.tasks.all() if task.state in waiting]

    def do(self, task):
        unit, loading = self.desk.units[task.drone], self.shift.loading
        if task.step is Step.LOAD:
            loading.load(unit, task.order, task.slot, "Anna")
        elif task.step is Step.UNLOAD:
            loading.unload(unit, task.order, "Anna")
        else:
            self.shift.tasks.confirm(unit, task.step, "Anna")

    def send_off(self, name):
        """Do what its drone needs, approve the plan, and wait for the take-off."""
        unit = self.carrier(name)
        for task in self.open_tasks():
            if task.drone == unit.id:
                self.do(task)
        self.control.approve_all("Anna")
        self.until(lambda: self.simulation.copters[unit.id].airborne)
        return unit

    def _serve(self):
        site = LoadedSite(self.operation, self.orders, [], [], [])
        self.station = self.simulation.station
        self.control = Control(self.station, lambda: site)
        self.desk, self.shift = self.station.desk, self.station.shift
