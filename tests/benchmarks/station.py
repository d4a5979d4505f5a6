"""A station with 50 drones and 1,000 orders: taking orders, snapshots, and memory over a day.

    python -m tests.benchmarks.station orders [--orders 2000] [--connections 8]
    python -m tests.benchmarks.station day [--hours 8]

`orders` sends orders to an idle `roost station` whose store syncs every commit, kills it as
soon as the last is acknowledged, and counts those that the store lacks. `day` flies built-in
vehicles flat out, with a client asking for a snapshot every ten simulated seconds.
"""

import argparse
import gc
import json
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from sqlmodel import select

from app.api.calls import reply
from app.caller import Line, answers
from fleet.live import LiveSimulation
from fleet.site_file import SiteWatcher
from fleet.store.database import reading
from fleet.store.tables import OrderRow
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


def take_orders(folder, count, connections):
    site = write_site(folder, DRONES, link=f"udpin:127.0.0.1:{free_port()}")
    socket, store = folder / "station.sock", folder / "records.db"
    bodies = [
        dict(zip(("lat", "lon"), place(*xy), strict=True), id=f"s{n}", weight_kg=1)
        for n, xy in enumerate(addresses(count, 1))
    ]

    def send(share):
        return [Line(socket).ask("POST", "/orders", body)["id"] for body in share]

    command = [sys.executable, "-m", "app", "station", site, "--store", store, "--socket", socket]
    with subprocess.Popen(command, stdout=sys.stderr) as station:
        try:
            while not answers(socket):
                if station.poll() is not None:
                    sys.exit("the station ended")
                time.sleep(0.2)
            while Line(socket).ask("GET", "/status")["planning"]:
                time.sleep(1)
            began_s, cpu_s = time.perf_counter(), _cpu_s(station.pid)
            with ThreadPoolExecutor(connections) as pool:
                shares = pool.map(send, [bodies[n::connections] for n in range(connections)])
                accepted = {name for share in shares for name in share}
            seconds, cpu_s = time.perf_counter() - began_s, _cpu_s(station.pid) - cpu_s
        finally:
            station.kill()
    with reading(store) as session:
        lost = accepted - set(session.exec(select(OrderRow.id)))
    return {
        "accepted": len(accepted),
        "lost": len(lost),
        "per_s": round(len(accepted) / seconds),
        "station_cpu_ms_each": round(1000 * cpu_s / count, 2),
    }


def fly_day(folder, hours):
    site = write_site(folder, DRONES, addresses(ORDERS, 0))
    header, *rows = (folder / "orders.csv").read_text().splitlines()
    ready_s = (NOON + n * (hours - 0.5) * 3600 / ORDERS for n in range(ORDERS))
    times = (time.strftime("%Y-%m-%dT%H:%MZ", time.gmtime(each)) for each in ready_s)
    lines = [f"{header},ready", *map(",".join, zip(rows, times, strict=True))]
    (folder / "orders.csv").write_text("\n".join(lines))
    memory_mb, snapshot_ms, sizes = [], [], []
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
    parser.add_argument("--orders", type=int, default=2000)
    parser.add_argument("--connections", type=int, default=8)
    parser.add_argument("--hours", type=float, default=8)
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        if options.what == "orders":
            print(json.dumps(take_orders(Path(folder), options.orders, options.connections)))
        else:
            print(json.dumps(fly_day(Path(folder), options.hours)))


if __name__ == "__main__":
    main()
