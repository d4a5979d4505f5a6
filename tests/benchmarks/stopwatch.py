"""Start a station as its own process, and time what is asked of it. Linux only."""

import resource
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from app.caller import Line, answers
from tests.benchmarks.console import ROOST
from tests.benchmarks.large_site import AT


class Stopwatch(dict):
    """Keeps the largest figures under each name."""

    station = None  # its process id

    def note(self, name, *figures):
        self[name] = np.maximum(np.round(figures), self.get(name, 0)).astype(int).tolist()
        print(*(f"{each:7.0f}" for each in figures), name, file=sys.stderr, flush=True)

    def note_memory(self, name, pid):
        self.note(f"{name}: peak MB", memory_kb(pid, "VmHWM") / 1000)

    def note_children(self, name):
        """Until the station has none. Together, a page that is shared counts once."""
        each_kb = together_kb = 0
        while children := list(descendants(self.station)):
            each_kb = max(each_kb, *(memory_kb(pid, "VmHWM") for pid in children))
            shares_kb = (memory_kb(pid, "Pss", "smaps_rollup") for pid in (self.station, *children))
            together_kb = max(together_kb, sum(shares_kb))
            time.sleep(0.2)
        self.note(f"{name}: largest child's peak MB", each_kb / 1000)
        self.note(f"{name}: peak MB with its children", together_kb / 1000)

    def ask(self, line, method, route, body=None, **query):
        with self.timing(f"api: {method} {route}"):
            return line.ask(method, route, body, **query)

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
            line = Line(socket)
            line.ask("GET", "/status")
            yield line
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


def memory_kb(pid, field, file="status"):
    """0 once it has ended."""
    with suppress(OSError, IndexError):
        return int(Path(f"/proc/{pid}/{file}").read_text().split(f"\n{field}:")[1].split()[0])
    return 0


def descendants(pid):
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            for child in listing.read_text().split():
                yield from (child, *descendants(child))
