"""A station with 50 drones and 1,000 orders: taking orders, snapshots, and memory over a day.

    python -m tests.benchmarks.station orders [--orders 1000] [--connections 8]
    python -m tests.benchmarks.station day [--hours 8]

`orders` runs a `roost station` whose store syncs every commit, on a UDP link to 50 parked copters.
It sends orders while the station is idle, as many again while it plans those, and 100 when all are
planned. It then kills the station, and counts the orders that the store lacks.

`day` flies built-in vehicles flat out, and asks for a snapshot every ten simulated seconds.
"""

import argparse
import gc
import json
import multiprocessing
import os
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from sqlmodel import select

from app.api.calls import reply
from app.caller import Line, answers
from app.station_process import give_memory_back
from firmware_bridge.sim.fleet import SimulatedFleet
from firmware_bridge.sim.server import COURIER
from firmware_bridge.transports.connection import Scheme, parse_connection
from firmware_bridge.transports.links import open_transport
from fleet.live import LiveSimulation
from fleet.site_file import SiteWatcher
from fleet.store.database import reading
from fleet.store.tables import OrderRow
from fleet.text_file import read_toml
from fleet.view import OrderState
from tests.station_site import free_port, place, write_site
from tests.town import NOON

DRONES, ORDERS = 50, 1000


def addresses(count, seed):
    dice = random.Random(seed)
    return [
        (dice.choice((-1, 1)) * dice.uniform(500, 3000), dice.uniform(-3000, 800))
        for _ in range(count)
    ]


def fly_copters(site, link, silence_s):
    """Keeps the longest time for which the station sent nothing. It sends every half second."""
    fleet = SimulatedFleet(lambda *_: 0.0, lambda *_: (0.0, 0.0), seed=0)
    for sysid, pad in enumerate(read_toml(site)["sites"][0]["pads"], 1):
        fleet.add(sysid, COURIER, *pad)
    transport, heard_s = open_transport(parse_connection(link, Scheme.UDP_OUT)), None
    while True:
        time.sleep(0.05)
        fleet.step(now_s := time.monotonic())
        for _, frame in transport.receive(now_s):
            fleet.link.write(frame)
            silence_s.value, heard_s = max(silence_s.value, now_s - (heard_s or now_s)), now_s
        for frame in fleet.link.read():
            transport.send(frame)


def send_orders(line, pid, wave, count, connections):
    bodies = [
        dict(zip(("lat", "lon"), place(*xy), strict=True), id=f"s{wave}-{n}", weight_kg=1)
        for n, xy in enumerate(addresses(count, wave))
    ]
    began_s, cpu_s = time.perf_counter(), _cpu_s(pid)
    with ThreadPoolExecutor(connections) as pool:
        accepted = {each["id"] for each in pool.map(partial(line.ask, "POST", "/orders"), bodies)}
    return accepted, {
        "per_s": round(count / (time.perf_counter() - began_s)),
        "station_cpu_ms_each": round(1000 * (_cpu_s(pid) - cpu_s) / count, 2),
    }


def take_orders(folder, count, connections):
    port, silence_s = free_port(), multiprocessing.Value("d", 0.0)
    site = write_site(folder, DRONES, link=f"udpin:127.0.0.1:{port}")
    socket, store = folder / "station.sock", folder / "records.db"
    flying = site, f"udpout:127.0.0.1:{port}", silence_s
    multiprocessing.Process(target=fly_copters, args=flying, daemon=True).start()

    def wait_until(planning):
        while line.ask("GET", "/status")["planning"] != planning:
            time.sleep(0.1)

    command = [sys.executable, "-m", "app", "station", site, "--store", store, "--socket", socket]
    with subprocess.Popen(command, stdout=sys.stderr) as station:
        try:
            while not answers(socket):
                if station.poll() is not None:
                    sys.exit("the station ended")
                time.sleep(0.2)
            line = Line(socket)
            wait_until(planning=False)
            first, idle = send_orders(line, station.pid, 1, count, connections)
            wait_until(planning=True)
            second, planning = send_orders(line, station.pid, 2, count, connections)
            wait_until(planning=False)
            flights = line.ask("GET", "/snapshot", since="now")["flights_planned"]
            last, _ = send_orders(line, station.pid, 3, 100, connections)
        finally:
            station.kill()
    with reading(store) as session:
        lost = (first | second | last) - set(session.exec(select(OrderRow.id)))
    return {
        "idle": idle,
        "planning": planning,
        "flights_planned": flights,
        "longest_silence_s": round(silence_s.value, 2),
        "lost": len(lost),
    }


def fly_day(folder, hours):
    site = write_site(folder, DRONES, addresses(ORDERS, 0))
    header, *rows = (folder / "orders.csv").read_text().splitlines()
    ready_s = (NOON + n * (hours - 0.5) * 3600 / ORDERS for n in range(ORDERS))
    times = (time.strftime("%Y-%m-%dT%H:%MZ", time.gmtime(each)) for each in ready_s)
    lines = [f"{header},ready", *map(",".join, zip(rows, times, strict=True))]
    (folder / "orders.csv").write_text("\n".join(lines))
    memory_mb, snapshot_ms, sizes = [], [], []
    give_memory_back()
    with LiveSimulation(SiteWatcher(site), NOON, speed=0, planned=True) as live:
        now = live.snapshot()
        for second in range(1, round(hours * 3600) + 1):
            with live.looking() as control:
                live._simulation.advance()
                live._tend()
                if now.unapproved:
                    control.approve_all("benchmark")
            if second % 10 == 0:
                began_s = time.thread_time()
                now = live.snapshot(control.desk.events[-1].number, now.cursor)
                sizes.append(len(reply(now).body))
                snapshot_ms.append(1000 * (time.thread_time() - began_s))
            if second % 1800 == 0:
                gc.collect()
                memory_mb.append(_resident_mb())
        delivered = sum(order.state is OrderState.DELIVERED for order in live.snapshot().orders)
    return {
        "delivered": delivered,
        "resident_mb_each_half_hour": memory_mb,
        "snapshot_ms": round(median(snapshot_ms), 1),
        "snapshot_kb": round(median(sizes) / 1000),
        "store_mb": round(live.store_path.stat().st_size / 1e6),
    }


def _cpu_s(pid):
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15])) / 100


def _resident_mb():
    lines = Path("/proc/self/status").read_text().splitlines()
    return round(next(int(line.split()[1]) for line in lines if "VmRSS" in line) / 1000)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("orders", "day"))
    parser.add_argument("--orders", type=int, default=1000)
    parser.add_argument("--connections", type=int, default=8)
    parser.add_argument("--hours", type=float, default=8)
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        os.environ["XDG_DATA_HOME"] = folder
        if options.what == "orders":
            print(json.dumps(take_orders(Path(folder), options.orders, options.connections)))
        else:
            print(json.dumps(fly_day(Path(folder), options.hours)))


if __name__ == "__main__":
    main()
