"""Facts about ArduCopter that the MAVLink specification leaves open."""

from enum import IntEnum

# Item 0 is the home slot: whatever is uploaded there is acknowledged, then replaced.
FIRST_SEQ = 1

# What SITL stores, home included. A smaller board refuses the upload by itself.
MAX_ITEMS = 650

# The only sign of a release. A payload place reports "reached" even if it kept the parcel.
RELEASE_TEXTS = (
    "PayloadPlace: Releasing the gripper",
    "Gripper load releasing",
    "Gripper load released",
)


class Mode(IntEnum):
    STABILIZE = 0
    ALT_HOLD = 2
    AUTO = 3
    GUIDED = 4
    LOITER = 5
    RTL = 6
    LAND = 9
    POSHOLD = 16
    BRAKE = 17
    SMART_RTL = 21
    AUTO_RTL = 27


_MODE_NAMES = {mode.value: mode.name for mode in Mode}


def mode_name(custom_mode: int) -> str:
    return _MODE_NAMES.get(custom_mode) or f"MODE_{custom_mode}"
