"""One aircraft, as the station sees and commands it.

A vehicle does no I/O and reads no clock. It carries out one request at a time; requests
return at once and never raise, and each ends in an event.
"""

from collections.abc import Callable

from firmware_bridge.arducopter import RELEASE_TEXTS, Mode
from firmware_bridge.codec import Message, Send, mavlink
from firmware_bridge.dialogue import Dialogue, Exchange, guarded
from firmware_bridge.divert import divert
from firmware_bridge.errors import RequestError
from firmware_bridge.events import Checked, Event, Failed, Landed, Launched, Loaded, Request
from firmware_bridge.flight import Flight
from firmware_bridge.launch import launch
from firmware_bridge.link import Path
from firmware_bridge.mission import Section, lay_out
from firmware_bridge.preflight import Finding, Needs
from firmware_bridge.route import Escape, FlightPlan, Route
from firmware_bridge.streams import Streams
from firmware_bridge.telemetry import Status, Telemetry
from firmware_bridge.transfer import upload


class Vehicle:
    def __init__(self, sysid: int, send: Send, emit: Callable[[Event], None]) -> None:
        self.sysid = sysid
        self.terrain: Callable[[float, float], float] | None = None
        self.needs = Needs()
        self.findings: tuple[Finding, ...] = ()
        self.escapes: tuple[Escape, ...] = ()
        self.held = False
        self._emit = emit
        self._dialogue = Dialogue(sysid, send)
        self._status = Status()
        self._streams = Streams(self._dialogue)
        self._telemetry: Telemetry | None = None  # Built on demand, kept until the next message.
        self._request: tuple[Request, Exchange[None]] | None = None
        self._loaded: Section | None = None
        self._flight: Flight | None = None
        self._warning = ""  # The autopilot's last complaint, which explains a refused launch.

    @property
    def telemetry(self) -> Telemetry | None:
        """None until the vehicle's heartbeat, position and battery have all been heard."""
        if self._telemetry is None:
            self._telemetry = self._status.telemetry(self._in_mission())
        return self._telemetry

    @property
    def busy(self) -> bool:
        return self._request is not None

    @property
    def waypoint(self) -> int:
        """The index it is heading for in the route now being flown; 0 between flights."""
        return 0 if self._flight is None else self._flight.waypoint

    @property
    def route(self) -> Route:
        return () if self._flight is None else self._flight.section.route

    def check(self) -> None:
        self._emit(Checked(self.sysid, self.findings))

    def configure(self) -> None:
        self.check()

    def escape(self, index: int) -> None:
        self._begin(Request.ESCAPE, self._divert(self.escapes[index].route))

    def hold(self) -> None:
        self._emit(Failed(self.sysid, Request.HOLD, "not supported"))

    def resume(self) -> None:
        self._emit(Failed(self.sysid, Request.RESUME, "not supported"))

    def land(self) -> None:
        self._emit(Failed(self.sysid, Request.LAND, "not supported"))

    def adopt(self) -> None:
        self._emit(Failed(self.sysid, Request.ADOPT, "not supported"))

    def load(self, plan: FlightPlan | Route) -> None:
        """On the ground, upload a flight and read it back. Ends in `Loaded` or `Failed`."""
        plan = plan if isinstance(plan, FlightPlan) else FlightPlan(tuple(plan))
        self.escapes = plan.escapes
        self._begin(Request.LOAD, guarded(self._load(plan.route), self._check_parked))

    def launch(self) -> None:
        """Fly the loaded route, once. Ends in `Launched`, or in `Failed` and disarmed."""
        self._begin(Request.LAUNCH, self._launch())

    def divert(self, route: Route) -> None:
        """In the air, change to another route. Ends in `Diverted` or `Failed`."""
        self._begin(Request.DIVERT, self._divert(route))

    def receive(self, message: Message, now_s: float) -> None:
        """Take a message from this vehicle's autopilot."""
        self._dialogue.now_s = now_s
        self._telemetry = None
        self._status.receive(message, now_s)
        self._streams.heard(message.get_msgId())
        match message.get_type():
            case "HEARTBEAT":
                self._dialogue.px4 = message.autopilot == mavlink.MAV_AUTOPILOT_PX4
                self._streams.maintain(self._is_parked())
            case "MISSION_CURRENT" if self._flight:
                self._flight.report(message.seq, now_s)
            case "STATUSTEXT":
                self._read_text(message)
            case "GLOBAL_POSITION_INT" if self._flight:
                # Judged on a position, so that `Landed` comes with the place of the landing.
                self._check_landing(self._flight)
        self._resume(message)

    def follow(self, path: Path) -> None:
        """Take what the link knows of the way to this vehicle."""
        self._streams.path, self._status.contested = path, path.contested

    def tick(self, now_s: float) -> None:
        """Let time pass."""
        self._dialogue.now_s = now_s
        self._resume(None)

    def _begin(self, request: Request, exchange: Exchange[None]) -> None:
        if self._request is not None:
            self._emit(Failed(self.sysid, request, f"busy with a {self._request[0].value}"))
            return
        self._request = request, exchange
        self._resume(None)

    def _resume(self, message: Message | None) -> None:
        if self._request is None:
            return
        request, exchange = self._request
        try:
            exchange.send(message)
        except StopIteration:
            self._request = None
        except RequestError as error:
            self._request = None
            self._emit(Failed(self.sysid, request, str(error)))

    def _load(self, route: Route) -> Exchange[None]:
        self._loaded = None
        section = lay_out(route)
        yield from upload(self._dialogue, section.items)
        self._loaded = section
        self._emit(Loaded(self.sysid))

    def _launch(self) -> Exchange[None]:
        self._check_parked()
        section, asked_s = self._loaded, self._dialogue.now_s
        if section is None:
            raise RequestError("no route is loaded")
        self._warning = ""
        try:
            yield from launch(self._dialogue, self._status)
        except RequestError as error:
            raise RequestError(f"{error}: {self._warning or 'no reason given'}") from error
        self._loaded, self._flight = None, Flight(self.sysid, section, self._emit, asked_s)
        self._emit(Launched(self.sysid))

    def _divert(self, route: Route) -> Exchange[None]:
        if self._flight is None:
            raise RequestError("the vehicle has not been launched")
        yield from divert(self._dialogue, self._flight, route, self._in_mission)

    def _read_text(self, message: Message) -> None:
        if self._flight and message.text in RELEASE_TEXTS:
            self._flight.hear_release(self._dialogue.now_s)
        elif message.severity <= mavlink.MAV_SEVERITY_WARNING:
            self._warning = message.text

    def _check_landing(self, flight: Flight) -> None:
        if self._status.armed or not self._status.on_ground or self.telemetry is None:
            return
        flight.land(self.telemetry, self._status.armed_s)
        self._resume(None)  # A diversion under way gets its verdict first.
        self._flight = None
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

    def _in_mission(self) -> bool:
        flight, status = self._flight, self._status
        return (
            flight is not None and not flight.strayed and status.armed and status.mode == Mode.AUTO
        )
