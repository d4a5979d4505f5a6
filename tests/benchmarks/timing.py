"""How closely the built-in copter keeps ArduCopter's time.

    python -m tests.benchmarks.timing BINARY

Flies each route once on SITL and once on the built-in copter, in calm air over flat ground.
Prints a table of seconds from `Launched` to `Landed`, and of metres that a diversion overshoots.
"""

import argparse
import cmath
import math
from contextlib import closing
from functools import partial
from pathlib import Path

from firmware_bridge.events import Landed
from firmware_bridge.sitl.fleet import SitlFleet
from tests.firmware_bridge.rig import FRAME, GROUND_M, TWO_DROPS, Rig, landing, point


def ground_m(lat, lon):
    return GROUND_M


def flight(*waypoints):
    last = waypoints[-1]
    return [point(0, 0), *waypoints, *landing(*FRAME.to_metres(last.lat, last.lon))[1:]]


def zigzag(turn_deg):
    """Five legs of 250 m."""
    legs = [cmath.rect(250, math.radians(turn_deg) * (n % 2)) for n in range(5)]
    ends = (sum(legs[: n + 1]) for n in range(5))
    return flight(*(point(end.real, end.imag) for end in ends))


def seconds(route, rig):
    rig.launch(route)
    return rig.run_until(lambda: rig.has(Landed))


def overshoot_m(turned, rig):
    """Beyond where it was when it was told, at full speed, to go `turned` metres east and north."""
    rig.launch(flight(point(900, 0)))
    rig.run_until(lambda: rig.offset()[0] > 300)
    east_m = rig.offset()[0]
    rig.vehicle.divert(landing(east_m + turned[0], turned[1]))
    until_s = rig.now_s + 25
    return max(place[0] for place in rig.track(lambda: rig.now_s > until_s)) - east_m


ROUTES = {
    "One leg of 500 m": flight(point(500, 0)),
    **{f"Four turns of {turn}°": zigzag(turn) for turn in (15, 45, 90, 180)},
    "Ten legs of 50 m in a line": flight(*(point(50 * n, 0) for n in range(1, 11))),
    "Six legs of 300 m, sloping ±15%": flight(
        *(point(300 * n, 0, 60 + 45 * (n % 2)) for n in range(1, 7))
    ),
    "Four changes between 12 and 16 m/s": flight(
        *(point(250 * n, 0, speed=12 + 4 * (n % 2)) for n in range(1, 6))
    ),
    "Two drops": TWO_DROPS,
}
TRIALS = {
    **{f"{name}, s": partial(seconds, route) for name, route in ROUTES.items()},
    "Overshoot of a right-angle diversion, m": partial(overshoot_m, (0, 400)),
    "Overshoot of a reversal, m": partial(overshoot_m, (-300, 0)),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    binary = parser.parse_args().binary
    print("| Flight | SITL | Built-in |\n|---|---|---|")
    for name, trial in TRIALS.items():
        with closing(SitlFleet(binary, ground_m, lambda *at: (0.0, 0.0), seed=0)) as fleet:
            rigs = Rig(fleet=fleet), Rig()
            for rig in rigs:
                rig.vehicle.terrain = ground_m
            print(f"| {name} |", *(f"{trial(rig):.0f} |" for rig in rigs), flush=True)


if __name__ == "__main__":
    main()
