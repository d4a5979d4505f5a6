"""Check a site's sources, and listen on its links.

Nothing is sent to an aircraft: a station's heartbeat that then stopped could start its failsafe.
"""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from app.caller import answers
from app.doctor.finding import Finding, Verdict
from app.source_report import freshness
from app.words import counted
from fleet.errors import InputError
from fleet.site_file import load_site
from fleet.site_links import open_links
from fleet.site_schema import IF_MISSING, DroneTable, SiteFile
from fleet.store.places import station_socket
from fleet.toml_tables import read_table

LISTEN_S = 3.0  # three heartbeats
LEAST_FORECAST_S = 3600.0


def check(site: Path, now_s: float) -> list[Finding]:
    """Raises `InputError` if the file itself is bad."""
    drones = read_table(site, SiteFile, IF_MISSING).drones
    return [*_sources(site, now_s), *_links(site, [d for d in drones if d.link])]


def _sources(site: Path, now_s: float) -> Iterator[Finding]:
    try:
        loaded = load_site(site, now_s)
    except InputError as error:
        yield Finding("sources", Verdict.FAIL, str(error), "Mend that source, and check again.")
        return
    for source in loaded.sources:
        found = f"{source.kind} from {source.name}: {freshness(source, now_s)}."
        if source.trouble:
            remedy = "Check the network and the address. Launches stop when the copy is too old."
            yield Finding("sources", Verdict.WARN, f"{found} {source.trouble}", remedy)
        else:
            yield Finding("sources", Verdict.OK, found)
    if loaded.rejected:
        found = f"{counted(len(loaded.rejected), 'bad order row')}, such as {loaded.rejected[0]}"
        yield Finding("sources", Verdict.WARN, found, "roost inspect orders lists them.")
    first_s, last_s = loaded.operation.world.wind.span_s
    if not first_s <= now_s <= last_s - LEAST_FORECAST_S:
        found = "The wind forecast does not cover the next hour."
        yield Finding("sources", Verdict.FAIL, found, 'Give a newer one, or wind = "open-meteo".')


def _links(site: Path, drones: list[DroneTable]) -> Iterator[Finding]:
    if not drones:
        yield Finding("links", Verdict.OK, "No drone has a link, so all are simulated.")
        return
    if answers(station_socket(site)):
        found = "Not checked, because a station is using them."
        yield Finding("links", Verdict.WARN, found, "Its console shows each link's age.")
        return
    try:
        with tempfile.TemporaryDirectory() as folder, open_links(site, Path(folder)) as links:
            until_s = time.monotonic() + LISTEN_S
            silent = drones
            while silent and time.monotonic() < until_s:
                links.wait(0.1)
                links.read()
                heard = {sysid for link in links.health() for sysid in link.sysids}
                silent = [drone for drone in drones if drone.sysid not in heard]
            health = links.health()
    except InputError as error:
        yield Finding("links", Verdict.FAIL, str(error), "Mend that link, and check again.")
        return
    for link in health:
        if link.problem:
            remedy = "Check its cable, address and permissions, and that nothing else has it open."
            yield Finding("links", Verdict.FAIL, f"{link.name}: {link.problem}.", remedy)
        elif names := [drone.id for drone in drones if drone.sysid in link.sysids]:
            yield Finding("links", Verdict.OK, f"{link.name}: heard {', '.join(names)}.")
    if silent:
        found = f"Not heard in {LISTEN_S:.0f} s: {', '.join(drone.id for drone in silent)}."
        remedy = (
            "Power them on, and check each one's system id and baud rate. "
            "A udpout link may stay silent until a station speaks."
        )
        yield Finding("links", Verdict.WARN, found, remedy)
