"""Time the console as an operator meets it: a real `roost console` in a 160x50 terminal, attached
to a station that flies 50 drones and 1,000 orders.

A key's time runs from writing it to the terminal until the frame that shows its effect has been
read. On a busy machine, `unqueued` leaves out what the console's main thread spent waiting for a
core, and `cpu` is only what it spent running. Linux only.
"""

import argparse
import asyncio
import fcntl
import json
import os
import pty
import re
import select
import struct
import subprocess
import sys
import termios
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from app.client import NoAnswerError, StationClient
from tests.benchmarks.sets import SHARED

ROOST = Path(sys.executable).with_name("roost")
AT = "2027-03-01T08:00+01:00"
PATIENCE_S = 900
PAUSE_S = 0.3  # between keys
UP, DOWN, BACK_TAB = "\x1b[A", "\x1b[B", "\x1b[Z"
ESCAPES = re.compile(r"\x1b\[[0-9;?<>=$]*[A-Za-z]")
TOUR = [  # each key, and a pattern that its frame holds; it ends where it began
    *[(DOWN, f"▸d{number}") for number in (2, 3, 4, 5)],
    *[(UP, f"▸d{number}") for number in (4, 3, 2, 1)],
    ("i", "┤ "),
    (BACK_TAB, "═ Map"),
    *[(key, " km [NESW]") for key in (UP, UP, DOWN, DOWN)],
    ("0", "┤ "),
    ("\t", "═ Fleet"),
    ("R", "return all"),
    ("n", "▸1 Map"),
    ("2", "▸2 Fleet"),
    *[(DOWN, "▸d2"), (UP, "▸d1")],
    ("3", "▸3 Orders"),
    *[(DOWN, "▸o2"), (DOWN, "▸o3"), (UP, "▸o2"), (UP, "▸o1")],
    *[("S", "▸o1")] * 2,
    ("4", "▸4 Plan"),
    ("5", "▸5 Sortie"),
    ("6", "▸6 Timeline"),
    ("7", "▸7 Sites"),
    ("8", "▸8 Alerts"),
    ("1", "▸1 Map"),
]
ESCAPE = "\x1b[27u"  # as the kitty protocol sends it, which needs no wait for more
ACTIONS = [  # the rest of the keys, less those that only send a request
    *[("o", "┤ "), ("0", "┤ "), ("F", "following"), ("0", "┤ "), ("z", "Height"), ("z", "─ Map")],
    *[("u", "mph"), ("u", "m/s"), ("b", "▄"), ("b", "▸1 Map")],
    *[("?", "Help"), (ESCAPE, "─"), (":", "Commands"), ("o12", "order, "), ("\r", "▸3 Orders")],
    *[("s", "▲"), ("s", "▲"), ("/", " / "), ("p", "/p"), ("l", "/pl"), (ESCAPE, "done")],
    *[
        step
        for key, title in zip(
            "nexdIwZEHlf",
            "New Edit Cancel Pin Import Try Temporary Export Hold Launch Inject".split(),  # noqa: SIM905
            strict=True,
        )
        for step in ((key, f"─ {title}"), (ESCAPE, "  "))
    ],
    *[("4", "▸4 Plan"), (DOWN, "▸d"), ("\r", "▸5 Sortie"), ("6", "▸6 Timeline"), ("i", "┌")],
    *[("7", "▸7 Sites"), (DOWN, "▸"), ("\t", "═ Zones"), ("s", "▲"), ("1", "▸1 Map")],
]


