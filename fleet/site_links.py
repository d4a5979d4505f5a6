"""Opens the links that a site file describes.

Connection strings are read here and not with the file, so a site plans and simulates on a
computer that has neither its radios nor its key.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from firmware_bridge.errors import LinkError
from firmware_bridge.transports.connection import Connection, Scheme, parse_connection
from firmware_bridge.transports.links import Links
from firmware_bridge.transports.signing import Signer, read_key
from fleet.errors import InputError
from fleet.site_schema import IF_MISSING, SiteFile
from fleet.toml_tables import read_table

_THIS_COMPUTER = ("localhost", "127.0.0.1", "::1", "0.0.0.0")


def open_links(site: Path, folder: Path) -> Links:
    """One `Link` to every drone that has a `link`. Logs and the signing time go in `folder`."""
    file = read_table(site, SiteFile, IF_MISSING)
    vehicles = _vehicles(site, file)
    with _blaming(site, "links.forward"):
        forward = [parse_connection(text, Scheme.UDP_OUT) for text in file.links.forward]
        for onlooker in forward:
            if any(_collide(onlooker, link) for link in vehicles):
                raise LinkError(f"{onlooker} is one of the drones' links; use another port")
    signer = None
    if key_file := file.links.signing_key_file:
        with _blaming(site, "links.signing_key_file"):
            key = read_key(site.parent / os.path.expanduser(key_file))  # noqa: PTH111
        signer = Signer(key, folder / "signing-time")
    with _blaming(site, "links"):
        return Links(vehicles, folder / "tlogs", signer, forward)


def _vehicles(site: Path, file: SiteFile) -> dict[Connection, list[int]]:
    vehicles: dict[Connection, list[int]] = {}
    for drone in file.drones:
        with _blaming(site, f"drones[{drone.id}].link"):
            for link in map(parse_connection, drone.link):
                if any(str(other) == str(link) and other != link for other in vehicles):
                    raise LinkError(f"{link} has two baud rates; give it the same everywhere")
                vehicles.setdefault(link, []).append(drone.sysid)
    return vehicles


def _collide(onlooker: Connection, link: Connection) -> bool:
    """Whether forwarded frames would come back as telemetry, or go out to the aircraft."""
    both_udp = onlooker.scheme is Scheme.UDP_OUT and link.scheme is Scheme.UDP_IN
    here = onlooker.place in (*_THIS_COMPUTER, link.place)
    return str(onlooker) == str(link) or (both_udp and here and onlooker.port == link.port)


@contextmanager
def _blaming(site: Path, place: str) -> Iterator[None]:
    try:
        yield
    except LinkError as error:
        raise InputError(f"{site}: {place}: {error}") from None
