"""How much energy flying takes.

Power is hover power for the laden mass at all times, which momentum theory scales with
mass to the 1.5, plus the work of climbing. Descending gives nothing back.
"""

from maps.arrays import Floats
from planner.operation import Aircraft, Rules

GRAVITY_MS2 = 9.81


def energy_wh(
    aircraft: Aircraft, rules: Rules, seconds: Floats, climb_m: Floats, payload_kg: Floats | float
) -> Floats:
    mass_kg = aircraft.mass_kg + payload_kg
    hover_w = aircraft.hover_w * (mass_kg / aircraft.mass_kg) ** 1.5
    # A slow climb adds half its work to ideal rotor power, and rotors are about half efficient.
    joules = hover_w * seconds + mass_kg * GRAVITY_MS2 * climb_m
    return joules * (1 + rules.energy_margin) / 3600
