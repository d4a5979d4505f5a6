"""Compile the search on another core, while this process compiles the rest of the planner.

Numba compiles one function at a time in a process, and the search is half of the work. The
helper only fills numba's cache: if it fails, the search is compiled here when it is first called.
"""

import os
import subprocess
import sys
from pathlib import Path

from planner.search.anneal import anneal

_helpers: list[subprocess.Popen[bytes]] = []


def begin() -> None:
    """Does nothing once the search is compiled."""
    if _helpers or (folder := cache_folder()) is None or (os.cpu_count() or 1) < 2:
        return
    if not any(folder.glob("anneal.anneal-*.nbi")):
        _helpers.append(start_quietly(__name__))


def wait() -> None:
    for helper in _helpers:
        helper.wait()


def cache_folder() -> Path | None:
    """Where the compiled search is kept, if it can be."""
    stats = getattr(anneal, "stats", None)  # absent with NUMBA_DISABLE_JIT
    return Path(stats.cache_path) if stats and stats.cache_path else None


def start_quietly(module: str, stdout: int = subprocess.DEVNULL) -> subprocess.Popen[bytes]:
    command, quiet = [sys.executable, "-m", module], subprocess.DEVNULL
    root = Path(__file__).parents[2]
    return subprocess.Popen(command, cwd=root, stdin=quiet, stdout=stdout, stderr=quiet)


def _search_once() -> None:
    import numpy as np

    from planner.search.budget import Budget
    from planner.search.solve import solve
    from planner.search.starts import homeward_routes
    from planner.training.textbook import Instance, formulate

    problem = formulate(Instance("triangle", np.eye(3, 2), vehicles=1), np.arange(3))
    solo_wh = np.ones((1, problem.sites, 3), np.float32)
    solve(problem, solo_wh, homeward_routes(problem, [[]]), Budget(iterations=1, chains=1), 0)


if __name__ == "__main__":
    _search_once()
