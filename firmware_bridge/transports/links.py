"""Several transports as one `Link`, signed, recorded and forwarded.

Forwarding is one way. An onlooker's heartbeat would mask the loss of this station, its
commands would bypass the validator, and its downloads would crowd the radio.
"""

import math
import re
import select
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from firmware_bridge import frames, link, streams
from firmware_bridge.codec import mavlink
from firmware_bridge.errors import LinkError
from firmware_bridge.logs.recorder import Recorder
from firmware_bridge.transports.byte_streams import SerialPort, TcpClient, TcpServer
from firmware_bridge.transports.connection import Connection, Scheme
from firmware_bridge.transports.signing import Signer
from firmware_bridge.transports.transport import Transport
from firmware_bridge.transports.udp import Udp
from firmware_bridge.transports.whereabouts import Origin, Whereabouts

# A radio's air time is shared by both directions, and by error correction and uploads.
_TELEMETRY_SHARE = 0.4
_BITS_PER_BYTE = 10

_FLUSH_S = 0.5
_RECENT_S = 5.0
_GATHER_S = 0.01  # A busy link wakes its owner no more often than this.

# Answers to this station, which an onlooker with the same address would take for its own.
_ADDRESSED = {n for n, kind in mavlink.mavlink_map.items() if "target_system" in kind.fieldnames}

_TRANSPORTS: dict[Scheme, Callable[[Connection], Transport]] = {
    Scheme.TCP: TcpClient,
    Scheme.TCP_IN: TcpServer,
    Scheme.SERIAL: SerialPort,
}


def open_transport(connection: Connection) -> Transport:
    """Raises `LinkError` if it cannot listen. One that connects keeps trying instead."""
    return _TRANSPORTS.get(connection.scheme, Udp)(connection)


@dataclass(frozen=True)
class LinkHealth:
    name: str
    sysids: tuple[int, ...]  # Heard on it in the last few seconds.
    problem: str  # "" if there is none.

    @property
    def connected(self) -> bool:
        return bool(self.sysids)


@dataclass
class _Channel:
    transport: Transport
    path: link.Path  # For each vehicle on it.
    recorder: Recorder | None = None
    complaints: dict[int, tuple[str, float]] = field(default_factory=dict)  # By system id.


