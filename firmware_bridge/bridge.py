"""The station's end of a link: routes messages to vehicles and keeps the heartbeat.

All reading and writing happens inside `tick`. A vehicle hears only its own autopilot, not
the cameras and companions that share its system id, nor answers meant for another station.
"""

import math
from collections.abc import Iterable
from functools import partial

from firmware_bridge.adsb import Traffic
from firmware_bridge.codec import Codec, Message, mavlink
from firmware_bridge.events import Event
from firmware_bridge.link import Link, Network
from firmware_bridge.vehicle import Vehicle

# ArduCopter's link failsafe counts heartbeats from this system id only.
STATION_SYSID = 255
STATION_COMPONENT = mavlink.MAV_COMP_ID_MISSIONPLANNER

# At 1 Hz, a lossy link trips the five-second failsafe too often.
_HEARTBEAT_INTERVAL_S = 0.5

# Bounds a tick on a link that answers at once, as the simulated one does.
_ROUND_TRIPS_PER_TICK = 8

_HEARTBEAT = mavlink.MAVLink_heartbeat_message(
    mavlink.MAV_TYPE_GCS, mavlink.MAV_AUTOPILOT_INVALID, 0, 0, mavlink.MAV_STATE_ACTIVE, 3
)


class Bridge:
    def __init__(self, link: Link, sysids: Iterable[int]) -> None:
        self.traffic = Traffic()
        self._link = link
        self._network = link if isinstance(link, Network) else None
        self._codec = Codec(STATION_SYSID, STATION_COMPONENT)
        self._outbox: list[tuple[int, Message]] = []  # Each for one vehicle, or with 0 for all.
        self._events: list[Event] = []
        self._heartbeat_s = -math.inf
        self.vehicles = {
            sysid: Vehicle(sysid, partial(self._post, sysid), self._events.append)
            for sysid in sysids
        }
        self._by_source = {
            (sysid, mavlink.MAV_COMP_ID_AUTOPILOT1): vehicle
            for sysid, vehicle in self.vehicles.items()
        }

    def tick(self, now_s: float) -> list[Event]:
        """Read, run the timers, write, and return what has happened since the last tick."""
        self._read(now_s)
        for vehicle in self.vehicles.values():
            vehicle.tick(now_s)
        if abs(now_s - self._heartbeat_s) >= _HEARTBEAT_INTERVAL_S:  # A clock can step back.
            self._heartbeat_s = now_s
            self._post(0, _HEARTBEAT)
        for _ in range(_ROUND_TRIPS_PER_TICK):
            if not self._outbox:
                break
            self._write()
            self._read(now_s)
        self._write()
        events = self._events.copy()
        self._events.clear()
        return events

    def _read(self, now_s: float) -> None:
        for datagram in self._link.read():
            for message in self._codec.decode(datagram):
                self._deliver(message, now_s)

    def _deliver(self, message: Message, now_s: float) -> None:
        header = message.get_header()
        if header.msgId == mavlink.MAVLINK_MSG_ID_ADSB_VEHICLE:
            self.traffic.hear(message, now_s)
        vehicle = self._by_source.get((header.srcSystem, header.srcComponent))
        if vehicle is None or not _is_for_us(message):
            return
        if self._network and header.msgId == mavlink.MAVLINK_MSG_ID_HEARTBEAT:
            vehicle.follow(self._network.path(vehicle.sysid))
        vehicle.receive(message, now_s)

    def _post(self, sysid: int, message: Message) -> None:
        self._outbox.append((sysid, message))

    def _write(self) -> None:
        for sysid, message in self._outbox:
            if sysid and self._network:
                self._network.write_to(sysid, self._codec.encode(message))
            else:
                self._link.write(self._codec.encode(message))
        self._outbox.clear()


def _is_for_us(message: Message) -> bool:
    system, component = (
        getattr(message, "target_system", 0),
        getattr(message, "target_component", 0),
    )
    return system in (0, STATION_SYSID) and component in (0, STATION_COMPONENT)
