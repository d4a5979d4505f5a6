"""How long a zone file takes to load, with an empty cache and then from it.

    python -m tests.benchmarks.zones FILE...

Prints a line of JSON for each file, with the median of each time in seconds.
"""

import argparse
import json
import os
import statistics
import tempfile
import time
from pathlib import Path

from maps.zone_files import read_zone_file


def timed(path: Path, name: str) -> dict[str, float]:
    wall_s, cpu_s = time.perf_counter(), time.process_time()
    read_zone_file(path)
    return {f"{name}_s": time.perf_counter() - wall_s, f"{name}_cpu_s": time.process_time() - cpu_s}


def trial(path: Path) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as cache:
        os.environ["XDG_CACHE_HOME"] = cache
        return {**timed(path, "cold"), **timed(path, "cached"), "zones": read_zone_file(path).count}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    for path in arguments.files:
        trials = [trial(path) for _ in range(arguments.repeats)]
        medians = {key: round(statistics.median(t[key] for t in trials), 3) for key in trials[0]}
        print(json.dumps({"file": path.name, **medians}))


if __name__ == "__main__":
    main()
