"""A simulation that keeps pace with the wall clock, for clients to watch and command."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from firmware_bridge.sim.faults import Fault
from fleet.errors import FleetError
from fleet.sim.simulation import Simulation
from fleet.snapshots import chart, snapshot
from fleet.station import Station
from fleet.view import Chart, Snapshot
from planner.operation import Operation
from planner.order import Order

NAP_S = 0.05  # the longest that the thread is deaf to a change of speed or to being stopped


class LiveSimulation:
    """Runs in its own thread while entered. Every method may be called from any other."""

    def __init__(
        self, operation: Operation, orders: Sequence[Order], start_s: float, speed: float = 10.0
    ) -> None:
        self._simulation = Simulation(operation, orders, start_s, seed=0)
        self._chart, self._speed = chart(operation, start_s, simulated=True), speed
        self._lock, self._stop = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="station", daemon=True)

    def __enter__(self) -> "LiveSimulation":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()
        self._simulation.station.close()

    def chart(self) -> Chart:
        return self._chart

    def snapshot(self, after_event: int = 0) -> Snapshot:
        with self._station() as station:
            return snapshot(station, after_event, self._speed)

    def plan(self) -> None:
        with self._station() as station:
            station.plan()

    def launch(self) -> None:
        with self._station() as station:
            station.launch()

    def hold(self) -> None:
        with self._station() as station:
            station.hold()

    def inject(self, fault: Fault, drone: str) -> None:
        with self._station():
            self._simulation.inject(fault, drone)

    def set_speed(self, speed: float) -> None:
        self._speed = speed

    @contextmanager
    def _station(self) -> Iterator[Station]:
        if not self._thread.is_alive():
            raise FleetError("The station has stopped.")
        with self._lock:
            yield self._simulation.station

    def _run(self) -> None:
        advanced_s, ahead_s = time.monotonic(), 0.0
        # Even flat out it naps for an instant, or clients would never get the lock.
        while not self._stop.wait(min(max(ahead_s, 1e-4), NAP_S)):
            due_s = advanced_s + 1 / self._speed
            if time.monotonic() >= due_s and self._simulation.station.replanner.wait(NAP_S):
                with self._lock:
                    self._simulation.advance()
                advanced_s = max(due_s, time.monotonic() - NAP_S)
            ahead_s = advanced_s + 1 / self._speed - time.monotonic()
