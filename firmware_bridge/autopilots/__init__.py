"""ArduCopter and PX4 behind one interface, `Firmware`."""

from firmware_bridge.autopilots.arducopter import ARDUCOPTER
from firmware_bridge.autopilots.firmware import Firmware
from firmware_bridge.autopilots.px4 import PX4
from firmware_bridge.codec import mavlink

__all__ = ["ARDUCOPTER", "PX4", "Firmware", "identify"]


def identify(autopilot: int | None) -> Firmware:
    """By a heartbeat's MAV_AUTOPILOT. Any other firmware fails ArduCopter's preflight."""
    return PX4 if autopilot == mavlink.MAV_AUTOPILOT_PX4 else ARDUCOPTER
