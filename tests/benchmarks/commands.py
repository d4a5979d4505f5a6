"""Time the commands that need no station, as whole processes, on a made-up site of some size.

Each figure is seconds by the wall clock, seconds of CPU, and peak memory where that is over this
script's own.
"""

import argparse
import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks import large_site
from tests.benchmarks.console import ROOST
from tests.benchmarks.large_site import AT
from tests.fleet import log_writers
from tests.station_site import free_port, place

ZONES_KM = 44  # so that the zones crowd the area that is flown


def commands(site, size, seed):
    folder, point = site.parent, ",".join(map(str, place(0, 0)))
    hilly = large_site.write_hilly_site(site, seed)
    logs = [folder / f"flight{n}.csv" for n in range(2 * size.drones)]
    for n, log in enumerate(logs):  # each a little faster than the last, or it would be a copy
        more = n / len(logs)
        log.write_text(log_writers.csv(scales=(1 + more, 1, 1 + more / 10, 1, 0.5 + more)))
    there, day = ("--point", point, "--agl", "50", "--at", AT), ("--at", AT, "--json")
    new_site = "--name", "New", "--timezone", "UTC", "--hub", point, "--drones", str(size.drones)
    sources = "--orders", folder / "orders.csv", "--zones", folder / "zones.json"
    return {
        "help": ("--help",),
        "init": ("init", folder / "new", *new_site, *sources, "--terrain", "flat", "--wind", "0@0"),
        "doctor": ("doctor", site),
        "token": ("token", "add", site, "shop"),
        "inspect orders": ("inspect", "orders", folder / "orders.csv"),
        "inspect zones": ("inspect", "zones", folder / "zones.json", *there),
        "inspect wind": ("inspect", "wind", folder / "wind.json", *there),
        "inspect terrain": ("inspect", "terrain", folder / "N50E010.hgt", "--point", point),
        "inspect site": ("inspect", "site", site, "--at", AT),
        "calibrate": ("calibrate", site, "courier", *logs),
        "plan": ("plan", site, *day),
        "plan exported": (
            "plan",
            site,
            "--at",
            AT,
            "--seconds",
            "0",
            "--export",
            folder / "a.plan",
        ),
        "plan hilly": ("plan", hilly, *day),
        "simulate": ("simulate", site, "--hours", "0.05", *day),
    }


def measured(words, status=0, **environment):
    began_s, streams = (
        time.perf_counter(),
        {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE},
    )
    with subprocess.Popen([ROOST, *words], env=os.environ | environment, **streams) as command:
        said = command.stderr.read().decode().strip()
        _, ending, usage = os.wait4(command.pid, 0)
    if os.waitstatus_to_exitcode(ending) != status:
        sys.exit(f"roost {words[0]} ended otherwise than with status {status}: {said}")
    figures = f"{time.perf_counter() - began_s:.2f} s, {usage.ru_utime + usage.ru_stime:.2f} s"
    # A child's peak starts from its parent's.
    if usage.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss:
        figures += f", {usage.ru_maxrss / 1000:.0f} MB"
    return f"{figures}: {said}" if status else figures


def main():
    parser = argparse.ArgumentParser(
        prog="python -m tests.benchmarks.commands", description=__doc__
    )
    parser.add_argument("size", choices=large_site.SIZES)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", metavar="COMMAND")
    parser.add_argument("--cold", action="store_true", help="also plan with nothing compiled")
    args = parser.parse_args()
    with TemporaryDirectory() as folder:
        os.environ |= {"XDG_CACHE_HOME": folder, "XDG_DATA_HOME": folder}
        size, link = large_site.SIZES[args.size], f"udpin:127.0.0.1:{free_port()}"
        site = large_site.write_site(Path(folder), size, args.seed, link, ZONES_KM)
        known = commands(site, size, args.seed)
        for name in args.only or known:
            print(f"{name}: {measured(known[name])}", flush=True)
        if args.cold:
            print(f"first plan: {measured(known['plan'], NUMBA_CACHE_DIR=folder)}")


if __name__ == "__main__":
    main()
