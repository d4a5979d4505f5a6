"""Time the commands that need no station, as whole processes, on a made-up site of some size."""

import argparse
import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks import large_site
from tests.benchmarks.console import ROOST
from tests.benchmarks.scale import AT
from tests.station_site import place

ZONES_KM = 44  # so that the zones crowd the area that is flown


def commands(site):
    point = ",".join(map(str, place(0, 0)))
    zones = "inspect", "zones", site.with_name("zones.json"), "--point", point, "--agl", "50"
    return {
        "help": ("--help",),
        "inspect orders": ("inspect", "orders", site.with_name("orders.csv"), "--json"),
        "inspect zones": (*zones, "--json"),
        "plan": ("plan", site, "--at", AT, "--json"),
        "simulate": ("simulate", site, "--at", AT, "--hours", "0.1", "--json"),
    }


def measured(words, **environment):
    began_s = time.perf_counter()
    with subprocess.Popen(
        [ROOST, *words], stdout=subprocess.PIPE, env=os.environ | environment
    ) as it:
        output = it.stdout.read()
        _, status, usage = os.wait4(it.pid, 0)
    if status:
        sys.exit(f"roost {words[0]} failed")
    figures = f"{time.perf_counter() - began_s:.2f} s"
    # A child's peak starts from its parent's.
    if usage.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss:
        figures += f", {usage.ru_maxrss / 1000:.0f} MB"
    if words[0] == "plan":
        figures += f", {len(json.loads(output)['unserved'])} unserved"
    return figures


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
        size, link = large_site.SIZES[args.size], "udp:127.0.0.1:1"
        known = commands(large_site.write_site(Path(folder), size, args.seed, link, ZONES_KM))
        for name in args.only or known:
            print(f"{name}: {measured(known[name])}", flush=True)
        if args.cold:
            print(f"first plan: {measured(known['plan'], NUMBA_CACHE_DIR=folder)}")


if __name__ == "__main__":
    main()
