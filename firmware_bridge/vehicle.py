"""One aircraft, as the station sees and commands it.

A vehicle does no I/O and reads no clock. It carries out one request at a time; requests
return at once and never raise, and each ends in an event. In the air a newer request
supersedes an older one, as soon as it is known what came of that.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from firmware_bridge.adoption import adopt
from firmware_bridge.codec import Message, Send, mavlink
from firmware_bridge.delivery import Climb
from firmware_bridge.dialogue import Dialogue, Exchange, guarded
from firmware_bridge.errors import RequestError
from firmware_bridge.events import (
    Adopted,
    Checked,
    Event,
    Failed,
    Held,
    Landed,
    Landing,
    Launched,
    Loaded,
    Request,
    Resumed,
)
from firmware_bridge.flight import Flight
from firmware_bridge.launch import launch
from firmware_bridge.layout import Mission
from firmware_bridge.link import Path
from firmware_bridge.preflight import Finding, Needs
from firmware_bridge.preparation import Preparation
from firmware_bridge.route import Escape, FlightPlan, Route, Waypoint
from firmware_bridge.steering import Steering
from firmware_bridge.streams import Streams
from firmware_bridge.telemetry import Status, Telemetry
from firmware_bridge.terrain import Terrain, TerrainServer

_Task = tuple[Request, Exchange[None]]


class Vehicle:
    def __init__(self, sysid: int, send: Send, emit: Callable[[Event], None]) -> None:
        self.sysid = sysid
        self.needs = Needs()
        self._emit = emit
        self._dialogue = Dialogue(sysid, send)
        self._status = Status()
        self._streams = Streams(self._dialogue)
        self._server = TerrainServer(self._dialogue)
        self._preparation = Preparation(self._dialogue, self._status, self._server)
        self._telemetry: Telemetry | None = None  # Built on demand, kept until the next message.
        self._task: _Task | None = None
        self._next: _Task | None = None
        self._loaded: Mission | None = None
        self._flight: Flight | None = None
        self._steering: Steering | None = None
        self._warning = ""  # The autopilot's last complaint, which explains a refused launch.

    @property
    def terrain(self) -> Terrain | None:
        """The ground that is served to the autopilot, and that its altitude is measured against."""
        return self._server.terrain

    @terrain.setter
    def terrain(self, terrain: Terrain | None) -> None:
        self._server.terrain = terrain

    @property
    def telemetry(self) -> Telemetry | None:
        """None until its heartbeat, position and battery have all been heard.

        In flight its altitude is the terrain file's, as the route's is.
        """
        if self._telemetry is None:
            flight = self._flight
            heard = self._status.telemetry(
                flight is not None and flight.ours and self._status.armed
            )
            if heard and flight and flight.mission.offset_m:
                heard = replace(heard, alt_amsl_m=heard.alt_amsl_m - flight.mission.offset_m)
            self._telemetry = heard
        return self._telemetry

    @property
    def busy(self) -> bool:
        return self._task is not None

    @property
    def findings(self) -> tuple[Finding, ...]:
        """What the last preflight found."""
        return self._preparation.findings

    @property
    def route(self) -> Route:
        """The route now being flown; empty between flights."""
        return () if self._flight is None else self._flight.section.route

    @property
    def waypoint(self) -> int:
        """The index it is heading for in `route`; 0 between flights."""
        return 0 if self._flight is None else self._flight.waypoint

    @property
    def escapes(self) -> tuple[Escape, ...]:
        """Those loaded before launch, for as long as it is on the route that they leave."""
        return () if self._flight is None else self._flight.escapes

    @property
    def held(self) -> bool:
        return self._flight is not None and self._flight.held

    @property
    def piloted(self) -> bool:
        return self._flight is not None and self._flight.piloted

    @property
    def releasing(self) -> bool:
        """It has been down at a drop, and what came of that is not yet reported."""
        return self._flight is not None and self._flight.releasing

    @property
    def in_land_mode(self) -> bool:
        return self._flight is not None and self._flight.landing

    @property
    def weighing(self) -> Climb | None:
        """What the next drop will be judged against. Keep it, to `recall` after a restart."""
        return self._flight.weighing if self._flight else None

    def recall(self, weighing: Climb, shares: Sequence[float]) -> None:
        """Once adopted, weigh the drops ahead: `shares` are their parcels', of the all-up mass."""
        if self._flight:
            self._flight.recall(weighing, shares)

    def check(self) -> None:
        """On the ground, read its parameters and health. Ends in `Checked`."""
        self._prepare(Request.CHECK, self._checked(self._preparation.check(self.needs)))

    def configure(self) -> None:
        """Set the parameters that `findings` call for: the operator's word. Ends in `Checked`."""
        self._prepare(Request.CONFIGURE, self._checked(self._preparation.configure(self.needs)))

    def load(self, plan: FlightPlan | Route) -> None:
        """On the ground, pass preflight, upload a flight and read it back. Ends in `Loaded`."""
        plan = plan if isinstance(plan, FlightPlan) else FlightPlan(tuple(plan))
        self._prepare(Request.LOAD, self._load(plan))

    def launch(self, clear: Callable[[], bool] = lambda: True) -> None:
        """Fly the loaded plan, once. Ends in `Launched`, or in `Failed` and disarmed.

        It arms only once `clear` says so, which may raise `RequestError` to call it off.
        """
        self._begin(Request.LAUNCH, self._launch(clear))

    def adopt(self) -> None:
        """Read back the mission of a vehicle found in flight, and follow it. Ends in `Adopted`."""
        self._begin(Request.ADOPT, self._adopt())

    def divert(self, route: Route) -> None:
        """In the air, upload another route and change to it. Ends in `Diverted`."""
        self._steer(Request.DIVERT, lambda steering: steering.divert(route))

    def stage(self, route: Route) -> None:
        """Under a pilot, make a route the one that they will hand back to. Ends in `Diverted`."""
        self._steer(Request.DIVERT, lambda steering: steering.stage(route))

    def escape(self, index: int) -> None:
        """Change to one of `escapes`, once on a leg that joins it. Ends in `Diverted`."""
        self._steer(Request.ESCAPE, lambda steering: steering.escape(index))

    def hold(self, at: Waypoint | None = None) -> None:
        """Stop in the air, or move off to hover `at` a place, while the link lasts: `Held`."""
        self._steer(Request.HOLD, lambda steering: steering.hold(at), Held(self.sysid))

    def resume(self) -> None:
        """Fly on from a hold. Ends in `Resumed`."""
        self._steer(Request.RESUME, Steering.resume, Resumed(self.sysid))

    def land(self) -> None:
        """Come down where it is, which cannot be undone. Ends in `Landing`."""
        self._steer(Request.LAND, Steering.land, Landing(self.sysid))

    def receive(self, message: Message, now_s: float) -> None:
        """Take a message from this vehicle's autopilot."""
        self._dialogue.now_s = now_s
        self._telemetry = None
        self._status.receive(message, now_s)
        self._streams.heard(message.get_msgId())
        if self._flight:
            self._flight.receive(message, now_s)
        match message.get_type():
            case "HEARTBEAT":
                self._dialogue.px4 = message.autopilot == mavlink.MAV_AUTOPILOT_PX4
                self._streams.maintain(self._is_parked())
                if self._steering:
                    self._steering.hear_mode()
            case "GLOBAL_POSITION_INT" if self._flight:
                # Judged on a position, so that `Landed` comes with the place of the landing.
                self._check_landing(self._flight)
            case "STATUSTEXT" if message.severity <= mavlink.MAV_SEVERITY_WARNING:
                self._warning = message.text
            case "TERRAIN_REQUEST":
                self._server.receive(message)
            case "PARAM_VALUE":
                self._preparation.overhear(message)
        self._step(message)

    def follow(self, path: Path) -> None:
        """Take what the link knows of the way to this vehicle."""
        self._streams.path = self._server.path = path
        self._status.contested = path.contested

    def tick(self, now_s: float) -> None:
        """Let time pass."""
        self._dialogue.now_s = now_s
        self._server.tick()
        self._step(None)

    def _prepare(self, request: Request, exchange: Exchange[None]) -> None:
        self._begin(request, guarded(exchange, self._check_parked))

    def _steer(
        self,
        request: Request,
        manoeuvre: Callable[[Steering], Exchange[None]],
        success: Event | None = None,
    ) -> None:
        def exchange(steering: Steering) -> Exchange[None]:
            steering.committed = steering.awaited = False
            yield from manoeuvre(steering)
            if success:
                self._emit(success)

        if self._steering is None:
            self._emit(Failed(self.sysid, request, "the vehicle has not been launched"))
            return
        if self._next:
            self._emit(Failed(self.sysid, self._next[0], f"superseded by {request.value}"))
        self._next, self._steering.awaited = (request, exchange(self._steering)), True
        self._step(None)

    def _begin(self, request: Request, exchange: Exchange[None]) -> None:
        if self._task is not None:
            self._emit(Failed(self.sysid, request, f"busy with a {self._task[0].value}"))
            return
        self._task = request, exchange
        self._step(None)

    def _step(self, message: Message | None) -> None:
        if self._task:
            self._run(self._task, message)
        if self._next and not (self._task and self._steering and self._steering.committed):
            if self._task:
                reason = f"superseded by {self._next[0].value}"
                self._emit(Failed(self.sysid, self._task[0], reason))
            self._task, self._next = self._next, None
            self._run(self._task, None)

    def _run(self, task: _Task, message: Message | None) -> None:
        request, exchange = task
        try:
            exchange.send(message)
        except StopIteration:
            self._task = None
        except RequestError as error:
            self._task = None
            self._emit(Failed(self.sysid, request, str(error)))

    def _checked(self, exchange: Exchange[None]) -> Exchange[None]:
        yield from exchange
        self._emit(Checked(self.sysid, self.findings))

    def _load(self, plan: FlightPlan) -> Exchange[None]:
        self._loaded = None
        self._loaded = yield from self._preparation.load(plan, self.needs)
        self._emit(Loaded(self.sysid))

    def _launch(self, clear: Callable[[], bool]) -> Exchange[None]:
        self._check_parked()
        mission, asked_s = self._loaded, self._dialogue.now_s
        if mission is None:
            raise RequestError("no route is loaded")
        yield from guarded(self._preparation.clear_for_launch(mission), self._check_parked)
        self._warning = ""
        try:
            yield from launch(self._dialogue, self._status, self._check_parked, clear)
        except RequestError as error:
            raise RequestError(": ".join(filter(None, [str(error), self._warning]))) from error
        self._take_up(Flight(self.sysid, mission, self._emit, asked_s))
        self._emit(Launched(self.sysid))

    def _adopt(self) -> Exchange[None]:
        if self._flight:
            raise RequestError("the vehicle is being followed already")
        self._preparation.probe()
        self._take_up((yield from adopt(self._dialogue, self._status, self.terrain, self._emit)))
        self._emit(Adopted(self.sysid))

    def _take_up(self, flight: Flight) -> None:
        self._loaded, self._telemetry, self._flight = None, None, flight
        flight.mission.weighs = not self._preparation.is_sitl
        self._steering = Steering(self._dialogue, self._status, flight)
        self._steering.hear_mode()

    def _check_landing(self, flight: Flight) -> None:
        if self._status.armed or not self._status.on_ground or self.telemetry is None:
            return
        flight.land(self.telemetry, self._status.armed_s)
        self._step(None)  # A manoeuvre under way gets its verdict first.
        self._flight = self._steering = self._telemetry = None
        self._emit(Landed(self.sysid))

    def _check_parked(self) -> None:
        if self._status.mode is None:
            raise RequestError("the vehicle has not been heard")
        if self._status.duplicate:
            raise RequestError(f"two aircraft have system id {self.sysid}; give each its own")
        if self._status.armed or self._flight:
            raise RequestError("the vehicle is armed or in flight")

    def _is_parked(self) -> bool:
        return not (self._status.armed or self._flight) and self._status.complete
