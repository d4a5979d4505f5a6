"""The true state of a simulated aircraft: where it is, its battery, parcels and faults.

Nothing here knows of MAVLink or missions. The copter follows its autopilot's trajectory
exactly for as long as it has power, so it holds ground speed and pays for wind in energy.
"""

import math
from collections.abc import Callable

from firmware_bridge.geodesy import LocalFrame
from firmware_bridge.sim import pack
from firmware_bridge.sim.airframe import GRAVITY_MS2, Airframe
from firmware_bridge.sim.faults import EXTRA_WIND_MS, SILENCE_S, Fault
from firmware_bridge.sim.trajectory import Vector

Ground = Callable[[float, float], float]  # Lat, lon to metres above sea level.
Wind = Callable[[float, float, float, float], tuple[float, float]]  # Lat, lon, alt, time.

_STILL = (0.0, 0.0, 0.0)
SAFE_CONTACT_MS = 2.5
_WIND_SAMPLE_S = 5.0


class SimulatedCopter:
    def __init__(
        self, airframe: Airframe, lat: float, lon: float, ground_m: Ground, wind_ms: Wind
    ) -> None:
        self.airframe = airframe
        self.lat, self.lon, self.alt_amsl_m = lat, lon, ground_m(lat, lon)
        self.frame = LocalFrame(lat, lon)
        self.position: Vector = (0.0, 0.0, self.alt_amsl_m)  # In `frame`, and above sea level.
        self.velocity: Vector = _STILL
        self.heading_deg = 0.0
        self.airborne = False  # From lift-off to the landing, drops included.
        self.crashed = False
        self.energy_wh = airframe.battery_wh
        self.appetite = 1.0  # Its power, over what its airframe's figures say.
        self.power_w = 0.0
        self.charger_w = 0.0
        self.parcels: list[float] = []  # Kilograms, in release order.
        self.releases: list[tuple[float, float, float]] = []  # Time, lat, lon.
        self.faults: set[Fault] = set()  # Those that last, or that the autopilot has yet to act on.
        self.silence_s = 0.0  # How much longer its radio is out.
        self._unseen_wh = 0.0  # Lost without the gauge knowing.
        self.ground_m, self._wind_ms = ground_m, wind_ms
        self._terrain = self.position  # The last terrain sample.
        self._wind, self._wind_s = (0.0, 0.0), -math.inf

    @property
    def touching(self) -> bool:
        return self.alt_amsl_m <= self._terrain[2]

    @property
    def powered(self) -> bool:
        return self.energy_wh > 0 and not self.crashed and Fault.MOTOR not in self.faults

    @property
    def charge(self) -> float:
        return self.energy_wh / self.airframe.battery_wh

    @property
    def gauge(self) -> float:
        """The charge that the autopilot believes in, from counting what has been drawn."""
        return min(1.0, (self.energy_wh + self._unseen_wh) / self.airframe.battery_wh)

    @property
    def voltage_v(self) -> float:
        resistance_ohm = pack.FAILING_OHM if Fault.SAG in self.faults else pack.RESISTANCE_OHM
        return pack.loaded_v(self.charge, self.power_w, resistance_ohm)

    @property
    def current_a(self) -> float:
        return self.power_w / self.voltage_v

    def ground_below_m(self) -> float:
        return self.ground_m(self.lat, self.lon)

    def wind_ms(self, now_s: float) -> tuple[float, float]:
        """The velocity of the air that it is in, east and north."""
        if now_s - self._wind_s >= _WIND_SAMPLE_S:
            self._wind_s = now_s
            self._wind = self._wind_ms(self.lat, self.lon, self.alt_amsl_m, now_s)
        if Fault.WIND not in self.faults:
            return self._wind
        east_ms, north_ms = self._wind
        angle = math.atan2(north_ms, east_ms)
        speed_ms = math.hypot(east_ms, north_ms) + EXTRA_WIND_MS
        return speed_ms * math.cos(angle), speed_ms * math.sin(angle)

    def inject(self, fault: Fault) -> None:
        if fault is Fault.BATTERY:
            self.energy_wh *= 2 / 3
        elif fault is Fault.GAUGE:
            self._unseen_wh += self.energy_wh / 5
            self.energy_wh *= 4 / 5
        elif fault is Fault.LINK:
            self.silence_s = SILENCE_S
        else:
            self.faults.add(fault)

    def repair(self) -> None:
        """Clear the faults of a copter on the ground. A crashed one stays crashed."""
        if not self.airborne:
            self.faults.clear()
            self.silence_s = self._unseen_wh = 0.0

    def fit_full_pack(self) -> None:
        self.energy_wh, self._unseen_wh = self.airframe.battery_wh, 0.0
        self.faults.discard(Fault.SAG)

    def release(self, now_s: float) -> bool:
        """Open the gripper on the next parcel. False if it is jammed."""
        if Fault.RELEASE in self.faults:
            return False
        if self.parcels:
            del self.parcels[0]
            self.releases.append((now_s, self.lat, self.lon))
        return True

    def recharge(self, step_s: float) -> None:
        room_wh = self.airframe.battery_wh - self.energy_wh
        if room_wh > 0:
            power_w = self.charger_w * pack.charging_share(self.charge, self.airframe.taper_from)
            self.energy_wh = min(self.airframe.battery_wh, self.energy_wh + power_w * step_s / 3600)
            self._unseen_wh = min(self._unseen_wh, room_wh)

    def draw(self, power_w: float, step_s: float) -> None:
        self.power_w = drawn_w = self.appetite * power_w
        if Fault.SAG in self.faults:  # A sound pack's own heat is in `battery_wh` already.
            drawn_w += (pack.FAILING_OHM - pack.RESISTANCE_OHM) * self.current_a**2
        self.energy_wh = max(
            0.0, self.energy_wh - drawn_w / self.airframe.battery_health * step_s / 3600
        )

    def fly(self, position: Vector, velocity: Vector, now_s: float, step_s: float) -> None:
        east_ms, north_ms, up_ms = velocity
        wind_east_ms, wind_north_ms = self.wind_ms(now_s)
        airspeed_ms = math.hypot(east_ms - wind_east_ms, north_ms - wind_north_ms)
        was_east_ms, was_north_ms, _ = self.velocity
        turning_ms2 = math.hypot(east_ms - was_east_ms, north_ms - was_north_ms) / step_s
        power_w = self.airframe.power_w(sum(self.parcels), airspeed_ms, up_ms, turning_ms2)
        self.draw(power_w, step_s)
        if abs(east_ms) + abs(north_ms) > 1:
            self.heading_deg = math.degrees(math.atan2(east_ms, north_ms)) % 360
        self._move(position, velocity)

    def fall(self, step_s: float) -> None:
        (east, north, up), (east_ms, north_ms, up_ms) = self.position, self.velocity
        up_ms -= GRAVITY_MS2 * step_s
        self.power_w = 0.0
        position = east + east_ms * step_s, north + north_ms * step_s, up + up_ms * step_s
        self._move(position, (east_ms, north_ms, up_ms))
        if self.touching:
            self.settle()

    def settle(self) -> None:
        """Come to rest on the ground, ending the flight."""
        self.airborne, self.velocity, self.power_w = False, _STILL, 0.0
        self.faults.discard(Fault.WIND)

    def _move(self, position: Vector, velocity: Vector) -> None:
        east, north, up = position
        self.lat, self.lon = self.frame.to_degrees(east, north)
        # Terrain is costly to sample, and no slope under 63 degrees can close the gap sooner.
        sample_east, sample_north, ground_m = self._terrain
        if 2 * math.hypot(east - sample_east, north - sample_north) > max(0.0, up - ground_m):
            ground_m = self.ground_below_m()
            self._terrain = east, north, ground_m
        self.alt_amsl_m = max(up, ground_m)
        self.position, self.velocity = (east, north, self.alt_amsl_m), velocity
        if up < ground_m and math.hypot(*velocity) > SAFE_CONTACT_MS:
            self.crashed = True
            self.settle()
