"""A multicopter's build, and the power it draws.

The model is momentum theory scaled to the measured hover: power goes with thrust to the
power 1.5, and thrust carries weight, drag and acceleration. The drag and climb coefficients
are fitted to ArduCopter SITL, not to a real aircraft.
"""

import math
from dataclasses import dataclass

GRAVITY_MS2 = 9.81
_AIR_DENSITY_KG_M3 = 1.17

# Drag at the airframe's cruise airspeed, over its empty weight.
_CRUISE_DRAG = 0.16

# Between rotor drag, which is linear in airspeed, and body drag, which is quadratic.
_DRAG_EXPONENT = 1.5

# The share of an ideal rotor's extra power in a climb that shows at the battery.
_CLIMB_SHARE = 0.175


@dataclass(frozen=True)
class Airframe:
    mass_kg: float  # With the battery, without parcels.
    battery_wh: float
    hover_w: float  # Without parcels.
    rotors: int
    rotor_diameter_m: float
    airspeed_ms: float
    climb_ms: float
    descent_ms: float
    battery_health: float = 1.0  # The share of `battery_wh` that its packs still give.
    taper_from: float = 0.8  # The charge at which a charger starts to ease off.

    def power_w(
        self, payload_kg: float, airspeed_ms: float, climb_ms: float, acceleration_ms2: float = 0.0
    ) -> float:
        """`acceleration_ms2` is horizontal: braking tilts the rotors as much as speeding up."""
        drag = _CRUISE_DRAG * math.pow(airspeed_ms / self.airspeed_ms, _DRAG_EXPONENT)
        weight = 1 + payload_kg / self.mass_kg
        load = math.hypot(weight, drag, weight * acceleration_ms2 / GRAVITY_MS2)
        level_w = self.hover_w * math.pow(load, 1.5)
        if climb_ms <= 0:  # Sinking into its own wake, a rotor saves nothing.
            return level_w
        disc_m2 = self.rotors * math.pi * self.rotor_diameter_m**2 / 4
        thrust_n = load * self.mass_kg * GRAVITY_MS2
        inflow_ms = math.sqrt(thrust_n / (2 * _AIR_DENSITY_KG_M3 * disc_m2))
        ratio = climb_ms / (2 * inflow_ms)
        return level_w * (1 + _CLIMB_SHARE * (ratio + math.hypot(ratio, 1) - 1))
