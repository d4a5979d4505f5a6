"""A station wired to simulated aircraft. The same seed and the same calls give the same day."""

from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import fields
from pathlib import Path

from firmware_bridge.link import Link
from firmware_bridge.logs.recorder import Recorded
from firmware_bridge.sim.airframe import Airframe
from firmware_bridge.sim.faults import DRAINS, Fault
from firmware_bridge.sim.fleet import SimulatedCopter, SimulatedFleet
from firmware_bridge.sitl.fleet import SitlFleet
from fleet.shift.terms import USUAL, Terms
from fleet.sim.crew import SimulatedCrew
from fleet.sim.record import Record
from fleet.sim.referee import Verdict, judge
from fleet.station import Station
from fleet.store.places import new_simulation_store
from fleet.store.store import Store
from maps.errors import MapError
from planner.operation import Drone, Operation
from planner.order import Order
from planner.search.budget import Budget

TICKS_PER_SECOND = 4
SITL_TICKS_PER_SECOND = 10  # it takes a tick to answer, as a radio would
BOOT_S = 5  # for the aircraft to be heard before the day starts
BUDGET = Budget(iterations=3072, chains=1)  # the same on every machine


class Simulation:
    def __init__(
        self,
        operation: Operation,
        orders: Sequence[Order],
        start_s: float,
        seed: int,
        link_loss: float = 0.0,
        autopilot: Path | None = None,
        tlog: bool = False,
        terms: Terms = USUAL,
    ) -> None:
        """With `autopilot`, a SITL binary, that flies instead of the built-in copters.

        With `tlog`, the link is recorded beside the store. Close the simulation after either.
        """
        # A day that starts with its forecast has no time before it to boot in.
        booted_s = max(start_s - BOOT_S, min(start_s, operation.world.wind.span_s[0]))
        self._operation, self.now_s = operation, booted_s
        self.forecast = operation.world.wind
        self.wind_factor = 1.0  # the true wind, over the forecast
        self._last_wind_ms = [0.0, 0.0]
        self.refereed = True  # which keeps every second of every flight in memory
        self._ticks = SITL_TICKS_PER_SECOND if autopilot else TICKS_PER_SECOND
        with ExitStack() as stack:
            world = self._ground_m, self._wind_ms, seed, link_loss
            self.fleet: SimulatedFleet | SitlFleet = (
                stack.enter_context(closing(SitlFleet(autopilot, *world)))
                if autopilot
                else SimulatedFleet(*world)
            )
            self.copters = {name: self._park(drone) for name, drone in operation.drones.items()}
            self.crew = SimulatedCrew(operation, self.copters)
            self.record = Record(operation, self.copters)
            store = Store(new_simulation_store(), operation.world.projection)
            link: Link = self.fleet.link
            if tlog:
                path, air = store.path.with_suffix(".tlog"), self.fleet.link
                link = stack.enter_context(closing(Recorded(link, path, lambda: air.now_s)))
            parts = operation, orders, link, self.crew, store
            self.station = Station(*parts, start_s, BUDGET, seed, terms=terms)
            stack.callback(self.station.close)
            for _ in range(BOOT_S):
                self.advance()
            self.close = stack.pop_all().close

    def advance(self) -> None:
        """Run for one second."""
        self.station.replanner.wait()
        for tick in range(1, self._ticks + 1):
            self.fleet.step(self.now_s + tick / self._ticks)
            self.station.tick(self.now_s + tick / self._ticks)
        self.now_s += 1
        if self.refereed:
            self.record.look(self.now_s)
        self.crew.tick(self.station)

    def inject(self, fault: Fault, drone: str) -> None:
        self.copters[self.station.unit(drone).id].inject(fault)
        if fault in DRAINS or fault is Fault.WIND:
            self.record.troubles_s.append((self.now_s, drone))
        self.tell(f"Injected a {fault.value} fault into {drone}", drone)

    def tell(self, text: str, drone: str | None = None) -> None:
        desk = self.station.desk
        desk.log("simulation", text, desk.units[drone] if drone else None)

    def verdict(self) -> Verdict:
        return judge(self.record, self.station.desk.ledger, self.crew, self.now_s)

    def _park(self, drone: Drone) -> SimulatedCopter:
        airframe = Airframe(**{f.name: getattr(drone.aircraft, f.name) for f in fields(Airframe)})
        lat, lon = self._operation.world.projection.to_lat_lon(self._operation.pad_xy(drone.home))
        return self.fleet.add(drone.sysid, airframe, float(lat), float(lon))

    def _ground_m(self, lat: float, lon: float) -> float:
        world = self._operation.world
        return float(world.terrain.ground_m(world.projection.to_xy(lat, lon)))

    def _wind_ms(self, lat: float, lon: float, alt_m: float, now_s: float) -> tuple[float, float]:
        world = self._operation.world
        xy = world.projection.to_xy(lat, lon)
        with suppress(MapError):  # the air goes on blowing after the forecast ends
            agl_m = alt_m - world.terrain.ground_m(xy)
            self._last_wind_ms = self.forecast.velocity_ms(xy, agl_m, now_s).tolist()
        east_ms, north_ms = self._last_wind_ms
        return self.wind_factor * east_ms, self.wind_factor * north_ms
