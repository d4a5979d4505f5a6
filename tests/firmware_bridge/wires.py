"""A bridge and simulated copters joined by real sockets and terminals, on a virtual clock."""

import socket
from contextlib import ExitStack

from firmware_bridge.bridge import Bridge
from firmware_bridge.sim.fleet import SimulatedFleet
from firmware_bridge.sim.server import exchange
from firmware_bridge.transports.connection import parse_connection
from firmware_bridge.transports.links import Links, open_transport
from tests.firmware_bridge.rig import COURIER, FRAME, GROUND_M


def free_port(kind=socket.SOCK_DGRAM):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Wires(ExitStack):
    def __init__(self):
        super().__init__()
        self.now_s = 0.0
        self.ends = []  # Each fleet, with its transport.
        self.events = []

    def station(self, vehicles, **options):
        parsed = {parse_connection(text): sysids for text, sysids in vehicles.items()}
        return self.attach(Links(parsed, clock=lambda: self.now_s, **options), vehicles.values())

    def attach(self, links, groups):
        self.links = self.enter_context(links)
        self.bridge = Bridge(links, [sysid for sysids in groups for sysid in sysids])
        return self.bridge.vehicles

    def open(self, text):
        transport = open_transport(parse_connection(text))
        self.callback(transport.close)
        return transport

    def copters(self, transport, *sysids, east_m=0.0):
        fleet = SimulatedFleet(lambda *at: GROUND_M, lambda *at: (0.0, 0.0), seed=0)
        self.ends.append((fleet, self.open(transport) if isinstance(transport, str) else transport))
        return [fleet.add(n, COURIER, *FRAME.to_degrees(east_m, 20 * (n - 1))) for n in sysids]

    def run(self, seconds):
        for _ in range(round(seconds * 10)):
            self.now_s += 0.1
            for fleet, transport in self.ends:
                exchange(fleet, transport, self.now_s, self.now_s)
            self.events += self.bridge.tick(self.now_s)

    def run_until(self, condition, limit_s=300):
        start_s = self.now_s
        while not condition():
            assert self.now_s - start_s < limit_s, (self.events, self.links.health())
            self.run(0.1)

    def hears(self, sysid):
        telemetry = self.bridge.vehicles[sysid].telemetry
        return telemetry is not None and self.now_s - telemetry.heard_s < 1.5
