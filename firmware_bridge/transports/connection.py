"""Connection strings as MAVProxy users write them. Reading one opens and runs nothing."""

import re
from dataclasses import dataclass
from enum import Enum

from firmware_bridge.errors import LinkError

_RADIO_BAUD = 57600
_BAUDS = range(1200, 12_000_001)
_FORMS = (
    "write it like udpin:0.0.0.0:14550, udpout:HOST:14550, tcp:HOST:5760, tcpin:0.0.0.0:5760 "
    "or /dev/ttyUSB0,57600"
)
_SCHEMES = ("udp", "udpin", "udpout", "udpbcast", "tcp", "tcpin")
_NETWORK = re.compile(
    rf"(?:(?P<scheme>{'|'.join(_SCHEMES)}):(?://)?)?"
    r"(?:\[(?P<ipv6>[0-9a-f:.]+)\]|(?P<host>(?:[\w-]{1,63}\.)*[\w-]{0,63}))"
    r":(?P<port>\d{1,5})(?:\s*,\s*(?P<baud>\d{1,8}))?",
    re.ASCII | re.IGNORECASE,
)
_SERIAL = re.compile(
    r"(?:serial:(?://)?)?(?P<device>/[^,\x00-\x1f]+?)(?:\s*[,:]\s*(?P<baud>\d{3,8}))?", re.ASCII
)


class Scheme(str, Enum):
    UDP_IN = "udpin"
    UDP_OUT = "udpout"
    UDP_BROADCAST = "udpbcast"
    TCP = "tcp"
    TCP_IN = "tcpin"
    SERIAL = "serial"


@dataclass(frozen=True)
class Connection:
    scheme: Scheme
    place: str  # A host or a device.
    port: int = 0
    baud: int | None = None  # Of the port, or of a radio beyond a network link.

    def __str__(self) -> str:
        if self.scheme is Scheme.SERIAL:
            return self.place
        host = f"[{self.place}]" if ":" in self.place else self.place
        return f"{self.scheme.value}:{host}:{self.port}"

    @property
    def listens(self) -> bool:
        return self.scheme in (Scheme.UDP_IN, Scheme.TCP_IN)


def parse_connection(text: str, udp: Scheme = Scheme.UDP_IN) -> Connection:
    """`udp` is what plain UDP means: MAVProxy listens for --master, and sends for --out."""
    text = text.strip()
    found = len(text) < 300 and (_NETWORK.fullmatch(text) or _SERIAL.fullmatch(text))
    if not found or found.groupdict().get("host") in _SCHEMES:  # As in tcp:5760.
        raise LinkError(f"{text!r:.60} is not a connection; {_FORMS}")
    baud = int(found["baud"]) if found["baud"] else None
    if baud is not None and baud not in _BAUDS:
        raise LinkError(f"{baud} is not a baud rate; most radios use {_RADIO_BAUD}")
    if found.re is _SERIAL:
        return Connection(Scheme.SERIAL, found["device"], baud=baud or _RADIO_BAUD)
    if not 0 < (port := int(found["port"])) < 65536:
        raise LinkError(f"{port} is not a port; use 1 to 65535")
    name = (found["scheme"] or "udp").lower()
    scheme, host = udp if name == "udp" else Scheme(name), found["ipv6"] or found["host"]
    connection = Connection(scheme, host.lower() or "0.0.0.0", port, baud)
    if not (host or connection.listens):
        raise LinkError(f"{text!r} names no host; {_FORMS}")
    return connection