class Terminal:
    def __init__(self, *command):
        self.pid, self._pty = pty.fork()
        if self.pid == 0:
            fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("4H", 50, 160, 0, 0))
            looks = {"TERM": "xterm-256color", "COLORTERM": "truecolor", "LANG": "C.UTF-8"}
            os.execve(ROOST, [ROOST, *command], os.environ | looks)
        self._bytes_read = 0

    def clocks_s(self):
        """The wall clock, the same less the waits for a core, and the main thread's CPU time."""
        ran_ns, queued_ns, _ = map(int, Path(f"/proc/{self.pid}/schedstat").read_text().split())
        now_s = time.monotonic()
        return np.array([now_s, now_s - queued_ns / 1e9, ran_ns / 1e9])

    def meters(self):
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        cpu_s = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
        return np.array([self.clocks_s()[1], cpu_s, self._bytes_read / 1000])

    def rates_since(self, meters):
        """Its share of a core and its kilobytes a second, over unqueued time."""
        seconds, *used = self.meters() - meters
        return np.array(used) / seconds

    def read(self, seconds, until=None):
        output, deadline_s = b"", time.monotonic() + seconds
        while (left_s := deadline_s - time.monotonic()) > 0:
            if select.select([self._pty], [], [], left_s)[0]:
                output += os.read(self._pty, 1 << 20)
            elif until:
                raise TimeoutError(f"the console never showed {until}")
            more = select.select([self._pty], [], [], 0)[0]
            if (
                until
                and not more
                and re.search(until, ESCAPES.sub("", output.decode(errors="ignore")))
            ):
                break
        self._bytes_read += len(output)

    def press(self, key, effect):
        before_s = self.clocks_s()
        os.write(self._pty, key.encode())
        self.read(10, effect)
        taken_s = self.clocks_s() - before_s
        self.read(PAUSE_S)
        return taken_s

    def close(self):
        os.write(self._pty, b"q")
        os.close(self._pty)
        os.waitpid(self.pid, 0)


async def get_flying(socket, speed):
    async def wait_for(condition):
        deadline_s = time.monotonic() + PATIENCE_S
        while time.monotonic() < deadline_s:
            try:
                if condition(snapshot := await client.snapshot()):
                    return snapshot
            except NoAnswerError:
                pass
            await asyncio.sleep(1)
        raise TimeoutError("the station never got there")

    def airborne(snapshot):
        return sum(drone.agl_m > 5 for drone in snapshot.drones)

    async with StationClient.at(socket) as client:
        if not (await wait_for(lambda now: all(each.position for each in now.drones))).launching:
            await client.plan()
            await wait_for(lambda now: now.flights_planned and not now.planning)
            await client.launch()
        await client.set_speed(20)
        now = await wait_for(lambda now: airborne(now) >= len(now.drones) / 2)
        await client.set_speed(speed)
        return {"drones": len(now.drones), "airborne": airborne(now), "orders": len(now.orders)}


def measure(socket, tours, speed):
    fleet = asyncio.run(get_flying(socket, speed))
    started_s, terminal = time.monotonic(), Terminal("console", socket)
    try:
        terminal.read(60, "Fleet · ")
        first_s = terminal.clocks_s() - (started_s, started_s, 0)
        terminal.read(2)
        start = terminal.meters()
        terminal.read(10)
        watching, kb_per_s = terminal.rates_since(start)
        start = terminal.meters()
        keys_ms = 1000 * np.array([terminal.press(*step) for step in TOUR * tours])
        typing, _ = terminal.rates_since(start)
    finally:
        terminal.close()

    def by_clock(times):
        return dict(zip(("wall", "unqueued", "cpu"), np.round(times, 2).tolist(), strict=True))

    by_key = np.median(keys_ms[:, 2].reshape(tours, -1), axis=0)
    return fleet | {
        "first_screen_s": by_clock(first_s),
        "key_ms_p50": by_clock(np.percentile(keys_ms, 50, axis=0)),
        "key_ms_p95": by_clock(np.percentile(keys_ms, 95, axis=0)),
        "slowest_keys_cpu_ms": {
            f"{at} {TOUR[at][0]}": round(by_key[at]) for at in np.argsort(-by_key)[:12]
        },
        "core_share_watching": round(watching, 3),
        "core_share_typing": round(typing, 3),
        "kb_per_s_watching": round(kb_per_s, 1),
        "load_average": round(os.getloadavg()[0], 1),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--site", type=Path, default=SHARED / "sites/zurich-1000/roost.toml")
    parser.add_argument("--socket", type=Path, help="of a simulated station that is running")
    parser.add_argument("--tours", type=int, default=5)
    parser.add_argument("--speed", type=float, default=1.0)
    arguments = parser.parse_args()
    if arguments.socket:
        print(json.dumps(measure(arguments.socket, arguments.tours, arguments.speed)))
        return
    with TemporaryDirectory() as folder:
        socket = Path(folder, "station.sock")
        command = [ROOST, "station", arguments.site, "--built-in", "--at", AT, "--socket", socket]
        private = os.environ | {"XDG_DATA_HOME": folder}
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=private) as station:
            try:
                print(json.dumps(measure(socket, arguments.tours, arguments.speed)))
            finally:
                station.terminate()


if __name__ == "__main__":
    main()
