"""What can be made to go wrong with a simulated copter."""

from enum import Enum

SILENCE_S = 60.0
PILOT_S = 30.0
EXTRA_WIND_MS = 5.0


class Fault(str, Enum):
    BATTERY = "battery"  # A third of the remaining charge vanishes.
    GPS = "gps"  # The fix is lost; the estimator failsafe lands the copter where it is.
    MOTOR = "motor"  # It falls.
    LINK = "link"  # A minute of silence both ways.
    WIND = "wind"  # It meets 5 m/s more wind for the rest of the flight.
    RELEASE = "release"  # The gripper jams shut, and the autopilot cannot tell.
    PILOT = "pilot"  # A pilot holds it still for half a minute, then hands it back.
    REBOOT = "reboot"  # The autopilot restarts, as soon as it stands disarmed.
    SAG = "sag"  # A failing cell: the voltage sags under load, and the pack wastes energy as heat.
    GAUGE = "gauge"  # A fifth of the remaining charge vanishes, and only the voltage shows it.
    SENSOR = "sensor"  # The compass is reported unhealthy. It flies on.


DRAINS = (Fault.BATTERY, Fault.SAG, Fault.GAUGE)
