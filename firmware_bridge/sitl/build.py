"""The frame and the parameters that make SITL a given airframe.

SITL's own pack is switched off: it cannot be partly recharged, so its voltage is set from
outside, and only the current that the motors draw is SITL's.
"""

import math
import statistics

from firmware_bridge.autopilots.arducopter import setup
from firmware_bridge.errors import SitlError
from firmware_bridge.preflight import Needs
from firmware_bridge.sim import pack
from firmware_bridge.sim.airframe import GRAVITY_MS2, Airframe

GRIPPER_SERVO = 9
GRIPPER_OPEN_US = 1100

_EMPTY_V, _FULL_V = pack.resting_v(0), pack.resting_v(1)

# By the number of rotors: SITL's name for the frame, and FRAME_CLASS.
_FRAMES = {
    4: ("quad", 1),
    6: ("hexa", 2),
    8: ("octa", 3),
    10: ("deca", 14),
    12: ("dodeca-hexa", 12),
}
_ROTOR_SPACING = 1.15  # between neighbouring shafts, in diameters
_CRUISE_TILT_DEG = 15.0
_HOVER_THROTTLE = 0.35
_REFERENCE_ALT_M, _REFERENCE_KG_M3 = 450.0, 1.173

# One of each sensor and a slower loop: the same flight for a third of the processor's time.
_ECONOMY = {
    "SIM_RATE_HZ": 200,
    "SCHED_LOOP_RATE": 100,
    "SIM_IMU_COUNT": 1,
    "SIM_BARO_COUNT": 1,
    "SIM_MAG2_DEVID": 0,
    "SIM_MAG3_DEVID": 0,
    "SIM_MAG4_DEVID": 0,
    "SIM_MAG5_DEVID": 0,
    "SIM_MAG6_DEVID": 0,
    "EK3_IMU_MASK": 1,
    "LOG_BACKEND_TYPE": 0,
}

# Arming wants signs of a calibration, and the simulated compass does have an offset.
_CALIBRATION = {
    **{f"INS_ACCOFFS_{axis}": 0.002 for axis in "XYZ"},
    **{f"INS_ACCSCAL_{axis}": 1.0005 for axis in "XYZ"},
    **{f"{name}_{axis}": 10 for name in ("COMPASS_OFS", "SIM_MAG1_OFS") for axis in "XYZ"},
}

_EQUIPMENT = {
    "BATT_MONITOR": 4,  # voltage and current
    "GRIP_RELEASE": GRIPPER_OPEN_US,
    f"SERVO{GRIPPER_SERVO}_FUNCTION": 28,
    # SITL always listens for sticks on a UDP port. Accepting only SBUS makes it deaf to them.
    "RC_PROTOCOLS": 8,
    "SERIAL1_BAUD": 921,
}

_WORLD = {
    "SIM_TERRAIN": 1,
    "SIM_WIND_T": 1,  # the wind is set for the height that it is at
    "SIM_ENGINE_FAIL": 1,  # which motor a fault will stop
}


def model_name(airframe: Airframe) -> str:
    if airframe.rotors not in _FRAMES:
        counts = ", ".join(map(str, _FRAMES))
        raise SitlError(f"SITL has no frame with {airframe.rotors} rotors; use one of {counts}")
    return _FRAMES[airframe.rotors][0]


def frame(airframe: Airframe) -> dict[str, float]:
    """In the keys of SITL's JSON frame files."""
    rotors, diameter_m = airframe.rotors, airframe.rotor_diameter_m
    return {
        "mass": airframe.mass_kg,
        "num_motors": rotors,
        "diagonal_size": _ROTOR_SPACING * diameter_m / math.sin(math.pi / rotors),
        "disc_area": rotors * math.pi * diameter_m**2 / 4,
        "mdrag_coef": 0,  # all drag is the body's, as the wind estimator is told
        "refSpd": airframe.airspeed_ms,
        "refAngle": _CRUISE_TILT_DEG,
        "refAlt": _REFERENCE_ALT_M,
        "refVoltage": _nominal_v(airframe),
        "refCurrent": airframe.hover_w / _nominal_v(airframe),
        "maxVoltage": _FULL_V,
        "hoverThrOut": _HOVER_THROTTLE,
        "battCapacityAh": 0,
    }


def parameters(airframe: Airframe) -> dict[str, float]:
    """All that its builder would have set, and all that preflight asks for."""
    capacity_mah = round(1000 * airframe.battery_wh / _nominal_v(airframe))
    drag_ms2 = GRAVITY_MS2 * math.tan(math.radians(_CRUISE_TILT_DEG))
    ballistic_kg_m2 = _REFERENCE_KG_M3 * airframe.airspeed_ms**2 / (2 * drag_ms2)
    needs = Needs(airframe.climb_ms, airframe.descent_ms, cruise_ms=airframe.airspeed_ms)
    return {
        **setup(needs, capacity_mah, _FULL_V),
        **_ECONOMY,
        **_CALIBRATION,
        **_EQUIPMENT,
        **_WORLD,
        "FRAME_CLASS": _FRAMES[airframe.rotors][1],
        "FRAME_TYPE": int(airframe.rotors == 12),  # plus, or X where SITL has no other
        "MOT_THST_HOVER": _HOVER_THROTTLE,
        "MOT_BAT_VOLT_MIN": _EMPTY_V,
        "SIM_BATT_VOLTAGE": _FULL_V,
        "EK3_DRAG_BCOEF_X": ballistic_kg_m2,
        "EK3_DRAG_BCOEF_Y": ballistic_kg_m2,
    }


def _nominal_v(airframe: Airframe) -> float:
    """The one at which counting the charge of a whole hover gives the pack's energy."""
    charges = [(step + 0.5) / 20 for step in range(20)]
    return statistics.harmonic_mean(
        pack.loaded_v(charge, airframe.hover_w, pack.RESISTANCE_OHM) for charge in charges
    )
