"""Other aircraft, as ADS-B receivers on any vehicle or link report them."""

import math
from dataclasses import dataclass

from firmware_bridge.codec import Message, mavlink

_FORGET_S = 20.0
_MOST_AIRCRAFT = 500
_MOVING = mavlink.ADSB_FLAGS_VALID_HEADING | mavlink.ADSB_FLAGS_VALID_VELOCITY


@dataclass(frozen=True, slots=True)
class Aircraft:
    icao: int
    callsign: str
    lat: float
    lon: float
    alt_amsl_m: float | None  # Often a pressure altitude, so good to some tens of metres at best.
    north_ms: float
    east_ms: float
    up_ms: float
    heard_s: float  # When it was at that place.

    def to_message(self) -> Message:
        flags = mavlink.ADSB_FLAGS_VALID_COORDS | mavlink.ADSB_FLAGS_VALID_CALLSIGN | _MOVING
        if self.alt_amsl_m is not None:
            flags |= mavlink.ADSB_FLAGS_VALID_ALTITUDE
        return mavlink.MAVLink_adsb_vehicle_message(
            self.icao,
            round(self.lat * 1e7),
            round(self.lon * 1e7),
            mavlink.ADSB_ALTITUDE_TYPE_GEOMETRIC,
            round((self.alt_amsl_m or 0) * 1000),
            heading=round(math.degrees(math.atan2(self.east_ms, self.north_ms)) * 100) % 36000,
            hor_velocity=round(math.hypot(self.north_ms, self.east_ms) * 100),
            ver_velocity=round(self.up_ms * 100),
            callsign=self.callsign.encode(),
            emitter_type=mavlink.ADSB_EMITTER_TYPE_NO_INFO,
            tslc=0,
            flags=flags,
            squawk=0,
        )


class Traffic:
    def __init__(self) -> None:
        self._by_icao: dict[int, Aircraft] = {}  # The longest unheard first.

    def hear(self, report: Message, now_s: float) -> None:
        """Take an ADSB_VEHICLE. Several receivers' reports of one aircraft make one entry."""
        placed = report.flags & mavlink.ADSB_FLAGS_VALID_COORDS
        if not placed or abs(report.lat) > 90e7 or abs(report.lon) > 180e7:
            return
        new = _aircraft(report, now_s)
        old = self._by_icao.pop(new.icao, new)
        self._by_icao[new.icao] = max(new, old, key=lambda aircraft: aircraft.heard_s)
        if len(self._by_icao) > _MOST_AIRCRAFT:
            del self._by_icao[next(iter(self._by_icao))]

    def aircraft(self, now_s: float) -> list[Aircraft]:
        """Those heard in the last 20 seconds."""
        self._by_icao = {
            icao: each for icao, each in self._by_icao.items() if now_s - each.heard_s <= _FORGET_S
        }
        return list(self._by_icao.values())


def _aircraft(report: Message, now_s: float) -> Aircraft:
    flags, heading = report.flags, math.radians(report.heading / 100)
    speed_ms = report.hor_velocity / 100 if flags & _MOVING == _MOVING else 0.0
    return Aircraft(
        icao=report.ICAO_address,
        callsign="".join(filter(str.isalnum, report.callsign)),
        lat=report.lat / 1e7,
        lon=report.lon / 1e7,
        alt_amsl_m=report.altitude / 1000 if flags & mavlink.ADSB_FLAGS_VALID_ALTITUDE else None,
        north_ms=speed_ms * math.cos(heading),
        east_ms=speed_ms * math.sin(heading),
        up_ms=report.ver_velocity / 100,
        heard_s=now_s - report.tslc,
    )
