"""The CPU cost of hearing a large fleet over real UDP, with recording on.

    python -m tests.benchmarks.telemetry [--vehicles N] [--seconds S] [--signed]

Another process plays the fleet in real time: a socket and ten messages a second for each vehicle.
The station's side wakes on traffic, ticks the bridge, and reads all telemetry four times a second.
"""

import argparse
import json
import multiprocessing
import socket
import tempfile
import time
from pathlib import Path

from firmware_bridge.bridge import Bridge
from firmware_bridge.codec import Codec, mavlink
from firmware_bridge.mission import HOME
from firmware_bridge.sim.copter import SimulatedCopter
from firmware_bridge.sim.reports import Reporter, State
from firmware_bridge.transports.connection import parse_connection
from firmware_bridge.transports.links import Links
from firmware_bridge.transports.signing import Signer
from tests.firmware_bridge.rig import COURIER, PAD
from tests.firmware_bridge.wires import free_port

KEY = bytes(range(32))
SECOND = (
    *("HEARTBEAT", "GLOBAL_POSITION_INT", "SYS_STATUS", "MISSION_CURRENT", "GPS_RAW_INT"),
    *("WIND", "GLOBAL_POSITION_INT", "BATTERY_STATUS", "EXTENDED_SYS_STATE", "EKF_STATUS_REPORT"),
)


def play(port, sysids, seconds, signer):
    copter, messages = SimulatedCopter(COURIER, *PAD, lambda *at: 0, lambda *at: (3, 4)), []
    reporter = Reporter(copter, State(copter.position, armed=True), [HOME], messages.append)
    for name in SECOND:
        reporter.report(getattr(mavlink, f"MAVLINK_MSG_ID_{name}"))
    senders = [(Codec(sysid, 1), socket.socket(type=socket.SOCK_DGRAM)) for sysid in sysids]
    start_s = time.monotonic()
    for turn, message in enumerate(messages * seconds):
        for place, (codec, sender) in enumerate(senders):
            if place % 10 == 0:
                time.sleep(max(0, start_s + (turn + place / len(senders)) / 10 - time.monotonic()))
            frame = codec.encode(message)
            sender.sendto(signer.sign(frame, 0) if signer else frame, ("127.0.0.1", port))


class Counted(Links):
    frames = 0

    def read(self):
        arrived = super().read()
        self.frames += len(arrived)
        return arrived


def measure(count, seconds, signed, folder):
    port, sysids = free_port(), range(1, count + 1)
    ours, theirs = (Signer(KEY, folder / name) if signed else None for name in ("ours", "theirs"))
    fleet = multiprocessing.Process(target=play, args=(port, sysids, seconds, theirs))
    with Counted({parse_connection(f"udpin:127.0.0.1:{port}"): sysids}, folder, ours) as links:
        bridge = Bridge(links, sysids)
        fleet.start()
        start_s, cpu_s, looked_s, heard = time.monotonic(), time.process_time(), 0.0, 0
        while fleet.is_alive():
            links.wait(0.25)
            bridge.tick(now_s := time.monotonic())
            if now_s - looked_s >= 0.25:
                looked_s = now_s
                heard = sum(vehicle.telemetry is not None for vehicle in bridge.vehicles.values())
        links.read()  # what came after the last tick
        share = (time.process_time() - cpu_s) / min(seconds, time.monotonic() - start_s)
    sent = count * seconds * len(SECOND)
    return {"vehicles": heard, "sent": sent, "received": links.frames, "cores": round(share, 3)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vehicles", type=int, default=250)
    parser.add_argument("--seconds", type=int, default=20)
    parser.add_argument("--signed", action="store_true")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(measure(given.vehicles, given.seconds, given.signed, Path(folder))))


if __name__ == "__main__":
    main()
