"""Time all that an operator or a program can ask of a station, at one of three sizes.

    python -m tests.benchmarks.scale small|usual|large [--seed N] [--only PART]...

Each figure is milliseconds by the wall clock and of CPU, which counts the station's and a whole
command's, and means more on a busy machine. `api`, `ctl` and `console` use a station on built-in
vehicles, paused after its first plan and a minute of flying. `records` uses a store of made-up
days, and a station on a silent link.
"""

import argparse
import json
import os
import random
import resource
import subprocess
import sys
import time
from contextlib import contextmanager
from datetime import datetime, timezone
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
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
    """Keeps the largest figures under each name."""

    station = None  # its process id

    def note(self, name, *figures):
        self[name] = np.maximum(np.round(figures), self.get(name, 0)).astype(int).tolist()
        print(*(f"{each:7.0f}" for each in figures), name, file=sys.stderr, flush=True)

    def note_memory(self, name, pid):
        status = Path(f"/proc/{pid}/status").read_text()
        self.note(f"{name}: peak MB", int(status.split("VmHWM:")[1].split()[0]) / 1000)

    def clocks_s(self):
        commands = resource.getrusage(resource.RUSAGE_CHILDREN)
        cpu_s = commands.ru_utime + commands.ru_stime
        if self.station:
            cpu_s += time.clock_gettime(~self.station << 3 | 2)  # as clock_getcpuclockid gives
        return np.array([time.perf_counter(), cpu_s])

    @contextmanager
    def timing(self, name):
        began_s = self.clocks_s()
        yield
        self.note(name, *1000 * (self.clocks_s() - began_s))

    def run(self, name, *words):
        with self.timing(name):
            subprocess.run([ROOST, *words], stdout=subprocess.DEVNULL, check=True)


@contextmanager
def station(watch, name, site, *options):
    socket = site.with_name("station.sock")
    command = [ROOST, "station", site, "--at", AT, "--socket", socket, *options]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            watch.station = process.pid
            with watch.timing(f"{name}: start"):
                while not answers(socket):
                    if process.poll() is not None:
                        sys.exit("the station ended")
                    time.sleep(0.02)
            yield Line(socket)
            watch.note_memory(name, process.pid)
        finally:
            watch.station = None
            process.kill()


def run_on(watch, line, name, seconds=0):
    """Unpause until the plan is made, and for so many simulated seconds at least.

    What makes an answer wait, be it the station's lock or the interpreter's, delays a tick too.
    """
    until_s, longest_s = line.ask("GET", "/snapshot", since="now")["time_s"] + seconds, 0
    line.ask("PUT", "/simulation/speed", {"speed": 5})
    with watch.timing(name):
        while True:
            time.sleep(0.1)
            began_s = watch.clocks_s()
            planning = line.ask("GET", "/status")["planning"]
            longest_s = np.maximum(longest_s, watch.clocks_s() - began_s)
            if not planning and line.ask("GET", "/snapshot", since="now")["time_s"] >= until_s:
                break
    watch.note(f"{name}: longest wait for an answer", *1000 * longest_s)
    line.ask("PUT", "/simulation/speed", {"speed": 0})


def at_hubs(line):
    return [o["id"] for o in line.ask("GET", "/snapshot")["orders"] if o["state"] == "planned"]


