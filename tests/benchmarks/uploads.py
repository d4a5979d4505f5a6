"""Seeded uploads of 40 items over a bad radio, judged by what the vehicle really holds.

    python -m tests.benchmarks.uploads [--runs N] [--loss SHARE] [--delay SECONDS] [--px4]

Each replaces a different mission. Times are virtual, and include reading the mission back.
"""

import argparse
import json
import random
import statistics
from typing import NamedTuple

from firmware_bridge.codec import Codec, mavlink
from firmware_bridge.dialogue import Dialogue
from firmware_bridge.errors import RequestError
from firmware_bridge.mission import Item
from firmware_bridge.sim.air import Air
from firmware_bridge.sim.mission_store import MissionStore
from firmware_bridge.transfer import upload

STEP_S = 0.05


class Bench:
    """The two ends of the mission protocol, with nothing but air between them."""

    def __init__(self, air, px4=False):
        self.air, self.sent, self._inbox = air, [], []
        self._station, self._vehicle = Codec(255, 190), Codec(1, 1)
        self.store = MissionStore(self._send_down, lambda: None, lambda: None, px4)
        self.dialogue = Dialogue(1, self._send_up)
        self.dialogue.px4, self.dialogue.now_s = px4, 0.0
        air.advance(0.0)

    def run(self, exchange):
        try:
            next(exchange)
            while True:
                self.step()
                while self._inbox:
                    exchange.send(self._inbox.pop(0))
                exchange.send(None)
        except StopIteration as stop:
            return stop.value

    def step(self):
        self.dialogue.now_s += STEP_S
        self.air.advance(self.dialogue.now_s)
        self.store.step(self.air.now_s)

    def _send_up(self, message):
        self.sent.append(message)
        (heard,) = self._vehicle.decode(self._station.encode(message))
        self.air.carry(lambda m: self.store.receive(m, self.air.now_s), heard)

    def _send_down(self, message):
        (heard,) = self._station.decode(self._vehicle.encode(message))
        self.air.carry(self._inbox.append, heard)


class Outcome(NamedTuple):
    failure: str
    wrong: bool  # Said to be aboard, and not.
    seconds: float
    frames: int


def waypoints(rng, count):
    kind = mavlink.MAV_CMD_NAV_WAYPOINT, mavlink.MAV_FRAME_GLOBAL
    return [
        Item(*kind, lat_e7=rng.randrange(10**8), lon_e7=rng.randrange(10**8), alt_m=500.0)
        for _ in range(count)
    ]


def trial(seed, loss=0.3, delay_s=0.05, px4=False):
    rng, first = random.Random(seed), 0 if px4 else 1
    bench = Bench(Air(seed, loss, delay_s, jitter_s=0.2, duplication=0.1), px4)
    bench.store.items += waypoints(rng, rng.randrange(20, 60))
    items = waypoints(rng, 40)
    try:
        bench.run(upload(bench.dialogue, dict(enumerate(items, first))))
    except RequestError as error:
        return Outcome(str(error), False, bench.dialogue.now_s, len(bench.sent))
    seconds = bench.dialogue.now_s
    for _ in range(round(10 / STEP_S)):  # What is still in the air may yet do harm.
        bench.step()
    return Outcome("", bench.store.items[first:] != items, seconds, len(bench.sent))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--loss", type=float, default=0.3)
    parser.add_argument("--delay", type=float, default=0.05)
    parser.add_argument("--px4", action="store_true")
    given = parser.parse_args()
    outcomes = [trial(seed, given.loss, given.delay, given.px4) for seed in range(given.runs)]
    seconds = [outcome.seconds for outcome in outcomes]
    report = {
        "complete": sum(not outcome.failure for outcome in outcomes),
        "reported": [outcome.failure for outcome in outcomes if outcome.failure],
        "wrong": sum(outcome.wrong for outcome in outcomes),
        "median_s": round(statistics.median(seconds), 1),
        "longest_s": round(max(seconds), 1),
        "median_frames_sent": statistics.median(outcome.frames for outcome in outcomes),
    }
    print(json.dumps(report))


if __name__ == "__main__":
    main()
