"""Time all that an operator or a program can ask of a station, at one of three sizes.

    python -m tests.benchmarks.scale small|usual|large [--seed N] [--only PART]...

Every figure is wall-clock milliseconds, of the whole process for a command. `api`, `ctl` and
`console` use a station on built-in vehicles, after its first plan. `records` uses a store of
made-up days, and a station on a silent link.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import time
from contextlib import contextmanager
from datetime import datetime, timezone
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlmodel import select

from app.caller import Line, answers
from fleet.errors import FleetError
from fleet.store.database import reading
from fleet.store.tables import ChartRow
from tests.benchmarks import large_site
from tests.benchmarks.console import ACTIONS, ROOST, TOUR, Terminal
from tests.station_site import free_port
from tests.town import NOON

PARTS = ("api", "ctl", "console", "records")
AT = datetime.fromtimestamp(NOON, timezone.utc).isoformat()


class Stopwatch(dict):
    """Keeps the longest time under each name."""

    def note(self, name, figure):
        self[name] = max(round(figure), self.get(name, 0))
        print(f"{round(figure):8} {name}", file=sys.stderr, flush=True)

    @contextmanager
    def timing(self, name):
        began_s = time.perf_counter()
        yield
        self.note(name, 1000 * (time.perf_counter() - began_s))

    def run(self, name, *words):
        with self.timing(name), subprocess.Popen([ROOST, *words], stdout=subprocess.DEVNULL) as it:
            if it.wait():
                sys.exit(f"{name} failed")


@contextmanager
def station(watch, name, site, *options):
    socket = site.with_name("station.sock")
    command = [ROOST, "station", site, "--at", AT, "--socket", socket, *options]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            with watch.timing(f"{name}: start"):
                while not answers(socket):
                    if process.poll() is not None:
                        sys.exit("the station ended")
                    time.sleep(0.02)
            yield Line(socket)
            status = Path(f"/proc/{process.pid}/status").read_text()
            watch.note(f"{name}: peak MB", int(status.split("VmHWM:")[1].split()[0]) / 1000)
        finally:
            process.kill()


def wait_for_plan(watch, line, name):
    """Any wait for the station's lock, or for the interpreter's, would delay its ticks as much."""
    longest_s, planning = 0.0, True
    with watch.timing(name):
        while planning:
            time.sleep(0.05)
            began_s = time.perf_counter()
            planning = line.ask("GET", "/status")["planning"]
            longest_s = max(longest_s, time.perf_counter() - began_s)
    watch.note(f"{name}: longest wait for an answer", 1000 * longest_s)


def time_api(watch, line, size, dice):
    def ask(method, route, body=None, **query):
        with watch.timing(f"api: {method} {route}"):
            return line.ask(method, route, body, **query)

    for route in ("/status", "/chart", "/plan/changes", "/plan/export", "/preflight"):
        ask("GET", route)
    cursor, sorties = ask("GET", "/snapshot")["cursor"], ask("GET", "/schedule")["sorties"]
    with watch.timing("api: GET /snapshot, changes only"):
        line.ask("GET", "/snapshot", since=cursor)
    with watch.timing("api: GET /stream, all of it"):
        list(line.lines("/stream", follow="false"))
    ask("GET", "/profile", sortie=sorties[-1]["id"])
    ask("POST", "/approve", {"sorties": [each["id"] for each in sorties[-50:]]})
    ask("GET", "/order", id="o7")
    ask("PATCH", "/order", {"weight_kg": 0.5}, id="o7")
    ask("DELETE", "/order", id="o8")
    ((lat, lon),) = large_site.addresses(size, 1, dice)
    ask("POST", "/orders", {"id": "api", "lat": lat, "lon": lon, "weight_kg": 1})
    ask("POST", "/orders/import", Path("orders.csv").read_bytes())
    with watch.timing("api: refusing 30,000 more orders"):
        try:
            line.ask("POST", "/orders/import", TOO_MANY)
        except FleetError as refusal:
            print(refusal, file=sys.stderr)
    ask("POST", "/pin", {"order": "o9", "drone": "d2"})
    ask("POST", "/exclude", {"drone": "d3"})
    for route in ("/close", "/reopen"):
        ask("POST", route, {"site": "hub0", "pad": 2})
    ask(
        "DELETE", "/zones", id=ask("POST", "/zones", {"lat": lat, "lon": lon, "radius_m": 99})["id"]
    )
    ask("POST", "/permits", {"zone": "Z0", "minutes": 60})
    ask("DELETE", "/permits", zone="Z0")
    ask("POST", "/command", {"command": "return", "drone": None})
    ask("POST", "/acknowledge", {"alerts": [1]})
    ask("POST", "/plan/trial", {"speed_ms": 6, "from_deg": 90})
    ask("DELETE", "/plan")
    ask("POST", "/plan")
    for route in ("/launch", "/hold"):
        ask("POST", route)
    wait_for_plan(watch, line, "station: replan after those")


def time_ctl(watch, line):
    sortie = line.ask("GET", "/schedule")["sorties"][-1]["id"]
    commands = (
        f"status; sorties; profile {sortie}; changes; preflight; alerts; events; orders list; "
        "export plan.kml; approve --all; hold-launches; hold --all; acknowledge --all; "
        "orders edit o5 value=2; orders cancel o6; orders import orders.csv; orders unpin o9; "
        "include d3; permit add Z0 --minutes 5"
    )
    for command in commands.split("; "):
        name = " ".join(command.split()[: 2 if command.startswith(("orders", "permit")) else 1])
        watch.run(f"ctl: {name}", "ctl", *command.split(), "--station", line.path)
    wait_for_plan(watch, line, "station: replan after those")


def time_console(watch, name, steps, *command):
    terminal = Terminal(*command)
    try:
        with watch.timing(f"{name}: first screen"):
            terminal.read(120, "Fleet · ")
        terminal.read(1)
        for key, effect in steps:
            watch.note(f"{name}: {key!r} to {effect!r}", 1000 * terminal.press(key, effect)[0])
        status = Path(f"/proc/{terminal.pid}/status").read_text()
        watch.note(f"{name}: peak MB", int(status.split("VmHWM:")[1].split()[0]) / 1000)
    finally:
        terminal.close()


def time_records(watch, site, size, seed):
    with reading(next(Path().glob("roost/simulations/*.db"))) as session:
        chart = session.exec(select(ChartRow)).first().model_dump()
    large_site.write_records(store := Path("records.db"), size, seed, chart)
    watch.note("records: MB on disk", store.stat().st_size / 1e6)
    watch.run("records: report", "report", store)
    watch.run("records: backup", "backup", store, "copy.db")
    Path("copy.db").unlink()
    steps = [("}", r"\d:1\d:"), ("g", "Go to"), ("9:30\r", "09:3"), ("6", "▬"), ("4", "flown")]
    time_console(watch, "replay", steps, "replay", store)
    with station(watch, "station with records", site, "--store", store) as line:
        for route in ("/snapshot", "/schedule"):
            with watch.timing(f"station with records: GET {route}"):
                line.ask("GET", route)


def measure(size, seed, parts, zones_km):
    watch, link = Stopwatch(), f"udpin:127.0.0.1:{free_port()}"
    site = large_site.write_site(Path.cwd(), size, seed, link, zones_km)
    with station(watch, "station", site, "--built-in") as line:
        if set(parts) != {"records"}:
            wait_for_plan(watch, line, "station: first plan")
        if "console" in parts:
            time_console(watch, "console", TOUR + ACTIONS, "console", line.path)
        if "api" in parts:
            time_api(watch, line, size, random.Random(seed + 1))
        if "ctl" in parts:
            time_ctl(watch, line)
    if "records" in parts:
        time_records(watch, site, size, seed)
    return watch


TOO_MANY = ("id,lat,lon,kg\n" + "".join(f"x{n},50,10,1\n" for n in range(30_000))).encode()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", choices=large_site.SIZES)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", action="append", choices=PARTS)
    parser.add_argument("--zones-km", type=float, default=300, help="the side of their square")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["XDG_DATA_HOME"] = folder
        size = large_site.SIZES[options.size]
        figures = measure(size, options.seed, options.only or PARTS, options.zones_km)
    print(json.dumps(figures | {"load average": round(os.getloadavg()[0], 1)}, indent=1))


if __name__ == "__main__":
    main()
