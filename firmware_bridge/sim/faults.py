"""What can be made to go wrong with a simulated copter."""

from enum import Enum


class Fault(str, Enum):
    BATTERY = "battery"  # A third of the remaining charge vanishes.
    GPS = "gps"  # The fix is lost; the estimator failsafe lands the copter where it is.
    MOTOR = "motor"  # It falls.
    LINK = "link"  # A minute of silence both ways.
    WIND = "wind"  # It meets 5 m/s more wind for the rest of the flight.
