"""A bridge joined to one simulated courier, and routes in metres from its pad."""

from firmware_bridge.bridge import Bridge
from firmware_bridge.codec import Codec, mavlink
from firmware_bridge.events import Failed, Held, Launched, Loaded, Resumed
from firmware_bridge.geodesy import LocalFrame
from firmware_bridge.route import Action, Waypoint
from firmware_bridge.sim.airframe import Airframe
from firmware_bridge.sim.fleet import SimulatedFleet

COURIER = Airframe(9.5, 700, 1050, 4, 0.56, 16, 3, 2)
PAD = (47.3575, 8.534)
FRAME = LocalFrame(*PAD)
GROUND_M = 409.0
TICK_S = 0.25
_ANSWERS = (Loaded, Launched, Held, Resumed)


def point(east, north, height=60.0, action=Action.FLY, speed=16.0):
    return Waypoint(*FRAME.to_degrees(east, north), GROUND_M + height, speed, action)


def drop(east, north):
    above = point(east, north)
    return [above, point(east, north, 10), point(east, north, 0, Action.DROP), above]


def landing(east, north):
    return [point(east, north), point(east, north, 10), point(east, north, 0, Action.LAND)]


# The drops are waypoints 3 and 7.
TWO_DROPS = [point(0, 0), *drop(400, 0), *drop(400, 400), *landing(0, 0)]


def command(number, *params):
    return mavlink.MAVLink_command_long_message(1, 1, number, 0, *params, *[0] * (7 - len(params)))


def is_command(message, number):
    return message.get_type() == "COMMAND_LONG" and message.command == number


class Tap:
    """A link that records the station's messages and loses whichever a test chooses."""

    def __init__(self, link):
        self.link = link
        self.sent = []
        self.injected = []
        self.copies = 1
        self._codec = Codec(0, 0)
        self.mend()

    def mend(self):
        self.lose_up = self.lose_down = lambda message: False

    def read(self):
        frames = [f for f in self.link.read() if not self.lose_down(self._codec.decode(f)[0])]
        injected, self.injected = self.injected, []
        return [frame for frame in frames for _ in range(self.copies)] + injected

    def write(self, data):
        (message,) = self._codec.decode(data)
        self.sent.append(message)
        if not self.lose_up(message):
            self.link.write(data)


class Rig:
    def __init__(
        self,
        seed=0,
        loss=0.0,
        ground_m=lambda lat, lon: GROUND_M,
        wind=(0.0, 0.0),
        fleet=None,
        **options,
    ):
        self.fleet = fleet or SimulatedFleet(ground_m, lambda *where: wind, seed, loss)
        self.copter = self.fleet.add(1, COURIER, *PAD, **options)
        self.tap = Tap(self.fleet.link)
        self.bridge = Bridge(self.tap, [1])
        self.vehicle = self.bridge.vehicles[1]
        self.now_s = 1_800_000_000.0
        self.events = []
        self.run_until(lambda: self.vehicle.telemetry)

    def run(self, seconds):
        for _ in range(round(seconds / TICK_S)):
            self.now_s += TICK_S
            self.fleet.step(self.now_s)
            self.events += self.bridge.tick(self.now_s)

    def run_until(self, condition, limit_s=900):
        """Return how long it took."""
        start_s = self.now_s
        while not condition():
            assert self.now_s - start_s < limit_s, f"still waiting, after {self.events}"
            self.run(TICK_S)
        return self.now_s - start_s

    def expect(self, kind):
        """Run up to the next event of a kind, and return it."""
        seen = len(self.events)

        def found():
            return next((e for e in self.events[seen:] if isinstance(e, kind)), None)

        self.run_until(
            lambda: (
                found() or (self.has(Failed, seen) and not self.vehicle.busy and kind in _ANSWERS)
            )
        )
        assert found(), self.events
        return found()

    def has(self, kind, since=0):
        return any(isinstance(event, kind) for event in self.events[since:])

    def sent(self, message_type):
        return [message for message in self.tap.sent if message.get_type() == message_type]

    def select(self, mode):
        """Change mode behind the bridge's back, as a pilot would."""
        message = command(mavlink.MAV_CMD_DO_SET_MODE, 1, mode)
        self.fleet.link.write(Codec(254, 190).encode(message))

    def load(self, route):
        self.vehicle.load(route)
        self.expect(Loaded)

    def launch(self, route=TWO_DROPS, parcels=(1.0, 2.0)):
        self.copter.parcels = list(parcels)
        self.load(route)
        self.vehicle.launch()
        self.expect(Launched)
        self.events.clear()

    def set_parameter(self, name, value):
        message = mavlink.MAVLink_param_set_message(1, 1, name.encode(), value, 9)
        self.fleet.link.write(Codec(254, 190).encode(message))

    def cut(self):
        self.tap.lose_up = self.tap.lose_down = lambda message: True

    def restart_station(self):
        terrain = self.vehicle.terrain
        self.bridge = Bridge(self.tap, [1])
        self.vehicle = self.bridge.vehicles[1]
        self.vehicle.terrain = terrain
        self.events.clear()

    def track(self, until, limit_s=900):
        """Run on, and return its true places: metres east, north and above the pad."""
        places = []

        def note():
            places.append((*self.offset(), self.copter.alt_amsl_m - GROUND_M))
            return until()

        self.run_until(note, limit_s)
        return places

    def track_down(self):
        return self.track(lambda: not self.copter.airborne)

    @property
    def parameters(self):
        return self.fleet.link.autopilots[1].parameters

    def offset(self):
        """The copter's true metres east and north of the pad."""
        return FRAME.to_metres(self.copter.lat, self.copter.lon)