def time_api(watch, line, size, dice):
    def ask(method, route, body=None, **query):
        with watch.timing(f"api: {method} {route}"):
            return line.ask(method, route, body, **query)

    for route in ("/status", "/chart", "/plan/changes", "/plan/export", "/preflight"):
        ask("GET", route)
    for route in ("/shift", "/tasks", "/drop-points", "/values"):
        ask("GET", route)
    cursor, sorties = ask("GET", "/snapshot")["cursor"], ask("GET", "/schedule")["sorties"]
    with watch.timing("api: GET /snapshot, changes only"):
        line.ask("GET", "/snapshot", since=cursor)
    with watch.timing("api: GET /stream, all of it"):
        list(line.lines("/stream", follow="false"))
    ask("GET", "/profile", sortie=sorties[-1]["id"])
    ask("POST", "/hold")
    ask(
        "POST", "/approve", {"sorties": [s["id"] for s in sorties if s["state"] == "approved"][:50]}
    )
    first, second, *_ = at_hubs(line)
    ask("GET", "/order", id=first)
    ask("GET", "/explain", order=first)
    ask("PATCH", "/order", {"weight_kg": 0.5}, id=first)
    ask("DELETE", "/order", id=second)
    ((lat, lon),) = large_site.addresses(size, 1, dice)
    ask("POST", "/orders", {"id": "api", "lat": lat, "lon": lon, "weight_kg": 1})
    ask("POST", "/orders/import", Path("orders.csv").read_bytes())
    with watch.timing("api: refusing 30,000 more orders"):
        try:
            line.ask("POST", "/orders/import", TOO_MANY)
        except FleetError as refusal:
            print(refusal, file=sys.stderr)
    ask("POST", "/pin", {"order": first, "drone": "d2"})
    ask("POST", "/exclude", {"drone": "d3"})
    for route in ("/close", "/reopen"):
        ask("POST", route, {"site": "hub0", "pad": 2})
    ask(
        "DELETE", "/zones", id=ask("POST", "/zones", {"lat": lat, "lon": lon, "radius_m": 99})["id"]
    )
    ask("POST", "/permits", {"zone": "Z0", "minutes": 60})
    ask("DELETE", "/permits", zone="Z0")
    ask("POST", "/drop-points", {"name": "gate", "lat": lat, "lon": lon})
    ask("DELETE", "/drop-points", name="gate")
    for route, body in (("open", None), ("notes", {"text": "Fog"})):
        ask("POST", f"/shift/{route}", body)
    ask("POST", "/command", {"command": "return", "drone": None})
    ask("POST", "/acknowledge", {"alerts": [1]})
    ask("POST", "/plan/trial", {"speed_ms": 6, "from_deg": 90})
    ask("DELETE", "/plan")
    ask("POST", "/plan")
    ask("POST", "/launch")
    run_on(watch, line, "station: replan")


def time_ctl(watch, line):
    sortie = line.ask("GET", "/schedule")["sorties"][-1]["id"]
    first, second, *_ = at_hubs(line)
    commands = (
        f"status; sorties; profile {sortie}; changes; preflight; alerts; events; orders list; "
        "export plan.kml; approve --all; hold-launches; hold --all; acknowledge --all; "
        f"explain {first}; orders edit {first} value=2; orders cancel {second}; "
        f"orders unpin {first}; orders import orders.csv; shift show; tasks; manifest hub0; "
        "point list; values; include d3; permit add Z0 --minutes 5"
    )
    for command in commands.split("; "):
        name = " ".join(
            command.split()[
                : 2 if command.startswith(("orders", "permit", "shift", "point")) else 1
            ]
        )
        watch.run(f"ctl: {name}", "ctl", *command.split(), "--station", line.path)
    run_on(watch, line, "station: replan")


def time_console(watch, name, steps, *command):
    began_s, terminal = time.monotonic(), Terminal(*command)
    try:
        terminal.read(120, "Fleet · ")
        wall_s, _, cpu_s = terminal.clocks_s()
        watch.note(f"{name}: first screen", 1000 * (wall_s - began_s), 1000 * cpu_s)
        terminal.read(1)
        for key, effect in steps:
            watch.note(f"{name}: {key!r} to {effect!r}", *1000 * terminal.press(key, effect)[::2])
        watch.note_memory(name, terminal.pid)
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
            run_on(watch, line, "station: first plan")
            line.ask("POST", "/launch")
            run_on(watch, line, "station: first minute of flying", 60)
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
    print(json.dumps(figures | {"load average": round(os.getloadavg()[0], 1)}))


if __name__ == "__main__":
    main()
