"""Check the clock, the disks and the serial ports."""

import grp
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from datetime import datetime, timezone
from pathlib import Path

import platformdirs

from app.doctor.finding import Finding, Verdict

LEAST_FREE_GB, AMPLE_FREE_GB = 0.2, 2.0
SERIAL_PORTS = ("ttyUSB*", "ttyACM*", "ttyTHS*")  # radios, autopilots, and a Jetson's header
_SET_CLOCK = "Run sudo timedatectl set-ntp true; with no network, feed chrony from a GPS."


def check(now_s: float) -> Iterator[Finding]:
    yield clock(now_s, Path(__file__).stat().st_mtime, _synchronised())
    yield disk("records", platformdirs.user_data_path("roost"), "XDG_DATA_HOME")
    yield disk("caches", platformdirs.user_cache_path("roost"), "XDG_CACHE_HOME")
    ports = sorted(port for pattern in SERIAL_PORTS for port in Path("/dev").glob(pattern))
    yield from map(serial_port, ports)
    if not ports:
        yield Finding("serial", Verdict.OK, "No radio or autopilot is plugged in.")


def clock(now_s: float, installed_s: float, synchronised: bool | None) -> Finding:
    """A Jetson with no battery for its clock wakes in 1970, or at the time it was shut down."""
    reads = f"It reads {datetime.fromtimestamp(now_s, timezone.utc):%Y-%m-%d %H:%M:%S} UTC"
    if synchronised:
        return Finding("clock", Verdict.OK, f"{reads}, and is synchronised.")
    if now_s < installed_s:
        return Finding("clock", Verdict.FAIL, f"{reads}, before Roost was installed.", _SET_CLOCK)
    state = "may not be" if synchronised is None else "is not"
    found = f"{reads}, and {state} synchronised. Zones and forecasts go by it."
    return Finding("clock", Verdict.WARN, found, _SET_CLOCK)


def disk(holds: str, folder: Path, variable: str) -> Finding:
    elsewhere = f"or set {variable} to another folder."
    try:
        nearest = next(each for each in (folder, *folder.parents) if each.exists())
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        found = f"Cannot write {holds} in {folder}: {error.strerror}."
        return Finding("disk", Verdict.FAIL, found, f"Make it writable, {elsewhere}")
    free_gb = shutil.disk_usage(nearest).free / 1e9
    found = f"{free_gb:.1f} GB free for {holds} in {folder}."
    if free_gb >= AMPLE_FREE_GB:
        return Finding("disk", Verdict.OK, found)
    verdict = Verdict.FAIL if free_gb < LEAST_FREE_GB else Verdict.WARN
    return Finding("disk", verdict, found, f"Free {AMPLE_FREE_GB:.0f} GB, {elsewhere}")


def serial_port(port: Path) -> Finding:
    """It is not opened, which would reset some autopilots. The site may not use it, so it warns."""
    if os.access(port, os.R_OK | os.W_OK):
        return Finding("serial", Verdict.OK, f"{port} may be read and written.")
    if (number := port.stat().st_gid) == 0:
        remedy = "Give it to the dialout group with a udev rule, and join that group."
    else:
        group = next((each.gr_name for each in grp.getgrall() if each.gr_gid == number), number)
        remedy = f"Run sudo usermod -aG {group} $USER, then log in again."
    return Finding("serial", Verdict.WARN, f"This user may not open {port}.", remedy)


def _synchronised() -> bool | None:
    """None where there is no systemd to ask."""
    question = ["timedatectl", "show", "--property=NTPSynchronized", "--value"]
    try:
        answer = subprocess.run(question, capture_output=True, text=True, timeout=3).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    return {"yes": True, "no": False}.get(answer.strip())
