"""SIGKILL a real `roost station` while its drone flies, start it again, and see the day out.

    python -m tests.benchmarks.sigkill [--autopilot ARDUCOPTER] [--speed 3]

The vehicle, built in or SITL, lives in this process, and is reached over UDP on loopback.
"""

import argparse
import json
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread

from app.caller import Line, answers
from firmware_bridge.sim.airframe import Airframe
from firmware_bridge.sim.fleet import SimulatedFleet
from firmware_bridge.sitl.fleet import SitlFleet
from tests.station_site import free_port, place, write_site

COURIER = Airframe(10, 800, 1200, 4, 0.56, 16, 3, 2)
PATIENCE_S = 600


class Field(Thread):
    """One copter on its pad, and its radio."""

    def __init__(self, fleet, port, speed):
        super().__init__(daemon=True)
        self.copter, self.take_offs, self.stop = fleet.add(1, COURIER, *place(0)), 0, Event()
        self.copter.parcels = [1.0, 1.0]
        self._fleet, self._station, self._speed = fleet, ("127.0.0.1", port), speed

    def run(self):
        began_s, now_s = time.monotonic(), 0.0
        with socket.socket(type=socket.SOCK_DGRAM) as radio:
            radio.bind(("127.0.0.1", 0))
            radio.setblocking(False)
            while not self.stop.wait(0.005):
                flew = self.copter.airborne
                now_s = min(now_s + 0.25, (time.monotonic() - began_s) * self._speed)
                self._fleet.step(now_s)
                self.take_offs += self.copter.airborne and not flew
                with suppress(BlockingIOError):
                    while True:
                        self._fleet.link.write(radio.recv(4096))
                for frame in self._fleet.link.read():
                    radio.sendto(frame, self._station)


def wait_for(what, condition):
    deadline_s = time.monotonic() + PATIENCE_S
    while not condition():
        if time.monotonic() > deadline_s:
            sys.exit(f"never {what}")
        time.sleep(0.2)


def fly(folder, field, port, speed, stack):
    site = write_site(folder, orders=[(1100, 0), (1100, -300)], link=f"udpin:127.0.0.1:{port}")
    line = Line(folder / "station.sock")
    command = [sys.executable, "-m", "app", "station", site, "--speed", str(speed)]
    command += ["--store", folder / "records.db", "--socket", line.path]

    def start():
        process = stack.enter_context(subprocess.Popen(command, stdout=sys.stderr))
        stack.callback(process.terminate)
        wait_for("answered", lambda: answers(line.path))
        return process

    def now():
        return line.ask("GET", "/snapshot")

    station = start()
    stack.callback(lambda: [print(e["text"], file=sys.stderr) for e in events])
    events = []
    wait_for("planned", lambda: now()["flights_planned"])
    line.ask("POST", "/launch")
    wait_for("flew", lambda: now()["drones"][0]["agl_m"] > 10)
    station.kill()
    station.wait()
    killed_s = time.monotonic()
    start()
    down_s = (time.monotonic() - killed_s) * speed
    wait_for(
        "landed", lambda: not field.copter.airborne and not line.ask("GET", "/status")["flying"]
    )
    events += now()["events"]
    return {
        "down_s": round(down_s),
        "adopted": any("is followed again" in event["text"] for event in events),
        "take_offs": field.take_offs,
        "releases": len(field.copter.releases),
        "orders": {order["id"]: order["state"] for order in now()["orders"]},
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--autopilot", type=Path)
    parser.add_argument("--speed", type=float, default=3)
    options = parser.parse_args()
    port = free_port()
    with TemporaryDirectory() as folder, ExitStack() as stack:
        world = (lambda *_: 0.0), (lambda *_: (0.0, 0.0)), 0
        if options.autopilot:
            fleet = stack.enter_context(closing(SitlFleet(options.autopilot, *world)))
        else:
            fleet = SimulatedFleet(*world)
        field = Field(fleet, port, options.speed)
        field.start()
        stack.callback(field.join)
        stack.callback(field.stop.set)
        print(json.dumps(fly(Path(folder), field, port, options.speed, stack)))


if __name__ == "__main__":
    main()