class Links:
    """`vehicles` gives the system ids to expect on each connection.

    Each link is recorded in `tlogs`, in a file for each UTC day. `clock` is monotonic.
    """

    def __init__(
        self,
        vehicles: Mapping[Connection, Collection[int]],
        tlogs: Path | None = None,
        signer: Signer | None = None,
        forward: Sequence[Connection] = (),
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._tlogs, self._signer, self._clock = tlogs, signer, clock
        paths = [_path(each, len(sysids), signer) for each, sysids in vehicles.items()]
        with ExitStack() as stack:
            opened = []
            for connection in (*vehicles, *forward):
                opened.append(open_transport(connection))
                stack.callback(opened[-1].close)
            self._closing = stack.pop_all()
        self._channels = list(map(_Channel, opened, paths))
        self._onlookers = opened[len(paths) :]
        self._vehicles = {
            sysid: Whereabouts([n for n, ids in enumerate(vehicles.values()) if sysid in ids])
            for sysids in vehicles.values()
            for sysid in sysids
        }
        self._flushed_s = -math.inf
        self._flush()

    def __enter__(self) -> "Links":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._flush()
        self._closing.close()

    def read(self) -> list[bytes]:
        now_s = self._clock()
        arrived = [
            frame
            for number, channel in enumerate(self._channels)
            for peer, frame in channel.transport.receive(now_s)
            if self._admits(channel, Origin(number, peer), frame, now_s)
        ]
        for onlooker in self._onlookers:
            onlooker.receive(now_s)
            for frame in arrived:
                if frames.message_id(frame) not in _ADDRESSED:
                    onlooker.send(frame)
        if now_s - self._flushed_s >= _FLUSH_S:
            self._flushed_s = now_s
            self._flush()
        return arrived

    def write(self, data: bytes) -> None:
        for number in range(len(self._channels)):
            self._send(data, Origin(number, None))

    def write_to(self, sysid: int, data: bytes) -> None:
        if (vehicle := self._vehicles.get(sysid)) and vehicle.holder:
            self._send(data, vehicle.holder)

    def path(self, sysid: int) -> link.Path:
        vehicle = self._vehicles.get(sysid)
        if vehicle is None or vehicle.holder is None:
            return link.Path()
        path = self._channels[vehicle.holder.link].path
        return path._replace(contested=vehicle.contested(self._clock()))

    def wait(self, timeout_s: float) -> None:
        """Sleep until something arrives. A transfer takes a round trip for each item."""
        timeout_s = max(0.0, timeout_s)
        time.sleep(min(timeout_s, _GATHER_S))
        poll = select.poll()
        for channel in self._channels:
            for descriptor in channel.transport.descriptors():
                poll.register(descriptor, select.POLLIN)
        poll.poll(max(0.0, timeout_s - _GATHER_S) * 1000)

    def health(self) -> list[LinkHealth]:
        now_s = self._clock()
        heard: list[list[int]] = [[] for _ in self._channels]
        for sysid, vehicle in sorted(self._vehicles.items()):
            if vehicle.holder and now_s - vehicle.heard_s < _RECENT_S:
                heard[vehicle.holder.link].append(sysid)
        return [
            LinkHealth(str(channel.transport.connection), tuple(ids), self._problem(channel, now_s))
            for channel, ids in zip(self._channels, heard, strict=True)
        ]

    def _problem(self, channel: _Channel, now_s: float) -> str:
        for sysid, (complaint, made_s) in sorted(channel.complaints.items()):
            if now_s - made_s < _RECENT_S:
                return f"system {sysid} {complaint}"
        parts = channel.transport, channel.recorder, self._signer
        return next((part.problem for part in parts if part and part.problem), "")

    def _admits(self, channel: _Channel, origin: Origin, frame: bytes, now_s: float) -> bool:
        sysid, component = frames.source(frame)
        vehicle = self._vehicles.get(sysid) if component == mavlink.MAV_COMP_ID_AUTOPILOT1 else None
        if self._signer and (objection := self._signer.objection(frame)):
            # A radio may repeat or reorder a good vehicle's frames, which is no cause for alarm.
            if vehicle and now_s - vehicle.heard_s > _RECENT_S:
                channel.complaints[sysid] = objection, now_s
            return False
        if channel.recorder:
            channel.recorder.record(frame)
        if vehicle is None:
            return True
        admitted = vehicle.admits(origin, frame, now_s)
        if origin.link not in vehicle.links:
            channel.complaints[sysid] = "belongs on another link", now_s
        elif vehicle.contested(now_s):
            channel.complaints[sysid] = "is two aircraft; give each its own id", now_s
        elif not self._signer and frames.is_signed(frame):
            channel.complaints[sysid] = "signs, and may ignore a station without its key", now_s
        else:
            channel.complaints.pop(sysid, None)
        return admitted

    def _send(self, frame: bytes, origin: Origin) -> None:
        channel = self._channels[origin.link]
        if self._signer:
            frame = self._signer.sign(frame, origin.link)
        if channel.recorder:
            channel.recorder.record(frame)
        channel.transport.send(frame, origin.peer)

    def _flush(self) -> None:
        if self._tlogs is None:
            return
        day = time.strftime("%Y-%m-%d", time.gmtime())
        for channel in self._channels:
            name = "-".join(re.findall(r"[A-Za-z0-9.]+", str(channel.transport.connection)))
            path = self._tlogs / f"{day}-{name[-120:]}.tlog"
            channel.recorder = channel.recorder or Recorder(path)
            channel.recorder.flush()
            channel.recorder.path = path


def _path(connection: Connection, vehicles: int, signer: Signer | None) -> link.Path:
    bytes_per_s = (connection.baud or math.inf) / _BITS_PER_BYTE * _TELEMETRY_SHARE
    path = link.Path(bytes_per_s / max(1, vehicles), frames.SIGNATURE_LEN if signer else 0)
    if not streams.fits(path):
        raise LinkError(
            f"{connection} at {connection.baud} baud is too slow for {vehicles} aircraft; "
            "move some to another radio"
        )
    return path
