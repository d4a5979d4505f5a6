"""One drone as the station follows it: its vehicle, its place, its load and its work."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from firmware_bridge.preflight import Finding
from firmware_bridge.vehicle import Vehicle
from fleet.shift_view import Step
from planner.escapes import Escape
from planner.flight import Flight, KeepOut
from planner.operation import Drone, Pad
from planner.order import Order

SILENCE_S = 5.0
# The only defects that end by themselves. Every other needs a sign-off.
UNFIT, OFF_PAD = PASSING = "it fails preflight", "it is not on any of the site's pads"


@dataclass(frozen=True)
class Shadow:
    """Where a drone may be, when its flight no longer says."""

    flights: Sequence[Flight]
    keep_outs: Sequence[KeepOut] = ()
    pads: Sequence[Pad] = ()


@dataclass(frozen=True)
class Chore:
    """A swap or a plugging-in that a landing has called for."""

    step: Step
    due_s: float
    charge: float  # as it landed


@dataclass(eq=False)
class Unit:
    drone: Drone
    vehicle: Vehicle
    pad: Pad | None  # where it stands; None in the air or in a field
    blocks: Pad | None = None  # it stands off any pad, too near this one for another to land
    landed_s: float = -math.inf
    aboard: list[Order] = field(default_factory=list)
    unweighed: list[Order] = field(default_factory=list)  # delivered, on its gripper's word alone
    queue: deque[Flight] = field(default_factory=deque)  # planned, not yet launched
    flight: Flight | None = None  # being flown, and shifted to match the telemetry
    lost: Flight | None = None  # as recorded before a restart, until the vehicle is found
    diversion: Flight | None = None  # sent, and not yet confirmed
    defect: str = ""  # why it may not fly again until it is signed off
    excluded: bool = False  # the operator keeps it out of plans
    failsafe: bool = False  # the autopilot or a pilot has control
    escapes: tuple[Escape, ...] = ()  # of the flight as launched, numbered as the vehicle's
    simulated: bool = False
    checked: bool = False  # it has had a preflight
    shadow: Shadow | None = None
    thirst: float = 1.0  # the energy that it has been using, over what is predicted
    wind_ms: float = 0.0  # as it last measured it in the air
    wind_s: float = -math.inf
    # Only where people confirm each step:
    manifest: list[Order] = field(default_factory=list)  # by slot, once its loading has begun
    chore: Chore | None = None
    cable: Step | None = None  # what a person last did with its cable, at this stop
    handled_s: float = -math.inf  # when somebody last had a hand on it
    free_s: float = -math.inf  # when plans may count on their being clear of it

    @property
    def id(self) -> str:
        return self.drone.id

    @property
    def battery_wh(self) -> float:
        telemetry = self.vehicle.telemetry
        return telemetry.charge * self.drone.aircraft.battery_wh if telemetry else 0.0

    @property
    def swapping(self) -> bool:
        """Whether it waits for a fresh pack, and so may be switched off."""
        return self.chore is not None and self.chore.step is Step.SWAP

    @property
    def plugged(self) -> bool:
        return self.cable is Step.PLUG_IN

    @property
    def strays(self) -> list[Order]:
        """Aboard, and in no slot that is to be flown."""
        return [order for order in self.aboard if order not in self.manifest]

    @property
    def findings(self) -> tuple[Finding, ...]:
        """Of its last preflight."""
        return self.vehicle.findings

    @property
    def heading_for(self) -> int:
        """The point of its flight's track. From the end, as an escape may be joined midway."""
        assert self.flight
        to_go = len(self.vehicle.route) - self.vehicle.waypoint
        return max(1, len(self.flight.track.points) - to_go) if to_go else 1

    @property
    def pads(self) -> set[Pad]:
        """Those that it is on, or may come down on."""
        bound_for = (f.destination for f in (self.flight, self.diversion, self.lost) if f)
        maybe = self.shadow.pads if self.shadow else ()
        return {pad for pad in (self.pad, self.blocks, *bound_for, *maybe) if pad}

    @property
    def airborne(self) -> Sequence[Flight]:
        """The tracks that it may be on."""
        if self.shadow:
            return [*self.shadow.flights, *filter(None, [self.diversion])]
        return [flight for flight in (self.flight, self.diversion, self.lost) if flight]

    def pads_needed(self, before_s: float = math.inf) -> set[Pad]:
        """Those that it holds, and those of its planned flights that leave before then."""
        planned = (flight.destination for flight in self.queue if flight.start_s < before_s)
        return self.pads | set(filter(None, planned))

    def heard(self, now_s: float) -> bool:
        telemetry = self.vehicle.telemetry
        return telemetry is not None and now_s - telemetry.heard_s < SILENCE_S
