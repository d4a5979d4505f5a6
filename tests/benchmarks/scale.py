"""Time all that an operator or a program can ask of a station, at one of three sizes.

    python -m tests.benchmarks.scale small|usual|large [OPTION]...

Each figure is milliseconds by the wall clock and of CPU, which counts the station's and a whole
command's, and means more on a busy machine. `api`, `ctl` and `console` use a station on built-in
vehicles, paused after its first plan and a minute of flying. `crew` uses another, whose crew's
steps are manual. `records` uses a store of made-up days, and a station on a silent link.
"""

import argparse
import csv
import json
import os
import random
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlmodel import select

from fleet.errors import FleetError
from fleet.store.database import reading
from fleet.store.tables import ChartRow
from tests.benchmarks import large_site
from tests.benchmarks.console import ACTIONS, TOUR, Terminal
from tests.benchmarks.stopwatch import Stopwatch, run_on, station
from tests.station_site import free_port

PARTS = ("api", "ctl", "console", "crew", "records")


def at_hubs(line):
    return [o["id"] for o in line.ask("GET", "/snapshot")["orders"] if o["state"] == "planned"]


def time_api(watch, line, size, dice):
    ask = partial(watch.ask, line)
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
    ask("GET", "/chart/place", east_m=100, north_m=100)
    ask("POST", "/simulation/faults", {"fault": "battery", "drone": "d1"})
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
    ask("DELETE", "/plan")
    ask("POST", "/plan/trial", {"speed_ms": 6, "from_deg": 90})
    ask("POST", "/plan")
    ask("POST", "/launch")
    run_on(watch, line, "station: replan beside a trial")


def time_crew(watch, line):
    ask = partial(watch.ask, line)
    line.ask("PUT", "/simulation/speed", {"speed": 0})
    ask("POST", "/shift/open")
    with Path("orders.csv").open() as file:
        rows = list(csv.DictReader(file))
    points = [
        {"name": row["id"], "lat": float(row["lat"]), "lon": float(row["lon"])} for row in rows
    ]
    with watch.timing("manual station: a drop point for every order"):
        for point in points[1:]:
            with suppress(FleetError):  # two addresses may all but coincide
                line.ask("POST", "/drop-points", point)
    ask("POST", "/drop-points", points[0])
    ask("GET", "/drop-points")
    run_on(watch, line, "manual station: first plan")
    ask("PUT", "/shift/crew", {"names": ["Ann"]})
    ask("POST", "/shift/offer", {"to": "Ann"})
    ask("POST", "/shift/take", {"force": False})
    loads = [t for t in ask("GET", "/tasks") if (t["step"], t["state"]) == ("load", "open")]
    first = loads[0]["drone"]
    for task in (task for task in loads if task["drone"] == first):
        parcel = {"drone": first, "code": task["order"]}
        ask("POST", "/load", parcel | {"slot": task["slot"]})
        ask("POST", "/scan", parcel)
    run_on(watch, line, "manual station: replan for a load")
    ask("GET", "/shift")
    ask("GET", "/snapshot")
    ask("POST", "/launch")
    run_on(watch, line, "manual station: ten seconds", 10)
    ask("POST", "/hold")
    ask("POST", "/settle", {"order": parcel["code"], "fate": "lost"})
    ask("POST", "/replace", {"order": parcel["code"]})
    for order in line.ask("GET", "/snapshot")["orders"]:
        if order["state"] == "aboard":
            ask("POST", "/unload", {"drone": first, "code": order["id"]})
    ask("POST", "/sign-off", {"drone": first})
    for route, body in (("/tasks/done", {"step": "swap"}), ("/preflight/mend", {})):
        with watch.timing(f"api: POST {route}, with nothing to do"), suppress(FleetError):
            line.ask("POST", route, {"drone": first} | body)
    ask("POST", "/shift/close")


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


def measure(options):
    size, seed, parts = large_site.SIZES[options.size], options.seed, options.only or PARTS
    watch, link = Stopwatch(), f"udpin:127.0.0.1:{free_port()}"
    site = large_site.write_site(Path.cwd(), size, seed, link, options.zones_km)
    site = large_site.write_hilly_site(site, seed) if options.hilly else site
    with station(watch, "station", site, "--built-in") as line:
        if options.cold:
            with watch.timing("station: compiling"):
                watch.note_children("station")
        if {"api", "ctl", "console"} & set(parts):
            run_on(watch, line, "station: first plan")
            line.ask("POST", "/launch")
            run_on(watch, line, "station: first minute of flying", 60)
        if "console" in parts:
            time_console(watch, "console", TOUR + ACTIONS, "console", line.path)
        if "api" in parts:
            time_api(watch, line, size, random.Random(seed + 1))
        if "ctl" in parts:
            time_ctl(watch, line)
    if "crew" in parts:
        with station(watch, "manual station", site, "--built-in", "--manual-crew") as line:
            time_crew(watch, line)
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
    parser.add_argument("--hilly", action="store_true", help="with terrain and a forecast")
    parser.add_argument("--cold", action="store_true", help="start with nothing compiled")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["XDG_DATA_HOME"] = folder
        if options.cold:
            os.environ["NUMBA_CACHE_DIR"] = folder
        figures = measure(options)
    print(json.dumps(figures | {"load average": round(os.getloadavg()[0], 1)}))


if __name__ == "__main__":
    main()
